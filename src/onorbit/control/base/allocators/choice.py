"""Which of a model's thrusters a controller fires, and how quickly they answer."""

import statistics
from collections.abc import Sequence

from onorbit.base.errors import list_choices
from onorbit.base.keys import KeyProblem
from onorbit.base.names import names_matching
from onorbit.model.actuators import Rocket
from onorbit.parts.thrusters.rig import Thruster

MAIN_ENGINE = 10.0  # times the median thrust
THROTTLE_PERIOD = 0.05  # s between commands, by default, to a thruster that has no PWM cycle


def matching(thrusters: Sequence[Thruster], patterns: Sequence[str]) -> list[Thruster]:
    names, chosen = [one.part.name for one in thrusters], set[str]()
    for index, pattern in enumerate(patterns):
        found = names_matching(pattern, names)
        if not found:
            raise KeyProblem(f"there is no thruster '{pattern}'", list_choices(pattern, names), [index])
        chosen.update(found)
    return [one for one in thrusters if one.part.name in chosen]


def main_engines(thrusters: Sequence[Thruster]) -> list[str]:
    """Name the rockets that dwarf the others, which could not take back even the least of their burns in time."""
    thrusts = {one.part.name: one.part.max_thrust for one in thrusters if isinstance(one.part, Rocket)}
    usual = statistics.median([thrust for thrust in thrusts.values() if thrust] or [0.0])
    return [name for name, thrust in thrusts.items() if thrust > MAIN_ENGINE * usual]


def usual_period(thrusters: Sequence[Thruster]) -> float:
    """Return the time between commands that suits them all, in s."""
    return max(_cycle(one) or max(_least_burn(one), THROTTLE_PERIOD) for one in thrusters)


def response_time(thrusters: Sequence[Thruster], period: float) -> float:
    """Return the time from a measurement to the full effect of its command, in s."""
    return max(period, *(_cycle(one) or _least_burn(one) for one in thrusters)) + max(one.lag for one in thrusters)


def _cycle(thruster: Thruster) -> float:
    part = thruster.part
    return 1 / part.pwm_frequency if isinstance(part, Rocket) and part.pwm_frequency else 0.0


def _least_burn(thruster: Thruster) -> float:
    part = thruster.part
    return part.min_impulse / part.max_thrust if isinstance(part, Rocket) and part.max_thrust else 0.0
