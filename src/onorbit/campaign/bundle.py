"""The files that a sweep's runs read, and their copy under another root, laid out as on the driver's disk."""

import hashlib
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from onorbit.base.errors import InputError, Location
from onorbit.base.text_files import MEGABYTE, read_bytes

MAX_BYTES, MAX_FILES = 1000 * MEGABYTE, 20_000

Contents = Mapping[str, bytes]  # by path on the driver

_VARIABLE = re.compile(rb"\$\((?:opt)?env\s+(\w+)")


@dataclass(frozen=True)
class Needs:
    """What loading a scenario was seen to take."""

    paths: set[str] = field(default_factory=set)
    located: dict[str, str | None] = field(default_factory=dict)  # where each search for a file led
    import_roots: set[str] = field(default_factory=set)  # the folders that users' modules are imported from

    def __or__(self, other: "Needs") -> "Needs":
        return Needs(self.paths | other.paths, self.located | other.located, self.import_roots | other.import_roots)


@dataclass(frozen=True)
class Bundle:
    """Describes the files and the surroundings that the runs need. All its paths are those on the driver."""

    scenario: str
    working_folder: str
    home: str
    digests: dict[str, str] = field(default_factory=dict)  # of each file
    folders: list[str] = field(default_factory=list)
    links: dict[str, str] = field(default_factory=dict)  # symbolic ones, each with where it finally leads
    located: dict[str, str | None] = field(default_factory=dict)  # by `mirror.search_key`; None was sought in vain
    import_roots: list[str] = field(default_factory=list)
    variables: dict[str, str | None] = field(default_factory=dict)  # of the environment, that xacro asks for


def under(root: Path, path: PurePath | str) -> Path:
    """Return where one of the driver's paths lies in a copy. A drive's letter becomes a folder."""
    return root / re.sub(r"^([A-Za-z]):", r"\1", str(path).replace("\\", "/")).lstrip("/")


def pack(scenario: Path, needs: Needs) -> tuple[Bundle, Contents]:
    """Read the files that are needed. Folders are noted, without what is in them."""
    home, roots = os.path.expanduser("~"), sorted(needs.import_roots)
    bundle = Bundle(str(scenario), os.getcwd(), home, located=needs.located, import_roots=roots)
    contents: dict[str, bytes] = {}
    folders, size = set[str](), 0
    for path in sorted({*needs.paths, bundle.working_folder}):
        real = _follow(Path(path), folders, bundle.links)
        if os.path.isfile(real) and str(real) not in contents:
            content = contents[str(real)] = read_bytes(real, MAX_BYTES)
            if (size := size + len(content)) > MAX_BYTES or len(contents) > MAX_FILES:
                cause = f"the sweep's files are over the limit of {MAX_BYTES // MEGABYTE} MB or {MAX_FILES:,} files"
                raise InputError(cause, Location(real), "List less under `files`, or use smaller meshes.")
            bundle.digests[str(real)] = digest(content)
            for name in map(bytes.decode, _VARIABLE.findall(content.replace(b"\0", b""))):
                bundle.variables[name] = os.environ.get(name)
    bundle.folders.extend(sorted(folders))
    return bundle, contents


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _follow(path: Path, folders: set[str], links: dict[str, str]) -> Path:
    """Walk a path as the system does, noting the folders and links on the way, since `..` needs them all."""
    here = Path(path.anchor)
    for part in path.parts[1:]:
        here = here.parent if part == ".." else here / part
        if os.path.islink(here):
            links[str(here)] = os.path.realpath(here)
            here = Path(links[str(here)])
        if os.path.isdir(here):
            folders.add(str(here))
    return here


def unpack(bundle: Bundle, contents: Contents, root: Path) -> None:
    for folder in bundle.folders:
        under(root, folder).mkdir(parents=True, exist_ok=True)
    for path, content in contents.items():
        under(root, path).parent.mkdir(parents=True, exist_ok=True)
        under(root, path).write_bytes(content)
    for path, target in bundle.links.items():
        link = under(root, path)
        link.unlink(missing_ok=True)
        link.symlink_to(os.path.relpath(under(root, target), link.parent))


def read_unpacked(bundle: Bundle, root: Path) -> Contents:
    """Read a copy back, making sure that it is as it was."""
    contents = {path: read_bytes(under(root, path), MAX_BYTES) for path in bundle.digests}
    for path, content in contents.items():
        if digest(content) != bundle.digests[path]:
            raise InputError("has been changed since the sweep began", Location(under(root, path)), "Restore it.")
    return contents
