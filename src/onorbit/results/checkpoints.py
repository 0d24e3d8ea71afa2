"""A run's checkpoint: a snapshot that also holds the recorder, and how much of its file belongs to that moment."""

import hashlib
import os
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from io import FileIO
from pathlib import Path
from time import perf_counter

from onorbit.base.errors import InputError, Location
from onorbit.base.notes import OnorbitWarning
from onorbit.results.recorder import Recorder
from onorbit.results.run_folder import RECORDING, REPORT, lock_finished
from onorbit.results.run_result import RunResult
from onorbit.simulation import Simulation
from onorbit.snapshots.snapshot import load_file, save_present

CHECKPOINT = "checkpoint.snapshot"
DEFAULT_INTERVAL = 60.0  # s of wall time
_COMPARED_BYTES = 2**16  # at each end of a recording, to know it again


@dataclass(frozen=True)
class Leg:
    """One recording of a run: the scenario's own, or a variant's."""

    sim: Simulation
    recorder: Recorder
    variant: str  # empty for the scenario's own
    wall_time: float  # s, so far


@dataclass(frozen=True)
class RunProgress:
    """What else a run has done, and has still to do."""

    duration: float
    variants: Mapping[str, Simulation]  # that have not begun
    foreign: frozenset[str]  # variants whose folders were there before the run, and so are never cleared
    own_result: RunResult | None = None  # once the variants have begun


@dataclass(frozen=True)
class _Checkpoint:
    leg: Leg
    plan: RunProgress
    length: int  # of the recording
    fingerprint: bytes


class Checkpoints:
    """Keeps one file up to date. If that fails, it warns once and the run goes on."""

    def __init__(self, interval: float) -> None:
        if not interval > 0:
            raise InputError(
                f"checkpoints cannot be {interval:g} s apart", mend="Give a positive time, or inf for none."
            )
        self._interval, self._due = interval, perf_counter() + interval
        self._has_warned = False

    @property
    def is_due(self) -> bool:
        return perf_counter() >= self._due

    def save(self, folder: Path, leg: Leg, plan: RunProgress) -> None:
        if self._interval == float("inf"):
            return
        leg.recorder.flush()
        try:
            length = leg.recorder.writer.sync()
            with (folder / leg.variant / RECORDING).open("rb") as file:
                checkpoint = _Checkpoint(leg, plan, length, _fingerprint(file.fileno(), length))
            save_present(leg.sim, leg.sim._clock, folder / CHECKPOINT, checkpoint, list(plan.variants.values()))
        except (InputError, OSError) as problem:
            if not self._has_warned:
                warnings.warn(
                    f"no checkpoint was written at {leg.sim.time:g} s: {problem}", OnorbitWarning, stacklevel=2
                )
            self._has_warned = True
        self._due = perf_counter() + self._interval


def reopen(folder: Path) -> tuple[Leg, RunProgress, FileIO]:
    """Take the folder back to its checkpoint, and return the locked recording. A refusal changes nothing."""
    if not (folder / RECORDING).is_file():
        raise InputError(f"holds no {RECORDING}", Location(folder), "Give a folder that `onorbit run` wrote.")
    if not (folder / CHECKPOINT).exists():
        cause = "has no checkpoint: its run has finished, or was killed before the first"
        raise InputError(cause, Location(folder), "Leave out --resume to run its scenario again.")
    checkpoint = load_file(folder / CHECKPOINT, wants_extra=True)[1]
    if not isinstance(checkpoint, _Checkpoint):
        raise InputError("is a snapshot, but no run's checkpoint", Location(folder / CHECKPOINT))
    leg, path = checkpoint.leg, folder / checkpoint.leg.variant / RECORDING
    try:
        file = FileIO(path, "r+")
    except OSError as problem:
        raise InputError(f"cannot be written: {problem.strerror}", Location(path)) from None
    try:
        lock_finished(file, path)
        if _fingerprint(file.fileno(), checkpoint.length) != checkpoint.fingerprint:
            mend = "Put back the recording that the run left, or run the scenario again."
            raise InputError("is not the recording that the checkpoint continues", Location(path), mend)
    except InputError:
        file.close()
        raise
    leg.recorder.continue_in(file)
    for stale in {folder / REPORT, path.with_name(REPORT)}:
        stale.unlink(missing_ok=True)
    return leg, checkpoint.plan, file


def _fingerprint(descriptor: int, length: int) -> bytes:
    digest, size = hashlib.sha256(), min(length, _COMPARED_BYTES)
    for start in (0, length - size):
        os.lseek(descriptor, start, os.SEEK_SET)
        digest.update(os.read(descriptor, size))
    return digest.digest()
