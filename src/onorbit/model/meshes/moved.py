"""Finds a mesh whose model was copied out of its package, or written on another machine."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from onorbit.base.errors import InputError, Location
from onorbit.model.context import ReadContext
from onorbit.model.meshes.namesakes import MeshUse
from onorbit.model.resources import MissingResource, Resources, split_package

LONGEST_ENDING = 4  # names, of an absolute path


def locate_mesh(
    uri: str, folders: Sequence[Path], where: Location, context: ReadContext, *, is_needed: bool = False
) -> Path:
    """If `uri` leads nowhere, take the file that its ending names beside the model or one folder up, and warn."""
    try:
        found = context.resources.locate_from(uri, folders, where)
    except MissingResource as missing:
        return _locate_moved(MeshUse(uri, where, is_needed, is_moved=True), folders, context, missing)
    if earlier := context.namesakes.claim(found, MeshUse(uri, where, is_needed, is_moved=False)):
        cause = f"cannot find '{earlier.uri}': {found}, which was taken for it, is '{uri}'"
        mend = "Correct the name, or give its package's folder under the scenario's `packages`."
        if earlier.is_needed:
            raise InputError(cause, earlier.where, mend)
        context.notes.add("warning", f"{cause}. {mend}", earlier.where)
    return found


def _locate_moved(use: MeshUse, folders: Sequence[Path], context: ReadContext, missing: MissingResource) -> Path:
    written = use.uri.strip().replace("\\", "/")
    for ending in _endings(written, folders, context.resources):
        try:
            found = context.resources.locate_from(ending, [*folders, folders[0] / ".."], use.where)
        except MissingResource:
            continue
        if earlier := context.namesakes.claim(found, use):
            raise MissingResource(f"{missing.cause}, and {found} is '{earlier.uri}'", use.where, missing.mend)
        text = f"meshes that are not in '{written.rpartition('/')[0] or '.'}' are taken from {found.parent}"
        context.notes.add("repaired", text, Location(use.where.file))
        return found
    raise missing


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
