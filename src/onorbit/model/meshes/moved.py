"""Finds a mesh whose model was copied out of its package, or written on another machine."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from onorbit.base.errors import Location
from onorbit.model.context import ReadContext
from onorbit.model.resources import MissingResource, Resources, split_package

LONGEST_ENDING = 4  # names, of an absolute path


def locate_mesh(uri: str, folders: Sequence[Path], where: Location, context: ReadContext) -> Path:
    """If `uri` leads nowhere, take the file that its ending names beside the model or one folder up, and warn."""
    resources = context.resources
    try:
        return resources.locate_from(uri, folders, where)
    except MissingResource:
        written = uri.strip().replace("\\", "/")
        for ending in _endings(written, folders, resources):
            with suppress(MissingResource):
                found = resources.locate_from(ending, [*folders, folders[0] / ".."], where)
                text = f"meshes that are not in '{written.rpartition('/')[0] or '.'}' are taken from {found.parent}"
                context.notes.add("repaired", text, Location(where.file))
                return found
        raise


def _endings(uri: str, folders: Sequence[Path], resources: Resources) -> Iterator[str]:
    if in_package := split_package(uri):
        name, inside = in_package
        if inside and not _is_at_hand(name, folders, resources):  # if it is, a namesake elsewhere is another mesh
            yield inside
    elif "://" not in (local := uri.removeprefix("file://")):
        path = PureWindowsPath(local)
        if path.anchor:
            names = path.parts[1:][-LONGEST_ENDING:]
            yield from ("/".join(names[start:]) for start in range(len(names)))
        else:
            yield local


def _is_at_hand(package: str, folders: Sequence[Path], resources: Resources) -> bool:
    with suppress(MissingResource):
        return bool(resources.locate_from(f"package://{package}", folders, Location()))
    return package in resources.packages
