"""Follows a reference pose with the base. All is in the base's axes, and about the stack's centre of mass.

torque = I·α + ω × H + Ḣⱼ − gravity's torque
force  = m·(a + α_ref × r + ω × (ω × r)) + 2·ω × Pⱼ + Ṗⱼ − gravity's force

a and α are the reference's accelerations plus feedback, r leads from the controlled frame to the centre of mass, and
Pⱼ and Hⱼ are the momenta of the joints' motion. Gravity is that which is left in the frame of the reference orbit.
"""

import math
from collections.abc import Sequence

from onorbit.base.block import Floats
from onorbit.base.kernel import Callback, call, routine
from onorbit.base.vec import Vec, cross, dot, load, norm, store, times
from onorbit.control.standard import guidance as g
from onorbit.control.standard import motion as m
from onorbit.control.standard.base import actuation as a
from onorbit.control.standard.base.actuation import Actuation, act, bank_for, look, strength
from onorbit.control.standard.base.bank import FORCE, TORQUE, reachable
from onorbit.control.standard.base.stack import angular_momentum, base_spin, holds, in_base
from onorbit.control.standard.frame import Frame, is_known, locate_frame
from onorbit.physics.hooks import Component, Hook, Load
from onorbit.physics.scene import TICK, Scene

# `held`, after the report. The last two are linear, then angular.
FACING_ERROR, BODY_COUNT, INTEGRALS = range(4, 7)
FED_MOMENTUM = INTEGRALS + 6
HELD_SIZE = FED_MOMENTUM + 6

# By default, the error at which a loop asks for all that there is. Wheels cost nothing to use, so they hold tighter.
FULL_DISTANCE, FULL_ANGLE, FULL_WHEEL_ANGLE = 0.2, 0.05, 0.005
MAX_PHASE = 0.25  # a default bandwidth × the delay × the looseness
INTEGRAL_SHARE = 0.125  # of the bandwidth: the three poles stay real


class Pilot(Component):
    period: int
    actuation: Actuation
    guidance: g.Guidance
    controlled: Floats  # as the guidance's, but it keeps the turns while the base is facing something
    feeds_joints: bool
    gravity: Load  # a private copy: the engine's own wrenches depend on whether anything was sampled
    pull: int  # the address of its hook, or 0
    faced: Frame
    facing_axis: Floats  # in the controlled frame, or zero

    def hooks(self) -> Sequence[Hook]:
        return [Hook(TICK, _steer, self.period)]


@Callback
def _steer(scene: Scene, pilot: Pilot) -> None:
    held, actuation, stack, rows = pilot.held, pilot.actuation, pilot.actuation.stack, pilot.guidance.rows
    if not held[a.IS_ACTIVE]:
        return
    look(scene, actuation)
    if held[BODY_COUNT] != stack.body_count:  # it was switched on, or a latch has closed or opened
        held[BODY_COUNT] = stack.body_count
        for row in range(6):
            held[INTEGRALS + row], held[FED_MOMENTUM + row] = 0.0, stack.joint_momentum[row]
    actual, reference = m.read_motion(rows[g.ACTUAL]), m.read_motion(rows[g.REFERENCE])
    spin, zero = base_spin(scene, stack), Vec(0, 0, 0)
    weight, gradient = _gravity(scene, pilot)

    # No thrust moves the craft against a frame that it carries itself, so then it only stops turning, and coasts.
    error, wanted_spin, twirl = load(rows[g.ERROR], TORQUE), reference.spin, load(rows[g.ACCELERATION], TORQUE)
    if norm(load(pilot.facing_axis, 0)):
        error, wanted_spin = _face(scene, pilot, actual)
        held[FACING_ERROR], twirl = norm(error), zero
    elif holds(stack, pilot.guidance.axes.body):
        error, wanted_spin, twirl = zero, zero, zero
    twirl = _controlled(scene, pilot, TORQUE, in_base(scene, stack, twirl))
    torque = times(stack.inertia, twirl + _feedback(scene, pilot, TORQUE, error, wanted_spin - actual.spin))
    turns = pilot.controlled[3] + pilot.controlled[4] + pilot.controlled[5] > 0.0
    if turns:
        torque += cross(spin, angular_momentum(scene, stack))
    torque += _controlled(scene, pilot, TORQUE, _joint_reaction(scene, pilot, TORQUE) - gradient)

    force = zero
    if not holds(stack, pilot.guidance.frame.body):
        arm = in_base(scene, stack, load(stack.center, 0) - actual.position)
        push = in_base(scene, stack, load(rows[g.ACCELERATION], FORCE)) + cross(twirl, arm)
        push += cross(spin, cross(spin, arm))
        push += _feedback(scene, pilot, FORCE, load(rows[g.ERROR], FORCE), reference.velocity - actual.velocity)
        force = _controlled(scene, pilot, FORCE, stack.mass * push + _joint_reaction(scene, pilot, FORCE) - weight)
    act(scene, actuation, force, torque, turns, held)


@routine
def _controlled(scene: Scene, pilot: Pilot, half: int, vector: Vec) -> Vec:
    kept = Vec(0, 0, 0)
    for axis in range(3):
        direction = in_base(scene, pilot.actuation.stack, load(pilot.guidance.rows[g.DIRECTIONS + axis], half))
        kept += (pilot.controlled[half + axis] * dot(direction, vector)) * direction
    return kept


@routine
def _feedback(scene: Scene, pilot: Pilot, half: int, error_world: Vec, slip_world: Vec) -> Vec:
    """Return a PID loop's acceleration. Far off, it closes no faster than half its strength can stop."""
    actuation, stack, gains = pilot.actuation, pilot.actuation.stack, pilot.actuation.gains
    bank, most = bank_for(actuation, half), strength(actuation, half)
    if most == 0.0:
        return Vec(0, 0, 0)
    error = reachable(bank, half, _controlled(scene, pilot, half, in_base(scene, stack, error_world)))
    slip = reachable(bank, half, _controlled(scene, pilot, half, in_base(scene, stack, slip_world)))
    k = gains[a.POSITION_BANDWIDTH if half == FORCE else a.BANDWIDTH]
    if math.isnan(k):
        full = FULL_DISTANCE if half == FORCE else FULL_WHEEL_ANGLE if actuation.by_wheels else FULL_ANGLE
        k = min(math.sqrt(most / full), MAX_PHASE / (actuation.delay * stack.looseness))
    damping, size = 2 * gains[a.DAMPING_RATIO] * k, norm(error)
    fastest = min(math.sqrt(most * size), max(pilot.guidance.limits[0 if half == FORCE else 2], most / damping))
    is_linear, integral = k * k * size <= damping * fastest, load(pilot.held, INTEGRALS + half)
    if is_linear and not pilot.held[a.IS_SATURATED]:
        rate = INTEGRAL_SHARE * k if math.isnan(gains[a.INTEGRAL]) else gains[a.INTEGRAL]
        integral += (rate * k * k * pilot.period * scene.step) * error
        integral = (most / max(norm(integral), most)) * integral
        store(pilot.held, INTEGRALS + half, integral)
    return damping * slip + (k * k if is_linear else damping * fastest / size) * error + integral


@routine
def _joint_reaction(scene: Scene, pilot: Pilot, half: int) -> Vec:
    """Return the rate of the joints' momentum.

    Joints also give way to the base's own motion, so this is partly feedback. It is smoothed to keep that gain under ½.
    """
    if not pilot.feeds_joints:
        return Vec(0, 0, 0)
    stack, span = pilot.actuation.stack, pilot.period * scene.step
    momentum, fed = load(stack.joint_momentum, half), load(pilot.held, FED_MOMENTUM + half)
    rate = (momentum - fed) / max(span, 2 * pilot.actuation.delay * (stack.looseness - 1))
    store(pilot.held, FED_MOMENTUM + half, fed + span * rate)
    return rate + 2.0 * cross(base_spin(scene, stack), momentum) if half == FORCE else rate


@routine
def _gravity(scene: Scene, pilot: Pilot) -> tuple[Vec, Vec]:
    stack, force, torque = pilot.actuation.stack, Vec(0, 0, 0), Vec(0, 0, 0)
    if pilot.pull:
        call(pilot.pull, scene, pilot.gravity)
        for body in range(stack.ties.size):
            if holds(stack, body):
                wrench, arm = pilot.gravity.wrenches[body], load(scene.bodies.center[body], 0) - load(stack.center, 0)
                force, torque = force + load(wrench, 0), torque + load(wrench, 3) + cross(arm, load(wrench, 0))
    return in_base(scene, stack, force), in_base(scene, stack, torque)


@routine
def _face(scene: Scene, pilot: Pilot, own: m.Motion) -> tuple[Vec, Vec]:
    """Return the turn that brings the axis onto the line of sight, and that line's angular velocity, in world."""
    faced, axis = locate_frame(scene, pilot.faced), m.rotate(own, load(pilot.facing_axis, 0))
    sight = faced.position - own.position
    if not is_known(pilot.faced) or norm(sight) == 0.0 or holds(pilot.actuation.stack, pilot.faced.body):
        return Vec(0, 0, 0), Vec(0, 0, 0)
    normal = cross(axis, sight)
    angle = math.atan2(norm(normal), dot(axis, sight))
    if norm(normal) < 1e-12 * norm(sight):  # dead ahead or astern, where any normal will do
        normal = cross(axis, Vec(1, 0, 0) if abs(axis.x) < 0.5 else Vec(0, 1, 0))
    return (angle / norm(normal)) * normal, cross(sight, faced.velocity - own.velocity) / dot(sight, sight)
