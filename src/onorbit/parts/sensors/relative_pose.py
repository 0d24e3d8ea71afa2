"""A sensor of a target's position and attitude, as a close-range lidar or a camera with its software gives them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from onorbit.base.arrays import Array
from onorbit.parts.kind import DeviceContext
from onorbit.parts.sensors.attitudes import with_errors
from onorbit.parts.sensors.sensor import SensorKind, SensorSpec
from onorbit.parts.sensors.settings import NO_AXIS_NOISE, AxisNoise
from onorbit.parts.sensors.target_sensor import GrowingNoise, TargetKeys, TargetSensor, target_keys_from_sdf
from onorbit.parts.topics import BOOL, Fields, RosNames, Topic


class RelativePoseKeys(TargetKeys):
    position_noise: AxisNoise = NO_AXIS_NOISE
    """In m, for all three of the sensor's axes or for each."""
    position_noise_growth: AxisNoise = NO_AXIS_NOISE
    """Further noise, in m for each m of range: 0.01 is 1 %."""
    orientation_noise: AxisNoise = NO_AXIS_NOISE
    """In rad about the sensor's axes, for all three or for each."""
    orientation_noise_growth: AxisNoise = NO_AXIS_NOISE
    """Further noise, in rad for each m of range."""


@dataclass(frozen=True)
class RelativePoseSample:
    """The target's frame in the sensor's. Its numbers are NaN unless it is `valid`."""

    time: float
    position: Array
    orientation: Array
    covariance: Array  # 6 × 6, of the position and then of a small turn, both in the sensor's axes
    valid: bool
    status: str  # "tracking", or why not: "too_near", "too_far", "out_of_view" or "occluded"


class RelativePoseSensor(TargetSensor):
    def __init__(self, spec: SensorSpec[RelativePoseKeys], context: DeviceContext) -> None:
        keys = spec.settings
        growing = keys.position_noise_growth + keys.orientation_noise_growth
        self._noisy = GrowingNoise(spec, keys.position_noise + keys.orientation_noise, growing)
        super().__init__(spec, context, "target", self._convert)
        self.outputs["target"]._units = {"position": "m"}

    def _convert(self, time: Any, position: Array, orientation: Array, status: Any) -> RelativePoseSample:
        true, inverse = np.hstack([position, np.zeros_like(position)]), np.array([-1.0, -1, -1, 1])
        position, error = np.hsplit(self._noisy(time, np.linalg.norm(position, axis=1), true), 2)
        orientation = with_errors(orientation * inverse, -error) * inverse  # so that the turn is in the sensor's axes
        covariance = self._noisy.covariances(np.linalg.norm(position, axis=1))
        return RelativePoseSample(time, position, orientation, covariance, status == "tracking", status)

    def _topics(self, ros: RosNames) -> Iterator[Topic]:
        yield self._topic("", "geometry_msgs/msg/PoseWithCovarianceStamped", "target_pose", _message_fields)
        yield self._topic("/valid", BOOL, "target_valid", lambda one: {"data": one.valid})


def _message_fields(batch: RelativePoseSample) -> Fields:
    pose = np.hstack([batch.position, batch.orientation])
    return {"pose.pose": pose, "pose.covariance": batch.covariance.reshape(-1, 36)}


RELATIVE_POSE = SensorKind(
    RelativePoseKeys,
    partial(target_keys_from_sdf, tag="relative_pose", noises=("position", "orientation")),
    RelativePoseSensor,
)
