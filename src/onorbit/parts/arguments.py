"""Checks what users' code hands to a device."""

import contextlib
import math
import reprlib
from collections.abc import Collection, Iterable
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from onorbit.base.arrays import Array
from onorbit.base.errors import NOWHERE, InputError, Location, list_choices
from onorbit.base.keys import KeyProblem
from onorbit.base.pose import Quaternion, as_unit_quaternion
from onorbit.model.limits import MAX_MAGNITUDE
from onorbit.physics.scene import Scene

DEFAULT_TIMEOUT = 1.0  # s, as in Rock


def number_list(given: ArrayLike, what: str) -> Array:
    """Return any number of finite floats. A lone number is a list of one. `what` names them in an error."""
    try:
        values = np.array(given, ndmin=1)
    except ValueError:  # rows of different lengths
        values = np.array([None])
    if values.ndim != 1 or values.dtype.kind not in "fiub":
        raise InputError(f"{what} are not a list of numbers")
    if not np.isfinite(values).all():
        raise InputError(f"{what} include NaN or infinity", mend="Give finite numbers.")
    return values.astype(float)


def vector_of(count: int, given: ArrayLike, what: str, where: Location = NOWHERE) -> Any:
    """Return a tuple of `count` floats."""
    with contextlib.suppress(InputError):
        values = number_list(given, what)
        if values.size == count and (np.abs(values) <= MAX_MAGNITUDE).all():
            return tuple(values.tolist())
    mend = f"Give a list of {count} finite numbers, none beyond {MAX_MAGNITUDE:g}."
    raise InputError(f"{what} cannot be {reprlib.repr(given)}", where, mend)


def names_of(given: object) -> list[str]:
    """A lone name is a list of one, and None a list of none."""
    if isinstance(given, str) or not isinstance(given, Iterable):
        return [] if given is None else [str(given)]
    return [str(name) for name in given]


def rotation(given: ArrayLike, what: str) -> Quaternion:
    values = vector_of(4, given, what)
    if math.hypot(*values) < 1e-6:
        raise InputError(f"{what} is not a rotation", mend="Give x, y, z, w; [0, 0, 0, 1] is no turn.")
    return as_unit_quaternion(values)


def refuse_unknown_commands(keys: Iterable[str], known: Collection[str]) -> None:
    """Check the keys with which a mission's phase commands a device."""
    for key in keys:
        if key not in known:
            raise KeyProblem("unknown key", list_choices(str(key), known), [key])


class Timeout:
    """The `timeout` attribute of a device: for how many seconds its later commands hold."""

    def __get__(self, device: object, _owner: type) -> float:
        return vars(device).get("timeout", DEFAULT_TIMEOUT) if device else DEFAULT_TIMEOUT

    def __set__(self, device: object, seconds: float) -> None:
        if not isinstance(seconds, Real) or not seconds > 0:
            raise InputError(f"{seconds!r} is not a timeout", mend="Give a positive time in s, or math.inf for none.")
        vars(device)["timeout"] = float(seconds)


def ticks_in(timeout: float | None, step: float) -> float:
    """A command acts in every step that starts before its timeout, and with none for ever."""
    return math.inf if timeout is None else float(max(1, np.ceil(timeout / step - 1e-9)))


def first_counted_tick(scene: Scene) -> int:
    """Return the tick from which a new timeout counts. Between two ticks it is the later, so none lapses early."""
    return scene.tick + (scene.fraction > 0)
