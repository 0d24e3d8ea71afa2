"""Refuses actuators whose numbers make no sense, whichever file they came from."""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from onorbit.base.errors import InputError
from onorbit.model.actuators import Actuators, Propeller, QuadraticThrust, Rocket, Servo, TableThrust, Tank, Wheel
from onorbit.parts.thrusters.propeller_tables import top_speed
from onorbit.parts.thrusters.valve import shortest_pulse

Part = Propeller | Rocket | Tank | Wheel | Servo

SMALLEST, LARGEST = 1e-12, 1e12
MAX_PWM_FREQUENCY = 1e4  # Hz

_POSITIVE = frozenset({"diameter", "max_input", "max_speed", "max_velocity", "specific_impulse"})
_POSITIVE |= {"pwm_frequency", "watchdog", "inertia", "jmsp", "rm"}
_SIGNED = frozenset({"speed", "initial_position", "lower", "upper", "thrust_slope", "torque_slope", "position"})
_SIGNED |= {"forward", "reverse", "torque", "speeds", "thrusts", "orientation"}
_UNLIMITED = frozenset({"max_speed", "max_torque", "max_velocity"})  # which may be infinite


def check_ranges(actuators: Actuators) -> None:
    groups: tuple[Sequence[Part], ...] = actuators.thrusters, actuators.tanks, actuators.wheels, actuators.servos
    for parts in groups:
        names: set[str] = set()
        for part in parts:
            if part.name in names:
                raise InputError(f"the name '{part.name}' is used twice", part.where, "Give each its own name.")
            names.add(part.name)
            for key, value in _numbers(part):
                _check_number(part, key, value)
            for cause, mend in _conflicts(part):
                raise InputError(f"'{part.name}' {cause}", part.where, mend)


def _numbers(part: Any) -> Iterator[tuple[str, float]]:
    for key, value in vars(part).items():
        if dataclasses.is_dataclass(value) and key != "where":
            yield from _numbers(value)
        elif isinstance(value, tuple | float | int) and not isinstance(value, bool):
            yield from ((key, number) for number in (value if isinstance(value, tuple) else [value]))


def _check_number(part: Part, key: str, value: float) -> None:
    lowest = SMALLEST if key in _POSITIVE else -LARGEST if key in _SIGNED else 0.0
    highest = math.inf if key in _UNLIMITED else MAX_PWM_FREQUENCY if key == "pwm_frequency" else LARGEST
    if not lowest <= value <= highest:
        wanted = "a positive number" if lowest > 0 else "a number" if lowest else "0 or more"
        bound = f", up to {highest:g}" if highest < math.inf else ""
        raise InputError(f"'{part.name}' cannot have {value:g} as its {key}", part.where, f"Give {wanted}{bound}.")


def _conflicts(part: Part) -> Iterator[tuple[str, str]]:
    if isinstance(part, Wheel) and abs(part.speed) > part.max_speed:
        yield f"starts at {part.speed:g} rad/s, past its max_speed", f"Give up to {part.max_speed:g} rad/s."
    if isinstance(part, Rocket):
        if part.tank is not None and part.specific_impulse is None:
            yield "has a tank but no specific_impulse", "Give it, in seconds."
        if part.pwm_frequency and shortest_pulse(part) > 1 / part.pwm_frequency:
            yield "could never fire: a whole cycle gives less than its min_impulse", "Lower that, or the pwm_frequency."
    if isinstance(part, Propeller):
        thrust = part.thrust
        if top_speed(part) == math.inf:
            yield "has a rotor that nothing slows", "Give it some loss, or a max_speed."
        if isinstance(thrust, QuadraticThrust) and thrust.lower > thrust.upper:
            yield "has a dead band that ends before it begins", "Give the lower end first."
        if isinstance(thrust, TableThrust):
            if not 0 < len(thrust.speeds) == len(thrust.thrusts):
                yield f"has {len(thrust.speeds)} speeds and {len(thrust.thrusts)} thrusts", "Give them in pairs."
            if any(later <= earlier for earlier, later in pairwise(thrust.speeds)):
                yield "has a table whose speeds do not rise", "List them from the lowest up, each once."
