"""The errors that users see: each says where, why and how to mend it."""

import difflib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

MAX_NAMES_LISTED = 20


@dataclass(frozen=True)
class Location:
    """A place in a user's file. `key` is a dotted scenario key, or names an element."""

    file: Path | str | None = None
    line: int | None = None
    key: str | None = None

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line) if part is not None)
        return ": ".join(part for part in (place, self.key) if part)


NOWHERE = Location()


class OnorbitError(Exception):
    """The base of every error that onorbit raises on purpose."""


class InputError(OnorbitError, ValueError):
    """A file, key or argument that cannot be used. Commands exit with status 2."""

    def __init__(self, cause: str, where: Location = NOWHERE, mend: str = "") -> None:
        super().__init__(cause, where, mend)
        self.cause, self.where, self.mend = cause, where, mend

    def __str__(self) -> str:
        text = ": ".join(part for part in (str(self.where), self.cause) if part)
        return f"{text.rstrip('.')}. {self.mend}" if self.mend else text


class SimulationError(OnorbitError, RuntimeError):
    """A run that cannot go on. Commands exit with status 1."""


def list_names(names: Sequence[object], most: int = MAX_NAMES_LISTED) -> str:
    """Join the first few, and count the rest."""
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(map(str, names[:most])) + more


def list_choices(wrong: str, known: Iterable[str]) -> str:
    """Return a mend for an unknown name: the nearest known one, and a list of them."""
    names = list(known)
    if not names:
        return "There are none."
    nearest = difflib.get_close_matches(wrong, names, n=1)
    guess = f"Did you mean '{nearest[0]}'? " if nearest else ""
    return f"{guess}Known: {list_names(names)}."
