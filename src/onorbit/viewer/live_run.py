"""Runs and records a simulation while a browser watches and drives it."""

import os
from collections.abc import Callable
from pathlib import Path

from onorbit.results.describe import run_name
from onorbit.results.interrupts import Interrupts
from onorbit.results.recorder import Recorder
from onorbit.results.run import Ending, RunResult, check_duration, conclude, record, why_end
from onorbit.results.stepper import Progress, Stepper
from onorbit.simulation import Simulation
from onorbit.viewer.page.server import Viewer, import_viser
from onorbit.viewer.sources.live import Live


def run_in_view(
    sim: Simulation,
    out: str | os.PathLike[str] | None,
    duration: float | None,
    *,
    speed: float | None,
    paused: bool,
    progress: Progress | None,
    announce: Callable[[str], None],
) -> RunResult:
    """With no duration here or in the scenario, it runs until Ctrl-C. `announce` is given the page's address."""
    import_viser()
    if (seconds := sim.scenario.keys.duration if duration is None else duration) is not None:
        check_duration(sim, seconds)
    if sim.scenario.keys.compare:
        sim._notes.add("ignored", "variants are not run with the viewer", sim.scenario.where("compare"))
    live = Live(sim, run_name(Path(sim.scenario.path)), speed, paused)

    def drive(recorder: Recorder) -> Ending:
        announce(viewer.url)
        stepper = Stepper(sim, recorder, seconds, progress)
        while not (ending := why_end(sim, stepper, interrupts)):
            viewer.raise_if_failed()
            live.take_turn(stepper)
            stepper.flush_if_due()
        return ending

    with Interrupts() as interrupts:
        with Viewer(live) as viewer:
            result = record(sim, out, seconds, drive)
        return conclude(result, True, interrupts)
