"""Pickles users' own objects, with what plain pickling loses: code that cannot be imported, and shared memory.

So that a pickle outlives a rename, it refers to onorbit's own functions and classes by persistent ids.
"""

import gc
import io
import pickle
import pkgutil
import sys
import threading
import types
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import cloudpickle
import numpy as np

from onorbit.base.errors import InputError
from onorbit.snapshots import arrays, classes, code, kinds
from onorbit.snapshots.contents import check_unchanged, refill, reset_attributes, reset_globals, reset_slots, set_state

_LOCKS = {type(threading.Lock()): "Lock", type(threading.RLock()): "RLock"}


def _new_proxy(mapping: dict[Any, Any]) -> types.MappingProxyType[Any, Any]:
    return types.MappingProxyType(mapping)


def _new_lock(kind: str) -> object:
    return getattr(threading, kind)()


# By the names that files have for them.
HELPERS: dict[str, Callable[..., Any]] = {
    "as_subclass": arrays.as_subclass,
    "new_root": arrays.new_root,
    "set_attributes": arrays.set_attributes,
    "view": arrays.new_view,
    "fill_class": classes.fill_class,
    "new_class": classes.new_class,
    "fill_cell": code.fill_cell,
    "fill_function": code.fill_function,
    "new_cached": code.new_cached,
    "new_cell": code.new_cell,
    "new_function": code.new_function,
    "check_unchanged": check_unchanged,
    "refill": refill,
    "reset_attributes": reset_attributes,
    "reset_globals": reset_globals,
    "reset_slots": reset_slots,
    "set_state": set_state,
    "new_lock": _new_lock,
    "proxy": _new_proxy,
}


class Pickler(cloudpickle.Pickler):
    """What it is given in several turns stays as one whole, if an `Unpickler` takes it in the same turns."""

    def __init__(self, helpers: Mapping[str, Callable[..., Any]]) -> None:
        self.stream = io.BytesIO()
        super().__init__(self.stream, protocol=5)
        self.has_code = False  # which only this minor version of Python can run
        self._references: dict[int, Any] = {id(one): ("helper", name) for name, one in {**HELPERS, **helpers}.items()}
        self._namespaces: dict[int, dict[str, Any]] = {}

    def add(self, thing: object) -> None:
        try:
            self.dump(thing)
        except InputError:
            raise
        except (pickle.PicklingError, TypeError, ValueError, RuntimeError) as problem:
            raise InputError(f"the simulation cannot be copied or saved: {problem}", mend=kinds.LEAVE_OUT) from problem

    def persistent_id(self, thing: Any) -> Any:
        if isinstance(thing, type) and kinds.is_ours(thing) and code.is_importable(thing):
            return "class", (thing.__module__, thing.__qualname__)
        return self._references.get(id(thing))

    def reducer_override(self, thing: Any) -> Any:
        kind = type(thing)
        self.has_code |= kind is types.CodeType
        if isinstance(thing, np.ndarray):
            return arrays.reduce_array(thing)
        if kind is types.FunctionType:
            return NotImplemented if code.is_importable(thing) else code.reduce_function(thing, self._namespaces)
        if kind is code.CachedFunction:
            return NotImplemented if code.is_importable(thing) else code.reduce_cached(thing)
        if kind is types.CellType:
            return code.reduce_cell(thing)
        if kind is types.MappingProxyType:
            return _new_proxy, tuple(gc.get_referents(thing))
        if kind in _LOCKS:
            return _new_lock, (_LOCKS[kind],)
        if isinstance(thing, type):
            is_own = kinds.is_written_in_python(thing) and not code.is_importable(thing)
            return classes.reduce_class(thing) if is_own else super().reducer_override(thing)
        return NotImplemented


class Unpickler(pickle.Unpickler):
    def __init__(self, content: bytes, helpers: Mapping[str, Callable[..., Any]]) -> None:
        super().__init__(io.BytesIO(content))
        self._helpers = {**HELPERS, **helpers}

    def persistent_load(self, reference: Any) -> Any:
        kind, name = reference
        return self._helpers[name] if kind == "helper" else _find_class(*name)


def _find_class(module: str, name: str) -> Any:
    """One that has moved is found by its name. If it is not public, a simulation that needs it has imported it."""
    for home in (module, kinds.PACKAGE, f"{kinds.PACKAGE}.extend"):
        with suppress(ImportError, AttributeError):
            return pkgutil.resolve_name(f"{home}:{name}")
    ours = [each for home, each in list(sys.modules.items()) if home.startswith(f"{kinds.PACKAGE}.")]
    if len(found := {vars(each)[name] for each in ours if name in vars(each)}) != 1:
        raise InputError(f"a controller holds a {name}, which this version of onorbit does not have")
    return found.pop()
