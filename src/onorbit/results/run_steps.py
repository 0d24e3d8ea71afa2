"""The steps that every recorded run takes, whoever advances it: a plain run, a live one or a sweep's."""

import os
import signal
from collections.abc import Callable, Sequence
from dataclasses import replace
from io import FileIO
from pathlib import Path
from time import perf_counter

from onorbit.base.errors import InputError, OnorbitError, SimulationError
from onorbit.parts.topics import Subscription
from onorbit.results.describe import describe_run
from onorbit.results.interrupts import Interrupts
from onorbit.results.recorder import Recorder
from onorbit.results.run_folder import RECORDING, SCENARIO, claim_folder
from onorbit.results.run_info import MAX_REASON_LENGTH, Outcome, RunInfo, Status
from onorbit.results.run_result import WHOLE, RunResult
from onorbit.results.scene_file import SCENE, write_scene
from onorbit.results.stepper import Stepper
from onorbit.results.topic_choice import Choice, choose_topics
from onorbit.ros.stamps import LAST_STAMP, NANOSECONDS
from onorbit.simulation import Simulation

Ending = tuple[Status, str]  # with its reason
Drive = Callable[[Recorder], Ending]  # advances a simulation that is being recorded
WallClock = Callable[[], float]  # in s; that of a live run stands still in a pause


def record(
    sim: Simulation,
    out: str | os.PathLike[str] | None,
    duration: float | None,
    drive: Drive,
    inputs: Sequence[Subscription] = (),
    clock: WallClock = perf_counter,
) -> RunResult:
    """Claim a folder and record `drive` in it, with a channel for each of the `inputs`."""
    topics, info = choose_topics(sim), describe_run(sim, duration)
    folder, file = claim_folder(None if out is None else Path(out).expanduser(), info.name)
    with file:
        return record_on(sim, _start(sim, topics, inputs, info, folder, file), drive, 0.0, clock)


def record_on(
    sim: Simulation, recorder: Recorder, drive: Drive, earlier_wall_time: float, clock: WallClock = perf_counter
) -> RunResult:
    """Record `drive` with a recorder that has begun, and finish its file."""
    outcome = _record(sim, recorder, drive, clock, clock() - earlier_wall_time)
    return RunResult(
        folder=recorder.path.parent,
        status=outcome.status,
        reason=outcome.reason,
        end_time=outcome.end_time,
        wall_time=outcome.wall_time,
        message_count=recorder.writer.message_count,
        verdicts=outcome.verdicts,
        passed=outcome.passed,
        unfinished_phase=outcome.unfinished_phase,
        summary=outcome.summary,
        momentum_error=outcome.momentum_error,
    )


def why_end(sim: Simulation, stepper: Stepper, interrupts: Interrupts) -> Ending | None:
    if sim.mission.is_complete:
        return "completed", ""
    if sim.stop_reason is not None:
        return "stopped", sim.stop_reason
    if interrupts.caught is not None:
        return "interrupted", interrupts.reason
    return ("completed", "") if stepper.is_done else None


def conclude(result: RunResult, report: bool, interrupts: Interrupts) -> RunResult:
    """Write the report, if it is wanted, and note any signal so far."""
    path, failure = _try_report(result.folder) if report else (None, "")
    if failure and result.status in WHOLE:
        result = replace(result, status="failed", reason=failure)
    return replace(result, report=path, signal=interrupts.caught)


def raise_if_cut_short(result: RunResult) -> None:
    if result.signal is not None:
        signal.raise_signal(result.signal)
    if result.status == "failed":
        raise SimulationError(f"{result.reason.rstrip('.')}. What was recorded is in {result.folder}.")


def check_duration(sim: Simulation, duration: float) -> None:
    if not 0 <= duration <= LAST_STAMP - sim.time:
        raise InputError(f"a run cannot last {duration:g} s", mend="Give a duration from 0 s to 68 years.")


def _start(
    sim: Simulation, topics: Choice, inputs: Sequence[Subscription], info: RunInfo, folder: Path, file: FileIO
) -> Recorder:
    try:
        (folder / SCENARIO).write_text(info.scenario, encoding="utf-8")
        write_scene(sim, folder)
        return Recorder(sim, topics, file, info, inputs)
    except (OSError, OnorbitError) as problem:
        file.close()
        for name in (SCENARIO, RECORDING, SCENE):
            (folder / name).unlink(missing_ok=True)
        if not isinstance(problem, OSError):
            raise
        raise SimulationError(f"{folder}: the run cannot start: {problem.strerror}. Free some space.") from None


def _record(sim: Simulation, recorder: Recorder, drive: Drive, clock: WallClock, started: float) -> Outcome:
    status: Status = "failed"
    try:
        status, reason = drive(recorder)
    except OnorbitError as problem:
        reason = str(problem)
    except BaseException as problem:  # from the user's own code: theirs to see, once the recording is safe
        reason = repr(problem)
        raise
    finally:
        recorder.close(sample_now=status != "failed")
        if recorder.failure:
            status, reason = "failed", recorder.failure
        verdicts = sim.mission.verdicts  # which may add notes
        outcome = Outcome(
            status=status,
            reason=reason[:MAX_REASON_LENGTH],
            end_time=recorder.writer.last_time / NANOSECONDS if recorder.failure else sim.time,
            wall_time=clock() - started,
            summary=tuple(sim.summary_lines()),
            notes=tuple((note.kind, str(note)) for note in sim.notes)[len(recorder.info.notes) :],
            phases=sim.mission.history,
            verdicts=verdicts,
            passed=sim.mission.passed,
            unfinished_phase=sim.mission.unfinished_phase,
            momentum_error=sim.momentum_error,
        )
        recorder.finish(outcome)
    return outcome


def _try_report(folder: Path) -> tuple[Path | None, str]:
    from onorbit.results.report.page import write_report

    try:
        return write_report(folder), ""
    except InputError as problem:
        return None, f"{problem} The recording is whole, and `onorbit report` builds the report from it."
