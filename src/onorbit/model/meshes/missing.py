"""One warning for all the meshes that a model lacks, since an absent package takes a hundred with it."""

from dataclasses import dataclass

from onorbit.base.errors import Location, list_names
from onorbit.base.notes import Notes

MAX_FILES_LISTED = 8
ONLY_IF_ALLOWED = "which only `allow_missing_meshes` permits"


@dataclass(frozen=True)
class MissingMesh:
    uri: str
    for_collision: bool
    cause: str
    mend: str
    where: Location


class MissingMeshes:
    """A reader adds them as it goes, and has them reported at the end of each model."""

    def __init__(self) -> None:
        self._known: set[MissingMesh] = set()  # a model that is included again is not reported again
        self._unreported: list[MissingMesh] = []

    def add(self, mesh: MissingMesh) -> None:
        if mesh not in self._known:
            self._known.add(mesh)
            self._unreported.append(mesh)

    def report(self, model_name: str, notes: Notes) -> None:
        missing, self._unreported = self._unreported, []
        if not missing:
            return
        first = missing[0]
        what = mesh_role(first.for_collision) if len(missing) == 1 else _counted(missing, model_name)
        others = [uri.rpartition("/")[2] for uri in dict.fromkeys(one.uri for one in missing)][1:]
        also = f", nor {list_names(others, MAX_FILES_LISTED)}" if others else ""
        notes.add("warning", f"left out {what}: {first.cause}{also}. {first.mend}", first.where)


def mesh_role(for_collision: bool) -> str:
    return f"a collision mesh, {ONLY_IF_ALLOWED}" if for_collision else "a visual mesh"


def _counted(missing: list[MissingMesh], model_name: str) -> str:
    collisions = sum(one.for_collision for one in missing)
    permitted = f", {collisions} of them for collision, {ONLY_IF_ALLOWED}" if collisions else ""
    return f"{len(missing)} meshes of '{model_name}'{permitted}"
