"""Gives flat shapes a little thickness. Gazebo accepts sizes of zero, and flat points have no convex hull."""

from collections.abc import Callable

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.errors import Location
from onorbit.base.notes import NoteKind
from onorbit.base.pose import Vector

THINNEST = 1e-4  # m


def solid_extents(extents: Vector, where: Location, note: Callable[[NoteKind, str, Location], None]) -> Vector | None:
    """`extents` are a shape's sizes along x, y and z. Return None for a line or a point."""
    if extents.count(0) > 1:
        note("ignored", "a shape of zero size is left out", where)
        return None
    if 0 in extents:
        note("repaired", f"a flat shape is made {THINNEST:g} m thick", where)
    x, y, z = (extent or THINNEST for extent in extents)
    return x, y, z


def thickened(points: Array, least: float) -> Array:
    """Double the points along each principal direction in which they span less than `least`."""
    centred = points - points.mean(axis=0)
    for direction in np.linalg.eigh(centred.T @ centred)[1].T:
        if np.ptp(centred @ direction) < least:
            points = np.vstack([points - direction * least / 2, points + direction * least / 2])
    return points
