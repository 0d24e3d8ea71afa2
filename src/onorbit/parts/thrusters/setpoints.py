"""The setpoints, watchdogs and faults of all thrusters, which propellers and rockets both follow.

A compiled controller writes `setpoint`, within the thruster's range, from a TICK hook that is attached before this
component.
"""

import math
from collections.abc import Sequence

import numpy as np

from onorbit.base.block import Discrete, FloatRows, Floats, Ints
from onorbit.base.kernel import Callback, inlined
from onorbit.parts.delay_line import acting
from onorbit.physics.hooks import NOTHING, Component, Hook
from onorbit.physics.scene import PLAN, TICK, Scene, expect_event


class ThrusterCommands(Component):
    _saved_as = "thruster commands"

    setpoint: Discrete[Floats]
    delayed_setpoint: Floats = NOTHING
    expiry_tick: Discrete[Floats]
    is_faulty: Discrete[Ints]
    fault_setpoint: Discrete[Floats]
    planned_faults: FloatRows  # (tick, row, the setpoint that the thruster is then held at)

    def hooks(self) -> Sequence[Hook]:
        return [Hook(TICK, _watch), Hook(PLAN, _expect_changes)]


def idle_commands(count: int) -> ThrusterCommands:
    return ThrusterCommands(
        setpoint=np.zeros(count),
        expiry_tick=np.full(count, math.inf),
        is_faulty=np.zeros(count, np.int64),
        fault_setpoint=np.zeros(count),
        planned_faults=np.empty((0, 3)),
    )


@inlined
def acting_setpoint(commands: ThrusterCommands, row: int) -> float:
    if commands.is_faulty[row]:
        return commands.fault_setpoint[row]
    return acting(commands.setpoint, commands.delayed_setpoint, row)


@Callback
def _watch(scene: Scene, commands: ThrusterCommands) -> None:
    faults, tick = commands.planned_faults, float(scene.tick)
    for row in range(commands.setpoint.size):
        if tick >= commands.expiry_tick[row]:
            commands.setpoint[row], commands.expiry_tick[row] = 0.0, math.inf
    for fault in range(len(faults)):
        if faults[fault, 0] == tick:
            row = int(faults[fault, 1])
            commands.is_faulty[row], commands.fault_setpoint[row] = True, faults[fault, 2]


@Callback
def _expect_changes(scene: Scene, commands: ThrusterCommands) -> None:
    for tick in commands.expiry_tick:
        expect_event(scene, tick * scene.step)
    for fault in range(len(commands.planned_faults)):
        if commands.planned_faults[fault, 0] > scene.tick:
            expect_event(scene, commands.planned_faults[fault, 0] * scene.step)
