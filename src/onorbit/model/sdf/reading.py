"""What is carried through the reading of one SDF document."""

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

    def folders_of(self, uri: Settings) -> tuple[Path, Path]:
        """Where a relative URI starts: beside its own file or, as after running xacro, beside the main one."""
        return Path(uri.where.file or self.file).parent, self.file.parent

    def locate(self, uri: Settings) -> Path:
        return self.context.resources.locate_from(uri.text, self.folders_of(uri), uri.where)

    def remark(self, kind: NoteKind, text: str, where: Location) -> None:
        self._places.setdefault((kind, text), {})[where] = None

    def publish_remarks(self) -> None:
        for (kind, text), places in self._places.items():
            count = f" (in {len(places)} places)" if len(places) > 1 else ""
            self.context.notes.add(kind, text + count, next(iter(places)))
