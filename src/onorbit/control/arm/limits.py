"""Keeps the joints' motion within their position, speed and effort limits.

`response` is the rate, in 1/s, at which an acceleration brings a joint's commanded speed to the one that is wanted.
"""

import math

from onorbit.base.kernel import inlined, routine
from onorbit.control.arm import arm as a
from onorbit.control.arm.arm import Arm
from onorbit.control.arm.least_squares import inner

SPEED_SHARE = 0.95  # of a joint's speed limit: the rest is left to its servo
EFFORT_SHARE = 0.9  # of its effort limit, likewise
BRAKING_SHARE = 0.2  # of that limit, which is counted on to stop before a position limit
LIMIT_MARGIN = 0.01  # rad or arm lengths, kept from a position limit
LIMIT_GAIN = 2.0  # 1/s: near a limit, the speed towards it is this times the distance


@routine
def _speed_towards(distance: float, braking: float) -> float:
    return min(LIMIT_GAIN * distance, math.sqrt(2 * braking * distance)) if distance > 0.0 else LIMIT_GAIN * distance


@routine
def fill_joint_bounds(arm: Arm, response: float, posture_gain: float) -> None:
    """Fill the bounds that the position limits give, and what the joints do with the freedom that is left."""
    problem = arm.problem
    for joint in range(arm.rates.size):
        row, position = arm.joints[joint], arm.positions[joint]
        if arm.stage == a.STARTING:
            arm.posture[joint] = position
        margin = min(LIMIT_MARGIN * row[a.UNIT], (row[a.UPPER] - row[a.LOWER]) / 4)
        strength = arm.servos.effort_limits[arm.servo_rows[joint]] / arm.equations.joint_mass[joint, joint]
        low = -_speed_towards(position - row[a.LOWER] - margin, BRAKING_SHARE * strength)
        high = _speed_towards(row[a.UPPER] - margin - position, BRAKING_SHARE * strength)
        preferred = posture_gain * (arm.posture[joint] - position)
        if arm.level != a.BY_VELOCITY:
            low, high = response * (low - arm.commanded_rates[joint]), response * (high - arm.commanded_rates[joint])
            preferred = min(2 * arm.bandwidth, response) * (preferred - arm.commanded_rates[joint])
        problem.low[joint], problem.high[joint] = low / row[a.UNIT], high / row[a.UNIT]
        problem.preferred[joint] = preferred / row[a.UNIT]


@routine
def keep_speeds(arm: Arm, response: float) -> bool:
    """Leave the joints' accelerations in the solution. All slow down together, so that the direction is kept."""
    x, excess = arm.problem.solution, 1.0
    for joint in range(x.size):
        unit = arm.joints[joint, a.UNIT]
        x[joint] *= unit
        if arm.level != a.BY_VELOCITY:
            x[joint] = arm.commanded_rates[joint] + x[joint] / response
        limit = min(SPEED_SHARE * arm.servos.speed_limits[arm.servo_rows[joint]], arm.gains[a.JOINT_SPEED] * unit)
        excess = max(excess, abs(x[joint]) / limit)
    for joint in range(x.size):
        x[joint] = response * (x[joint] / excess - arm.commanded_rates[joint])
    return excess > 1.0


@inlined
def steady_effort(arm: Arm, joint: int) -> float:
    row = arm.joints[joint]
    spring = row[a.STIFFNESS] * (arm.positions[joint] - row[a.REST])
    return arm.equations.joint_bias[joint] + row[a.DAMPING] * arm.rates[joint] + spring


@routine
def keep_efforts(arm: Arm) -> bool:
    """Scale the accelerations together until every joint has the effort for its own."""
    x, excess = arm.problem.solution, 1.0
    for joint in range(x.size):
        inertial, limit = inner(arm.equations.joint_mass[joint], x), arm.servos.effort_limits[arm.servo_rows[joint]]
        spare = EFFORT_SHARE * limit - math.copysign(1.0, inertial) * steady_effort(arm, joint)
        excess = max(excess, abs(inertial) / max(spare, BRAKING_SHARE * limit))
    for joint in range(x.size):
        x[joint] /= excess
    return excess > 1.0
