"""The SDF shapes that become meshes: cones and extruded polylines."""

import numpy as np
from numpy.typing import NDArray

from onorbit.base.errors import InputError, Location
from onorbit.model.meshes.polygons import MAX_CORNERS, clip_ears, signed_area
from onorbit.model.shapes import Mesh

CONE_SIDES = 64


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
    if len(outline) > MAX_CORNERS:
        raise InputError(f"the polyline exceeds the limit of {MAX_CORNERS:,} points", where, "Use a mesh.")
    points = outline[(outline != np.roll(outline, 1, axis=0)).any(axis=1)]
    area = signed_area(points)
    if area == 0:
        raise InputError("the polyline encloses no area", where, "Give three or more points that are not in line.")
    points = points if area > 0 else points[::-1]
    count, cap = len(points), clip_ears(points)
    if cap is None:
        raise InputError("the polyline crosses itself", where, "List its points in order round the outline.")
    low = np.arange(count)
    following = np.roll(low, -1)
    walls = [
        np.column_stack([low, following, following + count]),
        np.column_stack([low, following + count, low + count]),
    ]
    vertices = np.column_stack([np.vstack([points, points]), np.repeat([0.0, height], count)])
    return Mesh(vertices, np.vstack([cap[:, ::-1], cap + count, *walls]).astype(np.int32))
