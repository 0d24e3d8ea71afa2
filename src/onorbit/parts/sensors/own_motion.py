"""Measures how a sensor's frame and the orbit move, for the sensors that need nothing else."""

from collections.abc import Callable
from typing import Any

from onorbit.base.arrays import Array
from onorbit.base.block import Floats
from onorbit.base.kernel import Callback, inlined
from onorbit.base.vec import Vec, load, store
from onorbit.parts.frames.point_motion import ACCELERATION, Point, follow, point_on
from onorbit.parts.kind import DeviceContext
from onorbit.parts.outputs import LoopOutput, Sample
from onorbit.parts.sensors.sensor import SensorSpec
from onorbit.physics.probe import Probe, next_row
from onorbit.physics.samples import MOTION_SIZE
from onorbit.physics.scene import Scene
from onorbit.physics.timetable import value, vector

_ORBIT, _ACCELERATION, _CHANNEL = MOTION_SIZE, 2 * MOTION_SIZE, 2 * MOTION_SIZE + 3
WIDTH = _CHANNEL + 3


class OwnMotionProbe(Probe):
    sensor: Point
    channel: int = -1  # of a vector in the timetable, or −1

    @property
    def measure(self) -> Callback:
        return _measure


class Motions:
    """A batch from the probe, in world axes. `own` and `orbit` are motion rows."""

    def __init__(self, time: Any, rows: Array) -> None:
        self.time, self.own, self.orbit = time, rows[:, :_ORBIT], rows[:, _ORBIT:_ACCELERATION]
        self.acceleration, self.channel = rows[:, _ACCELERATION:_CHANNEL], rows[:, _CHANNEL:]


def motion_output(
    spec: SensorSpec[Any], context: DeviceContext, convert: Callable[[Motions], Sample]
) -> LoopOutput[Sample]:
    def make_probe() -> OwnMotionProbe:
        return OwnMotionProbe(width=WIDTH, sensor=point_on(context.engine, spec.body, spec.true_pose))

    return LoopOutput(context.clock, spec.rate, make_probe, lambda time, rows: convert(Motions(time, rows)))


@Callback
def _measure(scene: Scene, probe: OwnMotionProbe) -> None:
    follow(scene, probe.sensor)
    write_motions(scene, probe, probe.rows[next_row(scene, probe)])


@inlined
def write_motions(scene: Scene, probe: OwnMotionProbe, row: Floats) -> None:
    motion = probe.sensor.motion
    for part in range(MOTION_SIZE):
        row[part], row[_ORBIT + part] = motion[part], value(scene.timetable, part)
    store(row, _ACCELERATION, load(motion, ACCELERATION))
    store(row, _CHANNEL, vector(scene.timetable, probe.channel) if probe.channel >= 0 else Vec(0, 0, 0))
