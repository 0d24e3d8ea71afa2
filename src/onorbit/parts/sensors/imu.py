"""An inertial measurement unit.

It reads the specific force f = a + a₀ − g(r + ρ), where a is its acceleration in world, a₀ that of world's origin r,
and ρ its place. In free fall a₀ = g(r), so a point that falls freely reads zero.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.keys import Keys
from onorbit.environment import gravity
from onorbit.parts.kind import DeviceContext
from onorbit.parts.sensors.attitudes import in_own_axes, with_errors
from onorbit.parts.sensors.own_motion import Motions, motion_output
from onorbit.parts.sensors.sdf_settings import SdfSensor
from onorbit.parts.sensors.sensor import SensorDevice, SensorKind, SensorSpec
from onorbit.parts.sensors.settings import NO_AXIS_NOISE, AxisNoise, covariance
from onorbit.parts.topics import (
    Fields,
    RosNames,
    Topic,
)
from onorbit.physics.frames import motion_in_frame
from onorbit.physics.samples import ANGULAR_VELOCITY, ORIENTATION, POSITION

_NOT_MEASURED = [-1.0] + [0.0] * 8  # as a covariance in sensor_msgs/Imu


class ImuKeys(Keys):
    angular_velocity_noise: AxisNoise = NO_AXIS_NOISE
    """In rad/s, for all three axes or for each."""
    linear_acceleration_noise: AxisNoise = NO_AXIS_NOISE
    """In m/s², for all three axes or for each."""
    orientation_noise: AxisNoise = NO_AXIS_NOISE
    """In rad about the sensor's own axes, for all three or for each."""
    orientation_frame: Literal["world", "lvlh", "none"] = "world"
    """The frame in which the orientation is given. With `none` it is NaN."""


@dataclass(frozen=True)
class ImuSample:
    time: float
    orientation: Array  # in `orientation_frame`; NaN if that is none
    angular_velocity: Array  # against the stars, in the sensor's axes
    linear_acceleration: Array  # the specific force, in the sensor's axes


class Imu(SensorDevice):
    def __init__(self, spec: SensorSpec[ImuKeys], context: DeviceContext) -> None:
        settings, environment, orbit = spec.settings, context.environment, context.timetable.orbit
        self._frame, self._environment = settings.orientation_frame, environment
        # Whatever switches the pull on the links off switches it off for the proof mass too.
        is_pulled = environment.relative_motion and not orbit.is_free_space
        self._has_field, self._is_powered = is_pulled and environment.gravity != "none", is_pulled and orbit.powered
        channel = context.timetable.add(3, lambda _times, states: states.acceleration) if self._is_powered else -1
        noises = (*settings.angular_velocity_noise, *settings.linear_acceleration_noise, *settings.orientation_noise)
        self._noisy = spec.stream.channels(noises)
        super().__init__(spec, {"imu": motion_output(spec, context, self._convert, channel)})

    def _convert(self, motions: Motions) -> ImuSample:
        attitude, true = motions.own[:, ORIENTATION], np.zeros((len(motions.time), 9))
        true[:, :3] = in_own_axes(attitude, motions.own[:, ANGULAR_VELOCITY])
        true[:, 3:6] = in_own_axes(attitude, motions.acceleration - self._free_fall(motions))
        read = self._noisy(motions.time, true)
        if self._frame == "lvlh":
            attitude = motion_in_frame(motions.own[:, None], motions.orbit, "lvlh")[:, 0, ORIENTATION]
        orientation = np.full_like(attitude, np.nan) if self._frame == "none" else with_errors(attitude, read[:, 6:])
        return ImuSample(motions.time, orientation, read[:, :3], read[:, 3:6])

    def _free_fall(self, motions: Motions) -> Array:
        """The acceleration in world of a free particle at the sensor."""
        falling = self._environment.medium.gravity - motions.channel
        if self._has_field:
            origin, with_j2 = motions.orbit[:, POSITION], self._environment.gravity == "j2"
            here, there = gravity.acceleration(np.array([origin + motions.own[:, POSITION], origin]), with_j2)
            falling += here if self._is_powered else here - there
        return falling

    def _topics(self, ros: RosNames) -> Iterator[Topic]:
        keys, has_orientation = self._spec.settings, self._frame != "none"

        def values(batch: ImuSample) -> Fields:
            return {
                "orientation": batch.orientation if has_orientation else (0.0, 0.0, 0.0, 1.0),
                "angular_velocity": batch.angular_velocity,
                "linear_acceleration": batch.linear_acceleration,
            }

        yield self._topic(
            "",
            "sensor_msgs/msg/Imu",
            "imu",
            values,
            orientation_covariance=covariance(keys.orientation_noise) if has_orientation else _NOT_MEASURED,
            angular_velocity_covariance=covariance(keys.angular_velocity_noise),
            linear_acceleration_covariance=covariance(keys.linear_acceleration_noise),
        )


def _from_sdf(sdf: SdfSensor) -> dict[str, Any]:
    reference = "imu/orientation_reference_frame"
    axes = sdf.text(f"{reference}/localization") or "CUSTOM"
    is_turned = any(sdf.numbers(3, f"{reference}/custom_rpy") or ())
    if axes.upper() not in ("CUSTOM", "ENU") or (is_turned and axes.upper() == "CUSTOM"):
        text = f"the IMU's orientation is given in world, and not in its {axes} reference frame"
        sdf.notes.add("warning", text, sdf.element.where)
    sdf.accept(f"{reference}/grav_dir_x", "imu/noise/type")
    # Up to SDF 1.4, one <rate> and one <accel> stand for all three axes.
    return {
        "angular_velocity_noise": sdf.axis_noise("imu/angular_velocity") or sdf.noise("imu/noise/rate"),
        "linear_acceleration_noise": sdf.axis_noise("imu/linear_acceleration") or sdf.noise("imu/noise/accel"),
        "orientation_noise": sdf.axis_noise("imu/orientation"),
        "orientation_frame": "none" if sdf.flag("imu/enable_orientation") is False else None,
        "topic": sdf.text("imu/topic"),
    }


IMU = SensorKind(ImuKeys, _from_sdf, Imu)
