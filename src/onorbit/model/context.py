"""What the readers share while one model or world is read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from onorbit.base.errors import InputError, Location
from onorbit.base.notes import Notes
from onorbit.base.pose import Vector
from onorbit.model import limits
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
