"""A sweep's folder: claiming one, and beginning a sweep in it or making sure that it holds this one."""

import os
import uuid
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from onorbit.base.errors import InputError, Location
from onorbit.base.versions import installed_versions
from onorbit.campaign.bundle import Contents, unpack
from onorbit.campaign.journal import JOURNAL, Journal
from onorbit.campaign.manifest import Manifest, read_manifest, write_manifest
from onorbit.results.run_folder import DEFAULT_PARENT, REPORT, SWEEP_MANIFEST, new_folder

FILES, TABLE = "files", "runs.parquet"

_ELSEWHERE = "Choose another folder with --out."


def claim(out: Path | None, name: str) -> Journal:
    """Return the open and locked journal of `out`, or of a new folder that is called after `name`."""
    try:
        folder = out or new_folder(f"{name[:40]}-sweep")
        if not (os.path.exists(folder / JOURNAL) or os.path.exists(folder / SWEEP_MANIFEST)):
            for taken in (FILES, TABLE, REPORT):
                if os.path.lexists(folder / taken):
                    raise InputError(f"already holds '{taken}', which is never overwritten", Location(out), _ELSEWHERE)
        folder.mkdir(parents=True, exist_ok=True)
        return Journal(folder)
    except OSError as problem:
        cause = "it is a file" if isinstance(problem, FileExistsError) else problem.strerror
        raise InputError(f"cannot hold the sweep: {cause}", Location(out or DEFAULT_PARENT), _ELSEWHERE) from None


def begin_or_resume(journal: Journal, asked: Manifest, contents: Contents) -> Manifest:
    """Return the sweep to go on with, which the folder then records."""
    folder = journal.folder
    if os.path.exists(folder / SWEEP_MANIFEST):
        manifest = _resume(folder, asked)
    elif journal.rows:
        raise InputError(f"holds runs, but no {SWEEP_MANIFEST} that says what they are", Location(folder), _ELSEWHERE)
    else:
        manifest = _begin(folder, asked, contents)
    write_manifest(folder, manifest)
    return manifest


def _begin(folder: Path, asked: Manifest, contents: Contents) -> Manifest:
    try:
        unpack(asked.bundle, contents, folder / FILES)
    except OSError as problem:
        raise InputError(f"cannot hold the sweep: {problem}", Location(folder), _ELSEWHERE) from None
    return replace(asked, started=datetime.now().astimezone().isoformat(timespec="seconds"), token=uuid.uuid4().hex)


def _resume(folder: Path, asked: Manifest) -> Manifest:
    earlier = read_manifest(folder)
    if difference := asked.difference_from(earlier):
        mend = f"{_ELSEWHERE} To finish the earlier sweep as it was, give this folder in place of the file."
        raise InputError(f"holds a different sweep: {difference}", Location(folder), mend)
    # A sweep outlives the release that began it, and a later release brings its own versions of the other packages.
    if (change := earlier.version_change()) and earlier.versions["onorbit"] == installed_versions()["onorbit"]:
        mend = f"Install those versions. Or start afresh: {_ELSEWHERE.lower()}"
        raise InputError(f"holds runs that were made with {change}", Location(folder), mend)
    free = {key: asked.definition.get(key) for key in ("runs", "timeout", "envelopes")}
    return replace(earlier, definition=earlier.definition | free)
