"""What was repaired, ignored or decided on the user's behalf."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from onorbit.base.errors import NOWHERE, Location
from onorbit.base.stateful import Stateful, saved

NoteKind = Literal["repaired", "warning", "ignored", "info"]


class OnorbitWarning(UserWarning):
    """The category under which `onorbit.load` issues repairs and warnings."""


@dataclass(frozen=True)
class Note:
    """One remark. "repaired" and "warning" may change results, so they are always shown."""

    kind: NoteKind
    text: str
    where: Location = NOWHERE

    @property
    def is_warning(self) -> bool:
        return self.kind in ("repaired", "warning")

    def __str__(self) -> str:
        return ": ".join(part for part in (str(self.where), self.text) if part)


class Notes(Stateful):
    """Collects notes in order, each once."""

    _saved = saved(notes="_notes")

    def __init__(self) -> None:
        self._notes: dict[Note, None] = {}

    def add(self, kind: NoteKind, text: str, where: Location = NOWHERE) -> None:
        self._notes[Note(kind, text, where)] = None

    def extend(self, notes: Iterable[Note]) -> None:
        self._notes.update(dict.fromkeys(notes))

    def issue_warnings(self) -> None:
        """Issue each repair and warning through Python's `warnings`, at the caller of the function that calls this."""
        for note in self:
            if note.is_warning:
                warnings.warn(str(note), OnorbitWarning, stacklevel=3)

    def warn_once(self, text: str) -> None:
        """For what comes up after loading, which has issued the warnings so far."""
        if Note("warning", text) not in self._notes:
            self.add("warning", text)
            warnings.warn(text, OnorbitWarning, stacklevel=3)

    def __iter__(self) -> Iterator[Note]:
        return iter(self._notes)
