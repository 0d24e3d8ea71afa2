"""The SDF shapes that become meshes: cones and extruded polylines."""

import numpy as np
from numpy.typing import NDArray

from onorbit.base.errors import InputError, Location
from onorbit.model.shapes import Mesh

CONE_SIDES = 64
MAX_POLYLINE_POINTS = 2_000


def cone(radius: float, length: float) -> Mesh:
    """Centred halfway up, with its tip at +z. The base is widened by 0.08 % so that the volume is the true cone's."""
    step = 2 * np.pi / CONE_SIDES
    rim = np.arange(CONE_SIDES)
    reach = radius * np.sqrt(step / np.sin(step))
    base = np.column_stack([reach * np.cos(rim * step), reach * np.sin(rim * step), np.full(CONE_SIDES, -length / 2)])
    following, tip = np.roll(rim, -1), np.full(CONE_SIDES, CONE_SIDES)
    faces = np.vstack([np.column_stack([rim, following, tip]), np.column_stack([following, rim, tip + 1])])
    return Mesh(np.vstack([base, (0, 0, length / 2), (0, 0, -length / 2)]), faces.astype(np.int32))


def prism(outline: NDArray[np.float64], height: float, where: Location) -> Mesh:
    """Extrude a polygon, given either way round, from z = 0 up to `height`."""
    if len(outline) > MAX_POLYLINE_POINTS:
        raise InputError(f"the polyline exceeds the limit of {MAX_POLYLINE_POINTS:,} points", where, "Use a mesh.")
    points = outline[(outline != np.roll(outline, 1, axis=0)).any(axis=1)]
    area = _cross(points, np.roll(points, -1, axis=0)).sum()
    if area == 0:
        raise InputError("the polyline encloses no area", where, "Give three or more points that are not in line.")
    points = points if area > 0 else points[::-1]
    count, cap = len(points), _clip_ears(points, where)
    low = np.arange(count)
    following = np.roll(low, -1)
    walls = [
        np.column_stack([low, following, following + count]),
        np.column_stack([low, following + count, low + count]),
    ]
    vertices = np.column_stack([np.vstack([points, points]), np.repeat([0.0, height], count)])
    return Mesh(vertices, np.vstack([cap[:, ::-1], cap + count, *walls]).astype(np.int32))


def _clip_ears(points: NDArray[np.float64], where: Location) -> NDArray[np.int64]:
    """Triangulate an anticlockwise polygon by cutting off convex corners that hold no other point."""
    ring, triangles, misses = list(range(len(points))), [], 0
    while len(ring) > 3:
        a, b, c = points[ring[:3]]
        others = points[ring[3:]]
        inside = (_cross(b - a, others - a) >= 0) & (_cross(c - b, others - b) >= 0) & (_cross(a - c, others - c) >= 0)
        turn = _cross(b - a, c - b)
        if turn == 0 or (turn > 0 and not inside.any()):
            triangles.append(ring[:3])
            del ring[1]
            misses = 0
        elif (misses := misses + 1) > len(ring):
            raise InputError("the polyline crosses itself", where, "List its points in order round the outline.")
        ring.append(ring.pop(0))
    return np.array([*triangles, ring])


def _cross(a: NDArray[np.float64], b: NDArray[np.float64]) -> NDArray[np.float64]:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]
