"""Tells apart the kinds of object that users hold: above all those that never change, and need no looking into."""

import copyreg
import datetime
import enum
import logging
import re
import threading
import types
from pathlib import PurePath
from typing import Any

import numpy as np
from numba.core.dispatcher import Dispatcher

from onorbit.base.keys import Keys
from onorbit.orbit.reference import ReferenceOrbit

_CONSTANT = (
    *(type(None), int, float, complex, str, bytes, range, slice, np.generic, np.dtype, np.ufunc, enum.Enum),
    *(datetime.date, datetime.timedelta, PurePath, re.Pattern, BaseException, Keys),
    *(types.ModuleType, types.CodeType, Dispatcher, logging.Logger),
    *(type(threading.Lock()), type(threading.RLock())),
)

PACKAGE = __name__.partition(".")[0]
IS_IMMUTABLE_TYPE, _IS_HEAP_TYPE = 1 << 8, 1 << 9  # CPython's type flags
LEAVE_OUT = "Let the controller that holds it leave it out in `__getstate__`, or keep it in an imported module."


def is_constant(kind: type) -> bool:
    """Our own orbits only keep what they could work out again."""
    return issubclass(kind, _CONSTANT) or (issubclass(kind, ReferenceOrbit) and is_ours(kind))


def is_ours(named: Any) -> bool:
    return str(named.__module__).partition(".")[0] == PACKAGE


def is_plain_python(kind: type) -> bool:
    """Whether its instances hold nothing but attributes."""
    if kind is types.SimpleNamespace or kind is object:
        return True
    if any(not is_written_in_python(base) for base in kind.__mro__[:-1]):
        return kind.__mro__[-2].__module__ == "typing"  # Generic, where it is written in C
    pointers = len(slots_of(kind)) + 2  # with those of the attributes and the weak references
    return kind.__basicsize__ <= object.__basicsize__ + 8 * pointers


def has_getstate(kind: type) -> bool:
    return getattr(kind, "__getstate__", None) is not object.__getstate__


def slots_of(kind: type) -> tuple[str, ...]:
    return tuple(copyreg._slotnames(kind))  # type: ignore[attr-defined]


def is_written_in_python(kind: type) -> bool:
    return bool(kind.__flags__ & _IS_HEAP_TYPE and not kind.__flags__ & IS_IMMUTABLE_TYPE)
