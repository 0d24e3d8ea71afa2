"""The task-space law: finds the joints' motion within their limits, and commands their servos."""

import math
from collections.abc import Sequence

from onorbit.base.kernel import Callback, inlined, routine
from onorbit.control.standard.arm import arm as a
from onorbit.control.standard.arm.arm import Arm, slot
from onorbit.control.standard.arm.least_squares import inner, minimise_in_metric, solve
from onorbit.control.standard.arm.tasks import MAX_ERROR, state_base, state_hand
from onorbit.devices import servo_law as servo
from onorbit.devices.dynamics.equations import eliminate_base, fill_equations
from onorbit.physics.hooks import Hook
from onorbit.physics.scene import TICK, Scene

SPEED_SHARE = 0.95  # of a joint's speed limit: the rest is left to its servo
EFFORT_SHARE = 0.9  # of its effort limit, likewise
BRAKING_SHARE = 0.2  # of that limit, which is counted on to stop before a position limit
LIMIT_MARGIN = 0.01  # rad or arm lengths, kept from a position limit
LIMIT_GAIN = 2.0  # 1/s: near a limit, the speed towards it is this times the distance
RATE_GAIN = 40.0  # 1/s: how fast an acceleration brings a rate within its bounds
STOPPING = 2.0  # rad/s² or arm lengths/s², once it is switched off
SLIDING_SPEED = 1e-3  # rad/s or arm lengths/s, from which all of a joint's friction is fed forward
ERROR_DAMPING = 0.5  # what the error adds to the square of the singular threshold
RETREAT = 0.08  # of the bandwidth: how much the greatest error adds to the posture's gain
REACTION_THRESHOLD = 1e-5  # rows of the reaction are scaled so that together they are of unit size


class ArmLaw(Arm):
    def hooks(self) -> Sequence[Hook]:
        return [Hook(TICK, _control, self.period)]


@Callback
def _control(scene: Scene, arm: ArmLaw) -> None:
    if arm.held[a.STAGE] == a.IDLE:
        return
    span, problem = arm.period * scene.step, arm.problem
    for joint in range(arm.rates.size):
        arm.positions[joint] = scene.dofs.position[arm.servos.position_indices[arm.servo_rows[joint]]]
        arm.rates[joint] = scene.dofs.velocity[arm.servos.dofs[arm.servo_rows[joint]]]
        if arm.level == a.BY_FORCE and arm.held[a.STAGE] != a.STOPPING:
            arm.held[slot(joint) + a.RATE] = arm.rates[joint]
    if arm.held[a.STAGE] == a.STOPPING:
        _stop(arm, span)
        return
    fill_equations(scene, arm.equations)
    eliminate_base(arm.equations, arm.counts_base)
    if arm.equations.base_size:
        state_base(arm, span)
    square = 0.0
    for hand in range(arm.hand_bodies.size):
        square += state_hand(scene, arm, hand)
    response = 1 / span if arm.level == a.BY_VELOCITY else min(RATE_GAIN, 0.5 / span)
    error = min(math.sqrt(square), MAX_ERROR)
    # A straight arm cannot tell which way to bend, so one that misses its target leans towards its first posture.
    retreat = RETREAT * arm.gains[a.BANDWIDTH] * error / MAX_ERROR
    _state_joints(arm, response, arm.gains[a.POSTURE_GAIN] + retreat)
    # Damping that grows with the error keeps an arm that cannot reach its target from shaking (Sugihara, 2011).
    threshold = math.sqrt(arm.gains[a.SINGULAR_THRESHOLD] ** 2 + ERROR_DAMPING * error)
    pinned = solve(problem, REACTION_THRESHOLD, threshold)
    if arm.level == a.BY_FORCE and len(problem.rows) + pinned < arm.rates.size:
        _share_by_inertia(arm)
    is_slowed = _keep_speeds(arm, response)
    is_weakened = _keep_efforts(arm)
    _command(arm, span)
    arm.held[a.LEAST_SINGULAR_VALUE], arm.held[a.STAGE] = problem.least_singular_value, a.RUNNING
    arm.held[a.IS_LIMITED] = pinned > 0 or is_slowed or is_weakened


@routine
def _speed_towards(distance: float, braking: float) -> float:
    return min(LIMIT_GAIN * distance, math.sqrt(2 * braking * distance)) if distance > 0.0 else LIMIT_GAIN * distance


@routine
def _state_joints(arm: Arm, response: float, posture_gain: float) -> None:
    """Fill the bounds that the position limits give, and what the joints do with the freedom that is left."""
    problem = arm.problem
    for joint in range(arm.rates.size):
        row, memory, position = arm.joints[joint], arm.held[slot(joint) :], arm.positions[joint]
        if arm.held[a.STAGE] == a.STARTING:
            memory[a.POSTURE] = position
        margin = min(LIMIT_MARGIN * row[a.UNIT], (row[a.UPPER] - row[a.LOWER]) / 4)
        strength = arm.servos.effort_limits[arm.servo_rows[joint]] / arm.equations.joint_mass[joint, joint]
        low = -_speed_towards(position - row[a.LOWER] - margin, BRAKING_SHARE * strength)
        high = _speed_towards(row[a.UPPER] - margin - position, BRAKING_SHARE * strength)
        preferred = posture_gain * (memory[a.POSTURE] - position)
        if arm.level != a.BY_VELOCITY:
            low, high = response * (low - memory[a.RATE]), response * (high - memory[a.RATE])
            preferred = min(2 * arm.gains[a.BANDWIDTH], response) * (preferred - memory[a.RATE])
        problem.low[joint], problem.high[joint] = low / row[a.UNIT], high / row[a.UNIT]
        problem.preferred[joint] = preferred / row[a.UNIT]


@routine
def _share_by_inertia(arm: Arm) -> None:
    count = arm.rates.size
    for i in range(count):
        for j in range(count):
            arm.metric[i, j] = arm.equations.joint_mass[i, j] * arm.joints[i, a.UNIT] * arm.joints[j, a.UNIT]
    minimise_in_metric(arm.problem, arm.metric)


@routine
def _keep_speeds(arm: Arm, response: float) -> bool:
    """Leave the joints' accelerations in the solution. All slow down together, so that the direction is kept."""
    x, excess = arm.problem.solution, 1.0
    for joint in range(x.size):
        unit = arm.joints[joint, a.UNIT]
        x[joint] *= unit
        if arm.level != a.BY_VELOCITY:
            x[joint] = arm.held[slot(joint) + a.RATE] + x[joint] / response
        limit = min(SPEED_SHARE * arm.servos.speed_limits[arm.servo_rows[joint]], arm.gains[a.JOINT_SPEED] * unit)
        excess = max(excess, abs(x[joint]) / limit)
    for joint in range(x.size):
        x[joint] = response * (x[joint] / excess - arm.held[slot(joint) + a.RATE])
    return excess > 1.0


@inlined
def _steady_effort(arm: Arm, joint: int) -> float:
    row = arm.joints[joint]
    spring = row[a.STIFFNESS] * (arm.positions[joint] - row[a.REST])
    return arm.equations.joint_bias[joint] + row[a.DAMPING] * arm.rates[joint] + spring


@routine
def _keep_efforts(arm: Arm) -> bool:
    """Scale the accelerations together until every joint has the effort for its own."""
    x, excess = arm.problem.solution, 1.0
    for joint in range(x.size):
        inertial, limit = inner(arm.equations.joint_mass[joint], x), arm.servos.effort_limits[arm.servo_rows[joint]]
        spare = EFFORT_SHARE * limit - math.copysign(1.0, inertial) * _steady_effort(arm, joint)
        excess = max(excess, abs(inertial) / max(spare, BRAKING_SHARE * limit))
    for joint in range(x.size):
        x[joint] /= excess
    return excess > 1.0


@routine
def _command(arm: Arm, span: float) -> None:
    pushes = arm.problem.solution
    for joint in range(pushes.size):
        memory, command = arm.held[slot(joint) :], arm.servos.held[servo.COMMAND_SIZE * arm.servo_rows[joint] :]
        change = span * pushes[joint]
        effort = inner(arm.equations.joint_mass[joint], pushes) + _steady_effort(arm, joint)
        effort += arm.joints[joint, a.DAMPING] * change / 2
        memory[a.PUSH], memory[a.RATE] = pushes[joint], memory[a.RATE] + change
        if arm.level == a.BY_FORCE:  # at the other levels, the servo's integral overcomes friction
            sliding = memory[a.RATE] / (SLIDING_SPEED * arm.joints[joint, a.UNIT])
            effort += arm.joints[joint, a.FRICTION] * min(max(sliding, -1.0), 1.0)
        if command[servo.MODE] != (servo.EFFORT if arm.level == a.BY_FORCE else servo.VELOCITY):
            continue  # it has been commanded otherwise
        if arm.level == a.BY_VELOCITY:
            command[servo.VELOCITY] = memory[a.RATE]
            continue
        command[servo.VELOCITY], command[servo.EFFORT] = memory[a.RATE] - change / 2, effort
        if arm.level == a.BY_ACCELERATION and arm.held[a.STAGE] == a.STARTING:
            # The servo's integral took over the whole effort, of which this part is now fed forward.
            integral = servo.STATE_SIZE * arm.servo_rows[joint] + servo.INTEGRAL_EFFORT
            arm.servos.state[integral] -= _steady_effort(arm, joint)


@routine
def _stop(arm: Arm, span: float) -> None:
    """Slow the joints to rest together. One that has since been commanded otherwise is left alone."""
    longest = span
    for joint in range(arm.rates.size):
        longest = max(longest, abs(arm.held[slot(joint) + a.RATE]) / (STOPPING * arm.joints[joint, a.UNIT]))
    for joint in range(arm.rates.size):
        memory, command = arm.held[slot(joint) :], arm.servos.held[servo.COMMAND_SIZE * arm.servo_rows[joint] :]
        if command[servo.MODE] == servo.VELOCITY and command[servo.VELOCITY] == memory[a.RATE]:
            command[servo.VELOCITY] = memory[a.RATE] = memory[a.RATE] * (1 - span / longest)
        else:
            memory[a.RATE] = 0.0
    if longest == span:
        arm.held[a.STAGE] = a.IDLE
