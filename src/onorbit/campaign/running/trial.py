"""Takes one run to its end, with or without a recording, and makes its row."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING

import numpy as np

from onorbit.base.errors import InputError, OnorbitError, SimulationError
from onorbit.campaign.jobs import Job, Row, failed_row
from onorbit.campaign.running.monitor import Monitor
from onorbit.control.mission.keys import PhaseKeys
from onorbit.control.python_controller import exit_ends_the_run
from onorbit.simulation import Simulation

if TYPE_CHECKING:
    from onorbit.results.recorder import Recorder
    from onorbit.results.run_result import RunResult
    from onorbit.results.run_steps import Ending

LOOKS = 200  # over the scenario's duration

Signal = Callable[[], None]


def _ignore() -> None:
    pass


class Trial:
    def __init__(self, sim: Simulation, job: Job) -> None:
        self._scenario = scenario = sim._scenario
        if (duration := scenario.duration) is None:
            mend = "Add this key, there or under the sweep's `set`."
            raise InputError("is missing", scenario.where("duration"), mend)
        self._sim, self._duration, self._monitor = sim, duration, Monitor(sim, job.metrics)
        self._monitor.look()

    def run(self, on_start: Signal = _ignore, on_progress: Signal = _ignore) -> Row:
        """`on_start` is called after the first step, which may compile, and `on_progress` then and at each look."""
        started = perf_counter()
        try:
            status, reason = self._drive(self._advance, on_start, on_progress)
        except OnorbitError as problem:
            status, reason = "failed", str(problem)
        return self._row(status, reason, perf_counter() - started)

    def record(self, out: Path, on_progress: Signal) -> tuple[Row, "RunResult"]:
        from onorbit.results.interrupts import Interrupts
        from onorbit.results.run_steps import conclude, record
        from onorbit.results.stepper import Stepper

        def drive(recorder: "Recorder") -> "Ending":
            stepper = Stepper(self._sim, recorder, self._duration, None)

            def advance(steps: int) -> None:
                while steps and self._sim.stop_reason is None:
                    steps -= stepper.advance(steps)
                    stepper.flush_if_due()
                    on_progress()

            return self._drive(advance, _ignore, on_progress)

        result = record(self._sim, out, self._duration, drive)
        return self._row(result.status, result.reason, result.wall_time), conclude(result, True, Interrupts())

    def _advance(self, steps: int) -> None:
        with exit_ends_the_run():
            self._sim.advance(steps * self._sim.step)

    def _drive(self, advance: Callable[[int], None], on_start: Signal, on_progress: Signal) -> "Ending":
        sim, total = self._sim, round(self._duration / self._sim.step)
        done = min(1, total)
        advance(done)
        on_start()
        on_progress()
        for end in sorted({total * look // LOOKS for look in range(1, LOOKS + 1)} - {0}):
            advance(end - done)
            done = end
            self._monitor.look()
            on_progress()
            if sim.stop_reason is not None:
                return ("completed", "") if sim.mission.is_complete else ("stopped", sim.stop_reason)
        return "completed", ""

    def _row(self, status: str, reason: str, wall_time: float) -> Row:
        sim, has_failed = self._sim, status == "failed"
        row = failed_row(reason)
        if not has_failed:
            reasons = dict.fromkeys(filter(None, (reason, *_shortfalls(sim))))
            row = {"status": status, "success": sim.mission.passed, "reason": "\n".join(reasons)}
        row |= {"seed": self._scenario.seed, "end_time": sim.time, "wall_time": wall_time}
        with suppress(SimulationError):  # a failed run may have no state left to read
            row |= _mission_cells(sim, self._scenario.keys.phases, has_failed)
        if not has_failed:
            row |= self._monitor.metrics() | _final_cells(sim)
        row["warnings"] = "\n".join(str(note) for note in sim.notes if note.is_warning)
        return row | self._monitor.curves(row)


def _shortfalls(sim: Simulation) -> list[str]:
    """What was left untested is named only where nothing else explains it."""
    if sim.mission.passed:
        return []
    verdicts = sim.mission._requirement_verdicts
    found = [f"the phase {name} timed out" for name in sorted(sim.mission._timed_out_phases)]
    found += [f"the phase {name} was aborted" for name in sorted(sim.mission._aborted_phases)]
    found += [f"the phase {name} was not finished" for name in filter(None, [sim.mission.unfinished_phase])]
    found += [f"requirement failed: {one.name}" for one in verdicts if one.status == "failed"]
    return found or [f"requirement untested: {one.name}" for one in verdicts if one.status == "untested"]


def _mission_cells(sim: Simulation, phases: Sequence[PhaseKeys], is_cut_short: bool) -> Row:
    cells: Row = {}
    for requirement in sim.mission._requirements:
        verdict = requirement.verdict()
        status = "untested" if is_cut_short and verdict.status == "passed" else verdict.status
        found = {"status": status, "worst": verdict.value, "time": verdict.time}
        cells |= {f"requirement.{verdict.name}.{part}": value for part, value in found.items()}
        cells |= {f"physical.requirement.{verdict.name}": verdict.physical} if requirement.is_of_load else {}
    for phase in phases:
        spans = [span for span in sim.mission.history if span.name == phase.name]
        lengths = [(sim.time if span.end is None else span.end) - span.start for span in spans]
        cells[f"phase.{phase.name}.duration"] = sum(lengths) if spans else None
        cells[f"phase.{phase.name}.timed_out"] = phase.name in sim.mission._timed_out_phases
    return cells


def _final_cells(sim: Simulation) -> Row:
    cells: Row = {}
    for name, model in sim.models.items():
        for field, values in vars(model.state("lvlh")).items():
            cells |= {f"final.{name}.{field}.{axis}": float(one) for axis, one in zip("xyzw", values, strict=False)}
        cells[f"final.{name}.mass"] = model.mass
    for name, joint in sim.joints.items():
        for field in ("position", "velocity"):
            values = np.ravel(getattr(joint, field)).tolist()
            cells |= {f"final.{name}.{field}" + f".{at}" * (len(values) > 1): one for at, one in enumerate(values)}
    return cells
