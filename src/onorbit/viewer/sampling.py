"""Adds a simulation's present to a timeline. Reading changes nothing in the simulation."""

import mujoco
import numpy as np

from onorbit.physics.samples import ORIENTATION, VELOCITY
from onorbit.results.scene import scene_of, thruster_devices
from onorbit.simulation import Simulation
from onorbit.viewer import timeline as keys
from onorbit.viewer.timeline import Array, Series, Timeline

MAX_CONTACTS = 16  # the hardest are kept


def start_timeline(sim: Simulation) -> Timeline:
    series = {key: Series(np.array([sim.time]), np.array([value])) for key, value in _present(sim).items()}
    return Timeline(scene_of(sim), series, sim.names.wrench_sources)


def extend_timeline(timeline: Timeline, sim: Simulation) -> None:
    if sim.time > timeline.span[1]:
        for key, value in _present(sim).items():
            timeline.series[key].append(sim.time, value)


def _present(sim: Simulation) -> dict[str, Array]:
    """The links come last, since their times are the timeline's span."""
    sample, sources = sim._parts.present.sample(), sim._engine.wrench_sources
    wrenches = sample.wrenches[0].reshape(len(sources), sample.links.shape[1], 6)
    return dict(zip(sources, wrenches, strict=True)) | {
        keys.CONTACTS: _contacts(sim),
        keys.THRUST: np.concatenate([np.empty(0), *(device.read().thrust for device in thruster_devices(sim))]),
        keys.JOINTS: sample.joints[0, 0],
        keys.VELOCITY: sample.orbit[0, VELOCITY],
        keys.ORBIT: sample.orbit[0, : ORIENTATION.stop],
        keys.LINKS: sample.links[0, :, : ORIENTATION.stop],
    }


def _contacts(sim: Simulation) -> Array:
    data, rows = sim._engine.data, np.zeros((MAX_CONTACTS, 6))
    wrenches = np.zeros((data.ncon, 6))
    for index, wrench in enumerate(wrenches):
        mujoco.mj_contactForce(sim._parts.mechanism.model, data, index, wrench)
    for row, index in zip(rows, np.argsort(-wrenches[:, 0]), strict=False):
        row[:] = *data.contact.pos[index], *(wrenches[index, :3] @ data.contact.frame[index].reshape(3, 3))
    return rows
