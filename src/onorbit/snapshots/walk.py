"""Walks from users' own objects to all that they hold, and notes the contents of each object once."""

import array
import collections
import functools
import gc
import pickle
import types
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from onorbit.base.errors import InputError
from onorbit.snapshots import classes, code, kinds
from onorbit.snapshots.arrays import AnyArray, root_of
from onorbit.snapshots.contents import (
    Contents,
    check_unchanged,
    refill,
    reset_attributes,
    reset_globals,
    reset_slots,
    set_state,
)

# These cannot change, but what they hold can.
_METHODS = (property, staticmethod, classmethod)
_VIEWS: tuple[type, ...] = (types.MappingProxyType, type({}.keys()), type({}.values()), type({}.items()))
_HOLDERS = (tuple, frozenset, types.MethodType, functools.partial, *_METHODS, *_VIEWS)

Rule = Callable[[Any], Iterable[Any]]


class Walk:
    """Fills `contents`. It stops at the objects in `avoiding`, and at instances of `borders`, which go into `met`."""

    def __init__(self, root: object, avoiding: Iterable[object], borders: tuple[type, ...]) -> None:
        self.contents, self._borders = Contents(), borders
        self.met: list[Any] = []
        # By id: each object, kept so that the id stays its own, and the one that led to it.
        self._reached: dict[int, tuple[Any, Any]] = {id(thing): (thing, None) for thing in avoiding}
        self._walk(root, Rules(self.contents, self.describe))

    def _meet(self, thing: object) -> Iterable[Any]:
        self.met.append(thing)
        return ()

    def _walk(self, root: object, rules: "Rules") -> None:
        reached = self._reached
        by_kind: dict[type, Rule | None] = {}
        pending: list[tuple[Any, Rule]] = [(None, lambda _: [root])]
        while pending:
            holder, rule = pending.pop()
            for thing in rule(holder):
                if (kind := type(thing)) not in by_kind:
                    by_kind[kind] = self._meet if issubclass(kind, self._borders) else rules.for_kind(kind)
                if (found := by_kind[kind]) and id(thing) not in reached:
                    reached[id(thing)] = thing, holder
                    pending.append((thing, found))

    def describe(self, thing: object) -> str:
        holder = self._reached[id(thing)][1]
        while type(holder).__module__ in ("builtins", "collections") and not isinstance(holder, types.FunctionType):
            if (outer := self._reached[id(holder)][1]) is None:
                break
            holder = outer
        return f"the {type(thing).__name__} in {getattr(holder, '__qualname__', type(holder).__qualname__)}"


class Rules:
    """One rule for each type of object. A rule notes what the object holds now, and returns those that it leads to."""

    def __init__(self, contents: Contents, describe: Callable[[object], str]) -> None:
        """`describe` names an object and its holder, for messages."""
        self._contents, self._describe = contents, describe

    def for_kind(self, kind: type) -> Rule | None:
        """Return None for a kind that need not be looked into."""
        if kinds.is_constant(kind):
            return None
        if kind in _HOLDERS:
            return gc.get_referents
        rules: tuple[tuple[Any, Rule], ...] = (
            (type, self._class),
            (types.FunctionType, self._function),
            (types.BuiltinFunctionType, lambda function: [function.__self__]),
            (code.CachedFunction, lambda cached: [cached.__wrapped__]),
            (np.random.Generator, lambda generator: [generator.bit_generator]),
            (np.ndarray, self._array),
            (dict, self._dict),
            (set, self._set),
            (list | bytearray | array.array, self._list),
            (collections.deque, self._deque),
            (_HOLDERS, gc.get_referents),
        )
        for base, rule in rules:
            if issubclass(kind, base):
                has_attributes = (
                    base is not type and not kind.__flags__ & kinds.IS_IMMUTABLE_TYPE and kind.__dictoffset__
                )
                return functools.partial(_with_attributes, rule) if has_attributes else rule
        if kinds.is_plain_python(kind):
            return self._self_described if kinds.has_getstate(kind) else self._instance
        return self._self_described if kinds.has_getstate(kind) and hasattr(kind, "__setstate__") else self._native

    def _dict(self, mapping: dict[Any, Any]) -> Iterable[Any]:
        self._contents.mappings.append((mapping, dict(mapping.items())))
        return [*mapping, *mapping.values()]

    def _set(self, members: set[Any]) -> Iterable[Any]:
        self._contents.mappings.append((members, list(members)))
        return members

    def _list(self, sequence: list[Any]) -> Iterable[Any]:
        self._contents.lists.append((sequence, sequence[:]))
        return sequence

    def _deque(self, queue: collections.deque[Any]) -> Iterable[Any]:
        self._contents.calls.append((refill, (queue, list(queue))))
        return queue

    def _array(self, values: AnyArray) -> Iterable[Any]:
        if (root := root_of(values)) is not values:
            return [root]
        plain = np.asarray(values)  # a subclass may copy and assign in a way of its own
        if values.size and values.flags.writeable:
            self._contents.arrays.append((plain, plain.copy()))
        return list(plain.flat) if values.dtype == object else ()

    def _instance(self, thing: Any) -> Iterable[Any]:
        kind: type = type(thing)
        slots = kinds.slots_of(kind)
        held: list[Any] = [kind]
        if kind.__dictoffset__:
            attributes = vars(thing).copy()
            self._contents.calls.append((reset_attributes, (thing, attributes)))
            held += attributes.values()
        if slots:
            in_slots = {name: getattr(thing, name) for name in slots if hasattr(thing, name)}
            self._contents.calls.append((reset_slots, (thing, slots, in_slots)))
            held += in_slots.values()
        return held

    def _self_described(self, thing: Any) -> Iterable[Any]:
        try:
            state = thing.__getstate__()
        except Exception as problem:
            raise self._refusal(thing) from problem
        self._contents.calls.append((set_state, (thing, state)))
        return [type(thing), state]

    def _native(self, thing: Any) -> Iterable[Any]:
        """Nothing can be put back into it, so it must stay as it is."""
        try:
            self._contents.checks.append((check_unchanged, (thing, pickle.dumps(thing), self._describe(thing))))
        except Exception as problem:
            raise self._refusal(thing) from problem
        return ()

    def _function(self, function: types.FunctionType) -> Iterable[Any]:
        """Only the variables that it assigns go back. One that it just reads may be the caller's loop variable."""
        variables, calls = code.variables_of(function.__code__), self._contents.calls
        if code.is_importable(function):
            return ()
        used = code.used_globals(function)
        if variables.globals_assigned and code.has_own_globals(function):
            calls.append((reset_globals, (function, variables.globals_assigned, used)))
        held = [function.__defaults__, function.__kwdefaults__, vars(function), *used.values()]
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            held += code.cell_contents(cell)
            if name in variables.cells_assigned:
                calls.append((code.fill_cell, (cell, code.cell_contents(cell))))
        return held

    def _class(self, kind: type) -> Iterable[Any]:
        if kind.__flags__ & kinds.IS_IMMUTABLE_TYPE or code.is_importable(kind):
            return ()
        members = classes.members_of(kind).items()
        methods = [value for _, value in members if isinstance(value, (types.FunctionType, *_METHODS))]
        variables = {
            name: value for name, value in members if not name.startswith("__") and not hasattr(value, "__get__")
        }
        self._contents.calls += [(setattr, (kind, name, value)) for name, value in variables.items()]
        return [*kind.__bases__, *methods, *variables.values()]

    def _refusal(self, thing: object) -> InputError:
        return InputError(f"a snapshot cannot hold {self._describe(thing)}", mend=kinds.LEAVE_OUT)


def _with_attributes(rule: Rule, thing: Any) -> Iterable[Any]:
    return [*rule(thing), vars(thing)]
