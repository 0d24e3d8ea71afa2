"""What the readers share while one model or world is read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from onorbit.base.errors import InputError, Location
from onorbit.base.notes import NoteKind, Notes
from onorbit.base.pose import Vector
from onorbit.model import limits
from onorbit.model.description import Settings
from onorbit.model.meshes.missing import MissingMeshes
from onorbit.model.meshes.namesakes import Namesakes
from onorbit.model.resources import Resources
from onorbit.model.shapes import Mesh

MeshKey = tuple[Path, Vector, str | None, bool]  # file, scale, submesh, centred


@dataclass(eq=False)
class ReadContext:
    resources: Resources
    notes: Notes
    args: Mapping[str, object] = field(default_factory=dict)
    xacro_args: set[str] = field(default_factory=set, init=False)  # those that xacro asked for
    meshes: dict[MeshKey, Mesh] = field(default_factory=dict, init=False)
    missing_meshes: MissingMeshes = field(default_factory=MissingMeshes, init=False)
    namesakes: Namesakes = field(default_factory=Namesakes, init=False)
    _triangles: int = field(default=0, init=False)
    _elements: int = field(default=0, init=False)

    def count_triangles(self, count: int, where: Location) -> None:
        self._triangles += count
        if self._triangles > limits.MAX_TRIANGLES:
            cause = f"the meshes exceed the limit of {limits.MAX_TRIANGLES:,} triangles"
            raise InputError(cause, where, "Simplify the largest ones.")

    def count_element(self, where: Location) -> None:
        self._elements += 1
        if self._elements > limits.MAX_XML_ELEMENTS:
            cause = f"the model's files exceed the limit of {limits.MAX_XML_ELEMENTS:,} XML elements"
            raise InputError(cause, where, "Look for a file that is included many times over.")


class Reading:
    """The reading of one document. It gathers remarks, so that one that applies to a hundred links makes one note."""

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
