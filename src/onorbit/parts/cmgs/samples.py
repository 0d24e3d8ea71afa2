"""What is measured of a model's CMGs: each one's gimbal, and the cluster as a whole."""

import math
from dataclasses import dataclass

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.kernel import Callback
from onorbit.base.vec import Vec, cross, dot, store, times, transposed_times
from onorbit.parts.cmgs.law import WORKING, CmgLaw, axes_of, gimbal_rate, momentum_of
from onorbit.parts.gyrostat import spin_in_link
from onorbit.physics.probe import Probe, next_row
from onorbit.physics.scene import Scene

GIMBAL_UNITS = {"angle": "rad", "rate": "rad/s", "gimbal_torque": "N·m", "rotor_momentum": "N·m·s"}
CLUSTER_UNITS = {"momentum": "N·m·s", "torque": "N·m", "singularity_measure": ""}
CLUSTER_WIDTH = 7


@dataclass(frozen=True)
class CmgSample:
    """One value for each CMG."""

    time: Array
    angle: Array  # it counts whole turns
    rate: Array  # against its link
    gimbal_torque: Array  # of its motor
    rotor_momentum: Array


@dataclass(frozen=True)
class ClusterSample:
    """Vectors are in the root link's axes."""

    time: Array
    momentum: Array
    torque: Array  # on the craft, without the gyroscopic torque of its own turning
    singularity_measure: Array  # 0 where the working gimbals lack a direction, and 1 where they serve all alike


class GimbalProbe(Probe):
    cmgs: CmgLaw
    first: int

    @property
    def measure(self) -> Callback:
        return _measure_gimbals


class ClusterProbe(Probe):
    cmgs: CmgLaw
    first: int
    stop: int
    root: int

    @property
    def measure(self) -> Callback:
        return _measure_cluster


def as_cmg_sample(time: Array, rows: Array) -> CmgSample:
    return CmgSample(time, *np.split(rows, len(GIMBAL_UNITS), axis=1))


def as_cluster_sample(time: Array, rows: Array) -> ClusterSample:
    return ClusterSample(time, rows[:, :3], rows[:, 3:6], rows[:, 6])


@Callback
def _measure_gimbals(scene: Scene, probe: GimbalProbe) -> None:
    sample, count, cmgs = probe.rows[next_row(scene, probe)], probe.width // 4, probe.cmgs
    for index in range(count):
        row = probe.first + index
        sample[index] = cmgs.angle[row]
        sample[count + index] = gimbal_rate(cmgs, row, spin_in_link(scene.bodies, cmgs.bodies[row]))
        sample[2 * count + index], sample[3 * count + index] = cmgs.motor_torques[row], cmgs.rotor_momentum[row]


@Callback
def _measure_cluster(scene: Scene, probe: ClusterProbe) -> None:
    """The measure is √det(A·Aᵀ), where A has the columns h·t, over the most that columns of their lengths can give."""
    sample, cmgs, rotations = probe.rows[next_row(scene, probe)], probe.cmgs, scene.bodies.rotation
    stored = driving = x = y = z = Vec(0, 0, 0)
    for row in range(probe.first, probe.stop):
        rotation = rotations[cmgs.bodies[row]]
        own, change = momentum_of(cmgs, row, spin_in_link(scene.bodies, cmgs.bodies[row]))
        stored, driving = stored + times(rotation, own), driving + times(rotation, change)
        if cmgs.fault[row] == WORKING:
            column = cmgs.rotor_momentum[row] * times(rotation, axes_of(cmgs, row)[2])
            x, y, z = x + column.x * column, y + column.y * column, z + column.z * column
    store(sample, 0, transposed_times(rotations[probe.root], stored))
    store(sample, 3, transposed_times(rotations[probe.root], -driving))
    mean = (x.x + y.y + z.z) / 3.0
    sample[6] = math.sqrt(max(dot(x, cross(y, z)), 0.0) / mean**3) if mean else 0.0
