"""The task-space law: finds the joints' motion within their limits, and commands their servos."""

import math
from collections.abc import Sequence

from onorbit.base.kernel import Callback, routine
from onorbit.control.arm import arm as a
from onorbit.control.arm.arm import Arm
from onorbit.control.arm.bending import measure_bending
from onorbit.control.arm.least_squares import inner, minimise_in_metric, solve
from onorbit.control.arm.limits import fill_joint_bounds, keep_efforts, keep_speeds, steady_effort
from onorbit.control.arm.load import weigh_arm
from onorbit.control.arm.tasks import MAX_ERROR, fill_base_rows, fill_hand_rows
from onorbit.parts.servos import law as servo
from onorbit.physics.hooks import Hook
from onorbit.physics.scene import TICK, Scene

RATE_GAIN = 40.0  # 1/s: how fast an acceleration brings a rate within its bounds
DECELERATION = 2.0  # rad/s² or arm lengths/s², once it is switched off
SLIDING_SPEED = 1e-3  # rad/s or arm lengths/s, from which all of a joint's friction is fed forward
ERROR_DAMPING = 0.5  # what the error adds to the square of the singular threshold
RETREAT = 0.08  # of the bandwidth: how much the greatest error adds to the posture's gain
REACTION_THRESHOLD = 1e-5  # rows of the reaction are scaled so that together they are of unit size


class ArmLaw(Arm):
    def hooks(self) -> Sequence[Hook]:
        return [Hook(TICK, _control, self.period)]


@Callback
def _control(scene: Scene, arm: ArmLaw) -> None:
    if arm.stage == a.IDLE:
        return
    span, problem = arm.period * scene.step, arm.problem
    for joint in range(arm.rates.size):
        arm.positions[joint] = scene.dofs.position[arm.servos.position_indices[arm.servo_rows[joint]]]
        arm.rates[joint] = scene.dofs.velocity[arm.servos.dofs[arm.servo_rows[joint]]]
        if arm.level == a.BY_FORCE and arm.stage != a.STOPPING:
            arm.commanded_rates[joint] = arm.rates[joint]
    if arm.stage == a.STOPPING:
        _stop(arm, span)
        return
    weigh_arm(scene, arm)
    measure_bending(scene, arm.bending, arm.equations, arm.counts_base)
    if arm.equations.base_size:
        fill_base_rows(arm, span)
    square = 0.0
    for hand in range(arm.hand_bodies.size):
        square += fill_hand_rows(scene, arm, hand)
    response = 1 / span if arm.level == a.BY_VELOCITY else min(RATE_GAIN, 0.5 / span)
    error = min(math.sqrt(square), MAX_ERROR)
    # A straight arm cannot tell which way to bend, so one that misses its target leans towards its first posture.
    retreat = RETREAT * arm.bandwidth * error / MAX_ERROR
    fill_joint_bounds(arm, response, arm.gains[a.POSTURE_GAIN] + retreat)
    # Damping that grows with the error keeps an arm that cannot reach its target from shaking (Sugihara, 2011).
    threshold = math.sqrt(arm.gains[a.SINGULAR_THRESHOLD] ** 2 + ERROR_DAMPING * error)
    pinned = solve(problem, REACTION_THRESHOLD, threshold)
    if arm.level == a.BY_FORCE and len(problem.rows) + pinned < arm.rates.size:
        _share_by_inertia(arm)
    is_slowed = keep_speeds(arm, response)
    is_weakened = keep_efforts(arm)
    _command(arm, span)
    arm.least_singular_value, arm.stage = problem.least_singular_value, a.RUNNING
    arm.limited = pinned > 0 or is_slowed or is_weakened


@routine
def _share_by_inertia(arm: Arm) -> None:
    count = arm.rates.size
    for i in range(count):
        for j in range(count):
            arm.metric[i, j] = arm.equations.joint_mass[i, j] * arm.joints[i, a.UNIT] * arm.joints[j, a.UNIT]
    minimise_in_metric(arm.problem, arm.metric)


@routine
def _command(arm: Arm, span: float) -> None:
    accelerations = arm.problem.solution
    for joint in range(accelerations.size):
        servos, row = arm.servos, arm.servo_rows[joint]
        change = span * accelerations[joint]
        effort = inner(arm.equations.joint_mass[joint], accelerations) + steady_effort(arm, joint)
        effort += arm.joints[joint, a.DAMPING] * change / 2
        arm.last_accelerations[joint] = accelerations[joint]
        arm.commanded_rates[joint] += change
        if arm.level == a.BY_FORCE:  # at the other levels, the servo's integral overcomes friction
            sliding = arm.commanded_rates[joint] / (SLIDING_SPEED * arm.joints[joint, a.UNIT])
            effort += arm.joints[joint, a.FRICTION] * min(max(sliding, -1.0), 1.0)
        if servos.mode[row] != (servo.EFFORT if arm.level == a.BY_FORCE else servo.VELOCITY):
            continue  # it has been commanded otherwise
        if arm.level == a.BY_VELOCITY:
            servos.velocity[row] = arm.commanded_rates[joint]
            continue
        servos.velocity[row], servos.effort[row] = arm.commanded_rates[joint] - change / 2, effort
        if arm.level == a.BY_ACCELERATION and arm.stage == a.STARTING:
            # The servo's integral took over the whole effort, of which this part is now fed forward.
            servos.integral_effort[row] -= steady_effort(arm, joint)


@routine
def _stop(arm: Arm, span: float) -> None:
    """Slow the joints to rest together. One that has since been commanded otherwise is left alone."""
    longest = span
    for joint in range(arm.rates.size):
        longest = max(longest, abs(arm.commanded_rates[joint]) / (DECELERATION * arm.joints[joint, a.UNIT]))
    for joint in range(arm.rates.size):
        servos, row = arm.servos, arm.servo_rows[joint]
        if servos.mode[row] == servo.VELOCITY and servos.velocity[row] == arm.commanded_rates[joint]:
            servos.velocity[row] = arm.commanded_rates[joint] = arm.commanded_rates[joint] * (1 - span / longest)
        else:
            arm.commanded_rates[joint] = 0.0
    if longest == span:
        arm.stage = a.IDLE
