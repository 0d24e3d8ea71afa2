"""Follows a reference pose with the base. All is in the base's axes, and about the stack's centre of mass.

torque = I·α + ω × H + Ḣⱼ − gravity's torque
force  = m·(a + α_ref × r + ω × (ω × r)) + 2·ω × Pⱼ + Ṗⱼ − gravity's force

a and α are the reference's accelerations plus feedback, r leads from the controlled frame to the centre of mass, and
Pⱼ and Hⱼ are the momenta of the joints' motion. Gravity is that which is left in the frame of the reference orbit.

With a payload, the spin that is damped is mostly the stack's, I⁻¹·H. The rate of H is just the torque, so a light base
cannot shake that loop, and the whole is a lead network on the base's attitude, which no give in the arm can upset.
"""

from collections.abc import Sequence

from onorbit.base.block import Discrete, Floats
from onorbit.base.kernel import Callback, routine
from onorbit.base.vec import Vec, cross, dot, load, norm, store, times
from onorbit.control import motion as m
from onorbit.control.base import actuation as a
from onorbit.control.base.actuation import act, survey_actuators
from onorbit.control.base.allocators.allocator import FORCE, TORQUE
from onorbit.control.base.feedback import bandwidth_of, base_spin_share, feedback, smoothing_time
from onorbit.control.base.gravity_feed_forward import GravityFeedForward, gravity_wrench
from onorbit.control.base.notch import notched
from onorbit.control.base.stack import angular_momentum, base_spin, holds, in_base
from onorbit.control.frame import TrackedFrame, is_known, locate_frame
from onorbit.control.guidance import guidance as g
from onorbit.control.guidance.course import ANGULAR_SPEED, SPEED
from onorbit.control.guidance.watch import FAR_ANGLE
from onorbit.control.symmetric import solve_symmetric
from onorbit.parts.frames.own_frames import OWN_LVLH, is_own_frame, kind_of, origin_body, pointing_axis
from onorbit.physics.hooks import Hook
from onorbit.physics.scene import TICK, Scene


class Pilot(a.BaseLaw):
    """The law of the `attitude` and `flight` controllers, on which that of `rendezvous` builds."""

    facing_error: Discrete[float] = 0.0
    body_count: Discrete[int] = 0
    integrals: Discrete[Floats]  # linear, then angular, as is the next
    fed_momentum: Discrete[Floats]
    guidance: g.Guidance
    controlled: Floats  # as the guidance's, but it keeps the turns while the base is facing something
    feeds_joints: bool
    gravity: GravityFeedForward
    faced: TrackedFrame
    facing_axis: Discrete[Floats]  # in the controlled frame, or zero
    added_wrench: Floats  # scratch: what a burn wants too

    def hooks(self) -> Sequence[Hook]:
        return [Hook(TICK, _steer, self.period)]

    def switch(self, on: bool) -> None:
        super().switch(on)
        self.body_count = 0


@Callback
def _steer(scene: Scene, pilot: Pilot) -> None:
    actuation, stack, rows = pilot.actuation, pilot.actuation.stack, pilot.guidance.rows
    if not pilot.active:
        return
    survey_actuators(scene, actuation)
    if pilot.body_count != stack.body_count:  # it was switched on, or a latch has closed or opened
        pilot.body_count = stack.body_count
        for row in range(6):
            pilot.integrals[row], pilot.fed_momentum[row] = 0.0, stack.joint_momentum[row]
    actual, reference = m.read_motion(rows[g.ACTUAL]), m.read_motion(rows[g.REFERENCE])
    spin, zero = base_spin(scene, stack), Vec(0, 0, 0)
    weight, gradient = gravity_wrench(scene, pilot.gravity, stack)

    # No thrust moves the craft against a frame that it carries itself, so then it only stops turning, and coasts.
    error, wanted_spin, spin_rate = load(rows[g.ERROR], TORQUE), reference.spin, load(rows[g.ACCELERATION], TORQUE)
    is_turning_to_face = False
    if norm(load(pilot.facing_axis, 0)):
        error, wanted_spin = _face(scene, pilot, actual)
        is_turning_to_face = norm(error) < pilot.facing_error
        pilot.facing_error, spin_rate = norm(error), zero
    elif holds(stack, pilot.guidance.axes.body):
        error, wanted_spin, spin_rate = zero, zero, zero
    spin_rate = _controlled(scene, pilot, TORQUE, in_base(scene, stack, spin_rate))
    integral = load(pilot.integrals, TORQUE)
    torque = times(stack.inertia, spin_rate + _feedback(scene, pilot, TORQUE, error, wanted_spin - actual.spin))
    if is_turning_to_face:  # no reference leads it there, so the error is no miss, and must not wind the integral up
        rows[g.ERROR, g.MISS + 1] = 0.0
        if norm(error) > FAR_ANGLE:
            store(pilot.integrals, TORQUE, integral)
    turns = pilot.controlled[3] + pilot.controlled[4] + pilot.controlled[5] > 0.0
    if turns:
        torque += cross(spin, angular_momentum(scene, stack))
    torque += _controlled(scene, pilot, TORQUE, _joint_reaction(scene, pilot, TORQUE) - gradient)

    force, rows[g.ERROR, g.MISS] = zero, 0.0
    if not holds(stack, origin_body(pilot.guidance.frame.body)):
        arm = in_base(scene, stack, load(stack.center, 0) - actual.position)
        acceleration = in_base(scene, stack, load(rows[g.ACCELERATION], FORCE)) + cross(spin_rate, arm)
        acceleration += cross(spin, cross(spin, arm))
        acceleration += _feedback(scene, pilot, FORCE, load(rows[g.ERROR], FORCE), reference.velocity - actual.velocity)
        force = stack.mass * acceleration + _joint_reaction(scene, pilot, FORCE) - weight
        force = _controlled(scene, pilot, FORCE, force)
    act(scene, pilot, force + load(pilot.added_wrench, FORCE), torque + load(pilot.added_wrench, TORQUE), turns)


@routine
def _controlled(scene: Scene, pilot: Pilot, half: int, vector: Vec) -> Vec:
    kept = Vec(0, 0, 0)
    for axis in range(3):
        direction = in_base(scene, pilot.actuation.stack, load(pilot.guidance.rows[g.DIRECTIONS + axis], half))
        kept += (pilot.controlled[half + axis] * dot(direction, vector)) * direction
    return kept


@routine
def _feedback(scene: Scene, pilot: Pilot, half: int, error_world: Vec, rate_error_world: Vec) -> Vec:
    stack, limits = pilot.actuation.stack, pilot.guidance.course.limits
    error = _controlled(scene, pilot, half, in_base(scene, stack, error_world))
    rate_error = _controlled(scene, pilot, half, in_base(scene, stack, rate_error_world))
    miss = norm(error) - 2 * a.gain(pilot.actuation, a.DEADBAND, half)
    pilot.guidance.rows[g.ERROR, g.MISS + half // 3] = miss
    if half == TORQUE and stack.is_laden:
        sway = solve_symmetric(stack.inertia, load(stack.joint_momentum, half) - load(pilot.fed_momentum, half))
        share = base_spin_share(pilot.actuation, bandwidth_of(pilot.actuation, half))
        rate_error -= (1.0 - share) * _controlled(scene, pilot, half, sway)
    speed = limits[SPEED if half == FORCE else ANGULAR_SPEED]
    seconds = 0.0 if pilot.saturated else pilot.period * scene.step  # or the integral would wind up
    wanted = feedback(pilot.actuation, half, error, rate_error, speed, pilot.integrals, seconds)
    return notched(pilot.actuation.avoidance.notches, half, wanted)


@routine
def _joint_reaction(scene: Scene, pilot: Pilot, half: int) -> Vec:
    """Return the rate of the joints' momentum, smoothed."""
    stack, span = pilot.actuation.stack, pilot.period * scene.step
    momentum, fed = load(stack.joint_momentum, half), load(pilot.fed_momentum, half)
    rate = (momentum - fed) / smoothing_time(pilot.actuation, half)
    store(pilot.fed_momentum, half, fed + span * rate)
    if not pilot.feeds_joints:
        return Vec(0, 0, 0)
    return rate + 2.0 * cross(base_spin(scene, stack), momentum) if half == FORCE else rate


@routine
def _face(scene: Scene, pilot: Pilot, own: m.Motion) -> tuple[Vec, Vec]:
    """Return the turn that brings the axis onto the line of sight, and that line's angular velocity, in world."""
    faced, axis = locate_frame(scene, pilot.faced), m.rotate(own, load(pilot.facing_axis, 0))
    body = pilot.faced.body
    if is_own_frame(body) and kind_of(body) != OWN_LVLH:  # the Sun or the Earth is faced, and not the frame's origin
        line = m.rotate(faced, pointing_axis(body))
        return m.turn_onto(axis, line), faced.spin - dot(faced.spin, line) * line
    sight = faced.position - own.position
    if not is_known(pilot.faced) or norm(sight) == 0.0 or holds(pilot.actuation.stack, origin_body(body)):
        return Vec(0, 0, 0), Vec(0, 0, 0)
    return m.turn_onto(axis, sight), cross(sight, faced.velocity - own.velocity) / dot(sight, sight)
