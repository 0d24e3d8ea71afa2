"""The setpoints, watchdogs and faults of all thrusters, which propellers and rockets both follow.

A compiled controller writes `held[COMMAND_SIZE * row + SETPOINT]`, within the thruster's range, from a TICK hook that
is attached before this component.
"""

import math
from collections.abc import Sequence

import numpy as np

from onorbit.base.block import FloatRows
from onorbit.base.kernel import Callback, inlined
from onorbit.physics.hooks import Component, Hook
from onorbit.physics.scene import PLAN, TICK, Scene, expect_event

SETPOINT, EXPIRY_TICK, IS_FAULTY, FAULT_SETPOINT = range(4)
COMMAND_SIZE = 4


class ThrusterCommands(Component):
    planned_faults: FloatRows  # (tick, row, the setpoint that the thruster is then held at)

    def hooks(self) -> Sequence[Hook]:
        return [Hook(TICK, _watch), Hook(PLAN, _expect_changes)]


def idle_commands(count: int) -> ThrusterCommands:
    return ThrusterCommands(held=np.tile([0.0, math.inf, 0.0, 0.0], count), planned_faults=np.empty((0, 3)))


@inlined
def is_faulty(commands: ThrusterCommands, row: int) -> bool:
    return commands.held[COMMAND_SIZE * row + IS_FAULTY] != 0.0


@inlined
def acting_setpoint(commands: ThrusterCommands, row: int) -> float:
    return commands.held[COMMAND_SIZE * row + (FAULT_SETPOINT if is_faulty(commands, row) else SETPOINT)]


@Callback
def _watch(scene: Scene, commands: ThrusterCommands) -> None:
    held, faults, tick = commands.held, commands.planned_faults, float(scene.tick)
    for at in range(0, held.size, COMMAND_SIZE):
        if tick >= held[at + EXPIRY_TICK]:
            held[at + SETPOINT], held[at + EXPIRY_TICK] = 0.0, math.inf
    for fault in range(len(faults)):
        if faults[fault, 0] == tick:
            at = COMMAND_SIZE * int(faults[fault, 1])
            held[at + IS_FAULTY], held[at + FAULT_SETPOINT] = 1.0, faults[fault, 2]


@Callback
def _expect_changes(scene: Scene, commands: ThrusterCommands) -> None:
    for at in range(0, commands.held.size, COMMAND_SIZE):
        expect_event(scene, commands.held[at + EXPIRY_TICK] * scene.step)
    for fault in range(len(commands.planned_faults)):
        if commands.planned_faults[fault, 0] > scene.tick:
            expect_event(scene, commands.planned_faults[fault, 0] * scene.step)
