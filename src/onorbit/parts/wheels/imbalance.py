"""The jitter of unbalanced wheels, to first order in the imbalance.

A wheel of inertial speed W hides the momentum Uₛ·W·a × r, where r turns with it and points at its heavy side, and the
angular momentum U_d·W·r′ likewise. Its link feels the negative of their rates: Uₛ·W² and U_d·W² at a steady speed.
Being rates, these shake a craft and never make it drift.
"""

import math
from collections.abc import Sequence

import mujoco
import numpy as np

from onorbit.base.block import Continuous, FloatRows, Floats, Ints
from onorbit.base.kernel import Callback, clear, inlined
from onorbit.base.vec import Vec, accumulate, cross, dot, load, times, transposed_times
from onorbit.model.actuators import Wheel
from onorbit.parts.gyrostat import spin_in_link
from onorbit.parts.mounts import Mounted, table
from onorbit.parts.wheels.law import WheelLaw, wheel_speed
from onorbit.physics.engine import Engine
from onorbit.physics.hooks import NOTHING, Hook, Load
from onorbit.physics.joint_inertia import riders_held
from onorbit.physics.scene import PLAN, STAGE, TICK, Scene, expect_event

SUBSTEP_TURN, LONG_TURN = 0.5, 2.0  # rad of a wheel, in one step of either kind: the tolerance is blind to microns


class Imbalance(Load):
    """One row per unbalanced wheel. Attach it after the wheels. Vectors are in the link's frame."""

    _saved_as = "wheel imbalance"
    _is_judged = False

    angle: Continuous  # since time 0
    angle_derivative: Floats = NOTHING
    wheels: WheelLaw
    rows: Ints  # among those
    positions: FloatRows
    statics: FloatRows  # Uₛ·r at time 0
    dynamics: FloatRows  # U_d·r′ likewise

    def hooks(self) -> Sequence[Hook]:
        return [Hook(TICK, _shorten_substeps), Hook(STAGE, _shake), Hook(PLAN, _expect_turns)]


def make_imbalance(wheels: Sequence[Mounted[Wheel]], law: WheelLaw) -> Imbalance | None:
    rows = [row for row, wheel in enumerate(wheels) if wheel.part.static_imbalance or wheel.part.dynamic_imbalance]
    if not rows:
        return None
    parts, axes = [wheels[row].part for row in rows], law.axes[rows]
    across = np.cross(axes, np.eye(3)[np.abs(axes).round(9).argmin(axis=1)])
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    phases = np.array([part.imbalance_phases for part in parts]).T[..., None]
    static, dynamic = np.cos(phases) * np.cross(across, axes) + np.sin(phases) * across
    return Imbalance(
        angle=np.zeros(len(rows)),
        wheels=law,
        rows=np.array(rows, np.int64),
        positions=table([part.pose.position for part in parts], 3),
        statics=static * [[part.static_imbalance] for part in parts],
        dynamics=dynamic * [[part.dynamic_imbalance] for part in parts],
    )


def start_on_the_mean(imbalance: Imbalance, engine: Engine) -> None:
    """Take what spinning wheels hide off their links, so that the velocities that users give are the mean ones."""
    model, data, law = engine.mechanism.model, engine.data, imbalance.wheels
    impulse, change = np.zeros((2, 1, model.nv))
    for index, row in enumerate(imbalance.rows):
        body, speed = law.bodies[row], law.momentum[row] * law.per_inertias[row]
        rotation = data.xmat[body].reshape(3, 3)
        linear, angular = np.cross(law.axes[row], imbalance.statics[index]), imbalance.dynamics[index]
        place = data.xpos[body] + rotation @ imbalance.positions[index]
        mujoco.mj_applyFT(model, data, -speed * rotation @ linear, -speed * rotation @ angular, place, body, impulse[0])
    if impulse.any():
        with riders_held(engine.mechanism, data):
            mujoco.mj_solveM(model, data, change, impulse)
        engine.scene.state[model.nq : model.nq + model.nv] += change[0]
        engine.moved()


@inlined
def _pace(imbalance: Imbalance, index: int) -> float:
    """In rad/s. A wheel that is only starting counts by how soon it will have turned."""
    wheels, row = imbalance.wheels, imbalance.rows[index]
    return abs(wheels.momentum[row]) * wheels.per_inertias[row] + math.sqrt(
        abs(wheels.torque[row]) * wheels.per_inertias[row]
    )


@Callback
def _shorten_substeps(scene: Scene, imbalance: Imbalance) -> None:
    for index in range(imbalance.rows.size):
        scene.longest_substep = min(scene.longest_substep, SUBSTEP_TURN / _pace(imbalance, index))


@Callback
def _expect_turns(scene: Scene, imbalance: Imbalance) -> None:
    for index in range(imbalance.rows.size):
        expect_event(scene, scene.time + LONG_TURN / _pace(imbalance, index))


@inlined
def _turned(vector: Vec, axis: Vec, angle: float) -> Vec:
    return math.cos(angle) * vector + math.sin(angle) * cross(axis, vector)


@Callback
def _shake(scene: Scene, imbalance: Imbalance) -> None:
    bodies, wheels = scene.bodies, imbalance.wheels
    for row in imbalance.rows:
        clear(imbalance.wrenches[wheels.bodies[row]])
    for index, row in enumerate(imbalance.rows):
        body, axis, angle = wheels.bodies[row], load(wheels.axes[row], 0), imbalance.angle[index]
        link_spin, rotation = spin_in_link(bodies, body), bodies.rotation[body]
        imbalance.angle_derivative[index] = speed = wheel_speed(wheels, row, link_spin)
        spin = link_spin + speed * axis
        gain = wheels.momentum_derivative[row] * wheels.per_inertias[row]
        linear = cross(axis, _turned(load(imbalance.statics[index], 0), axis, angle))
        angular = _turned(load(imbalance.dynamics[index], 0), axis, angle)
        force = -gain * linear - dot(spin, axis) * cross(spin, linear)
        torque = -gain * angular - dot(spin, axis) * cross(spin, angular)
        center = transposed_times(rotation, load(bodies.center[body], 0) - load(bodies.position[body], 0))
        torque += cross(load(imbalance.positions[index], 0) - center, force)
        accumulate(imbalance.wrenches[body], 0, times(rotation, force))
        accumulate(imbalance.wrenches[body], 3, times(rotation, torque))
