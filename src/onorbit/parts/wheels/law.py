"""Reaction wheels as a gyrostat, which is exact for balanced wheels and needs no fast joint.

A wheel's state is its whole momentum about its axis a, h = J·(Ω + a·ω), so ḣ is just the motor's torque less friction.
Its link feels −ḣ·a − ω × h·a. A compiled controller writes `mode` and `command` from an earlier TICK hook.
"""

import math
from collections.abc import Sequence

import numpy as np

from onorbit.base.block import Continuous, Discrete, FloatRows, Floats, Ints
from onorbit.base.kernel import Callback, inlined
from onorbit.base.vec import Vec, cross, dot, load, norm, store, times
from onorbit.model.actuators import Wheel
from onorbit.parts.delay_line import acting
from onorbit.parts.gyrostat import mobility, nutations_of, spin_in_link, turning_jacobian
from onorbit.parts.mounts import Carriers, Mounted, axis_of, bodies_of, carriers_of, table
from onorbit.physics.engine import Engine
from onorbit.physics.hooks import NOTHING, Hook, Load
from onorbit.physics.integrator import MAX_TURN
from onorbit.physics.joint_inertia import riders_held
from onorbit.physics.long_steps import MAX_RATE
from onorbit.physics.scene import AFTER_STEP, PLAN, STAGE, TICK, Scene, angular_velocity, expect_event

BY_TORQUE, BY_SPEED = 0, 1
COULOMB, STATIC, STRIBECK, VISCOUS = range(4)  # the columns of `frictions`

SPARE_SPIN = 1.0  # rad/s that a link might gain during one long step, beyond doubling its spin


class WheelLaw(Load):
    _saved_as = "wheels"

    momentum: Continuous
    momentum_derivative: Floats = NOTHING
    mode: Discrete[Floats]
    command: Discrete[Floats]
    delayed_mode: Floats = NOTHING
    delayed_command: Floats = NOTHING
    torque: Discrete[Floats]  # what acts through the step
    carriers: Carriers
    nutations: Floats  # per carrier: the most that a unit of stored momentum makes it nutate, in rad/s
    bodies: Ints
    axes: FloatRows  # in the link's frame
    per_inertias: Floats
    max_torques: Floats
    max_speeds: Floats
    gains: Floats  # the torque that changes a wheel's speed by 1 rad/s in one step, and never by more
    frictions: FloatRows

    def hooks(self) -> Sequence[Hook]:
        storing = Hook(AFTER_STEP, _react, is_early=True)  # for the check of the whole momentum
        return [Hook(TICK, _choose_torques), Hook(STAGE, _react), storing, Hook(PLAN, _expect_limits)]


def make_wheels(wheels: Sequence[Mounted[Wheel]], engine: Engine) -> WheelLaw:
    data, parts = engine.data, [wheel.part for wheel in wheels]
    carriers, bodies = carriers_of(wheels), bodies_of(wheels)
    axes, inertias = table([axis_of(part.pose) for part in parts], 3), np.array([p.inertia for p in parts], float)
    world_axes = np.einsum("wij,wj->wi", data.xmat[bodies].reshape(-1, 3, 3), axes)
    along = np.array([axis @ turning_jacobian(engine, body) for axis, body in zip(world_axes, bodies, strict=True)])
    with riders_held(engine.mechanism, data):
        coupling = np.abs(mobility(engine, along)).sum(axis=1)
    frictions = [(p.friction, max(p.static_friction, p.friction), p.stribeck_speed, p.viscous_friction) for p in parts]
    return WheelLaw(
        momentum=inertias * ([part.speed for part in parts] + along @ data.qvel),
        mode=np.zeros(len(parts)),
        command=np.zeros(len(parts)),
        torque=np.zeros(len(parts)),
        carriers=carriers,
        nutations=nutations_of(carriers, engine),
        bodies=bodies,
        axes=axes,
        per_inertias=1 / inertias,
        max_torques=np.array([part.max_torque for part in parts], float),
        max_speeds=np.array([part.max_speed for part in parts], float),
        gains=1 / (engine.scene.step * (1 / inertias + coupling)),
        frictions=table(frictions, 4),
    )


@inlined
def wheel_speed(wheels: WheelLaw, row: int, link_spin: Vec) -> float:
    """Against its link."""
    return wheels.momentum[row] * wheels.per_inertias[row] - dot(load(wheels.axes[row], 0), link_spin)


@inlined
def _has_friction(wheels: WheelLaw, row: int) -> bool:
    return wheels.frictions[row, STATIC] + wheels.frictions[row, VISCOUS] > 0.0


@inlined
def _friction(wheels: WheelLaw, row: int, speed: float, holding: float) -> float:
    """Return the dry and the viscous friction. The dry part is `holding`, within Stribeck's curve at this speed."""
    coulomb, static, stribeck, viscous = wheels.frictions[row]
    dry = coulomb + (static - coulomb) * math.exp(-((speed / stribeck) ** 2))
    return min(max(holding, -dry), dry) + viscous * speed


@inlined
def _torque_for(wheels: WheelLaw, row: int, speed: float, aim: float) -> float:
    """Return what brings a wheel to that speed in one step."""
    torque = wheels.gains[row] * (aim - speed)
    if _has_friction(wheels, row) and aim:
        torque += _friction(wheels, row, speed, math.copysign(math.inf, aim))
    return torque


@Callback
def _choose_torques(scene: Scene, wheels: WheelLaw) -> None:
    carriers = wheels.carriers
    for carrier in range(carriers.bodies.size):
        stored, spin = Vec(0, 0, 0), spin_in_link(scene.bodies, carriers.bodies[carrier])
        for member in range(carriers.starts[carrier], carriers.starts[carrier + 1]):
            row = carriers.members[member]
            speed = wheel_speed(wheels, row, spin)
            torque = acting(wheels.command, wheels.delayed_command, row)
            top, most = wheels.max_speeds[row], wheels.max_torques[row]
            if acting(wheels.mode, wheels.delayed_mode, row) == BY_SPEED:
                torque = _torque_for(wheels, row, speed, torque)
            torque = min(max(torque, _torque_for(wheels, row, speed, -top)), _torque_for(wheels, row, speed, top))
            wheels.torque[row] = min(max(torque, -most), most)
            stored += wheels.momentum[row] * load(wheels.axes[row], 0)
        # The tolerance alone would let a small nutation be damped.
        scene.longest_substep = min(scene.longest_substep, MAX_TURN / (norm(stored) * wheels.nutations[carrier]))


@Callback
def _expect_limits(scene: Scene, wheels: WheelLaw) -> None:
    """A torque holds through a long step only if it is the commanded one, and the speed limit is out of reach.

    Dry friction turns round at a standstill, so that must be out of reach too.
    """
    carriers = wheels.carriers
    for carrier in range(carriers.bodies.size):
        stored, spin = Vec(0, 0, 0), norm(angular_velocity(scene.bodies, carriers.bodies[carrier]))
        for member in range(carriers.starts[carrier], carriers.starts[carrier + 1]):
            row = carriers.members[member]
            speed = abs(wheels.momentum[row]) * wheels.per_inertias[row]
            room = wheels.max_speeds[row] - speed - 2.0 * spin - SPARE_SPIN
            torque = abs(wheels.torque[row])
            if wheels.frictions[row, STATIC]:
                room = min(room, speed - 2.0 * spin - SPARE_SPIN)
                torque += wheels.frictions[row, STATIC] + wheels.frictions[row, VISCOUS] * speed
            if wheels.mode[row] == BY_SPEED or room <= 0.0:
                expect_event(scene, scene.time)
            elif torque:
                expect_event(scene, scene.time + 0.5 * room * wheels.gains[row] * scene.step / torque)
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
            if _has_friction(wheels, row):  # within a step of a standstill, it gives only what stops the wheel
                speed = wheel_speed(wheels, row, spin_in_link(bodies, body))
                torque -= _friction(wheels, row, speed, torque + wheels.gains[row] * speed)
            stored, driving = stored + wheels.momentum[row] * axis, driving + torque * axis
            wheels.momentum_derivative[row] = torque
        stored, driving = times(bodies.rotation[body], stored), times(bodies.rotation[body], driving)
        store(bodies.stored_momentum[body], 0, stored)
        store(bodies.stored_torque[body], 0, cross(stored, angular_velocity(bodies, body)) - driving)
        store(wheels.wrenches[body], 3, load(bodies.stored_torque[body], 0))
