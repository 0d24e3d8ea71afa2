"""Finds a thing by the name that a user gave."""

from collections.abc import Collection, Mapping
from typing import TypeVar

from onorbit.base.errors import NOWHERE, InputError, Location, list_choices

Thing = TypeVar("Thing")


def look_up(name: str, things: Mapping[str, Thing], kind: str, where: Location = NOWHERE) -> Thing:
    if name not in things:
        raise unknown_name(name, things, kind, where)
    return things[name]


def unknown_name(name: str, known: Collection[str], kind: str, where: Location = NOWHERE) -> InputError:
    """The likeliest slip is to leave out the scope, as in `hand` for `chaser::hand`."""
    scoped = next((each for each in known if each.endswith(f"::{name}")), str(name))
    return InputError(f"there is no {kind} '{name}'", where, list_choices(scoped, known))
