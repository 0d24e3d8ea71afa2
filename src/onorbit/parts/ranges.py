"""Refuses actuators whose numbers make no sense, whichever file they came from."""

import dataclasses
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from onorbit.base.errors import InputError

SMALLEST, LARGEST = 1e-12, 1e12
MAX_PWM_FREQUENCY = 1e4  # Hz

_POSITIVE = frozenset({"diameter", "max_input", "max_speed", "max_velocity", "specific_impulse"})
_POSITIVE |= {"pwm_frequency", "watchdog", "inertia", "jmsp", "rm", "stribeck_speed"}
_SIGNED = frozenset({"speed", "initial_position", "lower", "upper", "thrust_slope", "torque_slope", "position"})
_SIGNED |= {"forward", "reverse", "torque", "speeds", "thrusts", "orientation", "axis", "imbalance_phases"}
_UNLIMITED = frozenset({"max_speed", "max_torque", "max_velocity"})  # which may be infinite


def check_ranges(parts: Sequence[Any], conflicts: Callable[[Any], Iterable[tuple[str, str]]] = lambda _: ()) -> None:
    """Check a model's declared parts of one kind. `conflicts` gives the cause and mend of any further fault."""
    names: set[str] = set()
    for part in parts:
        if part.name in names:
            raise InputError(f"the name '{part.name}' is used twice", part.where, "Give each its own name.")
        names.add(part.name)
        for key, value in _numbers(part):
            _check_number(part, key, value)
        for cause, mend in conflicts(part):
            raise InputError(f"'{part.name}' {cause}", part.where, mend)


def _numbers(part: Any) -> Iterator[tuple[str, float]]:
    for key, value in vars(part).items():
        if dataclasses.is_dataclass(value) and key != "where":
            yield from _numbers(value)
        elif isinstance(value, tuple | float | int) and not isinstance(value, bool):
            yield from ((key, number) for number in (value if isinstance(value, tuple) else [value]))


def _check_number(part: Any, key: str, value: float) -> None:
    lowest = SMALLEST if key in _POSITIVE else -LARGEST if key in _SIGNED else 0.0
    highest = math.inf if key in _UNLIMITED else MAX_PWM_FREQUENCY if key == "pwm_frequency" else LARGEST
    if not lowest <= value <= highest:
        wanted = "a positive number" if lowest > 0 else "a number" if lowest else "0 or more"
        bound = f", up to {highest:g}" if highest < math.inf else ""
        raise InputError(f"'{part.name}' cannot have {value:g} as its {key}", part.where, f"Give {wanted}{bound}.")
