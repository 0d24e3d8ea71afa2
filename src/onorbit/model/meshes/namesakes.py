"""Notices a file that would be taken for two meshes, such as the base.stl of an arm and that of its gripper."""

from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from onorbit.base.errors import Location
from onorbit.model.resources import split_package

Home = tuple[str, str]  # the kind of URI, and the package or folder that it names


@dataclass(frozen=True)
class MeshUse:
    uri: str
    where: Location
    is_needed: bool  # the model is refused without it
    is_moved: bool  # its file is not where `uri` says


class Namesakes:
    def __init__(self) -> None:
        self._uses: dict[Path, dict[Home, MeshUse]] = {}

    def claim(self, file: Path, use: MeshUse) -> MeshUse | None:
        """Return an earlier use of the file that meant another mesh, if one of the two was moved.

        Only two packages or two absolute paths can be compared. Other pairs may be two ways to one file.
        """
        uses, home = self._uses.setdefault(file.resolve(), {}), _home(use.uri)
        for other_home, other in uses.items():
            if other_home[0] == home[0] and other_home != home and (use.is_moved or other.is_moved):
                return other
        if home not in uses or use.is_needed:
            uses[home] = use
        return None


def _home(uri: str) -> Home:
    written = uri.strip().replace("\\", "/").lower()
    if in_package := split_package(written):
        return "package", in_package[0]
    path = PureWindowsPath(written.removeprefix("file://"))
    return ("absolute", path.parent.as_posix().lstrip("/")) if path.anchor else ("relative", "")
