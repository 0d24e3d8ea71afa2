"""A run's folder: its files, and claiming one without touching an earlier run."""

import itertools
import os
import re
import shlex
import sys
from datetime import datetime
from io import FileIO
from pathlib import Path
from typing import IO

from onorbit.base.errors import InputError, Location

RECORDING, SCENARIO, REPORT = "recording.mcap", "scenario.yaml", "report.html"
VERIFICATION = "verification.json"
SWEEP_MANIFEST = "sweep.json"  # by which a sweep's folder is told from a run's
DEFAULT_PARENT = Path("runs")
VARIANT_NAME = re.compile(r"[\w-]{1,50}")  # that of its folder, inside the run's


def claim_folder(out: Path | None, name: str) -> tuple[Path, FileIO]:
    """Return the folder and its new, locked recording. Creating that file is what settles a race between runs."""
    folder = DEFAULT_PARENT if out is None else out
    try:
        if out is None:
            folder = new_folder(name)
        else:
            folder.mkdir(parents=True, exist_ok=True)
    except OSError as problem:
        raise _unwritable(folder, problem) from None
    mend = "Choose another folder with --out, or leave it out to get a new one."
    for file_name in (RECORDING, SCENARIO, REPORT, VERIFICATION):
        if os.path.lexists(folder / file_name):
            raise InputError(f"already holds a {file_name}, which is never overwritten", Location(folder), mend)
    try:
        file = FileIO(folder / RECORDING, "x")
    except FileExistsError:
        raise InputError("has just been taken by another run", Location(folder), mend) from None
    except OSError as problem:
        raise _unwritable(folder, problem) from None
    try_lock(file)
    return folder, file


def find_recording(folder_or_file: str | os.PathLike[str]) -> Path:
    path = Path(folder_or_file).expanduser()
    if not os.path.isdir(path):
        return path
    if not os.path.exists(path / RECORDING):
        refuse_sweep(path)
        runs = sorted(path.glob(f"*/{RECORDING}"), key=os.path.getmtime)
        mend = f"The latest run in it is {runs[-1].parent}." if runs else "Give a folder that `onorbit run` wrote."
        raise InputError(f"holds no {RECORDING}", Location(path), mend)
    return path / RECORDING


def refuse_sweep(folder: Path) -> None:
    if os.path.isfile(folder / SWEEP_MANIFEST):
        report = f"Open {(folder / REPORT).absolute().as_uri()} in a browser for its results. "
        mend = report * os.path.isfile(folder / REPORT) + how_to_watch_a_sweep(folder)
        raise InputError("is a sweep, which records no motion", Location(folder), mend)


def how_to_watch_a_sweep(folder: Path) -> str:
    sweep, run = shlex.quote(str(folder)), shlex.quote(str(folder / "run-N"))
    return f"To watch run N, record it with `onorbit sweep {sweep} --rerun N`, then `onorbit view {run}`."


def try_lock(file: IO[bytes]) -> bool:
    """Lock the file until it is closed, where the system can. Return False if someone else holds it."""
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as problem:
            return not isinstance(problem, BlockingIOError)
    return True


def lock_finished(file: IO[bytes], path: Path) -> None:
    """Lock a recording, or refuse one whose run is still going."""
    if not try_lock(file):
        raise InputError("is still being written", Location(path), "Wait for its run to end, or stop it.")


def new_folder(name: str) -> Path:
    """Make a folder under ./runs that is called after `name` and the present time."""
    DEFAULT_PARENT.mkdir(exist_ok=True)
    plain_name = re.sub(r"[^\w-]+", "_", name)[:50]
    stem = f"{plain_name}-{datetime.now():%Y%m%d-%H%M%S}"
    folder, numbers = DEFAULT_PARENT / stem, itertools.count(2)
    while True:
        try:
            folder.mkdir()
        except FileExistsError:
            folder = DEFAULT_PARENT / f"{stem}-{next(numbers)}"
        else:
            return folder


def _unwritable(folder: Path, problem: OSError) -> InputError:
    cause = "it is a file" if isinstance(problem, FileExistsError) else problem.strerror
    return InputError(f"cannot hold the run: {cause}", Location(folder), "Choose another folder with --out.")
