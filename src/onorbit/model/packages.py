"""ROS packages and Gazebo model folders on disk."""

import os
from collections import deque
from pathlib import Path

from lxml import etree

from onorbit.base.text_files import decode

MAX_FOLDERS_CRAWLED = 20_000

_PATH_VARIABLES = ("GAZEBO_MODEL_PATH", "GZ_SIM_RESOURCE_PATH", "IGN_GAZEBO_RESOURCE_PATH", "ROS_PACKAGE_PATH")
_MARKERS = ("package.xml", "manifest.xml", "model.config")
_IGNORE_MARKERS = ("CATKIN_IGNORE", "COLCON_IGNORE", "AMENT_IGNORE")


def environment_paths() -> list[Path]:
    """Return the folders in which ROS and Gazebo would look."""

    def listed(variable: str) -> list[Path]:
        return [Path(entry) for entry in os.environ.get(variable, "").split(os.pathsep) if entry]

    paths = [path for variable in _PATH_VARIABLES for path in listed(variable)]
    paths += [prefix / "share" for prefix in listed("AMENT_PREFIX_PATH")]
    downloaded = Path(os.path.expanduser("~/.gazebo/models"))
    return [*paths, downloaded] if os.path.isdir(downloaded) else paths


def is_package(folder: Path) -> bool:
    """Tell whether `folder` is a ROS package or a Gazebo model."""
    return any(os.path.isfile(folder / marker) for marker in _MARKERS)


def package_name(folder: Path) -> str | None:
    """Return the name in the folder's package.xml. A broken file elsewhere in a workspace must not stop a load."""
    manifest = folder / "package.xml"
    if not os.path.isfile(manifest):
        return None
    try:
        text, _ = decode(manifest.read_bytes())
    except OSError:
        return None
    # The HTML parser reads on past faults at which the XML parser gives up, such as `--` in a comment.
    root = etree.fromstring(text.encode(), etree.HTMLParser(encoding="utf-8", remove_comments=True))
    return None if root is None else root.findtext(".//name", "").strip() or None


def packages_under(root: Path) -> dict[str, Path]:
    """Find packages and models at any depth. Of two with one name, the shallower wins."""
    found: dict[str, Path] = {}
    pending = deque([root])
    for _ in range(MAX_FOLDERS_CRAWLED):
        if not pending:
            break
        folder = pending.popleft()
        if is_package(folder):
            found.setdefault(package_name(folder) or folder.name, folder)
            if folder != root:
                continue
        names = _names_in(folder)
        if folder == root or not any(marker in names for marker in _IGNORE_MARKERS):
            pending.extend(folder / name for name in names if name[0] != "." and os.path.isdir(folder / name))
    return found


def existing(path: Path) -> Path | None:
    """Return `path` if it exists, or else the one path that differs from it only in case, as on Windows."""
    if os.path.exists(path):
        return path
    found = Path(path.anchor)
    for part in path.parts[1 if path.anchor else 0 :]:
        if not os.path.exists(found / part):
            alike = [name for name in _names_in(found) if name.casefold() == part.casefold()]
            if len(alike) != 1:
                return None
            part = alike[0]
        found /= part
    return found if os.path.exists(found) else None


def _names_in(folder: Path) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []
