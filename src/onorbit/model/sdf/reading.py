"""What is carried through the reading of one SDF document."""

import os
from pathlib import Path

from onorbit.base.errors import Location
from onorbit.base.notes import NoteKind
from onorbit.model.context import ReadContext
from onorbit.model.description import Settings


class Reading:
    """Gathers remarks, so that one that applies to a hundred links makes one note."""

    def __init__(self, file: Path, context: ReadContext) -> None:
        self.file, self.context = file, context
        self._places: dict[tuple[NoteKind, str], dict[Location, None]] = {}

    def folder_for(self, uri: Settings) -> Path:
        """Where a relative URI starts: beside its own file or, as after running xacro, beside the main one."""
        own = Path(uri.where.file or self.file).parent
        found_beside_main = not os.path.exists(own / uri.text) and os.path.exists(self.file.parent / uri.text)
        return self.file.parent if found_beside_main else own

    def remark(self, kind: NoteKind, text: str, where: Location) -> None:
        self._places.setdefault((kind, text), {})[where] = None

    def publish_remarks(self) -> None:
        for (kind, text), places in self._places.items():
            count = f" (in {len(places)} places)" if len(places) > 1 else ""
            self.context.notes.add(kind, text + count, next(iter(places)))
