"""Paths as people write them in scenario and orbit files."""

import os
from pathlib import Path

from onorbit.base.errors import InputError, Location
from onorbit.base.keys import KeyPath
from onorbit.documents.document import Document


def resolve_path(name: str, written_at: Location, document: Document) -> Path:
    """Return the absolute path of a file, named relative to the file that names it. Overrides follow `document`."""
    if "\0" in name or not name.strip():
        raise InputError(f"{name!r} is not a path", written_at, "Give the path of a file.")
    folder = (written_at.file if isinstance(written_at.file, Path) else document.path).parent
    return (folder / os.path.expanduser(name.strip().replace("\\", "/"))).absolute()


def resolve_folder(name: str, at: KeyPath, document: Document) -> Path:
    """Return the absolute path of a folder that must exist."""
    where = document.where(at)
    if not os.path.isdir(folder := resolve_path(name, where, document)):
        raise InputError(f"there is no folder {folder}", where, f"Give its path from that of {document.path.name}.")
    return folder
