"""A satellite navigation receiver: its antenna's place on the WGS-84 ellipsoid, and its velocity over the ground."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import erfa
import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.keys import Keys
from onorbit.orbit.constants import EARTH_RADIUS, EARTH_ROTATION_RATE
from onorbit.orbit.earth_orientation import note_if_unmeasured
from onorbit.orbit.frames import eci_from_earth_fixed, rotated
from onorbit.parts.kind import DeviceContext
from onorbit.parts.sensors.own_motion import Motions, motion_output
from onorbit.parts.sensors.sdf_settings import SdfSensor
from onorbit.parts.sensors.sensor import SensorDevice, SensorKind, SensorSpec
from onorbit.parts.sensors.settings import NoiseKeys, covariance
from onorbit.parts.topics import (
    Fields,
    RosNames,
    Topic,
)
from onorbit.physics.samples import POSITION, VELOCITY

_METRES = (EARTH_RADIUS, EARTH_RADIUS, 1.0)  # in a unit of longitude, latitude and altitude

# From the definitions of NavSatStatus and NavSatFix.
_NO_FIX, _FIX, _SERVICE_GPS = -1, 0, 1
_COVARIANCE_UNKNOWN, _COVARIANCE_DIAGONAL = 0, 2


class GpsKeys(Keys):
    horizontal_position_noise: NoiseKeys = NoiseKeys()
    """In m, east and north each."""
    vertical_position_noise: NoiseKeys = NoiseKeys()
    """In m."""
    horizontal_velocity_noise: NoiseKeys = NoiseKeys()
    """In m/s, east and north each."""
    vertical_velocity_noise: NoiseKeys = NoiseKeys()
    """In m/s."""

    @property
    def position_noises(self) -> tuple[NoiseKeys, ...]:
        return self.horizontal_position_noise, self.horizontal_position_noise, self.vertical_position_noise

    @property
    def velocity_noises(self) -> tuple[NoiseKeys, ...]:
        return self.horizontal_velocity_noise, self.horizontal_velocity_noise, self.vertical_velocity_noise


_UNITS = {
    "latitude": "rad",
    "longitude": "rad",
    "altitude": "m",
    "velocity": "m/s",
    "position_ecef": "m",
    "velocity_ecef": "m/s",
}


@dataclass(frozen=True)
class GpsSample:
    """Without a fix, every number but the time is NaN."""

    time: float
    has_fix: bool
    latitude: float  # rad, geodetic
    longitude: float  # rad
    altitude: float  # above the ellipsoid
    velocity: Array  # against the turning Earth: east, north, up
    position_ecef: Array  # the same fix in Earth-fixed axes
    velocity_ecef: Array


class Gps(SensorDevice):
    def __init__(self, spec: SensorSpec[GpsKeys], context: DeviceContext) -> None:
        self._orbit = context.timetable.orbit
        if context.environment.medium.name == "water":  # which no orbit can go with
            text = f"the receiver '{spec.scoped_name}' has no fix, as it is not in orbit"
            context.notes.add("info", text, spec.where)
        elif self._orbit.is_free_space:
            text = f"the receiver '{spec.scoped_name}' has no fix, as free space has no Earth. Give an `orbit`."
            context.notes.add("warning", text, spec.where)
        else:
            note_if_unmeasured(self._orbit.epoch, 0.0, context.notes, spec.where)
        places = spec.settings.position_noises
        # It is the fix that is rounded, and not its error. A horizontal step is an arc of the equator.
        self._steps = [noise.precision / metres for noise, metres in zip(places, _METRES, strict=True)]
        unrounded = [noise.model_copy(update={"precision": 0.0}) for noise in places]
        self._noisy = spec.stream.channels([*unrounded, *spec.settings.velocity_noises])
        super().__init__(spec, {"fix": motion_output(spec, context, self._convert)})
        self.outputs["fix"]._units = _UNITS

    def _convert(self, motions: Motions) -> GpsSample:
        time, count = motions.time, len(motions.time)
        has_fix: Any = np.full(count, not self._orbit.is_free_space)
        if self._orbit.is_free_space:
            return GpsSample(time, has_fix, *np.full((3, count), np.nan), *np.full((3, count, 3), np.nan))
        earth_from_eci = eci_from_earth_fixed(self._orbit.epoch, time).mT
        position = rotated(earth_from_eci, motions.orbit[:, POSITION] + motions.own[:, POSITION])
        velocity = rotated(earth_from_eci, motions.orbit[:, VELOCITY] + motions.own[:, VELOCITY])
        velocity[:, :2] += EARTH_ROTATION_RATE * position[:, 1::-1] * (1, -1)  # less ω × r
        local = _east_north_up(*erfa.gc2gd(erfa.WGS84, position)[:2])
        read = self._noisy(time, np.hstack([np.zeros((count, 3)), rotated(local, velocity)]))
        place = erfa.gc2gd(erfa.WGS84, position + rotated(local.mT, read[:, :3]))
        longitude, latitude, altitude = (
            np.rint(part / step) * step if step and not self._spec.stream.is_muted else part
            for part, step in zip(place, self._steps, strict=True)
        )
        latitude = np.clip(latitude, -math.pi / 2, math.pi / 2)
        fixed = erfa.gd2gc(erfa.WGS84, longitude, latitude, altitude), rotated(local.mT, read[:, 3:])
        return GpsSample(time, has_fix, latitude, longitude, altitude, read[:, 3:], *fixed)

    def _topics(self, ros: RosNames) -> Iterator[Topic]:
        def fix(batch: GpsSample) -> Fields:
            return {
                "status.status": np.where(batch.has_fix, _FIX, _NO_FIX),
                "latitude": np.degrees(batch.latitude),
                "longitude": np.degrees(batch.longitude),
                "altitude": batch.altitude,
            }

        def velocity(batch: GpsSample) -> Fields:
            return {"twist.twist.linear": batch.velocity}

        spread = covariance(self._spec.settings.position_noises)
        yield self._topic(
            "",
            "sensor_msgs/msg/NavSatFix",
            "gps_fix",
            fix,
            status={"service": _SERVICE_GPS},
            position_covariance=spread,
            position_covariance_type=_COVARIANCE_DIAGONAL if any(spread) else _COVARIANCE_UNKNOWN,
        )
        twist = {"covariance": covariance([*self._spec.settings.velocity_noises, *[NoiseKeys()] * 3])}
        message = "geometry_msgs/msg/TwistWithCovarianceStamped"
        yield self._topic("/velocity", message, "gps_velocity", velocity, twist=twist)
        for name in self._names.aliases.get(quantity := "gps_velocity_vector", ()):
            topic = self._topic("", "geometry_msgs/msg/Vector3Stamped", quantity, lambda one: {"vector": one.velocity})
            yield replace(topic, name=name, recorded_by_default=False)


def _east_north_up(longitude: Array, latitude: Array) -> Array:
    """Return (n, 3, 3) matrices whose rows are those directions."""
    axes: Array = erfa.rx(math.pi / 2 - latitude, erfa.rz(math.pi / 2 + longitude, np.eye(3)))
    return axes


def _from_sdf(sdf: SdfSensor) -> dict[str, Any]:
    return {
        f"{axis}_{part}_noise": sdf.noise(*(f"{tag}/{part}_sensing/{axis}/noise" for tag in ("navsat", "gps")))
        for axis in ("horizontal", "vertical")
        for part in ("position", "velocity")
    }


GPS = SensorKind(GpsKeys, _from_sdf, Gps, has_axes=False)
