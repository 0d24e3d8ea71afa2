"""What requirements measure that no device does: the contact force on a set of links, and the mass they have lost."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from onorbit.base.block import Floats, Ints
from onorbit.base.kernel import Callback
from onorbit.base.vec import load, norm
from onorbit.parts.outputs import LoopOutput
from onorbit.physics.clock import Clock
from onorbit.physics.contact_list import ContactList, contact_force, contact_list, touching_shapes
from onorbit.physics.probe import Probe, next_row
from onorbit.physics.scene import Scene


@dataclass(frozen=True)
class Measured:
    time: Any
    value: Any


class ContactForceProbe(Probe):
    """The sum of the contact forces' sizes, so that the two sides of a squeeze do not cancel."""

    is_sensed: Ints  # by geom
    contacts: ContactList
    wrench: Floats  # scratch

    @property
    def measure(self) -> Callback:
        return _sum_contacts


class MassLostProbe(Probe):
    masses: Floats  # of every link, as they are now
    links: Ints
    first_mass: float

    @property
    def measure(self) -> Callback:
        return _sum_mass_lost


@Callback
def _sum_contacts(scene: Scene, probe: ContactForceProbe) -> None:
    contacts, total = probe.contacts, 0.0
    for index in range(contacts.count[0]):
        first, second = touching_shapes(contacts, index)
        if probe.is_sensed[first] or probe.is_sensed[second]:
            contact_force(scene.model, scene.data, index, probe.wrench.ctypes.data)
            total += norm(load(probe.wrench, 0))
    probe.rows[next_row(scene, probe), 0] = total


@Callback
def _sum_mass_lost(scene: Scene, probe: MassLostProbe) -> None:
    total = 0.0
    for link in probe.links:
        total += probe.masses[link]
    probe.rows[next_row(scene, probe), 0] = probe.first_mass - total


def contact_force_on(clock: Clock, links: Ints) -> LoopOutput[Measured]:
    engine = clock.engine
    is_sensed = np.isin(engine.mechanism.body_links[engine.mechanism.model.geom_bodyid], links).astype(np.int64)

    def make_probe() -> Probe:
        return ContactForceProbe(width=1, is_sensed=is_sensed, contacts=contact_list(engine.data), wrench=np.zeros(6))

    return LoopOutput(clock, None, make_probe, _as_numbers)


def mass_lost_by(clock: Clock, links: Ints) -> LoopOutput[Measured]:
    masses = clock.engine.link_masses
    first = sum(masses[links].tolist())
    return LoopOutput(
        clock, None, lambda: MassLostProbe(width=1, masses=masses, links=links, first_mass=first), _as_numbers
    )


def _as_numbers(time: Any, rows: Any) -> Measured:
    return Measured(time, rows[:, 0])
