"""Finds the files that a model names. Nothing is downloaded."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from onorbit.base.errors import InputError, Location, list_names
from onorbit.model.fuel import fuel_advice, fuel_paths
from onorbit.model.packages import environment_paths, existing, is_package, package_name, packages_under

BUILT_IN_PACKAGES = Path(__file__).parent / "built_in"
MAX_PLACES_LISTED = 12

_IN_PACKAGE = re.compile(r"(?:file://)?(?:(?:package|model):/+([^/]+)|\$\(find(?:-pkg-share)?\s+([^)\s]+)\s*\))/*(.*)")


class MissingResource(InputError):
    """A file, folder or package that is in none of the places where it could be."""


def split_package(uri: str) -> tuple[str, str] | None:
    """Return the package or model that `uri` names, if any, and the path inside it."""
    match = _IN_PACKAGE.fullmatch(uri)
    return (match[1] or match[2], match[3]) if match else None


@dataclass(frozen=True)
class Resources:
    packages: Mapping[str, Path] = field(default_factory=dict)
    search_paths: Sequence[Path] = ()
    allow_missing_meshes: bool = False
    _crawled: dict[Path, dict[str, Path]] = field(default_factory=dict, init=False, repr=False, compare=False)

    def locate(self, uri: str, relative_to: Path, where: Location) -> Path:
        """Return the file or folder that `uri` names. `relative_to` is the folder of the file that holds `uri`."""
        uri = uri.strip()
        if not uri:
            raise InputError("the file name is empty", where, "Name a file.")
        slashed = uri.replace("\\", "/")
        places, mend = self._places(slashed, Path(os.path.abspath(relative_to)))
        tried: dict[str, None] = {}
        for place in places:
            if found := existing(place) or existing(Path(unquote(str(place)))):
                return found
            if not place.is_relative_to(BUILT_IN_PACKAGES) and str(place) != slashed.removeprefix("file://"):
                tried[os.path.normpath(place)] = None
        looked = f" (looked for {list_names(list(tried), MAX_PLACES_LISTED)})" if tried else ""
        raise MissingResource(f"cannot find '{uri}'{looked}", where, mend)

    def locate_from(self, uri: str, folders: Sequence[Path], where: Location) -> Path:
        """Take the first of `folders` from which `uri` leads somewhere. A failure is told as seen from the first."""
        failures = []
        for folder in dict.fromkeys(folders):
            try:
                return self.locate(uri, folder, where)
            except MissingResource as missing:
                failures.append(missing)
        raise failures[0]

    def _places(self, uri: str, folder: Path) -> tuple[Iterable[Path], str]:
        """Return where the file could be, best first, and what to do if it is in none of those places."""
        if in_package := split_package(uri):
            name, inside = in_package
            if name in self.packages:
                places = [Path(self.packages[name], inside), BUILT_IN_PACKAGES / name / inside]
                return places, f"Check the name, and the folder given for '{name}'."
            mend = (
                f"Give the folder of '{name}' under the scenario's `packages`, or a folder above it under "
                "`search_paths` (--package and --search-path for `onorbit inspect`)."
            )
            return (root / inside for root in self._package_folders(name, folder)), mend
        if re.match(r"https?://", uri, re.IGNORECASE):
            return fuel_paths(uri), fuel_advice(uri)
        path = Path(os.path.expanduser(re.sub(r"^file://(localhost(?=/)|/(?=[A-Za-z]:))?", "", uri)))
        mend = "Check the name, or add its folder to the scenario's `search_paths`."
        if path.is_absolute() or re.match("[A-Za-z]:/", path.as_posix()):
            return [path], "Check the path. One that is relative to this file also works on other machines."
        own_package = [above for above in folder.parents if is_package(above)][:1]
        return (root / path for root in (folder, *self.search_paths, *own_package, *environment_paths())), mend

    def _package_folders(self, name: str, folder: Path) -> Iterator[Path]:
        for root in map(Path, self.search_paths):
            yield from self._under(root, name)
        above = (folder, *folder.parents)
        yield from (one for one in above if name in (package_name(one), one.name))
        yield BUILT_IN_PACKAGES / name
        for root in environment_paths():
            yield from self._under(root, name)
        yield from (folder / name, folder / "models" / name, folder.parent / "models" / name)
        for package in filter(is_package, above):
            yield from (package / "models" / name, package.parent / name)

    def _under(self, root: Path, name: str) -> Iterator[Path]:
        # A repository often has the name of a package inside it, so a plain folder comes after the crawl.
        if is_package(root / name):
            yield root / name
        if root not in self._crawled:
            self._crawled[root] = packages_under(root)
        if name in self._crawled[root]:
            yield self._crawled[root][name]
        yield root / name
        if root.name == name:
            yield root
