"""Finds the files that a sweep names itself: its scenario, and those under `files`."""

import glob
import itertools
import os
from collections.abc import Iterator
from pathlib import Path

from onorbit.base.errors import InputError, Location
from onorbit.campaign.bundle import MAX_FILES
from onorbit.campaign.planning.keys import SweepKeys
from onorbit.documents.document import Document
from onorbit.documents.paths import resolve_path
from onorbit.examples import example_names, example_path
from onorbit.results.run_folder import RECORDING, SWEEP_MANIFEST


def scenario_path(document: Document, keys: SweepKeys) -> Path:
    where = document.where(["scenario"])
    path = resolve_path(keys.scenario, where, document)
    if not os.path.isfile(path):
        if keys.scenario in example_names():
            return example_path(keys.scenario)
        raise InputError(f"there is no file {path}", where, f"Give a scenario, or one of {', '.join(example_names())}.")
    if path.name.lower().endswith((".launch", ".launch.xml")):
        raise InputError("is a launch file", Location(path), "Make a scenario of it with `onorbit convert`.")
    return path


def listed_files(document: Document, keys: SweepKeys) -> Iterator[str]:
    for index, name in enumerate(keys.files):
        where = document.where(("files", index))
        path = str(resolve_path(name, where, document))
        pattern = os.path.join(glob.escape(str(document.path.parent)), os.path.expanduser(name.strip()))
        matches = [path] if os.path.exists(path) else glob.iglob(pattern, recursive=True)
        found = list(itertools.islice((one for match in matches for one in _files_under(match)), MAX_FILES + 1))
        if not found:
            raise InputError(f"there is no file {path}", where, "Give a file, a folder or a pattern.")
        yield from found


def _files_under(path: str) -> Iterator[str]:
    """Hidden things, and the output of runs and sweeps, are left out."""
    if os.path.isfile(path):
        yield path
    for folder, inner, names in os.walk(path):
        is_output = SWEEP_MANIFEST in names or RECORDING in names
        inner[:] = [] if is_output else [name for name in inner if not name.startswith((".", "__pycache__"))]
        yield from (os.path.join(folder, name) for name in names if not is_output and not name.startswith("."))
