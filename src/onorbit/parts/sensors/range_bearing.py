"""A sensor of a target's range and bearing, as a rendezvous radar or a far-range lidar gives them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from onorbit.base.arrays import Array
from onorbit.parts.kind import DeviceContext
from onorbit.parts.sensors.sensor import SensorKind, SensorSpec
from onorbit.parts.sensors.settings import NoiseKeys
from onorbit.parts.sensors.target_sensor import GrowingNoise, TargetKeys, TargetSensor, target_keys_from_sdf
from onorbit.parts.topics import BOOL, Fields, RosNames, Topic


class RangeBearingKeys(TargetKeys):
    range_noise: NoiseKeys = NoiseKeys()
    """In m."""
    range_noise_growth: NoiseKeys = NoiseKeys()
    """Further noise, in m for each m of range: 0.01 is 1 %."""
    bearing_noise: NoiseKeys = NoiseKeys()
    """In rad, on the azimuth and on the elevation."""
    bearing_noise_growth: NoiseKeys = NoiseKeys()
    """Further noise, in rad for each m of range."""


@dataclass(frozen=True)
class RangeBearingSample:
    """Its numbers are NaN unless it is `valid`."""

    time: float
    range: float
    azimuth: float  # from x towards y
    elevation: float  # from the xy plane towards z
    position: Array  # the same three as a point in the sensor's frame
    covariance: Array  # 3 × 3, of range, azimuth and elevation
    valid: bool
    status: str  # "tracking", or why not: "too_near", "too_far", "out_of_view" or "occluded"


class RangeBearingSensor(TargetSensor):
    def __init__(self, spec: SensorSpec[RangeBearingKeys], context: DeviceContext) -> None:
        keys = spec.settings
        growing = [keys.range_noise_growth, *[keys.bearing_noise_growth] * 2]
        self._noisy = GrowingNoise(spec, [keys.range_noise, *[keys.bearing_noise] * 2], growing)
        super().__init__(spec, context, "target", self._convert)
        self.outputs["target"]._units = {"range": "m", "azimuth": "rad", "elevation": "rad", "position": "m"}

    def _convert(self, time: Any, position: Array, _orientation: Array, status: Any) -> RangeBearingSample:
        x, y, z = np.array(position.T, order="C")
        level = np.hypot(x, y)
        true = np.column_stack([np.hypot(level, z), np.arctan2(y, x), np.arctan2(z, level)])
        distance, azimuth, elevation = np.array(self._noisy(time, true[:, 0], true).T, order="C")
        azimuth -= 2 * np.pi * np.rint(azimuth / (2 * np.pi))
        ray = [np.cos(elevation) * np.cos(azimuth), np.cos(elevation) * np.sin(azimuth), np.sin(elevation)]
        point, covariance = distance[:, None] * np.column_stack(ray), self._noisy.covariances(distance)
        return RangeBearingSample(time, distance, azimuth, elevation, point, covariance, status == "tracking", status)

    def _topics(self, ros: RosNames) -> Iterator[Topic]:
        yield self._topic("", "geometry_msgs/msg/Vector3Stamped", "range_bearing", _polar_fields)
        yield self._topic(
            "/point", "geometry_msgs/msg/PointStamped", "target_point", lambda one: {"point": one.position}
        )
        yield self._topic("/valid", BOOL, "target_valid", lambda one: {"data": one.valid})


def _polar_fields(batch: RangeBearingSample) -> Fields:
    return {"vector": np.column_stack([batch.range, batch.azimuth, batch.elevation])}


RANGE_BEARING = SensorKind(
    RangeBearingKeys,
    partial(target_keys_from_sdf, tag="range_bearing", noises=("range", "bearing")),
    RangeBearingSensor,
)
