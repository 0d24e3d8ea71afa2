"""One rocket's valve: its pulses, its PWM cycle and its lag, integrated over a step in closed form."""

import math

from onorbit.base.block import Block, Discrete, Floats
from onorbit.base.kernel import inlined
from onorbit.model.actuators import Rocket

STANDARD_GRAVITY = 9.80665  # m/s², by definition


# A rocket's rating, which never changes.
MAX_THRUST, PERIOD, SHORTEST_PULSE, LAG, STEP_DECAY, FLOW_PER_NEWTON = range(6)
RATING_SIZE = 6

EDGE_TOLERANCE = 1e-6  # of a step: an edge this near to the step's end is on it
SETTLED = 1e-12  # of full thrust


class Valves(Block):
    """One row for each rocket."""

    open_for: Discrete[Floats]  # s for which it is still fully open
    level: Discrete[Floats]  # of full thrust, after the lag
    next_cycle: Discrete[Floats]  # of PWM, counted from time 0
    burnt: Discrete[Floats]  # s of full thrust since a throttled rocket lit
    highest: Floats  # scratch: the greatest share of full thrust within the step, which its mean may hide


def shortest_pulse(rocket: Rocket) -> float:
    """In s. A pulse of just the minimum impulse fires, however it was rounded."""
    return rocket.min_impulse / rocket.max_thrust * (1 - 1e-12) if rocket.max_thrust else 0.0


def time_constant(rocket: Rocket) -> float:
    """In s, of the lag that reaches 90 % in the rocket's rise time."""
    return rocket.rise_time / math.log(10)


def rating_of(rocket: Rocket, step: float) -> tuple[float, ...]:
    period, lag = 1 / rocket.pwm_frequency if rocket.pwm_frequency else 0.0, time_constant(rocket)
    flow = 1 / (rocket.specific_impulse * STANDARD_GRAVITY) if rocket.specific_impulse else 0.0
    return rocket.max_thrust, period, shortest_pulse(rocket), lag, math.exp(-step / lag) if lag else 0.0, flow


@inlined
def seconds_of_full_thrust(
    valves: Valves, row: int, rating: Floats, setpoint: float, faulty: bool, now: float, step: float
) -> float:
    """Take a valve through the step. With lag · L̇ = u − L, the integral of L is that of u less lag × L's change."""
    period, margin = rating[PERIOD], EDGE_TOLERANCE * step
    throttle, duty = (0.0, setpoint) if period and not faulty else (setpoint, 0.0)
    if faulty:
        valves.open_for[row] = valves.burnt[row] = 0.0
    elif throttle > 0.0:
        valves.burnt[row] += throttle * step
    elif valves.burnt[row]:  # a burn that has begun goes on to the minimum impulse
        valves.open_for[row] = max(valves.open_for[row], rating[SHORTEST_PULSE] - valves.burnt[row])
        valves.burnt[row] = 0.0
    if valves.open_for[row] == 0.0 and (
        not period or valves.next_cycle[row] * period - now >= step - margin
    ):  # no edge
        before, valves.level[row] = valves.level[row], _approach(valves.level[row], throttle, step, rating, step)
        valves.highest[row] = max(before, valves.level[row]) if rating[LAG] else throttle
        return max(throttle * step - rating[LAG] * (valves.level[row] - before), 0.0)
    level, open_for, done, opened = valves.level[row], valves.open_for[row], 0.0, 0.0
    highest = level if rating[LAG] else throttle
    while done < step:
        until = valves.next_cycle[row] * period - now if period else step
        if until <= done + margin:
            valves.next_cycle[row] += 1.0
            if duty * period >= rating[SHORTEST_PULSE]:
                open_for = max(open_for, duty * period)
            continue
        until = until if until < step - margin else step
        full = open_for if open_for < until - done + margin else until - done
        rest = max(until - done - full, 0.0)
        open_for, opened, done = open_for - full, opened + full + throttle * rest, until
        if rating[LAG]:
            crest = _approach(level, 1.0, full, rating, step)
            level = _approach(crest, throttle, rest, rating, step)
            highest = max(highest, crest, level)
        elif full > 0.0:
            highest = 1.0
    seconds = opened - rating[LAG] * (level - valves.level[row])
    valves.level[row], valves.open_for[row], valves.highest[row] = level, open_for, highest
    return max(seconds, 0.0)


@inlined
def _approach(level: float, target: float, seconds: float, rating: Floats, step: float) -> float:
    if seconds == 0.0 or level == target:
        return level
    gap = (level - target) * (rating[STEP_DECAY] if seconds == step else math.exp(-seconds / rating[LAG]))
    return target + gap if abs(gap) > SETTLED else target
