"""Runs a simulation to its end, and leaves a folder with its scenario, recording and report."""

import os
import warnings
from collections.abc import Mapping
from pathlib import Path

from onorbit.base.errors import InputError
from onorbit.base.notes import OnorbitWarning
from onorbit.importers.scenario_files import ScenarioSource
from onorbit.results.checkpoints import DEFAULT_INTERVAL
from onorbit.results.execution import Execution
from onorbit.results.run_result import RunResult
from onorbit.results.run_steps import check_duration, raise_if_cut_short
from onorbit.results.stepper import Progress
from onorbit.results.tighter_run import tighter_twin
from onorbit.simulation import Simulation, load


def run(
    sim_or_path: Simulation | ScenarioSource,
    out: str | os.PathLike[str] | None = None,
    duration: float | None = None,
    *,
    report: bool = True,
    progress: Progress | None = None,
    check: bool = True,
    checkpoint_every: float = DEFAULT_INTERVAL,
    verify: bool = False,
) -> RunResult:
    """Advance by `duration` seconds, by default the scenario's, and record it in `out` or a new folder under ./runs.

    However the run ends, its files are closed first. Then a failure raises SimulationError and Ctrl-C takes its usual
    course, unless `check` is false. Checkpoints for `resume` are `checkpoint_every` s of wall time apart.
    `verify` runs it again at a tighter tolerance, and the result's `verification` says how far the answers moved.
    """
    sim = load(sim_or_path) if isinstance(sim_or_path, str | os.PathLike | Mapping) else sim_or_path
    seconds = checked_duration(sim, duration)
    tighter = tighter_twin(sim, is_as_loaded=sim is not sim_or_path) if verify else None
    folder = None if out is None else Path(out).expanduser()
    result = Execution(report, progress, checkpoint_every).start(sim, folder, seconds, tighter)
    if check:
        raise_if_cut_short(result)
    return result


def checked_duration(sim: Simulation, duration: float | None) -> float:
    scenario = sim._scenario
    if duration is None and scenario.keys.duration is None and scenario.duration is not None:
        text = f"a launch file gives no duration, so the run lasts {scenario.duration:g} s"
        warnings.warn(f"{text}. Choose another with --duration", OnorbitWarning, stacklevel=3)
    duration = scenario.duration if duration is None else duration
    if duration is None:
        raise InputError("is missing", scenario.where("duration"), "Add this key, or give --duration in seconds.")
    check_duration(sim, duration)
    return float(duration)
