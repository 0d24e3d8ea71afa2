"""A line through a box, cylinder or ellipsoid."""

import math

from onorbit.base.kernel import inlined
from onorbit.base.vec import Vec, dot, each_times

TINY = 1e-100  # keeps a quotient finite, since infinity times zero is no number


@inlined
def solid_span(half_size: Vec, curvature: Vec, origin: Vec, direction: Vec) -> tuple[float, float]:
    """The distances at which a line enters and leaves a solid. It misses if they are in the wrong order.

    The solid is the points p of a box for which p, scaled by `curvature` axis by axis, is no longer than 1.
    """
    start, heading = each_times(origin, curvature), each_times(direction, curvature)
    per_square = 1.0 / (dot(heading, heading) + TINY)
    nearest = -dot(start, heading) * per_square
    closest = start + nearest * heading
    room = 1.0 - dot(closest, closest)
    half_chord = math.sqrt(abs(room) * per_square) * (1.0 if room > 0.0 else -1.0)

    inverse = Vec(1.0 / (direction.x + TINY), 1.0 / (direction.y + TINY), 1.0 / (direction.z + TINY))
    middle = -each_times(origin, inverse)
    half = each_times(half_size, Vec(abs(inverse.x), abs(inverse.y), abs(inverse.z)))
    return _largest(middle - half, nearest - half_chord), -_largest(-middle - half, -nearest - half_chord)


@inlined
def larger(a: float, b: float) -> float:
    """`max` without its care for NaN, which needs a branch."""
    return a if a > b else b


@inlined
def _largest(three: Vec, fourth: float) -> float:
    return larger(larger(three.x, three.y), larger(three.z, fourth))
