"""Cuts polygons into triangles. A fan from one corner would cover the notches of a concave one."""

import numpy as np
from numpy.typing import NDArray

from onorbit.model.triangles import area_vectors

FEWEST_RECUT = 5  # corners of a face that is cut by itself. Quads come by the million, and are judged together
MAX_CORNERS = 2_000  # the time grows as their square


def polygon_triangles(outline: NDArray[np.float64]) -> NDArray[np.int64]:
    """Return n − 2 triangles for a flat (n, 3) outline: a fan where that is right, or where nothing is."""
    second = np.arange(1, len(outline) - 1)
    fan = np.column_stack((np.zeros_like(second), second, second + 1))
    areas = area_vectors(outline[fan])
    normal = areas.sum(axis=0)
    if len(outline) > MAX_CORNERS or not (areas @ normal < 0).any():
        return fan
    # Seen down the axis that is nearest to the normal, the outline runs anticlockwise.
    axis = int(np.abs(normal).argmax())
    across = [(axis + 1) % 3, (axis + 2) % 3]
    ears = clip_ears(outline[:, across if normal[axis] > 0 else across[::-1]])
    return fan if ears is None else ears


def needs_other_diagonal(quads: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Tell which of (m, 4, 3) quads a cut from corner 0 to 2 would fold over, and one from 1 to 3 would not."""

    def is_folded(one: list[int], other: list[int]) -> NDArray[np.bool_]:
        return np.asarray((area_vectors(quads[:, one]) * area_vectors(quads[:, other])).sum(axis=1) < 0)

    return is_folded([0, 1, 2], [0, 2, 3]) & ~is_folded([1, 2, 3], [1, 3, 0])


def signed_area(points: NDArray[np.float64]) -> float:
    """It is positive for an anticlockwise (n, 2) outline."""
    return float(_cross(points, np.roll(points, -1, axis=0)).sum()) / 2


def clip_ears(points: NDArray[np.float64]) -> NDArray[np.int64] | None:
    """Cut convex corners that hold no other point off an anticlockwise outline. None if it crosses itself."""
    ring, triangles, misses = list(range(len(points))), [], 0
    while len(ring) > 3:
        a, b, c = points[ring[:3]]
        others = points[ring[3:]]
        # An outline passes a point twice where it goes in to a hole, and that point blocks no ear of its own.
        others = others[(others != a).any(axis=1) & (others != b).any(axis=1) & (others != c).any(axis=1)]
        inside = (_cross(b - a, others - a) >= 0) & (_cross(c - b, others - b) >= 0) & (_cross(a - c, others - c) >= 0)
        turn = _cross(b - a, c - b)
        if turn == 0 or (turn > 0 and not inside.any()):
            triangles.append(ring[:3])
            del ring[1]
            misses = 0
        elif (misses := misses + 1) > len(ring):
            return None
        ring.append(ring.pop(0))
    return np.array([*triangles, ring])


def _cross(a: NDArray[np.float64], b: NDArray[np.float64]) -> NDArray[np.float64]:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]
