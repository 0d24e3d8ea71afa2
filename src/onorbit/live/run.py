"""Runs a simulation with its topics on ROS, and records it."""

import os
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial

from onorbit.base.errors import InputError
from onorbit.base.notes import Notes
from onorbit.live.controls import Controls
from onorbit.live.episode import Episode, Start
from onorbit.live.settings import DEFAULT_TIMEOUT, Settings, make_plan
from onorbit.live.transports.connect import choose_library, connect
from onorbit.live.wire import TYPES_MEND, Wire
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

    def run_episode(start: Start, folder: str | os.PathLike[str] | None) -> Start | None:
        (sim, plan), episodes = start, list[Episode]()
        seconds = _duration(sim, duration)
        for row in (plan.inputs[name] for name in plan.lockstep):
            if not wire.subscriber(row.name, row.type):
                raise InputError(f"lockstep needs {row.name}, and this ROS 2 lacks {row.type}", mend=TYPES_MEND)
        waits = f", in lockstep with {', '.join(plan.lockstep)}" if plan.lockstep else ""
        sim._notes.add(
            "info", f"the run was live through {library}{waits}; its scenario alone does not repeat commands"
        )

        def drive(recorder: Recorder) -> Ending:
            episodes.append(Episode(start, wire, controls, recorder))
            return episodes[0].run(Stepper(sim, recorder, seconds, progress), interrupts, lambda: start_with(make()))

        results.append(record(sim, folder, seconds, drive, list(plan.inputs.values())))
        return None if results[-1].status == "failed" else episodes[0].successor

    start: Start | None = start_with(source if isinstance(source, Simulation) else make())
    results: list[RunResult] = []
    store = ros2_types()
    with Interrupts() as interrupts:
        with closing(connect(library, store, network)) as link:
            wire = Wire(link, store)
            with closing(Controls(wire, paused)) as controls:
                while start:
                    start = run_episode(start, results[0].folder / f"reset-{len(results)}" if results else out)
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
