"""Walks from a simulation to all that it holds, with one rule for each kind of object."""

import collections
import copyreg
import functools
import gc
import pickle
import types
from collections.abc import Callable, Iterable
from typing import Any

import mujoco
import numpy as np

from onorbit.base.block import Block
from onorbit.base.errors import InputError
from onorbit.snapshots import code, kinds
from onorbit.snapshots.arrays import Array, root_of
from onorbit.snapshots.contents import Contents
from onorbit.snapshots.mujoco_memory import MujocoMemory, region_bytes

LEAVE_OUT = "Let the controller that holds it leave it out in `__getstate__`, or keep it in an imported module."

# These cannot change, but what they hold can.
_METHODS = (property, staticmethod, classmethod)
_VIEWS: tuple[type, ...] = (types.MappingProxyType, type({}.keys()), type({}.values()), type({}.items()))
_HOLDERS = (tuple, frozenset, types.MethodType, functools.partial, *_METHODS, *_VIEWS)
_IS_IMMUTABLE_TYPE, _IS_HEAP_TYPE = 1 << 8, 1 << 9  # CPython's type flags

Rule = Callable[[Any], Iterable[Any]]  # records an object, and returns those that it holds


class Walk:
    def __init__(self, root: object, avoiding: Iterable[object] = ()) -> None:
        self.contents = Contents()
        self._rules: dict[type, Rule | None] = {}
        self._views: list[Array] = []  # of memory that no array owns
        # By id: each object, kept so that the id stays its own, and the one that led to it.
        self._reached: dict[int, tuple[Any, Any]] = {id(thing): (thing, None) for thing in avoiding}
        self._walk(root)
        mujoco_memory = MujocoMemory(self.contents.mujoco_owners)
        self.contents.arrays += [(view, view.copy()) for view in self._views if not mujoco_memory.find(view)]

    def has_reached(self, thing: object) -> bool:
        return id(thing) in self._reached

    def _walk(self, root: object) -> None:
        rules, reached = self._rules, self._reached
        pending: list[tuple[Any, Rule]] = [(None, lambda _: [root])]
        while pending:
            holder, rule = pending.pop()
            for thing in rule(holder):
                if (kind := type(thing)) not in rules:
                    rules[kind] = self._rule_for(kind)
                if (found := rules[kind]) and id(thing) not in reached:
                    reached[id(thing)] = thing, holder
                    pending.append((thing, found))

    def _rule_for(self, kind: type) -> Rule | None:
        if kinds.is_constant(kind):
            return None
        if kind in _HOLDERS:
            return gc.get_referents
        rules: tuple[tuple[Any, Rule], ...] = (
            (type, self._class),
            (types.FunctionType, self._function),
            (types.BuiltinFunctionType, lambda function: [function.__self__]),
            (mujoco.MjModel, self._model),
            (mujoco.MjData, self._data),
            (np.random.Generator, lambda generator: [generator.bit_generator]),
            (np.ndarray, self._array),
            (dict, self._dict),
            (set, self._set),
            (list | bytearray, self._list),
            (collections.deque, self._deque),
            (_HOLDERS, gc.get_referents),
        )
        for base, rule in rules:
            if issubclass(kind, base):
                has_attributes = base is not type and not kind.__flags__ & _IS_IMMUTABLE_TYPE and kind.__dictoffset__
                return functools.partial(_with_attributes, rule) if has_attributes else rule
        if _is_plain_python(kind):
            return self._self_described if _has_getstate(kind) else self._instance
        return self._self_described if _has_getstate(kind) and hasattr(kind, "__setstate__") else self._native

    def _dict(self, mapping: dict[Any, Any]) -> Iterable[Any]:
        self.contents.mappings.append((mapping, dict(mapping.items())))
        return [*mapping, *mapping.values()]

    def _set(self, members: set[Any]) -> Iterable[Any]:
        self.contents.mappings.append((members, list(members)))
        return members

    def _list(self, sequence: list[Any]) -> Iterable[Any]:
        self.contents.lists.append((sequence, list(sequence)))
        return sequence

    def _deque(self, queue: collections.deque[Any]) -> Iterable[Any]:
        self.contents.calls.append((_refill, (queue, list(queue))))
        return queue

    def _array(self, array: Array) -> Iterable[Any]:
        if (root := root_of(array)) is not array:
            return [root]
        if array.size and array.flags.writeable:
            if array.base is None:
                self.contents.arrays.append((array, array.copy()))
            else:
                self._views.append(array)
        return list(array.flat) if array.dtype == object else ()

    def _model(self, model: mujoco.MjModel) -> Iterable[Any]:
        self.contents.mujoco_owners.append(model)
        self.contents.arrays += [(part, part.copy()) for part in (region_bytes(model, 0), region_bytes(model, 1))]
        return ()

    def _data(self, data: mujoco.MjData) -> Iterable[Any]:
        self.contents.mujoco_owners.append(data)
        self.contents.add_data(data)
        return [data.model]

    def _instance(self, thing: Any) -> Iterable[Any]:
        kind: type = type(thing)
        slots, left_alone = _layout(kind)
        held = {name: value for name, value in getattr(thing, "__dict__", {}).items() if name not in left_alone}
        if kind.__dictoffset__:
            self.contents.calls.append((_reset_attributes, (thing, held, left_alone)))
        in_slots = {name: getattr(thing, name) for name in slots if hasattr(thing, name)}
        if slots:
            self.contents.calls.append((_reset_slots, (thing, slots, in_slots)))
        memory = [thing._words.obj] if isinstance(thing, Block) else []
        return [kind, *held.values(), *in_slots.values(), *memory]

    def _self_described(self, thing: Any) -> Iterable[Any]:
        try:
            state = thing.__getstate__()
        except Exception as problem:
            raise self._refusal(thing) from problem
        self.contents.calls.append((_set_state, (thing, state)))
        return [type(thing), state]

    def _native(self, thing: Any) -> Iterable[Any]:
        """Nothing can be put back into it, so it must stay as it is."""
        try:
            self.contents.checks.append((_check_unchanged, (thing, pickle.dumps(thing), self._name(thing))))
        except Exception as problem:
            raise self._refusal(thing) from problem
        return ()

    def _function(self, function: types.FunctionType) -> Iterable[Any]:
        """Only the variables that it assigns go back. One that it just reads may be the caller's loop variable."""
        variables, calls = code.variables_of(function.__code__), self.contents.calls
        if code.is_importable(function):
            return ()
        used = code.used_globals(function)
        if variables.globals_assigned and code.has_own_globals(function):
            calls.append((_reset_globals, (function, variables.globals_assigned, used)))
        held = [function.__defaults__, function.__kwdefaults__, vars(function), *used.values()]
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            held += code.cell_contents(cell)
            if name in variables.cells_assigned:
                calls.append((code.fill_cell, (cell, code.cell_contents(cell))))
        return held

    def _class(self, kind: type) -> Iterable[Any]:
        if kind.__flags__ & _IS_IMMUTABLE_TYPE or code.is_importable(kind):
            return ()
        members = vars(kind).items()
        methods = [value for _, value in members if isinstance(value, (types.FunctionType, *_METHODS))]
        variables = {
            name: value
            for name, value in members
            if not name.startswith(("__", "_abc_")) and not hasattr(value, "__get__")
        }
        self.contents.calls += [(setattr, (kind, name, value)) for name, value in variables.items()]
        return [*kind.__bases__, *methods, *variables.values()]

    def _refusal(self, thing: object) -> InputError:
        return InputError(f"a snapshot cannot hold {self._name(thing)}", mend=LEAVE_OUT)

    def _name(self, thing: object) -> str:
        holder = self._reached[id(thing)][1]
        while type(holder).__module__ in ("builtins", "collections") and not isinstance(holder, types.FunctionType):
            if (outer := self._reached[id(holder)][1]) is None:
                break
            holder = outer
        return f"the {type(thing).__name__} in {getattr(holder, '__qualname__', type(holder).__qualname__)}"


def _with_attributes(rule: Rule, thing: Any) -> Iterable[Any]:
    return [*rule(thing), vars(thing)]


def _is_plain_python(kind: type) -> bool:
    """Whether its instances hold nothing but attributes."""
    if kind is types.SimpleNamespace or kind is object:
        return True
    if any(base.__flags__ & _IS_IMMUTABLE_TYPE or not base.__flags__ & _IS_HEAP_TYPE for base in kind.__mro__[:-1]):
        return kind.__mro__[-2].__module__ == "typing"  # Generic, where it is written in C
    pointers = len(_layout(kind)[0]) + 2  # with those of the attributes and the weak references
    return kind.__basicsize__ <= object.__basicsize__ + 8 * pointers


def _has_getstate(kind: type) -> bool:
    return getattr(kind, "__getstate__", None) is not object.__getstate__


@functools.lru_cache(maxsize=1024)
def _layout(kind: type) -> tuple[tuple[str, ...], tuple[str, ...]]:
    return tuple(copyreg._slotnames(kind)), kinds.attributes_left_alone(kind)  # type: ignore[attr-defined]


def _refill(queue: collections.deque[Any], items: list[Any]) -> None:
    queue.clear()
    queue.extend(items)


def _reset_attributes(thing: object, held: dict[str, Any], left_alone: tuple[str, ...]) -> None:
    attributes = thing.__dict__
    attributes.update(held)
    if len(attributes) != len(held):
        for name in attributes.keys() - held.keys() - set(left_alone):
            del attributes[name]


def _reset_slots(thing: object, slots: tuple[str, ...], held: dict[str, Any]) -> None:
    for name in slots:
        if name in held:
            object.__setattr__(thing, name, held[name])
        elif hasattr(thing, name):
            object.__delattr__(thing, name)


def _reset_globals(function: types.FunctionType, names: frozenset[str], held: dict[str, Any]) -> None:
    for name in names:
        if name in held:
            function.__globals__[name] = held[name]
        else:
            function.__globals__.pop(name, None)


def _set_state(thing: Any, state: Any) -> None:
    if hasattr(thing, "__setstate__"):
        thing.__setstate__(state)
        return
    for part in state if isinstance(state, tuple) else [state]:  # a pair has the attributes and then the slots
        for name, value in list((part or {}).items()):
            object.__setattr__(thing, name, value)


def _check_unchanged(thing: object, before: bytes, name: str) -> None:
    if pickle.dumps(thing) != before:
        raise InputError(f"{name} has changed since the snapshot, and cannot be put back", mend=LEAVE_OUT)
