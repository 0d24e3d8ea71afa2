"""Puts earlier contents back into the kinds of object that need more than an assignment."""

import collections
import pickle
import types
from typing import Any

from onorbit.base.errors import InputError
from onorbit.snapshots.kinds import LEAVE_OUT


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
