"""Puts a scenario's parts together and advances time."""

import math
import time
import warnings
from collections.abc import Callable, Mapping
from os import PathLike
from pathlib import Path
from types import MappingProxyType
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from onorbit.base.errors import NOWHERE, InputError, Location, list_choices
from onorbit.base.notes import Note, Notes, OnorbitWarning
from onorbit.base.pose import Pose, as_unit_quaternion, as_vector
from onorbit.control.python_controller import ScheduledController, load_controller
from onorbit.control.trajectory import follow
from onorbit.devices.joint import Joint
from onorbit.devices.link import Link
from onorbit.devices.model import Model
from onorbit.devices.orbit import Orbit
from onorbit.devices.present import Present
from onorbit.devices.servos import Servos
from onorbit.forces.context import ForceContext
from onorbit.forces.registry import FORCES
from onorbit.orbit.geodetic import altitude
from onorbit.orbit.reference import ReferenceOrbit
from onorbit.physics.build import build_mechanism
from onorbit.physics.diagnosis import describe_stepping
from onorbit.physics.engine import Engine
from onorbit.physics.hooks import Component
from onorbit.physics.sampler import sample_index
from onorbit.physics.samples import SampleNames
from onorbit.physics.tap import Tap
from onorbit.physics.timetable import TimetableWriter
from onorbit.scenario.placing import place_models, world_joints
from onorbit.scenario.scenario import Scenario, read_scenario
from onorbit.scenario.servo_setup import ServoSetup

Named = TypeVar("Named")

RESPONSE_SECONDS = 0.05  # of wall time between returns to Python, where Ctrl-C is noticed


def load(
    path: str | PathLike[str], overrides: Mapping[str, Any] | None = None, *, orbit: ReferenceOrbit | None = None
) -> "Simulation":
    """Read a scenario and return its simulation at time 0.

    `overrides` sets keys, as in {"orbit.inclination": 51.6}. `orbit` replaces the scenario's trajectory with one's own.
    Repairs and warnings are issued as `OnorbitWarning`.
    """
    notes = Notes()
    simulation = Simulation(read_scenario(Path(path), overrides or {}, notes, orbit), notes)
    for note in notes:
        if note.is_warning:
            warnings.warn(str(note), OnorbitWarning, stacklevel=2)
    return simulation


class Simulation:
    """Made by `load`. Whatever is read from it belongs to `time` and is a copy."""

    def __init__(self, scenario: Scenario, notes: Notes) -> None:
        self.scenario, self._notes = scenario, notes
        self._environment = scenario.environment()
        start = scenario.orbit.orbit.states(np.zeros(1))
        lvlh = Pose(orientation=as_unit_quaternion(start.orientation[0]))
        placements, entry_names = place_models(scenario, lvlh, as_vector(start.angular_velocity[0]), notes)
        contacts = scenario.keys.environment.contacts
        mechanism = build_mechanism(placements, world_joints(scenario.world), lvlh, contacts, notes)
        timetable = TimetableWriter(scenario.orbit.orbit)
        self._engine = engine = Engine(mechanism, timetable, scenario.step, notes)

        context = ForceContext(mechanism, timetable, self._environment, scenario.step, notes)
        components: list[Component] = [force for make in FORCES.values() if (force := make(context))]
        servos = Servos(engine)
        setup = ServoSetup(scenario, engine, servos, notes)
        with servos.commanding():
            for index, name in enumerate(entry_names):
                setup.apply(index, name)
        if setup.tracks:
            components.append(follow(setup.tracks, servos.law))
        if mechanism.coordinates:
            components.append(servos.law)
        engine.start(components)

        self._index = sample_index(mechanism)
        present = Present(engine, self._index)
        self.orbit = Orbit(present, self._air)
        self.models: Mapping[str, Model] = MappingProxyType(
            {placement.name: Model(index, present) for index, placement in enumerate(placements)}
        )
        self.links: Mapping[str, Link] = MappingProxyType(
            {
                name: Link(name, body.link.inertial.mass, index, present)
                for index, (name, body) in enumerate(mechanism.links.items())
            }
        )
        self.joints: Mapping[str, Joint] = MappingProxyType(
            {name: Joint(joint, present, servos) for name, joint in mechanism.joints.items()}
        )

        self._taps: list[Tap] = []
        self._controllers: list[ScheduledController] = []
        self._spare_steps = 0.0
        self._slice_ticks = 1
        self._is_advancing = False
        for index, keys in enumerate(scenario.keys.controllers):
            where = scenario.where("controllers", index, "python")
            controller = load_controller(*scenario.controller_source(index), keys.args, where)
            self._schedule(controller, keys.rate, scenario.where("controllers", index, "rate"))

    @property
    def step(self) -> float:
        return self._engine.scene.step

    @property
    def time(self) -> float:
        return self._engine.scene.tick * self.step

    @property
    def notes(self) -> tuple[Note, ...]:
        """All that was repaired, ignored or warned of."""
        return tuple(self._notes)

    @property
    def stop_reason(self) -> str | None:
        """Why time can go no further: the orbit has decayed, or its path has ended."""
        end = self._engine.orbit_end
        return end.reason if end and self._engine.scene.tick >= self._engine.last_tick else None

    def model(self, name: str) -> Model:
        return _named(self.models, name, "model")

    def link(self, name: str) -> Link:
        return _named(self.links, name, "link")

    def joint(self, name: str) -> Joint:
        return _named(self.joints, name, "moving joint")

    def advance(self, seconds: float) -> None:
        """Go on to the nearest whole step, and carry the remainder to the next call. Stop early at `stop_reason`."""
        if not 0 <= seconds < math.inf:
            raise InputError(f"cannot advance by {seconds} s", mend="Give a finite time that is not negative.")
        if self._is_advancing:
            raise InputError("a controller cannot advance the simulation that calls it")
        steps = self._spare_steps + seconds / self.step
        whole = math.floor(steps + 0.5)
        self._spare_steps = steps - whole
        scene = self._engine.scene
        stop = scene.tick + whole
        self._is_advancing = True
        try:
            while scene.tick < stop and self.stop_reason is None:
                for controller in self._controllers:
                    if controller.next_tick == scene.tick:
                        controller.run(self)
                self._run_slice(min([stop, *(controller.next_tick for controller in self._controllers)]))
        finally:
            self._is_advancing = False

    def attach_controller(self, controller: Callable[["Simulation"], object], rate: float) -> None:
        """Call `controller(sim)` before the next step, and then `rate` times a second. Its commands hold meanwhile."""
        if note := self._schedule(controller, rate, NOWHERE):
            warnings.warn(note, OnorbitWarning, stacklevel=2)

    @property
    def names(self) -> SampleNames:
        """What the axes of a tap's samples stand for."""
        mechanism = self._engine.mechanism
        return SampleNames(
            models=tuple(self.models),
            root_links=tuple(placement.root_link for placement in mechanism.placements),
            links=tuple(self.links),
            joints=tuple(coordinate.name for coordinate in mechanism.coordinates),
            joint_units=tuple(coordinate.unit for coordinate in mechanism.coordinates),
            wrench_sources=self._engine.wrench_sources,
        )

    def tap(self, rate: float) -> Tap:
        """Start sampling everything inside the loop, at the nearest rate that whole steps give."""
        self._taps.append(Tap(self._engine, self._index, self._air, self._period(rate, NOWHERE)))
        return self._taps[-1]

    def summary_lines(self) -> list[str]:
        """Say where the loop has had to substep, or to treat a joint implicitly."""
        engine = self._engine
        return describe_stepping(engine.mechanism, self.step, engine.integrator, engine.modes, engine.implicit_dofs)

    def _run_slice(self, stop: int) -> None:
        self._taps = [tap for tap in self._taps if tap.is_open]
        first, began = self._engine.scene.tick, time.perf_counter()
        ticks = min([self._slice_ticks, stop - first, *(tap.make_room() for tap in self._taps)])
        self._engine.run_towards(first + ticks)
        if time.perf_counter() - began > RESPONSE_SECONDS:
            self._slice_ticks = max(1, ticks // 2)
        elif ticks == self._slice_ticks:
            self._slice_ticks *= 2

    def _period(self, rate: float, where: Location) -> int:
        if not 1e-9 < rate < math.inf:
            raise InputError(f"{rate} is not a rate", where, "Give a positive number, in Hz.")
        return max(1, round(1 / (rate * self.step)))

    def _schedule(self, controller: Callable[["Simulation"], object], rate: float, where: Location) -> str | None:
        period = self._period(rate, where)
        if rate * self.step > 1 + 1e-9:
            cause = f"a controller at {rate:g} Hz would run more than once per step of {self.step:g} s"
            raise InputError(cause, where, f"Lower the rate, or set `step: {1 / rate:g}`.")
        self._controllers.append(ScheduledController(controller, period, self._engine.scene.tick))
        if math.isclose(rate * period * self.step, 1, rel_tol=1e-6):
            return None
        text = (
            f"the controller runs at {1 / (period * self.step):.6g} Hz, the nearest to {rate:g} that whole steps give"
        )
        self._notes.add("warning", text, where)
        return text

    def _air(
        self, times: NDArray[np.float64], positions: NDArray[np.float64]
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        orbit = self.scenario.orbit.orbit
        if orbit.is_free_space:
            return np.full_like(times, np.inf), np.zeros_like(times)
        return altitude(positions), self._environment.atmosphere.density(positions, orbit.epoch, times)


def _named(things: Mapping[str, Named], name: str, kind: str) -> Named:
    if name not in things:
        raise InputError(f"there is no {kind} '{name}'", mend=list_choices(str(name), things))
    return things[name]
