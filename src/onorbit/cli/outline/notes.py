"""What was repaired, warned of or ignored, with each remark's places on one line."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from rich.text import Text

from onorbit.base.errors import Location
from onorbit.base.notes import Note
from onorbit.cli.outline.layout import section, shortest_name

_NOTE_HEADINGS = {"repaired": "Repaired", "warning": "Warnings", "ignored": "Ignored", "info": "Notes"}


def describe_notes(notes: Sequence[Note], folder: Path) -> Iterator[Text]:
    """Files are named from `folder`."""
    for kind, heading in _NOTE_HEADINGS.items():
        places: dict[str, list[Location]] = {}
        for note in notes:
            if note.kind == kind:
                places.setdefault(note.text, []).append(note.where)
        lines = [Text.assemble((_places(where, folder), "dim"), text) for text, where in places.items()]
        yield from section(heading, lines, "bold yellow" if kind in ("repaired", "warning") else "bold")
    if not notes:
        yield from (Text(), Text("Nothing was repaired or ignored."))


def _places(locations: list[Location], folder: Path) -> str:
    """Write `a.urdf:3,9 b.xacro:4: `."""
    lines: dict[str, dict[str, None]] = {}
    for where in locations:
        if where.file is not None:
            name = shortest_name(where.file, folder)
            lines.setdefault(name, {}).update({str(where.line): None} if where.line else {})
    text = " ".join(f"{name}:{','.join(numbers)}".removesuffix(":") for name, numbers in lines.items())
    return f"{text}: " if text else ""
