"""Runs a simulation with its topics on ROS, or under a watcher, and records it."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from functools import partial

from onorbit.base.errors import InputError
from onorbit.base.notes import Notes
from onorbit.importers.scenario_files import ScenarioSource
from onorbit.live.controls import Controls
from onorbit.live.nodes import RosNodes
from onorbit.live.playback import Playback
from onorbit.live.ros_control.ros_control import KeptOverResets
from onorbit.live.session import MakeWatcher, Session
from onorbit.live.settings import DEFAULT_TIMEOUT, LivePlan, Settings, make_plan
from onorbit.live.transports.connect import choose_library, connect, types_for
from onorbit.live.wire import TYPES_MEND, RosWire
from onorbit.results.interrupts import Interrupts
from onorbit.results.recorder import Recorder
from onorbit.results.run_result import RunResult
from onorbit.results.run_steps import conclude, raise_if_cut_short
from onorbit.results.stepper import Progress
from onorbit.simulation import Simulation, load

Source = Simulation | Callable[[], Simulation] | ScenarioSource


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

    `source` is a scenario's path or mapping, a simulation, or a function that makes one. A reset loads or builds the
    scenario again, or calls the function again. With no duration here or there, it runs until Ctrl-C.
    `transport` is "ros2" or "ros1", or else "rclpy" or "cyclonedds" to choose how ROS 2 is reached.
    """
    choose_library(transport)  # refuses None, which would keep the run off ROS
    inputs = [lockstep] if isinstance(lockstep, str) else lockstep
    settings = Settings(transport, real_time_factor, rate, inputs, timeout, paused, network)
    results = record_live(source, out, duration, settings, report=report, progress=progress)
    if check:
        for result in reversed(results):
            raise_if_cut_short(result)
    return results


def record_live(
    source: Source,
    out: str | os.PathLike[str] | None,
    duration: float | None,
    settings: Settings,
    *,
    report: bool = True,
    progress: Progress | None = None,
    watch: MakeWatcher | None = None,
) -> list[RunResult]:
    library = None if settings.transport is None else choose_library(settings.transport)
    make = _maker(source)
    sim = source if isinstance(source, Simulation) else make()
    with Interrupts() as interrupts:
        session = Session(Playback(settings.factor, settings.paused), duration, interrupts, progress, watch)
        if library is None:
            results = [session.record_episode(sim, out)]
        else:
            results = _RosRun(session, settings, library, make).record(sim, out)
        return [conclude(result, report, interrupts) for result in results]


class _RosRun:
    def __init__(self, session: Session, settings: Settings, library: str, make: Callable[[], Simulation]) -> None:
        self._session, self._settings, self._library, self._make = session, settings, library, make
        self._nodes: RosNodes | None = None  # of the latest episode
        self._kept = KeptOverResets()

    def record(self, sim: Simulation, out: str | os.PathLike[str] | None) -> list[RunResult]:
        """Record an episode from the start, and one more after each reset."""
        plan, store = self._plan(sim), types_for(self._library)
        with closing(connect(self._library, store, self._settings.network, self._settings.node)) as transport:
            if self._library == "rospy":
                from onorbit.live.transports.rospy_parameters import set_parameters

                set_parameters(sim)
            wire = RosWire(transport, store, self._library == "rospy")
            _check_lockstep(plan, wire)
            with closing(Controls(wire, self._session.playback)) as controls:
                results = [self._record_episode(plan, wire, controls, out)]
                while results[-1].status != "failed" and self._nodes and (successor := self._nodes.successor):
                    folder = results[0].folder / f"reset-{len(results)}"
                    results.append(self._record_episode(successor, wire, controls, folder))
        return results

    def _plan(self, sim: Simulation) -> LivePlan:
        self._session.duration_of(sim)  # refuses a bad one while a reset can still fail harmlessly
        return make_plan(sim, self._settings)

    def _record_episode(
        self, plan: LivePlan, wire: RosWire, controls: Controls, out: str | os.PathLike[str] | None
    ) -> RunResult:
        def plan_anew() -> LivePlan:
            _check_lockstep(successor := self._plan(self._make()), wire)
            return successor

        def join(recorder: Recorder) -> RosNodes:
            self._nodes = RosNodes(plan, wire, controls, self._kept, recorder, plan_anew)
            return self._nodes

        waits = f", in lockstep with {', '.join(plan.lockstep)}" if plan.lockstep else ""
        note = f"the run was live through {self._library}{waits}; its scenario alone does not repeat commands"
        plan.sim._notes.add("info", note)
        return self._session.record_episode(plan.sim, out, join, list(plan.inputs.values()))


def _check_lockstep(plan: LivePlan, wire: RosWire) -> None:
    for row in (plan.inputs[name] for name in plan.lockstep):
        if not wire.subscribe(row):
            raise InputError(f"lockstep needs {row.name}, and this ROS 2 lacks {row.type}", mend=TYPES_MEND)


def _maker(source: Source) -> Callable[[], Simulation]:
    if isinstance(source, str | os.PathLike | Mapping):
        return partial(load, source)
    if not isinstance(source, Simulation):
        return source
    scenario, notes_so_far = source._scenario, source.notes

    def build() -> Simulation:
        notes = Notes()
        notes.extend(notes_so_far)
        return Simulation(scenario, notes)

    return build
