"""Which objects a snapshot need not look into, because they never change or change no result."""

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

from onorbit.base.block import Block
from onorbit.base.kernel import Callback
from onorbit.base.section import Section

_CONSTANT = (
    *(type(None), int, float, complex, str, bytes, range, slice, np.generic, np.dtype, np.ufunc, enum.Enum),
    *(datetime.date, datetime.timedelta, PurePath, re.Pattern, BaseException, Section),
    *(types.ModuleType, types.CodeType, Callback, Dispatcher, logging.Logger),
    *(type(threading.Lock()), type(threading.RLock())),
)
# In these layers a frozen dataclass is a description, and so is all that it holds, however large.
_DESCRIBING = ("onorbit.base.", "onorbit.model.", "onorbit.rays.")
_CONSTANT_BY_NAME = {
    "onorbit.scenario.scenario.Scenario",
    "onorbit.orbit.tle.TleOrbit",
    "onorbit.orbit.numerical.NumericalOrbit",  # it only keeps legs that it could integrate again
    "onorbit.devices.sensors.optical.scenery.Scenery",  # placed anew for each look, and slow to build
}
_KEEPING_CACHES = "onorbit.devices.sensors.optical."

BLOCK_POINTERS = ("address", "_words", "_floats")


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


def attributes_left_alone(kind: type) -> tuple[str, ...]:
    """A block's memory never moves, and an optical sensor need not lay out its rays again after each reset."""
    if issubclass(kind, Block):
        return BLOCK_POINTERS
    if not kind.__module__.startswith(_KEEPING_CACHES):
        return ()
    return tuple(name for name in dir(kind) if isinstance(getattr(kind, name, None), functools.cached_property))
