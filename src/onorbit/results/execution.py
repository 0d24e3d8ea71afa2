"""Takes a run through its scenario and then its variants, with checkpoints, from the start or from the latest."""

import os
from dataclasses import replace
from pathlib import Path
from time import perf_counter

from onorbit.base.errors import InputError
from onorbit.results.checkpoints import CHECKPOINT, DEFAULT_INTERVAL, Checkpoints, Leg, RunProgress, reopen
from onorbit.results.interrupts import Interrupts
from onorbit.results.recorder import Recorder
from onorbit.results.run_folder import RECORDING, REPORT, SCENARIO
from onorbit.results.run_result import WHOLE, RunResult
from onorbit.results.run_steps import Drive, Ending, conclude, raise_if_cut_short, record, record_on, why_end
from onorbit.results.stepper import Progress, Stepper
from onorbit.results.tighter_run import TIGHTER_RUN, baseline_of, compare_runs
from onorbit.results.variants import load_variants
from onorbit.results.verification import write_verification
from onorbit.simulation import Simulation


def resume(
    folder: str | os.PathLike[str],
    *,
    report: bool = True,
    progress: Progress | None = None,
    check: bool = True,
    checkpoint_every: float = DEFAULT_INTERVAL,
) -> RunResult:
    """Finish the run in `folder` from its checkpoint, as if nothing had happened. Trust it as you would a program."""
    course = Execution(report, progress, checkpoint_every)
    result = course.resume(Path(folder).expanduser())
    if check:
        raise_if_cut_short(result)
    return result


class Execution:
    """Serves for one `start` or `resume`."""

    _plan: RunProgress

    def __init__(self, report: bool, progress: Progress | None, checkpoint_every: float) -> None:
        self._report, self._progress = report, progress
        self._checkpoints, self._interrupts = Checkpoints(checkpoint_every), Interrupts()

    def start(self, sim: Simulation, out: Path | None, duration: float, tighter: Simulation | None) -> RunResult:
        """`tighter` is the twin against which it is verified, which runs as one more variant."""
        variants = load_variants(sim) | ({TIGHTER_RUN: tighter} if tighter else {})
        taken = (name for name in variants if out is not None and os.path.lexists(out / name))
        self._plan = RunProgress(duration, variants, frozenset(taken), is_verified=tighter is not None)
        with self._interrupts:
            result = record(sim, out, duration, self._drive(sim, ""))
            self._keep_baseline(sim, result)
            return self._go_on(result)

    def resume(self, folder: Path) -> RunResult:
        leg, plan, file = reopen(folder)
        self._plan = plan
        with self._interrupts:
            with file:
                for name in plan.variants.keys() - plan.foreign:  # any that began after the checkpoint
                    for stale in (RECORDING, SCENARIO, REPORT):
                        (folder / name / stale).unlink(missing_ok=True)
                drive = self._drive(leg.sim, leg.variant, leg.wall_time)
                result = record_on(leg.sim, leg.recorder, drive, leg.wall_time)
            if plan.own_result:
                result = self._with_variant(replace(plan.own_result, folder=folder), leg.variant, result, leg.sim)
            else:
                self._keep_baseline(leg.sim, result)
            return self._go_on(result)

    def _go_on(self, result: RunResult) -> RunResult:
        while self._plan.variants and result.status in WHOLE:
            (name, sim), *rest = self._plan.variants.items()
            self._plan = replace(self._plan, variants=dict(rest), own_result=result)
            other = record(sim, result.folder / name, self._plan.duration, self._drive(sim, name))
            result = self._with_variant(result, name, other, sim)
        concluded = conclude(result, self._report, self._interrupts)
        if result.status in WHOLE:
            (result.folder / CHECKPOINT).unlink(missing_ok=True)
        return concluded

    def _keep_baseline(self, sim: Simulation, result: RunResult) -> None:
        if self._plan.is_verified and result.status in WHOLE:
            self._plan = replace(self._plan, baseline=baseline_of(sim))

    def _with_variant(self, result: RunResult, name: str, other: RunResult, sim: Simulation) -> RunResult:
        other = conclude(other, self._report, self._interrupts)
        if name == TIGHTER_RUN and self._plan.baseline and other.status != "interrupted":
            verification = compare_runs(self._plan.baseline, result, other, sim)
            result = replace(result, verification=verification)
            try:
                write_verification(verification, result.folder)
            except InputError as problem:
                return replace(result, status="failed", reason=str(problem))
            return result
        if other.status in WHOLE:
            return result
        return replace(result, status=other.status, reason=f"in the variant '{name}', {other.reason}")

    def _drive(self, sim: Simulation, variant: str, earlier_wall_time: float = 0.0) -> Drive:
        def drive(recorder: Recorder) -> Ending:
            folder = recorder.path.parent.parent if variant else recorder.path.parent
            started, stepper = perf_counter() - earlier_wall_time, self._stepper(sim, recorder)
            while True:
                ending = why_end(sim, stepper, self._interrupts)
                is_interrupted = ending is not None and ending[0] == "interrupted"
                if is_interrupted or (ending is None and self._checkpoints.is_due):
                    self._checkpoints.save(folder, Leg(sim, recorder, variant, perf_counter() - started), self._plan)
                if ending:
                    return ending
                stepper.advance()
                stepper.flush_if_due()

        return drive

    def _stepper(self, sim: Simulation, recorder: Recorder) -> Stepper:
        """It takes the steps that are left, and its progress counts those before a checkpoint too."""
        done = round((sim.time - recorder.info.start_time) / sim.step) * sim.step
        left = round(self._plan.duration / sim.step) * sim.step - done

        def progress(more: float, total: float) -> None:
            if self._progress:
                self._progress(done + more, done + total)

        return Stepper(sim, recorder, left, progress)
