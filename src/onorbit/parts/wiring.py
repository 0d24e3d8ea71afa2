"""Sets commands from inside the loop, for a policy's actions and for controllers that run at every stage."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.block import Discrete, FloatRows, Floats, IntRows
from onorbit.base.kernel import Callback
from onorbit.physics.hooks import Component, Hook, expect_nothing
from onorbit.physics.scene import PLAN, STAGE, TICK, Scene


class Wire(NamedTuple):
    """table[row] = clip(offset + scale · source[column], lowest, highest) + per_tick · tick"""

    table: Array
    row: int
    column: int
    offset: float = 0.0
    scale: float = 0.0
    lowest: float = -math.inf
    highest: float = math.inf
    per_tick: float = 0.0


class Wiring(Component):
    """The wires from one source into one table."""

    source: Floats
    table: Floats
    places: IntRows  # (row, column)
    terms: FloatRows  # the rest of each `Wire`
    is_on: Discrete[bool] = True

    def hooks(self) -> Sequence[Hook]:
        # Its source's own component says how long a step may be.
        return [Hook(TICK, write_commands), Hook(STAGE, write_commands), Hook(PLAN, expect_nothing)]


def wirings(wires: Iterable[Wire], source: Array) -> list[Wiring]:
    by_table: dict[int, list[Wire]] = {}
    for wire in wires:
        by_table.setdefault(id(wire.table), []).append(wire)
    return [
        Wiring(
            source=source,
            table=own[0].table,
            places=np.array([wire[1:3] for wire in own], np.int64),
            terms=np.array([wire[3:] for wire in own], float),
        )
        for own in by_table.values()
    ]


@Callback
def write_commands(scene: Scene, wiring: Wiring) -> None:
    for wire in range(len(wiring.places) * wiring.is_on):
        offset, scale, lowest, highest, per_tick = wiring.terms[wire]
        value = min(max(offset + scale * wiring.source[wiring.places[wire, 1]], lowest), highest)
        wiring.table[wiring.places[wire, 0]] = value + per_tick * scene.tick
