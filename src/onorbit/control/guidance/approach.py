"""Brings a deviation and its rate to zero, within a speed and an acceleration.

The rate ramps from what it was to a cruise straight at the goal, holds that, and ramps down to arrive at rest.
"""

import math

import numpy as np

from onorbit.base.block import Block, Discrete, Floats
from onorbit.base.kernel import inlined, routine
from onorbit.base.vec import Vec, load, norm, store

SMOOTH_PEAK = 1.5  # a smooth ramp's greatest acceleration, over its mean
BISECTIONS = 48


class Approach(Block):
    start: Discrete[Floats]
    start_rate: Discrete[Floats]
    cruise: Discrete[Floats]
    ramp_time: Discrete[float] = 0.0
    cruise_time: Discrete[float] = 0.0
    brake_time: Discrete[float] = 0.0
    is_smooth: Discrete[bool] = False


def no_approach() -> Approach:
    return Approach(start=np.zeros(3), start_rate=np.zeros(3), cruise=np.zeros(3))


@routine
def plan_approach(plan: Approach, start: Vec, rate: Vec, speed: float, acceleration: float, is_smooth: bool) -> None:
    """Smooth ramps start from no acceleration, so a plan that is replaced many times a second needs straight ones."""
    mean = acceleration / SMOOTH_PEAK if is_smooth else acceleration
    short, ramp = 0.0, (norm(rate) + speed) / mean
    for _ in range(BISECTIONS):
        middle = (short + ramp) / 2
        if norm(_cruise(start, rate, middle, speed, mean) - rate) <= mean * middle:
            ramp = middle
        else:
            short = middle
    cruise = _cruise(start, rate, ramp, speed, mean)
    brake, distance = norm(cruise) / mean, norm(start + (ramp / 2) * rate)
    store(plan.start, 0, start)
    store(plan.start_rate, 0, rate)
    store(plan.cruise, 0, cruise)
    plan.ramp_time, plan.brake_time, plan.is_smooth = ramp, brake, is_smooth
    plan.cruise_time = max(distance / norm(cruise) - (ramp + brake) / 2, 0.0) if brake > 0.0 else 0.0


@routine
def _cruise(start: Vec, rate: Vec, ramp: float, speed: float, acceleration: float) -> Vec:
    """The fastest that still stops at the goal, after a first ramp of this length."""
    left = start + (ramp / 2) * rate
    distance = norm(left)
    if distance == 0.0:
        return left
    fastest = 4 * distance / (ramp + math.sqrt(ramp * ramp + 8 * distance / acceleration))
    return (-min(speed, fastest) / distance) * left


@inlined
def approach_time(plan: Approach) -> float:
    return plan.ramp_time + plan.cruise_time + plan.brake_time


@routine
def deviation_at(plan: Approach, elapsed: float) -> tuple[Vec, Vec]:
    """Return the deviation and its rate."""
    if elapsed >= approach_time(plan):
        return Vec(0, 0, 0), Vec(0, 0, 0)
    rate, cruise, is_smooth = load(plan.start_rate, 0), load(plan.cruise, 0), plan.is_smooth
    up, up_area = ramp_at(elapsed, plan.ramp_time, is_smooth)
    down, down_area = ramp_at(elapsed - plan.ramp_time - plan.cruise_time, plan.brake_time, is_smooth)
    deviation = load(plan.start, 0) + (elapsed - up_area) * rate + (up_area - down_area) * cruise
    return deviation, (1 - up) * rate + (up - down) * cruise


@routine
def ramp_at(elapsed: float, length: float, is_smooth: bool) -> tuple[float, float]:
    """Return a rise from 0 to 1 that begins at time 0, and its integral."""
    if elapsed <= 0.0:
        return 0.0, 0.0
    if elapsed >= length:
        return 1.0, elapsed - length / 2
    s = elapsed / length
    if is_smooth:
        return s * s * (3 - 2 * s), length * s * s * s * (1 - s / 2)
    return s, length * s * s / 2
