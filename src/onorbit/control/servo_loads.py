"""Keeps default servo gains suited to the inertia that each joint moves while latches are closed."""

import math
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from onorbit.base.block import Discrete, FloatRows, Floats, IntRows, Ints
from onorbit.base.kernel import Callback, call
from onorbit.base.stateful import Saved, fill_absent
from onorbit.devices.dynamics.assembly import Assembly
from onorbit.devices.dynamics.equations import Equations, eliminate_base, fill_equations, is_laden
from onorbit.devices.dynamics.latches import FAR, NEAR, Ties, find_ties, make_ties
from onorbit.parts.kind import DeviceContext
from onorbit.parts.servos import law as servo
from onorbit.parts.servos.gains import BANDWIDTH, default_position_gains
from onorbit.physics.hooks import Component, Hook, expect_nothing
from onorbit.physics.scene import PLAN, TICK, Scene
from onorbit.physics.stiffness import ModeWatch

FULL_EFFORT_ERROR = {"rad": 0.01, "m": 0.002}  # a stiffer servo would only switch between its effort limits
WEIGHING_PERIOD = 0.5  # s
NOTABLE = 1.25  # the factor by which an inertia must change for the gains to follow
OWN_INERTIA, STIFFNESS, DAMPING, MOST_STIFFNESS = range(4)  # the columns of `unladen`


class ServoLoads(Component):
    """One robot's, with a row for each joint of its equations."""

    _saved_as = "servo loads"

    is_on: Discrete[bool] = True
    inertias: Discrete[Floats]  # that the gains suit
    tie_mark: Discrete[int] = 0  # tells one set of latches from another
    next_weighing: Discrete[float] = 0.0
    ties: Ties  # the true ones, for the latches' switches
    equations: Equations  # of the scene in which it weighs
    weigh: int = 0  # the addresses of a callback that does so, and of that one's owner
    weigher: int = 0
    servos: servo.ServoLaw
    rows: Ints
    unladen: FloatRows
    is_default: IntRows  # by servo row and mode
    modes: ModeWatch

    def hooks(self) -> Sequence[Hook]:
        return [Hook(TICK, _follow_load), Hook(PLAN, expect_nothing)]

    def _make_room(self, state: Saved) -> None:
        """A run from before gains followed the load goes on as it began."""
        fill_absent(state, is_on=False, inertias=self.unladen[:, OWN_INERTIA].copy(), tie_mark=0, next_weighing=0.0)


def attach_servo_loads(context: DeviceContext, beliefs: Collection[Any]) -> None:
    """Where a robot's controllers have believed engines, it weighs in the one that assumes the most."""
    engine, servos = context.engine, context.servos
    assemblies = [Assembly(engine, index) for index in range(len(engine.mechanism.placements))]
    for index, assembly in {tuple(one.roots): (at, one) for at, one in enumerate(assemblies)}.values():
        if not (rows := [row for row in assembly.rows if not servos.why_not_drivable(row)]):
            continue
        unladen = np.array([_unladen(context, row) for row in rows])
        own = (one for one in beliefs if one.own_root in assembly.roots)
        believed = max(own, key=lambda one: one.is_assumed.sum(), default=None)
        loads = ServoLoads(
            inertias=unladen[:, OWN_INERTIA].copy(),
            ties=make_ties(engine, assembly.roots),
            equations=Assembly(believed or engine, index).equations(rows),
            servos=servos.law,
            rows=np.array(rows, np.int64),
            unladen=unladen,
            is_default=servos.has_default_gains,
            modes=engine.integrator.modes,
        )
        loads.weigh, loads.weigher = _weigh.address, loads.address
        if believed:
            loads.weigh, loads.weigher = believed.relay(loads.weigh, loads.weigher)
        engine.attach(loads)


def _unladen(context: DeviceContext, row: int) -> tuple[float, float, float, float]:
    """A servo that is stiffer than its gearbox could no longer damp the load's sway on that."""
    coordinate, inertia = context.servos.loads[row]
    gains, drive = default_position_gains(coordinate, inertia), coordinate.axis.drive
    by_effort = context.servos.law.effort_limits[row] / FULL_EFFORT_ERROR[coordinate.unit]
    return inertia, gains.p, gains.d, min(by_effort, (drive and drive.stiffness) or math.inf)


@Callback
def _follow_load(scene: Scene, loads: ServoLoads) -> None:
    ties, mark = loads.ties, 0
    find_ties(scene.bodies, ties)
    for tie in range(ties.count + ties.is_anchored):
        mark = (mark * 8191 + ties.rows[tie, NEAR]) * 8191 + ties.rows[tie, FAR]
    if not (loads.is_on and (mark or loads.tie_mark)):
        return
    if mark != loads.tie_mark or scene.time >= loads.next_weighing:
        loads.tie_mark, loads.next_weighing = mark, scene.time + WEIGHING_PERIOD
        call(loads.weigh, scene, loads.weigher)
    for joint in range(loads.rows.size):
        row, unladen, inertia = loads.rows[joint], loads.unladen[joint], loads.inertias[joint]
        mode, gains, dof = loads.servos.mode[row], loads.servos.gains[row], loads.servos.dofs[row]
        if not loads.is_default[row, mode]:
            continue
        stiffness, damping = unladen[STIFFNESS], unladen[DAMPING]
        if inertia > unladen[OWN_INERTIA]:
            stiffness = max(stiffness, min(inertia * BANDWIDTH**2, unladen[MOST_STIFFNESS]))
            damping = max(damping, 2 * math.sqrt(stiffness * inertia))
        spring, damper = (servo.P, servo.D) if mode == servo.POSITION else (servo.I_GAIN, servo.P)
        if gains[spring] != stiffness or gains[damper] != damping:
            gains[spring], gains[damper], loads.modes.is_stale = stiffness, damping, True
            scene.dofs.stiffness[dof] = scene.dofs.joint_stiffness[dof] + stiffness
            scene.dofs.damping[dof] = scene.dofs.joint_damping[dof] + damping


@Callback
def _weigh(scene: Scene, loads: ServoLoads) -> None:
    fill_equations(scene, loads.equations)
    eliminate_base(loads.equations, True)
    for joint in range(loads.rows.size):
        own, inertia = loads.unladen[joint, OWN_INERTIA], loads.equations.joint_mass[joint, joint]
        if not is_laden(loads.equations) or inertia < NOTABLE * own:
            loads.inertias[joint] = own
        elif not 1 / NOTABLE < inertia / loads.inertias[joint] < NOTABLE:
            loads.inertias[joint] = inertia
