"""How a body answers a stream, from the moments of its struck surface.

A patch of area a, normal n and arm p from the centre of mass, moving at u = v + ω × p, feels −k a (n·u) u.
Summed, to first order in ω, in the body's axes:

    force  = −k [(S·v) v + |v| G ω]       S = Σ a n
    torque = −k [(M v) × v + |v| D ω]     M = Σ a p nᵀ

This stays exact as an unshaded body turns, until a face comes into the stream or leaves it.
"""

from onorbit.base.block import Floats
from onorbit.base.kernel import inlined, routine
from onorbit.base.vec import Vec, accumulate, cross, dot, load, norm, store, times, transposed_times
from onorbit.rays.geometry import ORIGIN
from onorbit.rays.surface import AREA, FIRST_MOMENT, SECOND_MOMENTS

# A body's row. The matrices are stored column by column. The last three are as they were at the cast:
# the direction of the source in the body's axes, the projected area, and that area's moment in world axes.
S, M, G, D, CAST_SOURCE, CAST_AREA, CAST_MOMENT, RESPONSE_SIZE = 0, 3, 12, 21, 30, 33, 34, 37

# A body that turns further than this within one step (0.1 to 0.2 rad) passes over to the area that was cast.
TRUSTED_COSINE, DISTRUSTED_COSINE = 0.995, 0.98


@routine
def add_part(row: Floats, moments: Floats, pose_in_body: Floats, center: Vec, source_in_body: Vec) -> float:
    """Add a part's moments to its body's row, given the body's centre of mass. Return the part's projected area."""
    arm, source = times(pose_in_body, load(pose_in_body, ORIGIN) - center), times(pose_in_body, source_in_body)
    area, first = load(moments, AREA), moments[FIRST_MOMENT:]
    by_x, by_y, by_z = moments[SECOND_MOMENTS:], moments[SECOND_MOMENTS + 9 :], moments[SECOND_MOMENTS + 18 :]
    projected, lever = dot(area, source), times(first, source)
    twist = Vec(first[5] - first[7], first[6] - first[2], first[1] - first[3])  # Σ a p × n
    trace = 0.0
    for i in range(0, 9, 4):
        trace += dot(source, Vec(by_x[i], by_y[i], by_z[i]))

    accumulate(row, S, transposed_times(pose_in_body, area))
    for column in range(3):
        # A unit vector along one of the body's axes: as v for M, and as ω for G and D.
        unit = Vec(pose_in_body[column], pose_in_body[3 + column], pose_in_body[6 + column])
        slip = cross(unit, arm)
        force = (dot(area, slip) + dot(twist, unit)) * source + projected * slip + cross(unit, lever)
        sweep = times(by_x, Vec(0, -unit.z, unit.y)) + times(by_y, Vec(unit.z, 0, -unit.x))
        sweep += times(by_z, Vec(-unit.y, unit.x, 0))
        spread = source.x * times(by_x, unit) + source.y * times(by_y, unit) + source.z * times(by_z, unit)
        torque = cross(times(first, slip) + sweep, source) + cross(lever, slip) + trace * unit - spread
        accumulate(row, M + 3 * column, transposed_times(pose_in_body, times(first, unit) + dot(area, unit) * arm))
        accumulate(row, G + 3 * column, transposed_times(pose_in_body, force))
        accumulate(row, D + 3 * column, transposed_times(pose_in_body, torque + cross(arm, force)))
    return projected


@inlined
def finish(row: Floats, rotation: Floats, source_in_body: Vec) -> None:
    """Note how things stood at the cast, once a body's parts are added."""
    store(row, CAST_SOURCE, source_in_body)
    row[CAST_AREA] = dot(load(row, S), source_in_body)
    store(row, CAST_MOMENT, times(rotation, _apply(row, M, source_in_body)))


@inlined
def push(wrench: Floats, row: Floats, rotation: Floats, k: float, velocity: Vec, spin: Vec) -> None:
    """Write the wrench on a body whose centre of mass moves through the stream at `velocity`, in world axes."""
    speed = norm(velocity)
    v, omega = transposed_times(rotation, velocity), speed * transposed_times(rotation, spin)
    flux, lever = dot(load(row, S), v), _apply(row, M, v)
    if flux < 0.0:  # a sheet has turned its other side to the stream
        flux, lever = -flux, -lever
    force = flux * velocity + times(rotation, _apply(row, G, omega))
    torque = times(rotation, cross(lever, v) + _apply(row, D, omega))
    along = dot(load(row, CAST_SOURCE), v)
    if along < TRUSTED_COSINE * speed:
        doubt = min((TRUSTED_COSINE - along / speed) / (TRUSTED_COSINE - DISTRUSTED_COSINE), 1.0)
        force += doubt * (row[CAST_AREA] * speed - flux) * velocity
        torque += doubt * cross(speed * load(row, CAST_MOMENT) - times(rotation, lever), velocity)
    store(wrench, 0, -k * force)
    store(wrench, 3, -k * torque)


@inlined
def _apply(row: Floats, matrix: int, vector: Vec) -> Vec:
    return vector.x * load(row, matrix) + vector.y * load(row, matrix + 3) + vector.z * load(row, matrix + 6)
