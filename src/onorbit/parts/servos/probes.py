"""Samples joints inside the step loop, alone or beside what their servos are asked for."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from onorbit.base.arrays import Array
from onorbit.base.block import Floats, IntRows, Ints
from onorbit.base.kernel import Callback, copy
from onorbit.parts.kind import DeviceContext
from onorbit.parts.outputs import LoopOutput
from onorbit.parts.servos.law import PASSIVE, POSITION, VELOCITY, ServoLaw
from onorbit.physics.mechanism import Coordinate
from onorbit.physics.probe import Probe, next_row
from onorbit.physics.scene import Scene

_WIDTH = 9


class JointProbe(Probe):
    """A row has all positions, then all velocities, then all efforts, and then `flags`."""

    coordinates: IntRows  # (position index, dof)
    flags: Floats

    @property
    def measure(self) -> Callback:
        return _measure_joints


def joint_probe(coordinates: Sequence[Coordinate], flags: Array | None = None) -> JointProbe:
    """The coordinates are slides and hinges. `flags` is a device's own state, to be sampled with them."""
    flags = np.zeros(0) if flags is None else flags
    places = np.array([(one.position_index, one.dof) for one in coordinates], np.int64).reshape(-1, 2)
    return JointProbe(width=3 * len(places) + flags.size, coordinates=places, flags=flags)


@Callback
def _measure_joints(scene: Scene, probe: JointProbe) -> None:
    row, dofs, count = probe.rows[next_row(scene, probe)], scene.dofs, len(probe.coordinates)
    for index in range(count):
        at, dof = probe.coordinates[index, 0], probe.coordinates[index, 1]
        row[index], row[count + index], row[2 * count + index] = dofs.position[at], dofs.velocity[dof], dofs.effort[dof]
    copy(probe.flags, row[3 * count :])


@dataclass(frozen=True)
class ServoSamples:
    """Each array but `time` is (n, servos). What a servo's mode leaves free is wanted as it is."""

    time: NDArray[np.float64]
    wanted_position: NDArray[np.float64]
    wanted_velocity: NDArray[np.float64]
    position: NDArray[np.float64]
    velocity: NDArray[np.float64]
    effort: NDArray[np.float64]
    p: NDArray[np.float64]
    i: NDArray[np.float64]
    d: NDArray[np.float64]
    i_clamp: NDArray[np.float64]


class ServoProbe(Probe):
    servos: ServoLaw
    servo_rows: Ints

    @property
    def measure(self) -> Callback:
        return _measure_servos


def servo_output(context: DeviceContext, rows: Sequence[int]) -> LoopOutput[ServoSamples]:
    def make_probe() -> ServoProbe:
        return ServoProbe(width=_WIDTH * len(rows), servos=context.servos.law, servo_rows=np.array(rows, np.int64))

    def convert(time: NDArray[np.float64], numbers: NDArray[np.float64]) -> ServoSamples:
        return ServoSamples(time, *np.moveaxis(numbers.reshape(len(time), len(rows), _WIDTH), -1, 0))

    return LoopOutput(context.clock, None, make_probe, convert)


@Callback
def _measure_servos(scene: Scene, probe: ServoProbe) -> None:
    sample, servos, dofs = probe.rows[next_row(scene, probe)], probe.servos, scene.dofs
    for column in range(probe.servo_rows.size):
        row, out = probe.servo_rows[column], sample[_WIDTH * column :]
        mode, dof = servos.mode[row], servos.dofs[row]
        position, velocity = dofs.position[servos.position_indices[row]], dofs.velocity[dof]
        out[0] = servos.position[row] if mode == POSITION else position
        out[1] = servos.velocity[row] if PASSIVE < mode <= VELOCITY else velocity
        out[2], out[3], out[4] = position, velocity, dofs.effort[dof]
        for gain in range(4):
            out[5 + gain] = servos.gains[row, gain]
