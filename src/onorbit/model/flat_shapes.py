"""Gazebo accepts sizes of zero, so files hold them. A flat shape gets a little thickness."""

from collections.abc import Callable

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
