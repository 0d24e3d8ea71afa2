"""Adds a simulation's present to a timeline. Reading changes nothing in the simulation."""

from collections.abc import Iterator

import mujoco
import numpy as np

from onorbit.physics.samples import ORIENTATION, VELOCITY
from onorbit.results.scene import scene_of, thruster_devices
from onorbit.simulation import Simulation
from onorbit.viewer import timeline as keys
from onorbit.viewer.timeline import Array, Series, Timeline

MAX_CONTACTS = 16  # the hardest are kept


class Sampling:
    def __init__(self, sim: Simulation) -> None:
        self._sim, self._thrusters = sim, thruster_devices(sim)
        self._can_touch = sim._parts.mechanism.model.ngeom > 0
        self._impulses: tuple[float, Array] | None = None  # at the last sample, with its time
        series = {key: Series(np.array([sim.time]), np.array([value])) for key, value in self._present()}
        self.timeline = Timeline(scene_of(sim), series, sim.names.wrench_sources)

    def add_present(self) -> None:
        if self._sim.time > self.timeline.span[1]:
            for key, value in self._present():
                self.timeline.series[key].append(self._sim.time, value)

    def _mean_thrust(self) -> Array:
        """Since the last sample, so that no pulse is missed."""
        samples = [device.read() for device in self._thrusters]
        earlier, self._impulses = self._impulses, (self._sim.time, np.concatenate([each.impulse for each in samples]))
        if earlier is None:
            return np.concatenate([each.thrust for each in samples])
        return (self._impulses[1] - earlier[1]) / (self._sim.time - earlier[0])

    def _present(self) -> Iterator[tuple[str, Array]]:
        """The links come last, since their times are the timeline's span."""
        sample, sources = self._sim._parts.present.sample(), self._sim._engine.wrench_sources
        if self._can_touch:
            yield keys.CONTACTS, _contacts(self._sim)
        if self._thrusters:
            yield keys.THRUST, self._mean_thrust()
        yield from zip(sources, sample.wrenches[0].reshape(len(sources), sample.links.shape[1], 6), strict=True)
        yield keys.JOINTS, sample.joints[0, 0]
        yield keys.VELOCITY, sample.orbit[0, VELOCITY]
        yield keys.ORBIT, sample.orbit[0, : ORIENTATION.stop]
        yield keys.LINKS, sample.links[0, :, : ORIENTATION.stop]


def _contacts(sim: Simulation) -> Array:
    data, rows = sim._engine.data, np.zeros((MAX_CONTACTS, 6))
    wrenches = np.zeros((data.ncon, 6))
    for index, wrench in enumerate(wrenches):
        mujoco.mj_contactForce(sim._parts.mechanism.model, data, index, wrench)
    for row, index in zip(rows, np.argsort(-wrenches[:, 0]), strict=False):
        row[:] = *data.contact.pos[index], *(wrenches[index, :3] @ data.contact.frame[index].reshape(3, 3))
    return rows
