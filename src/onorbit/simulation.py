"""Puts a scenario's parts together and advances time."""

import math
import sys
import warnings
import weakref
from collections.abc import Callable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from onorbit.base.cycles import break_cycles
from onorbit.base.errors import NOWHERE, InputError, Location
from onorbit.base.keys import Keys
from onorbit.base.names import look_up
from onorbit.base.notes import Note, Notes, OnorbitWarning
from onorbit.base.stateful import Saved, Stateful, saved
from onorbit.base.user_code import exception_text
from onorbit.base.verdicts import MomentumError
from onorbit.control.mission.setup import set_up_mission
from onorbit.control.python_controller import check_controller, load_controller, run_controller
from onorbit.devices.link import Link
from onorbit.devices.model import Model
from onorbit.devices.orbit import Orbit
from onorbit.devices.profiles.profile import Profile
from onorbit.devices.state import StateByName
from onorbit.documents.document import Document
from onorbit.importers.rock_profiles import set_up_profiles
from onorbit.importers.scenario_files import ScenarioSource, read_scenario
from onorbit.model.description import Link as LinkDescription
from onorbit.orbit.reference import ReferenceOrbit
from onorbit.parts.device import Device
from onorbit.parts.servos.joint import Joint
from onorbit.physics.clock import Timer
from onorbit.physics.samples import SampleNames, Samples
from onorbit.physics.tap import SceneTap, Tap
from onorbit.scenario.assembly import assemble
from onorbit.scenario.scenario import Scenario
from onorbit.snapshots.handles import HANDLE_KINDS
from onorbit.snapshots.snapshot import Snapshot, Start, refuse_while_advancing, restore
from onorbit.snapshots.state import Declared

if TYPE_CHECKING:
    from onorbit.devices.linear.plant import Plant


def load(
    path: ScenarioSource, overrides: Mapping[str, Any] | None = None, *, orbit: ReferenceOrbit | None = None
) -> "Simulation":
    """Read a scenario and return its simulation at time 0.

    `path` is its file, or a mapping with the same keys, whose paths start from the working folder.
    `overrides` sets keys, as in {"orbit.inclination": 51.6}. `orbit` replaces the scenario's trajectory with one's own.
    Repairs and warnings are issued as `OnorbitWarning`.
    """
    notes = Notes()
    simulation = Simulation(read_scenario(path, overrides or {}, notes, orbit), notes)
    notes.issue_warnings()
    return simulation


def load_snapshot(path: str | PathLike[str]) -> "Simulation":
    """Return the simulation that `Snapshot.save` wrote. The file holds code: trust it as you would a program."""
    from onorbit.snapshots.file import opening

    with opening(Path(path).expanduser(), Simulation) as (simulation, _):
        return simulation


class Simulation(Stateful):
    """Made by `load`. Whatever is read from it belongs to `time` and is a copy."""

    _saved = saved(
        notes="_notes",
        devices="_parts.devices",
        profiles="_profiles",
        servos="_parts.servos",
        mission="mission",
        log="_parts.log",
        controllers="_timers",
        clock="_clock",
        engine="_engine",
    )

    def __init__(self, scenario: Scenario, notes: Notes) -> None:
        try:
            self._build(scenario, notes)
        except SystemExit as problem:  # which would pass for a run that succeeded
            raise InputError(f"a part cannot be set up: {exception_text(problem)}", scenario.where()) from problem
        for index, keys in enumerate(scenario.keys.controllers):
            where = scenario.where("controllers", index, "python")
            self._controllers.append(load_controller(*scenario.controller_source(index), keys.args, where))
        self._start.take(self)

    def _build(self, scenario: Scenario, notes: Notes) -> None:
        """Make all but the user's own controllers, which a copy or a snapshot brings with it."""
        self._reference = weakref.ref(self)  # nothing that it holds may keep it alive
        self._scenario, self._notes = scenario, notes
        self._parts = parts = assemble(scenario, notes)
        self._engine, self._clock, present = parts.engine, parts.clock, parts.present
        self.orbit = Orbit(present)
        self.models = MappingProxyType({name: Model(index, present) for index, name in enumerate(self.names.models)})
        self.links = MappingProxyType({name: Link(name, index, present) for index, name in enumerate(self.names.links)})
        self.joints = MappingProxyType(parts.joints)
        self._profiles = set_up_profiles(scenario, parts)
        self.profiles = MappingProxyType(self._profiles.by_name)
        self.devices = MappingProxyType(parts.devices)
        self.state = StateByName(parts)
        self.mission = set_up_mission(parts, scenario.duration)
        self._controllers: list[Callable[[Simulation], object]] = []
        self._timers: list[Timer] = []  # one for each of those
        for index, keys in enumerate(scenario.keys.controllers):
            self._schedule(keys.rate, scenario.where("controllers", index, "rate"))
        self._start = Start()

    def __del__(self, is_exiting: Callable[[], bool] = sys.is_finalizing) -> None:
        if is_exiting():  # this module's names may be gone
            return
        # The garbage collector clears weak references first. It needs no help, and a user's finalizer may yet read us.
        if (reference := vars(self).get("_reference")) and reference() is self:
            roots = [value for value in vars(self).values() if issubclass(type(value), HANDLE_KINDS)]
            vars(self).clear()
            break_cycles(roots, HANDLE_KINDS, skipped=(Scenario, Document, Keys, LinkDescription))

    @property
    def step(self) -> float:
        return self._clock.step

    @property
    def time(self) -> float:
        return self._clock.time

    @property
    def notes(self) -> tuple[Note, ...]:
        """All that was repaired, ignored or warned of."""
        self.mission._update_notes()
        return tuple(self._notes)

    @property
    def stop_reason(self) -> str | None:
        """Why time can go no further: the orbit or the mission has ended, or a controller has called `sys.exit`."""
        end = self._engine.orbit_end
        return end.reason if end and self._engine.scene.tick >= self._engine.last_tick else self._clock.stop_reason

    def model(self, name: str) -> Model:
        return look_up(name, self.models, "model")

    def link(self, name: str) -> Link:
        return look_up(name, self.links, "link")

    def joint(self, name: str) -> Joint:
        return look_up(name, self.joints, "moving joint")

    def device(self, name: str) -> Device:
        return look_up(name, self.devices, "device")

    def profile(self, name: str) -> Profile:
        return look_up(name, self.profiles, "profile")

    def add_profile(
        self, name: str, model: str, *, instance: str | None = None, prefix_device_with_name: bool = True
    ) -> Profile:
        """Dedicate a profile to a model or submodel. `instance` is its scoped name, where `model` is not enough."""
        return self._profiles.add(name, model, instance, prefix_device_with_name)

    def advance(self, seconds: float) -> None:
        """Go on, unless `stop_reason` comes first. A fixed step stops at the nearest, and carries the remainder."""
        self._clock.advance(seconds)

    def attach_controller(self, controller: Callable[["Simulation"], object], rate: float) -> None:
        """Call `controller(sim)` before the next step, and then `rate` times a second. Its commands hold meanwhile."""
        check_controller(controller, NOWHERE)
        note = self._schedule(rate, NOWHERE)
        self._controllers.append(controller)
        if note:
            warnings.warn(note, OnorbitWarning, stacklevel=2)

    def log(self, name: str, value: ArrayLike, unit: str = "") -> None:
        """Note a number or array at the present time, for the recording, the report, requirements and metrics."""
        self._parts.log.add(name, value, unit)

    def snapshot(self) -> Snapshot:
        """Remember everything as it is now."""
        return Snapshot(self)

    def restore(self, snapshot: Snapshot) -> None:
        """Go to one of this simulation's snapshots, in place: its links, joints and devices stay valid."""
        restore(self, snapshot)

    def reset(self) -> None:
        """Go back to time 0, as `load` left it."""
        restore(self, self._start.snapshot())

    def linearize(self, *, frame: str = "lvlh", sensors: Sequence[str] = ()) -> "Plant":
        """Return the linear model about the present state, with controllers' commands held. It changes nothing.

        Free models are measured against `frame`, lvlh or world. The readings of `sensors` are further outputs.
        """
        from onorbit.devices.linear.linearization import linearize, unsteadiness
        from onorbit.devices.linear.smoothing import left_out

        refuse_while_advancing(self, "linearize")
        if self._engine.failure:
            raise self._engine.failure
        if missing := ", and ".join(left_out(self._parts)):
            warnings.warn(f"the linear model leaves out that {missing}", OnorbitWarning, stacklevel=2)
        moment = Declared(self)
        try:
            plant = linearize(self._parts, frame, sensors)
        finally:
            moment.put_back()
        if change := unsteadiness(plant):
            text = f"the linear model is not of a steady state, so its slow modes may mislead: {change}"
            warnings.warn(text, OnorbitWarning, stacklevel=2)
        return plant

    def copy(self) -> "Simulation":
        """Return a twin that shares nothing that can change, and so may run in another thread."""
        from onorbit.snapshots.packing import pack, unpack

        return unpack(pack(Snapshot(self), is_for_file=False), type(self))

    @property
    def names(self) -> SampleNames:
        """What the axes of a tap's samples stand for."""
        return self._parts.present.names

    def tap(self, rate: float) -> Tap[Samples]:
        """Start sampling everything inside the loop, at the nearest rate that whole steps give."""
        return SceneTap(self._clock, rate, self._parts.present)

    @property
    def momentum_error(self) -> MomentumError:
        """How far the free models' momentum and centres of mass have had to be corrected so far."""
        return self._engine.momentum.error

    def summary_lines(self) -> list[str]:
        """Say how the loop has stepped, and what was never logged."""
        return self._engine.summary_lines() + self._parts.log.summary_lines()

    def _save(self, snapshot: Snapshot, path: Path) -> None:
        from onorbit.snapshots.file import write_file
        from onorbit.snapshots.packing import pack

        write_file(path, pack(snapshot, is_for_file=True))

    def _make_room(self, state: Saved) -> None:
        while len(self._timers) < len(state["controllers"]):
            self._add_timer(math.inf)

    def _add_timer(self, period: float) -> None:
        index, reference = len(self._timers), self._reference

        def call() -> None:
            simulation = reference()
            assert simulation is not None  # since it is advancing
            run_controller(simulation._controllers[index], simulation)

        self._timers.append(self._clock.add_timer(Timer(call, self._clock.tick, period)))

    def _schedule(self, rate: float, where: Location) -> str | None:
        period = self._clock.period(rate, where)
        self._clock.refuse_faster_than_steps(rate, where)
        self._add_timer(period)
        if math.isclose(rate * period * self.step, 1, rel_tol=1e-6):
            return None
        text = f"the controller runs at {1 / (period * self.step):.6g} Hz, as near to {rate:g} as whole steps come"
        self._notes.add("warning", text, where)
        return text
