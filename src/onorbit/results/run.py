"""Runs a simulation to its end, and leaves a folder with its scenario, recording and report."""

import os
import signal
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from io import FileIO
from pathlib import Path
from time import perf_counter

from onorbit.base.errors import InputError, OnorbitError, SimulationError
from onorbit.base.notes import OnorbitWarning
from onorbit.results.describe import describe_run
from onorbit.results.interrupts import Interrupts
from onorbit.results.recorder import Choice, Recorder, choose_topics
from onorbit.results.run_folder import RECORDING, SCENARIO, claim_folder
from onorbit.results.run_info import MAX_REASON_LENGTH, Outcome, RunInfo, Status
from onorbit.ros.topic import LAST_STAMP, NANOSECONDS
from onorbit.simulation import Simulation, load

# Both in wall time. Slices are short so that a flush is still in time when steps suddenly slow, as at a contact.
_SLICE_SECONDS, _FLUSH_SECONDS = 0.001, 0.25
_CHUNK_BYTES = 4_000_000

Progress = Callable[[float, float], None]  # is given the simulated seconds done, and their total


@dataclass(frozen=True)
class RunResult:
    folder: Path
    status: Status
    reason: str  # why it ended early
    end_time: float  # s, simulated
    wall_time: float  # s, of stepping and recording
    message_count: int
    report: Path | None
    signal: int | None  # the one that interrupted it

    @property
    def recording(self) -> Path:
        return self.folder / RECORDING


def run(
    sim_or_path: Simulation | str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    duration: float | None = None,
    *,
    report: bool = True,
    progress: Progress | None = None,
    check: bool = True,
) -> RunResult:
    """Advance by `duration` seconds, by default the scenario's, and record it in `out` or a new folder under ./runs.

    However the run ends, its files are closed first. Then a failure raises SimulationError and Ctrl-C takes its usual
    course, unless `check` is false.
    """
    sim = load(sim_or_path) if isinstance(sim_or_path, str | os.PathLike) else sim_or_path
    topics, info = choose_topics(sim), describe_run(sim, _checked_duration(sim, duration))
    with Interrupts() as interrupts:
        folder, file = claim_folder(None if out is None else Path(out).expanduser(), info.name)
        with file:
            recorder = _start(sim, topics, info, folder, file)
            outcome = _record(sim, recorder, info, interrupts, progress)
        report_path, failure = _try_report(folder) if report else (None, "")
    status, reason = outcome.status, outcome.reason
    if failure and status in ("completed", "stopped"):
        status, reason = "failed", failure
    count = recorder.writer.message_count
    result = RunResult(
        folder, status, reason, outcome.end_time, outcome.wall_time, count, report_path, interrupts.caught
    )
    if check and result.signal is not None:
        signal.raise_signal(result.signal)
    if check and status == "failed":
        raise SimulationError(f"{reason.rstrip('.')}. What was recorded is in {folder}.")
    return result


def _checked_duration(sim: Simulation, duration: float | None) -> float:
    if duration is None and sim.scenario.keys.duration is None and sim.scenario.duration is not None:
        text = f"a launch file gives no duration, so the run lasts {sim.scenario.duration:g} s"
        warnings.warn(f"{text}. Choose another with --duration", OnorbitWarning, stacklevel=3)
    duration = sim.scenario.duration if duration is None else duration
    if duration is None:
        raise InputError("is missing", sim.scenario.where("duration"), "Add this key, or give --duration in seconds.")
    if not 0 <= duration <= LAST_STAMP - sim.time:
        raise InputError(f"a run cannot last {duration:g} s", mend="Give a duration from 0 s to 68 years.")
    return float(duration)


def _start(sim: Simulation, topics: Choice, info: RunInfo, folder: Path, file: FileIO) -> Recorder:
    try:
        (folder / SCENARIO).write_text(info.scenario, encoding="utf-8")
        return Recorder(sim, topics, file, info)
    except (OSError, OnorbitError) as problem:
        file.close()
        for name in (SCENARIO, RECORDING):
            (folder / name).unlink(missing_ok=True)
        if not isinstance(problem, OSError):
            raise
        raise SimulationError(f"{folder}: the run cannot start: {problem.strerror}. Free some space.") from None


def _record(
    sim: Simulation, recorder: Recorder, info: RunInfo, interrupts: Interrupts, progress: Progress | None
) -> Outcome:
    started = perf_counter()
    status: Status = "failed"
    try:
        status, reason = _advance(sim, recorder, info.duration, interrupts, progress)
    except OnorbitError as problem:
        reason = str(problem)
    except BaseException as problem:  # from the user's own code: theirs to see, once the recording is safe
        reason = repr(problem)
        raise
    finally:
        recorder.close(sample_now=status != "failed")
        if recorder.failure:
            status, reason = "failed", recorder.failure
        outcome = Outcome(
            status=status,
            reason=reason[:MAX_REASON_LENGTH],
            end_time=recorder.writer.last_time / NANOSECONDS if recorder.failure else sim.time,
            wall_time=perf_counter() - started,
            summary=tuple(sim.summary_lines()),
            notes=tuple((note.kind, str(note)) for note in sim.notes)[len(info.notes) :],
        )
        recorder.finish(outcome)
    return outcome


def _advance(
    sim: Simulation, recorder: Recorder, duration: float, interrupts: Interrupts, progress: Progress | None
) -> tuple[Status, str]:
    total, done, count = round(duration / sim.step), 0, 1  # in steps
    chunk_steps = max(1, int(_CHUNK_BYTES / max(recorder.bytes_per_second * sim.step, 1)))
    while True:
        recorder.flush()
        if progress:
            progress(done * sim.step, total * sim.step)
        if done == total:
            return "completed", ""
        due, stop = perf_counter() + _FLUSH_SECONDS, min(total, done + chunk_steps)
        while done < stop and (started := perf_counter()) < due:
            steps = min(count, stop - done)
            sim.advance(steps * sim.step)
            done += steps
            count = max(1, min(2 * count, int(steps * _SLICE_SECONDS / max(perf_counter() - started, 1e-9))))
            if sim.stop_reason is not None:
                return "stopped", sim.stop_reason
            if interrupts.caught is not None:
                return "interrupted", interrupts.reason


def _try_report(folder: Path) -> tuple[Path | None, str]:
    from onorbit.results.report.page import write_report

    try:
        return write_report(folder), ""
    except InputError as problem:
        return None, f"{problem} The recording is whole, and `onorbit report` builds the report from it."
