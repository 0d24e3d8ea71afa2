"""Tells kinds of object apart: above all those that never change or change no result, and need no looking into."""

import copyreg
import dataclasses
import datetime
import enum
import functools
import logging
import re
import threading
import types
from pathlib import PurePath

import numpy as np
from numba.core.dispatcher import Dispatcher

from onorbit.base.block import POINTERS, Block
from onorbit.base.kernel import Callback
from onorbit.base.keys import Keys
from onorbit.devices.profiles.frame_devices import Sight
from onorbit.parts.frames.anchors import Anchor
from onorbit.physics.mechanism import Coordinate, LinkBody, MovingJoint

_CONSTANT = (
    *(type(None), int, float, complex, str, bytes, range, slice, np.generic, np.dtype, np.ufunc, enum.Enum),
    *(datetime.date, datetime.timedelta, PurePath, re.Pattern, BaseException, Keys),
    *(types.ModuleType, types.CodeType, Callback, Dispatcher, logging.Logger),
    *(type(threading.Lock()), type(threading.RLock())),
    *(Anchor, Coordinate, LinkBody, MovingJoint, Sight),  # there is one of each for every link
)
# In these layers a frozen dataclass is a description, and so is all that it holds, however large.
_DESCRIBING = ("onorbit.base.", "onorbit.model.", "onorbit.rays.")
# By name, so that their modules are imported only where they are needed.
_CONSTANT_BY_NAME = {
    "onorbit.scenario.scenario.Scenario",
    "onorbit.orbit.tle.TleOrbit",
    "onorbit.orbit.numerical.NumericalOrbit",  # it only keeps legs that it could integrate again
    "onorbit.parts.sensors.optical.scenery.Scenery",  # placed anew for each look, and slow to build
}
_KEEPING_CACHES = "onorbit.parts.sensors.optical."

IS_IMMUTABLE_TYPE, _IS_HEAP_TYPE = 1 << 8, 1 << 9  # CPython's type flags
LEAVE_OUT = "Let the controller that holds it leave it out in `__getstate__`, or keep it in an imported module."


class Opaque:
    """The base of snapshots themselves, which a simulation or its controllers may hold."""


def is_constant(kind: type) -> bool:
    if issubclass(kind, (*_CONSTANT, Opaque)) or owns_handles(kind):
        return True
    if dataclasses.is_dataclass(kind) and kind.__module__.startswith(_DESCRIBING):
        return kind.__dataclass_params__.frozen  # type: ignore[attr-defined]
    return f"{kind.__module__}.{kind.__qualname__}" in _CONSTANT_BY_NAME


def owns_handles(kind: type) -> bool:
    """The owner of a native library's objects lists their addresses in `native_handles()`, and pickles itself."""
    return hasattr(kind, "native_handles")


def is_plain_python(kind: type) -> bool:
    """Whether its instances hold nothing but attributes."""
    if kind is types.SimpleNamespace or kind is object:
        return True
    if any(base.__flags__ & IS_IMMUTABLE_TYPE or not base.__flags__ & _IS_HEAP_TYPE for base in kind.__mro__[:-1]):
        return kind.__mro__[-2].__module__ == "typing"  # Generic, where it is written in C
    pointers = len(layout(kind)[0]) + 2  # with those of the attributes and the weak references
    return kind.__basicsize__ <= object.__basicsize__ + 8 * pointers


def has_getstate(kind: type) -> bool:
    return getattr(kind, "__getstate__", None) is not object.__getstate__


@functools.lru_cache(maxsize=1024)
def layout(kind: type) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the names of its slots, and of the attributes that a restore leaves as they are."""
    return tuple(copyreg._slotnames(kind)), _attributes_left_alone(kind)  # type: ignore[attr-defined]


def _attributes_left_alone(kind: type) -> tuple[str, ...]:
    """A block's memory never moves, and an optical sensor need not lay out its rays again after each reset."""
    if issubclass(kind, Block):
        return POINTERS
    if not kind.__module__.startswith(_KEEPING_CACHES):
        return ()
    return tuple(name for name in dir(kind) if isinstance(getattr(kind, name, None), functools.cached_property))
