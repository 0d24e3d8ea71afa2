"""What users' own objects held at a snapshot, and the functions that put it back into the same objects."""

import collections
import pickle
import types
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from onorbit.base.errors import InputError
from onorbit.snapshots.arrays import AnyArray
from onorbit.snapshots.kinds import LEAVE_OUT


@dataclass(eq=False, repr=False)
class Contents:
    """Each row begins with a live object."""

    arrays: list[tuple[AnyArray, AnyArray]] = field(default_factory=list)
    mappings: list[tuple[Any, Any]] = field(default_factory=list)  # dicts and sets
    lists: list[tuple[Any, Any]] = field(default_factory=list)
    calls: list[tuple[Callable[..., object], tuple[Any, ...]]] = field(default_factory=list)  # for all other kinds
    checks: list[tuple[Callable[..., object], tuple[Any, ...]]] = field(default_factory=list)  # which may refuse

    def check(self) -> None:
        """Refuse if something that cannot be put back has changed."""
        for check, arguments in self.checks:
            check(*arguments)

    def put_back(self) -> None:
        for array, values in self.arrays:
            array[...] = values
        for mapping, items in self.mappings:
            mapping.clear()
            mapping.update(items)
        for sequence, items in self.lists:
            sequence[:] = items
        for call, arguments in self.calls:
            call(*arguments)


def refill(queue: collections.deque[Any], items: list[Any]) -> None:
    queue.clear()
    queue.extend(items)


def reset_attributes(thing: object, held: dict[str, Any]) -> None:
    thing.__dict__.clear()
    thing.__dict__.update(held)


def reset_slots(thing: object, slots: tuple[str, ...], held: dict[str, Any]) -> None:
    for name in slots:
        if name in held:
            object.__setattr__(thing, name, held[name])
        elif hasattr(thing, name):
            object.__delattr__(thing, name)


def reset_globals(function: types.FunctionType, names: frozenset[str], held: dict[str, Any]) -> None:
    for name in names:
        if name in held:
            function.__globals__[name] = held[name]
        else:
            function.__globals__.pop(name, None)


def set_state(thing: Any, state: Any) -> None:
    if hasattr(thing, "__setstate__"):
        thing.__setstate__(state)
        return
    for part in state if isinstance(state, tuple) else [state]:  # a pair has the attributes and then the slots
        for name, value in list((part or {}).items()):
            object.__setattr__(thing, name, value)


def check_unchanged(thing: object, before: bytes, name: str) -> None:
    if pickle.dumps(thing) != before:
        raise InputError(f"{name} has changed since the snapshot, and cannot be put back", mend=LEAVE_OUT)
