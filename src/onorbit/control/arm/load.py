"""Suits an arm's default bandwidth and approach to what its latches hold, or hold it to."""

import math
from collections.abc import Sequence

import numpy as np

from onorbit.base.block import FloatRows, Floats
from onorbit.base.kernel import Callback, clear, inlined, kernel, routine, slicing
from onorbit.base.vec import load, norm
from onorbit.control.arm import arm as a
from onorbit.control.arm.arm import Arm
from onorbit.control.arm.least_squares import inner
from onorbit.control.frame import locate_frame
from onorbit.control.guidance import course as c
from onorbit.control.guidance.guidance import Guidance
from onorbit.devices.dynamics.cholesky import back_substitute, factor
from onorbit.devices.dynamics.equations import eliminate_base, fill_equations, fill_jacobian, generalize, is_laden
from onorbit.devices.dynamics.latches import find_ties
from onorbit.parts.servos import law as servo
from onorbit.physics.hooks import Component, Hook
from onorbit.physics.scene import TICK, Scene

FULL_ERROR = 0.02  # rad or arm lengths, at which the default bandwidth asks for all of the weakest joint's effort
SERVO_SHARE = 0.25  # of the slowest servo's damping over its inertia: the outer loop is stable up to 1
ACCELERATION_SHARE, SPEED_SHARE = 0.3, 0.5  # of what the arm can do as it sets out. Its pose will change
DAMPING = 0.05  # the singular value below which a direction counts as out of reach, and not as slow


@kernel
def weigh_arm(scene: Scene, arm: Arm) -> None:
    """Fill its equations, and find its `strength` and `bandwidth`."""
    equations, servos, most = arm.equations, arm.servos, arm.usual_bandwidth
    fill_equations(scene, equations)
    eliminate_base(equations, arm.counts_base)
    arm.strength = math.inf
    for joint in range(arm.rates.size if is_laden(equations) else 0):
        row, inertia = arm.servo_rows[joint], equations.joint_mass[joint, joint]
        arm.strength = min(arm.strength, servos.effort_limits[row] / (inertia * arm.joints[joint, a.UNIT]))
        if servos.mode[row] == servo.VELOCITY and servos.gains[row, servo.P]:
            most = min(most, SERVO_SHARE * servos.gains[row, servo.P] / inertia)
    given = arm.gains[a.BANDWIDTH]
    arm.bandwidth = min(most, math.sqrt(arm.strength / FULL_ERROR)) if math.isnan(given) else given


@inlined
def moves(scene: Scene, arm: Arm, body: int) -> bool:
    """Whether the body is the robot's, or latched to it. Call it once the ties have been found."""
    return arm.equations.ties.is_carried[scene.bodies.root[body]] > 0


class ArmPace(Component):
    """Chooses the limits that a hand's target leaves open. Attach it after the guidance."""

    arm: Arm
    guidance: Guidance
    square: FloatRows  # scratch, as are the next two
    column: Floats
    motion: Floats

    def hooks(self) -> Sequence[Hook]:
        return [Hook(TICK, _set_out, self.guidance.period, is_early=True), Hook(TICK, _wait, self.guidance.period)]


def make_pace(arm: Arm, guidance: Guidance) -> ArmPace:
    motion = np.zeros(arm.rates.size)
    return ArmPace(arm=arm, guidance=guidance, square=np.zeros((6, 6)), column=np.zeros(6), motion=motion)


@Callback
def _set_out(scene: Scene, pace: ArmPace) -> None:
    if pace.guidance.is_on and pace.guidance.progress.stage != c.UNDER_WAY:
        choose_limits(scene, pace)


@Callback
def _wait(scene: Scene, pace: ArmPace) -> None:
    """A payload's target begins once it is latched."""
    if pace.guidance.is_on:
        find_ties(scene.bodies, pace.arm.equations.ties)
        if not moves(scene, pace.arm, pace.guidance.own.body):
            pace.guidance.progress.stage = c.FRESH


@kernel
def choose_limits(scene: Scene, pace: ArmPace) -> None:
    arm, course = pace.arm, pace.guidance.course
    for place in range(4):
        if not course.is_given[place]:
            course.limits[place] = c.USUAL_LIMITS[place]
    find_ties(scene.bodies, arm.equations.ties)
    if not is_laden(arm.equations):
        return
    weigh_arm(scene, arm)
    rows = _scaled_jacobian(scene, pace)
    for i in range(6):
        for j in range(6):
            pace.square[i, j] = inner(rows[i], rows[j]) + (i == j) * DAMPING**2
    factor(pace.square, 6, pace.square)
    for axis in range(6):
        clear(pace.column)
        pace.column[axis] = 1 / arm.length if axis < 3 else 1.0
        back_substitute(pace.square, 6, pace.column)
        clear(pace.motion)
        for joint in range(arm.rates.size):
            for part in range(6):
                pace.motion[joint] += arm.joints[joint, a.UNIT] * rows[part, joint] * pace.column[part]
        for joint in range(arm.rates.size):
            row, effort = arm.servo_rows[joint], abs(inner(arm.equations.joint_mass[joint], pace.motion))
            speed = SPEED_SHARE * arm.servos.speed_limits[row] / abs(pace.motion[joint])
            acceleration = ACCELERATION_SHARE * arm.servos.effort_limits[row] / effort
            _lower(course, c.SPEED if axis < 3 else c.ANGULAR_SPEED, speed)
            _lower(course, c.ACCELERATION if axis < 3 else c.ANGULAR_ACCELERATION, acceleration)


@slicing
def _scaled_jacobian(scene: Scene, pace: ArmPace) -> FloatRows:
    """Of the hand against its target's frame, in arm lengths. A half that is not controlled is zero."""
    arm, guidance = pace.arm, pace.guidance
    point, rows, carried = locate_frame(scene, guidance.own).position, arm.generalized[0], arm.generalized[1]
    fill_jacobian(scene, arm.equations, max(guidance.frame.body, 0), point, arm.jacobian)
    generalize(arm.equations, arm.jacobian, carried)
    fill_jacobian(scene, arm.equations, guidance.own.body, point, arm.jacobian)
    generalize(arm.equations, arm.jacobian, rows)
    for part in range(6):
        scale = (norm(load(guidance.controlled, part - part % 3)) > 0.0) / (arm.length if part < 3 else 1.0)
        for joint in range(arm.rates.size):
            rows[part, joint] = scale * arm.joints[joint, a.UNIT] * (rows[part, joint] - carried[part, joint])
    return rows


@routine
def _lower(course: c.Course, place: int, limit: float) -> None:
    if not course.is_given[place]:
        course.limits[place] = min(course.limits[place], limit)
