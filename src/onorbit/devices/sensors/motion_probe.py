"""Measures how a sensor's frame moves, for the sensors that need nothing else."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onorbit.base.block import FloatRows, Floats, Int32s
from onorbit.base.kernel import Callback, inlined
from onorbit.base.vec import Vec, cross, load, quaternion_product, store, times
from onorbit.devices.context import DeviceContext
from onorbit.devices.device import LoopOutput, Sample
from onorbit.devices.sensors.sensor import SensorSpec
from onorbit.physics.probe import Probe, next_row
from onorbit.physics.samples import MOTION_SIZE
from onorbit.physics.scene import Scene, angular_velocity, point_velocity
from onorbit.physics.timetable import value, vector

Array = NDArray[np.float64]

_ORBIT, _ACCELERATION, _CHANNEL = MOTION_SIZE, 2 * MOTION_SIZE, 2 * MOTION_SIZE + 3


class MotionProbe(Probe):
    body: int
    pose: Floats  # of the sensor in the body: position, then orientation
    last_dof: int  # of those that move the body; −1 if none does
    dof_parents: Int32s
    motion_rates: FloatRows  # the time derivative of each dof's twist
    channel: int  # of a vector in the timetable, or −1

    @property
    def measure(self) -> Callback:
        return _measure


class Motions:
    """A batch from the probe, in world axes. `own` and `orbit` are motion rows."""

    def __init__(self, time: Any, rows: Array) -> None:
        self.time, self.own, self.orbit = time, rows[:, :_ORBIT], rows[:, _ORBIT:_ACCELERATION]
        self.acceleration, self.channel = rows[:, _ACCELERATION:_CHANNEL], rows[:, _CHANNEL:]


def motion_output(
    spec: SensorSpec[Any], context: DeviceContext, convert: Callable[[Motions], Sample], channel: int = -1
) -> LoopOutput[Sample]:
    def make_probe() -> MotionProbe:
        model = context.mechanism.model
        moved = model.body_weldid[spec.body]
        return MotionProbe(
            width=_CHANNEL + 3,
            body=spec.body,
            pose=np.array([*spec.pose.position, *spec.pose.orientation]),
            last_dof=model.body_dofadr[moved] + model.body_dofnum[moved] - 1 if moved else -1,
            dof_parents=model.dof_parentid,
            motion_rates=context.engine.data.cdof_dot,
            channel=channel,
        )

    return LoopOutput(context.clock, spec.rate, make_probe, lambda time, rows: convert(Motions(time, rows)))


@Callback
def _measure(scene: Scene, probe: MotionProbe) -> None:
    row, bodies, body = probe.rows[next_row(scene, probe)], scene.bodies, probe.body
    place = load(bodies.position[body], 0) + times(bodies.rotation[body], load(probe.pose, 0))
    attitude = bodies.quaternion[body]
    imaginary, row[6] = quaternion_product(load(attitude, 1), attitude[0], load(probe.pose, 3), probe.pose[6])
    store(row, 0, place)
    store(row, 3, imaginary)
    store(row, 7, point_velocity(bodies, body, place))
    store(row, 10, angular_velocity(bodies, body))
    for channel in range(MOTION_SIZE):
        row[_ORBIT + channel] = value(scene.timetable, channel)
    store(row, _ACCELERATION, _acceleration(scene, probe, place))
    store(row, _CHANNEL, vector(scene.timetable, probe.channel) if probe.channel >= 0 else Vec(0, 0, 0))


@inlined
def _acceleration(scene: Scene, probe: MotionProbe, place: Vec) -> Vec:
    """Sum the body's spatial acceleration over the dofs that carry it, and take it to a point of the body."""
    bodies, dofs, body, dof = scene.bodies, scene.dofs, probe.body, probe.last_dof
    angular, linear = Vec(0, 0, 0), Vec(0, 0, 0)
    while dof >= 0:
        motion, motion_rate = dofs.motion[dof], probe.motion_rates[dof]
        angular += dofs.acceleration[dof] * load(motion, 0) + dofs.velocity[dof] * load(motion_rate, 0)
        linear += dofs.acceleration[dof] * load(motion, 3) + dofs.velocity[dof] * load(motion_rate, 3)
        dof = probe.dof_parents[dof]
    arm = place - load(bodies.subtree_center[bodies.root[body]], 0)
    return linear + cross(angular, arm) + cross(angular_velocity(bodies, body), point_velocity(bodies, body, place))
