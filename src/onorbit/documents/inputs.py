"""All that a scenario has read from files, so that it can be built again without them."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from onorbit.base.errors import InputError
from onorbit.base.notes import Notes
from onorbit.documents.document import Document, read_document

Found = TypeVar("Found")


@dataclass(frozen=True)
class Inputs:
    """Snapshot files hold the keys and the values, so both are plain data, paths, documents or descriptions."""

    found: dict[tuple[Hashable, ...], Any] = field(default_factory=dict)
    is_sealed: bool = False  # they came from a snapshot, and the files may have changed since

    def get(self, key: tuple[Hashable, ...], read: Callable[[], Found]) -> Found:
        if key not in self.found:
            if self.is_sealed:
                raise InputError(f"the snapshot lacks the input {key}")
            self.found[key] = read()
        value: Found = self.found[key]
        return value

    def document(self, path: Path, notes: Notes, *, for_rosparam: bool = False) -> Document:
        return self.get(("document", path), lambda: read_document(path, notes, for_rosparam=for_rosparam))
