"""Reaction wheels as a gyrostat, which is exact for balanced wheels and needs no fast joint.

A wheel's state is its whole momentum about its axis a, h = J·(Ω + a·ω), so ḣ is just the motor's torque τ. Its link
feels −τ·a − ω × h·a. A compiled controller writes `mode` and `command` from an earlier TICK hook.
"""

import math
from collections.abc import Sequence

import mujoco
import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.block import Continuous, Discrete, FloatRows, Floats, Ints
from onorbit.base.kernel import Callback, inlined
from onorbit.base.vec import Vec, cross, dot, load, norm, store, times, transposed_times
from onorbit.model.actuators import Wheel
from onorbit.parts.mounts import Carriers, Mounted, axis_of, bodies_of, carriers_of, table
from onorbit.physics.engine import Engine
from onorbit.physics.hooks import NOTHING, Hook, Load
from onorbit.physics.integrator import MAX_TURN
from onorbit.physics.joint_inertia import riders_held
from onorbit.physics.long_steps import MAX_RATE
from onorbit.physics.scene import AFTER_STEP, PLAN, STAGE, TICK, Bodies, Scene, angular_velocity, expect_event

BY_TORQUE, BY_SPEED = 0, 1

SPARE_SPIN = 1.0  # rad/s that a link might gain during one long step, beyond doubling its spin


class WheelLaw(Load):
    _saved_as = "wheels"

    momentum: Continuous
    momentum_derivative: Floats = NOTHING
    mode: Discrete[Floats]
    command: Discrete[Floats]
    torque: Discrete[Floats]  # what acts through the step
    carriers: Carriers
    nutations: Floats  # per carrier: the most that a unit of stored momentum makes it nutate, in rad/s
    bodies: Ints
    axes: FloatRows  # in the link's frame
    per_inertias: Floats
    max_torques: Floats
    max_speeds: Floats
    gains: Floats  # the torque that changes a wheel's speed by 1 rad/s in one step, and never by more

    def hooks(self) -> Sequence[Hook]:
        storing = Hook(AFTER_STEP, _react, is_early=True)  # for the check of the whole momentum
        return [Hook(TICK, _choose_torques), Hook(STAGE, _react), storing, Hook(PLAN, _expect_limits)]


def make_wheels(wheels: Sequence[Mounted[Wheel]], engine: Engine) -> WheelLaw:
    model, data, parts = engine.mechanism.model, engine.data, [wheel.part for wheel in wheels]
    carriers, bodies = carriers_of(wheels), bodies_of(wheels)
    axes, inertias = table([axis_of(part.pose) for part in parts], 3), np.array([p.inertia for p in parts], float)
    world_axes = np.einsum("wij,wj->wi", data.xmat[bodies].reshape(-1, 3, 3), axes)
    turning = {body: _turning_jacobian(model, data, body) for body in carriers.bodies}
    along = np.array([axis @ turning[body] for axis, body in zip(world_axes, bodies, strict=True)])
    with riders_held(engine.mechanism, data):
        coupling = np.abs(_mobility(model, data, along)).sum(axis=1)
        nutations = [math.sqrt(abs(np.linalg.eigvalsh(_mobility(model, data, j))[1:].prod())) for j in turning.values()]
    return WheelLaw(
        momentum=inertias * ([part.speed for part in parts] + along @ data.qvel),
        mode=np.zeros(len(parts)),
        command=np.zeros(len(parts)),
        torque=np.zeros(len(parts)),
        carriers=carriers,
        nutations=np.array(nutations),
        bodies=bodies,
        axes=axes,
        per_inertias=1 / inertias,
        max_torques=np.array([part.max_torque for part in parts], float),
        max_speeds=np.array([part.max_speed for part in parts], float),
        gains=1 / (engine.scene.step * (1 / inertias + coupling)),
    )


def _turning_jacobian(model: mujoco.MjModel, data: mujoco.MjData, body: int) -> Array:
    jacobian = np.zeros((3, model.nv))
    mujoco.mj_jacBody(model, data, None, jacobian, body)
    return jacobian


def _mobility(model: mujoco.MjModel, data: mujoco.MjData, jacobian: Array) -> Array:
    """Return J·M⁻¹·Jᵀ."""
    response = np.zeros_like(jacobian)
    if model.nv:
        mujoco.mj_solveM(model, data, response, jacobian)
    return response @ jacobian.T


@inlined
def spin_in_link(bodies: Bodies, body: int) -> Vec:
    return transposed_times(bodies.rotation[body], angular_velocity(bodies, body))


@inlined
def wheel_speed(wheels: WheelLaw, row: int, link_spin: Vec) -> float:
    """Against its link."""
    return wheels.momentum[row] * wheels.per_inertias[row] - dot(load(wheels.axes[row], 0), link_spin)


@Callback
def _choose_torques(scene: Scene, wheels: WheelLaw) -> None:
    carriers = wheels.carriers
    for carrier in range(carriers.bodies.size):
        stored, spin = Vec(0, 0, 0), spin_in_link(scene.bodies, carriers.bodies[carrier])
        for member in range(carriers.starts[carrier], carriers.starts[carrier + 1]):
            row = carriers.members[member]
            speed = wheel_speed(wheels, row, spin)
            gain, top, most = wheels.gains[row], wheels.max_speeds[row], wheels.max_torques[row]
            torque = gain * (wheels.command[row] - speed) if wheels.mode[row] == BY_SPEED else wheels.command[row]
            torque = min(max(torque, gain * (-top - speed)), gain * (top - speed))
            wheels.torque[row] = min(max(torque, -most), most)
            stored += wheels.momentum[row] * load(wheels.axes[row], 0)
        # The tolerance alone would let a small nutation be damped.
        scene.longest_substep = min(scene.longest_substep, MAX_TURN / (norm(stored) * wheels.nutations[carrier]))


@Callback
def _expect_limits(scene: Scene, wheels: WheelLaw) -> None:
    """A torque holds through a long step only if it is the commanded one, and the speed limit is out of reach."""
    carriers = wheels.carriers
    for carrier in range(carriers.bodies.size):
        stored, spin = Vec(0, 0, 0), norm(angular_velocity(scene.bodies, carriers.bodies[carrier]))
        for member in range(carriers.starts[carrier], carriers.starts[carrier + 1]):
            row = carriers.members[member]
            speed = abs(wheels.momentum[row]) * wheels.per_inertias[row]
            room = wheels.max_speeds[row] - speed - 2.0 * spin - SPARE_SPIN
            if wheels.mode[row] == BY_SPEED or room <= 0.0:
                expect_event(scene, scene.time)
            elif wheels.torque[row]:
                expect_event(scene, scene.time + 0.5 * room * wheels.gains[row] * scene.step / abs(wheels.torque[row]))
            stored += wheels.momentum[row] * load(wheels.axes[row], 0)
        expect_event(scene, scene.time + MAX_RATE / (norm(stored) * wheels.nutations[carrier]))


@Callback
def _react(scene: Scene, wheels: WheelLaw) -> None:
    bodies, carriers = scene.bodies, wheels.carriers
    for carrier in range(carriers.bodies.size):
        body, stored, driving = carriers.bodies[carrier], Vec(0, 0, 0), Vec(0, 0, 0)
        for member in range(carriers.starts[carrier], carriers.starts[carrier + 1]):
            row = carriers.members[member]
            axis, torque = load(wheels.axes[row], 0), wheels.torque[row]
            stored, driving = stored + wheels.momentum[row] * axis, driving + torque * axis
            wheels.momentum_derivative[row] = torque
        stored, driving = times(bodies.rotation[body], stored), times(bodies.rotation[body], driving)
        store(bodies.stored_momentum[body], 0, stored)
        store(bodies.stored_torque[body], 0, cross(stored, angular_velocity(bodies, body)) - driving)
        store(wheels.wrenches[body], 3, load(bodies.stored_torque[body], 0))
