"""A run's checkpoint: a snapshot that also says how far the recording and the variants had come."""

import hashlib
import os
import warnings
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from io import FileIO
from pathlib import Path
from time import perf_counter

from pydantic import TypeAdapter

from onorbit.base.errors import InputError, Location
from onorbit.base.notes import OnorbitWarning
from onorbit.results.mcap.writer import McapWriter
from onorbit.results.recorder import Recorder
from onorbit.results.run_folder import RECORDING, REPORT, lock_finished
from onorbit.results.run_result import RunResult
from onorbit.results.tighter_run import Baseline
from onorbit.simulation import Simulation
from onorbit.snapshots.file import opening, write_file
from onorbit.snapshots.packing import pack, unpack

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
    is_verified: bool = False  # whether the last variant is the run at a tighter tolerance
    baseline: Baseline | None = None  # for that, once the scenario's own run has ended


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
                fingerprint = _fingerprint(file.fileno(), length)
            run = {
                "variant": leg.variant,
                "wall_time": leg.wall_time,
                "recorder": leg.recorder.progress(),
                "writer": leg.recorder.writer.progress(),
                "fingerprint": fingerprint,
                "duration": plan.duration,
                "variants": {name: pack(sim.snapshot(), is_for_file=True) for name, sim in plan.variants.items()},
                "foreign": plan.foreign,
                "own_result": plan.own_result and asdict(plan.own_result),
                "is_verified": plan.is_verified,
                "baseline": plan.baseline and asdict(plan.baseline),
            }
            write_file(folder / CHECKPOINT, pack(leg.sim.snapshot(), is_for_file=True), run)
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
    with opening(folder / CHECKPOINT, Simulation) as (sim, run):
        if run is None:
            raise InputError("is a snapshot, but no run's checkpoint")
        leg = Leg(sim, Recorder.resumed(sim, run["recorder"]), run["variant"], run["wall_time"])
        variants = {name: unpack(packed, Simulation) for name, packed in run["variants"].items()}
        own_result = run["own_result"] and TypeAdapter(RunResult).validate_python(run["own_result"])
        baseline = Baseline(**run["baseline"]) if run.get("baseline") else None
    path = folder / leg.variant / RECORDING
    try:
        file = FileIO(path, "r+")
    except OSError as problem:
        raise InputError(f"cannot be written: {problem.strerror}", Location(path)) from None
    try:
        lock_finished(file, path)
        if _fingerprint(file.fileno(), run["writer"]["end"]) != run["fingerprint"]:
            mend = "Put back the recording that the run left, or run the scenario again."
            raise InputError("is not the recording that the checkpoint continues", Location(path), mend)
    except InputError:
        file.close()
        raise
    leg.recorder.path, leg.recorder.writer = path, McapWriter.resumed(file, run["writer"])
    for stale in {folder / REPORT, path.with_name(REPORT)}:
        stale.unlink(missing_ok=True)
    plan = RunProgress(run["duration"], variants, run["foreign"], own_result, run.get("is_verified", False), baseline)
    return leg, plan, file


def _fingerprint(descriptor: int, length: int) -> bytes:
    digest, size = hashlib.sha256(), min(length, _COMPARED_BYTES)
    for start in (0, length - size):
        os.lseek(descriptor, start, os.SEEK_SET)
        digest.update(os.read(descriptor, size))
    return digest.digest()
