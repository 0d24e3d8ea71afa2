"""Turns a simulation's objects into bytes and back, keeping what plain pickling loses: shared memory and addresses."""

import gc
import importlib
import io
import pickle
import re
import threading
import types
from pathlib import Path
from typing import Any

import cloudpickle
import mujoco
import numpy as np
from numba.core.dispatcher import Dispatcher

from onorbit.base.block import POINTERS, Block, block_over, memory_of
from onorbit.base.errors import InputError, Location
from onorbit.base.kernel import Callback
from onorbit.snapshots import addresses, code, kinds
from onorbit.snapshots.arrays import AnyArray, reduce_array
from onorbit.snapshots.mujoco_memory import MujocoMemory, reduce_data, reduce_model

_LOCKS = {type(threading.Lock()): "Lock", type(threading.RLock()): "RLock"}


def dumps(thing: object, mujoco_owners: list[Any]) -> tuple[bytes, set[Path]]:
    """Also return the paths that descriptions name. Arrays may be views of the `mujoco_owners`."""
    stream = io.BytesIO()
    pickler = _Pickler(stream, mujoco_owners)
    try:
        pickler.dump(thing)
    except (pickle.PicklingError, TypeError, ValueError, RuntimeError) as problem:
        raise InputError(f"the simulation cannot be copied or saved: {problem}", mend=kinds.LEAVE_OUT) from problem
    pickler.dump(addresses.find_pointers(pickler.tables, pickler.owners, pickler.modules))
    return stream.getvalue(), pickler.paths


def loads(content: bytes) -> Any:
    unpickler = pickle.Unpickler(io.BytesIO(content))
    thing = unpickler.load()
    addresses.mend(unpickler.load())
    return thing


class _Pickler(cloudpickle.Pickler):
    def __init__(self, stream: io.BytesIO, mujoco_owners: list[Any]) -> None:
        super().__init__(stream, protocol=5)
        self.tables: list[AnyArray] = []  # which may hold addresses
        self.owners: list[Any] = []  # of addresses
        self.modules: set[str] = set()  # that define blocks
        self.paths: set[Path] = set()
        self._mujoco_memory = MujocoMemory(mujoco_owners)
        self._namespaces: dict[int, dict[str, Any]] = {}

    def reducer_override(self, thing: Any) -> Any:
        kind = type(thing)
        if isinstance(thing, np.ndarray):
            self.owners += [thing] if thing.size else []
            self.tables += [thing] if thing.size and thing.dtype == np.int64 else []
            return reduce_array(thing, self._mujoco_memory)
        if kind is types.FunctionType:
            return NotImplemented if code.is_importable(thing) else code.reduce_function(thing, self._namespaces)
        if kind is code.CachedFunction:
            return NotImplemented if code.is_importable(thing) else code.reduce_cached(thing)
        if kind is types.CellType:
            return code.reduce_cell(thing)
        if kind is types.MappingProxyType:
            return _proxy, tuple(gc.get_referents(thing))
        if kind in _LOCKS:
            return _new_lock, (_LOCKS[kind],)
        if isinstance(thing, type):
            return _as_new_class(super().reducer_override(thing))
        if isinstance(thing, Block):
            self.modules.add(kind.__module__)
            state = {name: value for name, value in vars(thing).items() if name not in POINTERS}
            return block_over, (kind, memory_of(thing)), state
        if isinstance(thing, Callback | Dispatcher):
            function: Any = thing.function if isinstance(thing, Callback) else thing.py_func
            if kind is Callback or function.__module__.startswith("onorbit."):
                return _imported, (function.__module__, function.__name__)
        if kind is Location or kind.__module__.startswith("onorbit.model."):
            self.paths.update(value for value in getattr(thing, "__dict__", {}).values() if isinstance(value, Path))
        if kind in (mujoco.MjModel, mujoco.MjData) or kinds.owns_handles(kind):
            self.owners.append(thing)
        if kind is mujoco.MjModel:
            return reduce_model(thing)
        if kind is mujoco.MjData:
            return reduce_data(thing)
        return NotImplemented


def _as_new_class(recipe: Any) -> Any:
    """Drop the tag by which cloudpickle would find the class in this process and give it the copy's methods."""
    if not isinstance(recipe, tuple) or len(recipe) < 3:
        return recipe
    untagged = (None if isinstance(part, str) and re.fullmatch("[0-9a-f]{32}", part) else part for part in recipe[1])
    return recipe[0], tuple(untagged), *recipe[2:]


def _proxy(mapping: dict[Any, Any]) -> types.MappingProxyType[Any, Any]:
    return types.MappingProxyType(mapping)


def _new_lock(kind: str) -> object:
    return getattr(threading, kind)()


def _imported(module: str, name: str) -> object:
    return getattr(importlib.import_module(module), name)
