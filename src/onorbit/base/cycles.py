"""Frees the objects of a dropped simulation at once, though they refer to each other.

Python would leave them to a full garbage collection, which comes by the count of objects and not by their size.
Forcing one takes longer than a load. Nor can they simply be taken apart, since a user may still hold a joint or a
device. So the collector's own test is made on just these objects: one that has more references than the others
account for is held from outside, and stays whole with all that it leads to.
"""

import ctypes
import functools
import gc
import sys
import types
from collections.abc import Iterable
from typing import Any

_LINKS = (
    *(dict, list, tuple, set, frozenset, types.MappingProxyType),
    *(types.FunctionType, types.MethodType, types.MethodWrapperType, types.CellType, types.GeneratorType),
    *(functools.partial, ctypes._CFuncPtr),
)
_OWN_REFERENCES = 2  # of the list of objects, and of the argument of `getrefcount`


class CycleBreaker:
    """When it is freed, it empties each object of the `kinds` that the `roots` lead to and that nothing else holds."""

    def __init__(self, roots: Iterable[object], kinds: tuple[type, ...], skipped: tuple[type, ...]) -> None:
        """`skipped` are kinds that lead to no cycle, and are not worth looking into."""
        self._objects, self._kinds, self._skipped = list(roots), kinds, skipped

    def __del__(self) -> None:
        if sys.is_finalizing():
            return
        for thing in _unheld(self._objects, _gather(self._objects, self._skipped)):
            if issubclass(type(thing), self._kinds):
                vars(thing).clear()


def _gather(objects: list[Any], skipped: tuple[type, ...]) -> list[list[int]]:
    """Add all that they lead to, each once, and return the places of the objects that each refers to.

    What is left out only counts as a holder from outside, so leaving it out is always safe.
    """
    objects[:] = {id(thing): thing for thing in objects}.values()
    places = {id(thing): place for place, thing in enumerate(objects)}
    is_followed = functools.cache(lambda kind: _may_lead_back(kind) and not issubclass(kind, skipped))
    edges = []
    for holder in objects:  # which grows meanwhile
        held = [thing for thing in _held_by(holder) if gc.is_tracked(thing) and is_followed(type(thing))]
        for thing in held:
            if places.setdefault(id(thing), len(objects)) == len(objects):
                objects.append(thing)
        edges.append([places[id(thing)] for thing in held])
    return edges


def _may_lead_back(kind: type) -> bool:
    is_ours = any(str(base.__module__).startswith("onorbit.") for base in kind.__mro__)
    return is_ours or issubclass(kind, _LINKS) or kind.__name__ == "CThunkObject"  # a ctypes callback's


def _held_by(holder: Any) -> list[Any]:
    """A function's globals would lead to the whole program."""
    if type(holder) is types.FunctionType:
        return [holder.__closure__, holder.__defaults__, holder.__kwdefaults__]
    return gc.get_referents(holder)


def _unheld(objects: list[Any], edges: list[list[int]]) -> list[Any]:
    outside = list(map(sys.getrefcount, objects))
    for held in edges:
        for place in held:
            outside[place] -= 1
    pending = [place for place, count in enumerate(outside) if count != _OWN_REFERENCES]
    kept = set(pending)
    while pending:
        fresh = set(edges[pending.pop()]) - kept
        kept |= fresh
        pending += fresh
    return [thing for place, thing in enumerate(objects) if place not in kept]
