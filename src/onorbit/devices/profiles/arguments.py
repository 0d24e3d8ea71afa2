"""Checks what users' code hands to a device."""

import math
import reprlib
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from onorbit.base.errors import InputError
from onorbit.base.pose import Quaternion, as_unit_quaternion
from onorbit.model.limits import MAX_MAGNITUDE

DEFAULT_TIMEOUT = 1.0  # s, as in Rock


def finite_numbers(given: ArrayLike, count: int, what: str) -> Any:
    """Return a tuple of `count` floats."""
    try:
        values = np.asarray(given, dtype=float)
        if values.shape == (count,) and (np.abs(values) <= MAX_MAGNITUDE).all():
            return tuple(values.tolist())
    except (TypeError, ValueError, OverflowError):
        pass
    mend = f"Give a list of {count} finite numbers, none beyond {MAX_MAGNITUDE:g}."
    raise InputError(f"{what} cannot be {reprlib.repr(given)}", mend=mend)


def rotation(given: ArrayLike, what: str) -> Quaternion:
    values = finite_numbers(given, 4, what)
    if math.hypot(*values) < 1e-6:
        raise InputError(f"{what} is not a rotation", mend="Give x, y, z, w; [0, 0, 0, 1] is no turn.")
    return as_unit_quaternion(values)


class Timeout:
    """The `timeout` attribute of a device: for how many seconds its later commands hold."""

    def __get__(self, device: object, _owner: type) -> float:
        return vars(device).get("timeout", DEFAULT_TIMEOUT) if device else DEFAULT_TIMEOUT

    def __set__(self, device: object, seconds: float) -> None:
        if not isinstance(seconds, Real) or not seconds > 0:
            raise InputError(f"{seconds!r} is not a timeout", mend="Give a positive time in s, or math.inf for none.")
        vars(device)["timeout"] = float(seconds)


def ticks_in(timeout: float, step: float) -> float:
    """A command acts in every step that starts before its timeout."""
    return float(max(1, np.ceil(timeout / step - 1e-9)))
