"""The hardest contacts of a whole scene."""

from dataclasses import dataclass

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.block import Floats
from onorbit.base.kernel import Callback, clear
from onorbit.base.vec import load, norm, store, transposed_times
from onorbit.parts.kind import DeviceContext
from onorbit.parts.outputs import LoopOutput
from onorbit.physics.contact_list import ContactList, contact_force, contact_list
from onorbit.physics.probe import Probe, next_row
from onorbit.physics.scene import Scene

MAX_CONTACTS, CONTACT_SIZE = 16, 6


@dataclass(frozen=True)
class Contacts:
    time: float
    rows: Array  # for each, its point and the force on one side, in world. The hardest is first


class HardestProbe(Probe):
    contacts: ContactList
    wrench: Floats  # scratch

    @property
    def measure(self) -> Callback:
        return _measure


def hardest_contacts(context: DeviceContext) -> LoopOutput[Contacts] | None:
    """None if nothing can touch."""
    if not context.mechanism.model.ngeom:
        return None

    def make_probe() -> HardestProbe:
        contacts = contact_list(context.engine.data)
        return HardestProbe(width=MAX_CONTACTS * CONTACT_SIZE, contacts=contacts, wrench=np.zeros(6))

    return LoopOutput(context.clock, None, make_probe, Contacts)


@Callback
def _measure(scene: Scene, probe: HardestProbe) -> None:
    row, contacts = probe.rows[next_row(scene, probe)], probe.contacts
    clear(row)
    for index in range(contacts.count[0]):
        contact_force(scene.model, scene.data, index, probe.wrench.ctypes.data)
        record, at = contacts.numbers[index], row.size
        force = transposed_times(record[contacts.frame_at :], load(probe.wrench, 0))
        while at and norm(load(row, at - 3)) < norm(force):
            at -= CONTACT_SIZE
        if at < row.size:
            for moved in range(row.size - 1, at + CONTACT_SIZE - 1, -1):
                row[moved] = row[moved - CONTACT_SIZE]
            store(row, at, load(record, contacts.position_at))
            store(row, at + 3, force)
