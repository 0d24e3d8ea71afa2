"""Adds a simulation's present to a timeline and a list of events. Reading changes nothing in the simulation."""

from collections.abc import Iterator

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.events import Event
from onorbit.parts.flexure.flexure import Flexure
from onorbit.parts.loads.hardest_contacts import CONTACT_SIZE, hardest_contacts
from onorbit.physics.samples import ORIENTATION, VELOCITY
from onorbit.results.event_watch import FaultWatch, LatchChanges
from onorbit.results.events import in_order, phase_event
from onorbit.results.scene import scene_of
from onorbit.simulation import Simulation
from onorbit.viewer import timeline as keys
from onorbit.viewer.timeline import Series, Timeline


class Sampling:
    def __init__(self, sim: Simulation) -> None:
        self._sim, self._thrusters = sim, [device for device in sim.devices.values() if any(device._nozzles())]
        self._contacts, self._present_sample = hardest_contacts(sim._parts), sim._parts.present.sample
        self._sources = sim.names.wrench_sources
        self._impulses: tuple[float, Array] | None = None  # at the last sample, with its time
        scene = scene_of(sim)
        modal = (scene.facts.links[each.link].name for each in scene.facts.modal_links)
        flexures = {device._link: device for device in sim.devices.values() if isinstance(device, Flexure)}
        self._flexures = [flexures[link] for link in modal]
        series = {key: Series(np.array([sim.time]), np.array([value])) for key, value in self._present()}
        self.timeline = Timeline(scene, series, sim.names.wrench_sources, sim.mission.history)
        self._faults = FaultWatch(sim._parts, is_told=False)
        self._latches = [(device, LatchChanges(device.name)) for device in sim.devices.values() if device._latch_flags]
        self._changes: list[Event] = []  # of faults and latches
        self.events: list[
            Event
        ] = []  # those and the phases. It is replaced and never changed, as other threads read it
        self._add_events()

    def add_present(self) -> None:
        if self._sim.time > self.timeline.span[1]:
            self.timeline.phases = self._sim.mission.history
            for key, value in self._present():
                self.timeline.series[key].append(self._sim.time, value)
            self._add_events()

    def _add_events(self) -> None:
        self._changes += self._faults.drain()
        for device, changes in self._latches:
            sample = device.read()
            flags = {field: np.array([getattr(sample, field)]) for field in device._latch_flags}
            self._changes += changes.events([sample.time], flags)
        if len(self._changes) + len(phases := self.timeline.phases) != len(self.events):
            self.events = in_order([*self._changes, *(phase_event(each, each.end) for each in phases)])

    def _mean_thrust(self) -> Array:
        """Since the last sample, so that no pulse is missed."""
        samples = [device.read() for device in self._thrusters]
        earlier, self._impulses = self._impulses, (self._sim.time, np.concatenate([each.impulse for each in samples]))
        if earlier is None:
            return np.concatenate([each.thrust for each in samples])
        return (self._impulses[1] - earlier[1]) / (self._sim.time - earlier[0])

    def _present(self) -> Iterator[tuple[str, Array]]:
        """The links come last, since their times are the timeline's span."""
        sample, sources = self._present_sample(), self._sources
        if self._contacts:
            yield keys.CONTACTS, self._contacts.read().rows.reshape(-1, CONTACT_SIZE)
        if self._thrusters:
            yield keys.THRUST, self._mean_thrust()
        if bends := [device.read() for device in self._flexures]:
            for key in (keys.DEFLECTIONS, keys.ROTATIONS):
                yield key, np.array([getattr(each, key) for each in bends])
        yield from zip(sources, sample.wrenches[0].reshape(len(sources), sample.links.shape[1], 6), strict=True)
        yield keys.JOINTS, sample.joints[0, 0]
        yield keys.VELOCITY, sample.orbit[0, VELOCITY]
        yield keys.ORBIT, sample.orbit[0, : ORIENTATION.stop]
        yield keys.LINKS, sample.links[0, :, : ORIENTATION.stop]
