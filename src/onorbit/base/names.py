"""Finds a thing by the name that a user gave."""

from collections.abc import Callable, Collection, Iterable, Mapping
from fnmatch import fnmatchcase
from typing import TypeVar

from onorbit.base.errors import NOWHERE, InputError, Location, list_choices

Thing = TypeVar("Thing")


def look_up(name: str, things: Mapping[str, Thing], kind: str, where: Location = NOWHERE) -> Thing:
    if name not in things:
        raise unknown_name(name, things, kind, where)
    return things[name]


def names_matching(pattern: str, names: Collection[str], model: str | None = None) -> list[str]:
    """The one rule for names and globs.

    A name stands for itself, even if it looks like a glob. Anything else is a glob. Where the names are those within
    a `model`, both may have `model::` before them.
    """
    if pattern not in names and model is not None:
        pattern = pattern.removeprefix(f"{model}::")
    return [pattern] if pattern in names else [name for name in names if fnmatchcase(name, pattern)]


def means_all(pattern: str, model: str | None = None) -> bool:
    """`*` may match nothing without an error. Any other glob that matches nothing is likely a slip."""
    return pattern in ("*", f"{model}::*")


def patterns_by_name(
    patterns: Iterable[str], names: Collection[str], unknown: Callable[[str], InputError], model: str | None = None
) -> dict[str, str]:
    """Return the pattern that holds for each name that has one: the name itself, or else the last glob that fits."""
    by_glob, by_name = dict[str, str](), dict[str, str]()
    for pattern in patterns:
        if matches := names_matching(pattern, names, model):
            is_name = pattern in (matches[0], f"{model}::{matches[0]}")
            (by_name if is_name else by_glob).update(dict.fromkeys(matches, pattern))
        elif not means_all(pattern, model):
            raise unknown(pattern)
    return by_glob | by_name


def unknown_name(name: str, known: Collection[str], kind: str, where: Location = NOWHERE) -> InputError:
    """The likeliest slip is to leave out the scope, as in `hand` for `chaser::hand`."""
    scoped = next((each for each in known if each.endswith(f"::{name}")), str(name))
    return InputError(f"there is no {kind} '{name}'", where, list_choices(scoped, known))
