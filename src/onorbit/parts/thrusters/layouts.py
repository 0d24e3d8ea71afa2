"""Common layouts of rockets on a box. Each rocket is named for its place, and then for the way that it pushes."""

import itertools
from collections.abc import Iterator

import numpy as np

from onorbit.base.arrays import Array
from onorbit.parts.thrusters.keys import LayoutKeys, RocketKeys

_X, _Y, _Z = np.eye(3)
_SIGNS = (1, -1)


def _corners() -> Iterator[tuple[Array, Array]]:
    """Three at each corner, which push along its edges with their exhaust outwards."""
    for corner in itertools.product(_SIGNS, repeat=3):
        yield from ((np.array(corner), -(corner * axis)) for axis in (_X, _Y, _Z))


def _quads() -> Iterator[tuple[Array, Array]]:
    """Four on each of the faces round x, which push along that face."""
    for (face, across), side, sense in itertools.product(((_Y, _Z), (_Z, _Y)), _SIGNS, _SIGNS):
        yield from ((side * face, sense * axis) for axis in (_X, across))


def _pairs() -> Iterator[tuple[Array, Array]]:
    """Two on each face, at opposite edges, with their exhaust outwards."""
    for (axis, lever), sense, side in itertools.product(((_X, _Y), (_Y, _Z), (_Z, _X)), _SIGNS, _SIGNS):
        yield side * lever - sense * axis, sense * axis


_LAYOUTS = {"corners": _corners, "quads": _quads, "pairs": _pairs}


def rockets_of(layout: LayoutKeys) -> Iterator[RocketKeys]:
    shared = {key: value for key, value in layout if key in RocketKeys.model_fields and key != "type"}
    for place, direction in _LAYOUTS[layout.type]():
        yield RocketKeys(
            **shared,
            name=f"{_spelt(place)}_{_spelt(direction)}",
            position=(layout.center + place * layout.size / 2).tolist(),
            direction=(direction + 0.0).tolist(),
        )


def _spelt(signs: Array) -> str:
    """As "pxmz", for plus x and minus z."""
    return "".join(f"{'p' if sign > 0 else 'm'}{axis}" for axis, sign in zip("xyz", signs, strict=True) if sign)
