"""Runs a simulation with its topics on ROS, and records it."""

import itertools
import os
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial

from onorbit.base.notes import Notes
from onorbit.live.connect import choose_library, connect
from onorbit.live.controls import Controls
from onorbit.live.episode import Episode, Start
from onorbit.live.settings import DEFAULT_TIMEOUT, Settings, make_plan
from onorbit.live.wire import Wire
from onorbit.results.interrupts import Interrupts
from onorbit.results.recorder import Recorder
from onorbit.results.run import Ending, RunResult, check_duration, conclude, raise_if_cut_short, record
from onorbit.results.stepper import Progress, Stepper
from onorbit.ros.messages import ros2_types
from onorbit.simulation import Simulation, load

Source = Simulation | Callable[[], Simulation] | str | os.PathLike[str]


def run_live(
    source: Source,
    out: str | os.PathLike[str] | None = None,
    duration: float | None = None,
    *,
    transport: str = "ros2",
    real_time_factor: float | None = None,
    rate: float | None = None,
    lockstep: str | Sequence[str] = (),
    timeout: float = DEFAULT_TIMEOUT,
    paused: bool = False,
    network: bool = False,
    report: bool = True,
    progress: Progress | None = None,
    check: bool = True,
) -> list[RunResult]:
    """Like `run`, on ROS. Return a result for the start, and one more for each reset, recorded in `reset-N` inside it.

    `source` is a scenario's path, a simulation, or a function that makes one. A reset loads the path again, builds the
    simulation's scenario again, or calls the function again. With no duration here or there, it runs until Ctrl-C.
    `transport` is "ros2" or "ros1", or else "rclpy" or "cyclonedds" to choose how ROS 2 is reached.
    """
    settings = Settings(real_time_factor, rate, [lockstep] if isinstance(lockstep, str) else lockstep, timeout)
    library, make = choose_library(transport), _maker(source)

    def start_with(sim: Simulation) -> Start:
        if (seconds := _duration(sim, duration)) is not None:
            check_duration(sim, seconds)
        return sim, make_plan(sim, settings)

    def drive(this: Start, recorder: Recorder) -> Ending:
        nonlocal start
        episode = Episode(this, wire, controls, recorder)
        stepper = Stepper(this[0], recorder, _duration(this[0], duration), progress)
        ending = episode.run(stepper, interrupts, lambda: start_with(make()))
        start = episode.successor
        return ending

    start: Start | None = start_with(source if isinstance(source, Simulation) else make())
    results: list[RunResult] = []
    store = ros2_types()
    with Interrupts() as interrupts:
        with closing(connect(library, store, network)) as link:
            wire = Wire(link, store)
            with closing(Controls(wire, paused)) as controls:
                for number in itertools.count():
                    if start is None or (results and results[-1].status == "failed"):
                        break
                    (sim, plan), this, start = start, start, None
                    folder = results[0].folder / f"reset-{number}" if results else out
                    inputs = list(plan.inputs.values())
                    results.append(record(sim, folder, _duration(sim, duration), partial(drive, this), inputs))
        results = [conclude(result, report, interrupts) for result in results]
    if check:
        for result in reversed(results):
            raise_if_cut_short(result)
    return results


def _duration(sim: Simulation, given: float | None) -> float | None:
    return sim.scenario.keys.duration if given is None else given


def _maker(source: Source) -> Callable[[], Simulation]:
    if isinstance(source, str | os.PathLike):
        return partial(load, source)
    if not isinstance(source, Simulation):
        return source
    scenario, notes_so_far = source.scenario, source.notes

    def build() -> Simulation:
        notes = Notes()
        for note in notes_so_far:
            notes.add(note.kind, note.text, note.where)
        return Simulation(scenario, notes)

    return build
