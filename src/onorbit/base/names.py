"""Finds a thing by the name that a user gave."""

from collections.abc import Collection, Mapping
from fnmatch import fnmatchcase
from typing import TypeVar

from onorbit.base.errors import NOWHERE, InputError, Location, list_choices

Thing = TypeVar("Thing")


def look_up(name: str, things: Mapping[str, Thing], kind: str, where: Location = NOWHERE) -> Thing:
    if name not in things:
        raise unknown_name(name, things, kind, where)
    return things[name]


def names_matching(pattern: str, names: Collection[str]) -> list[str]:
    """Return the name itself if there is one, for it may look like a glob, and otherwise the glob's matches."""
    return [pattern] if pattern in names else [name for name in names if fnmatchcase(name, pattern)]


def unknown_name(name: str, known: Collection[str], kind: str, where: Location = NOWHERE) -> InputError:
    """The likeliest slip is to leave out the scope, as in `hand` for `chaser::hand`."""
    scoped = next((each for each in known if each.endswith(f"::{name}")), str(name))
    return InputError(f"there is no {kind} '{name}'", where, list_choices(scoped, known))
