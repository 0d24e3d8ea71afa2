"""Where a plume starts, when its nozzle is on or inside its own craft.

A model seldom has a hole for its nozzles. So the source moves along the plume's axis until it is out of the craft's
solids, which keeps it on the line of the thrust. A mesh has no inside, and only a skin just ahead is passed.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from onorbit.base.arrays import Array
from onorbit.rays.geometry import ORIGIN
from onorbit.rays.surface import APEX, AREA, Surface

LIFT = 1e-4  # m: how far above a surface a source is put
SKIN = 0.02  # m: a nozzle that is no deeper than this is just inside


def clear_source(nozzle: Array, axis: Array, shapes: Sequence[tuple[Surface, Array]]) -> Array:
    """All is in world. Each shape comes with its pose's row."""
    source = nozzle
    for _ in range(2 * len(shapes)):  # to leave one shape may be to enter another
        before = source
        for surface, pose in shapes:
            axes = pose[:ORIGIN].reshape(3, 3)
            point = axes @ (source - pose[ORIGIN:])
            if (np.abs(point) <= surface.half_size + SKIN).all():
                way = (_out_of_solid if surface.is_convex else _through_skin)(surface, point, axes @ axis)
                source = source + way @ axes
        if np.array_equal(source, before):
            break
    return source


def _planes(surface: Surface, point: Array) -> tuple[Array, Array]:
    """Return the triangles' unit normals, and the point's height over each."""
    areas = surface.triangles[:, AREA : AREA + 3]
    normals = areas / np.linalg.norm(areas, axis=1, keepdims=True)
    return normals, np.sum(normals * (point - surface.triangles[:, APEX : APEX + 3]), axis=1)


def _out_of_solid(surface: Surface, point: Array, axis: Array) -> Array:
    normals, heights = _planes(surface, point)
    if heights.max() > LIFT / 2:
        return np.zeros(3)
    climbs = normals @ axis
    if (is_on := heights > -LIFT).any():  # it leaves by the face that it is on, even if it fires along that
        face = np.flatnonzero(is_on)[climbs[is_on].argmax()]
        return np.asarray((LIFT - heights[face]) * normals[face])
    return np.asarray((-heights[climbs > 1e-9] / climbs[climbs > 1e-9]).min() * axis)


def _through_skin(surface: Surface, point: Array, axis: Array) -> Array:
    normals, heights = _planes(surface, point)
    climbs = normals @ axis
    if (on := np.flatnonzero((np.abs(heights) < LIFT / 2) & _covers(surface, normals, point))).size:
        face = on[np.abs(climbs[on]).argmax()]
        # Only the winding can tell the outside of a face that the plume runs along.
        side = -1.0 if climbs[face] < -1e-6 else 1.0
        return np.asarray((side * LIFT - heights[face]) * normals[face])
    distances = np.divide(-heights, climbs, out=np.full_like(heights, -1.0), where=np.abs(climbs) > 1e-9)
    # A face that is turned towards the nozzle is one that it fires at, and not one that it lies under.
    is_ahead = (distances > 0) & (distances <= SKIN) & (climbs > 0)
    is_ahead &= _covers(surface, normals, point + distances[:, None, None] * axis)
    return np.asarray(distances[is_ahead].min() * axis) if is_ahead.any() else np.zeros(3)


def _covers(surface: Surface, normals: Array, points: Array) -> NDArray[np.bool_]:
    """Whether each triangle has the point, or its own point, straight above or below it."""
    sides = np.roll(surface.corners, -1, axis=1) - surface.corners
    inside = np.sum(np.cross(sides, points - surface.corners) * normals[:, None], axis=2)
    return np.asarray((inside >= -1e-9 * np.linalg.norm(sides, axis=2)).all(axis=1))
