"""Copies the positions, velocities and efforts of some joint coordinates out of the loop."""

from collections.abc import Sequence

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.block import Floats, IntRows
from onorbit.base.kernel import Callback, copy
from onorbit.physics.mechanism import Coordinate
from onorbit.physics.probe import Probe, next_row
from onorbit.physics.scene import Scene


class JointProbe(Probe):
    """A row has all positions, then all velocities, then all efforts, and then `flags`."""

    coordinates: IntRows  # (position index, dof)
    flags: Floats

    @property
    def measure(self) -> Callback:
        return _measure


def joint_probe(coordinates: Sequence[Coordinate], flags: Array | None = None) -> JointProbe:
    """The coordinates are slides and hinges. `flags` is a device's own state, to be sampled with them."""
    flags = np.zeros(0) if flags is None else flags
    places = np.array([(one.position_index, one.dof) for one in coordinates], np.int64).reshape(-1, 2)
    return JointProbe(width=3 * len(places) + flags.size, coordinates=places, flags=flags)


@Callback
def _measure(scene: Scene, probe: JointProbe) -> None:
    row, dofs, count = probe.rows[next_row(scene, probe)], scene.dofs, len(probe.coordinates)
    for index in range(count):
        at, dof = probe.coordinates[index, 0], probe.coordinates[index, 1]
        row[index], row[count + index], row[2 * count + index] = dofs.position[at], dofs.velocity[dof], dofs.effort[dof]
    copy(probe.flags, row[3 * count :])
