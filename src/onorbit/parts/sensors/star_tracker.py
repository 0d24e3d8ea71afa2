"""A star tracker. It looks along its x axis, as SDF's cameras do, and gives its attitude in eci."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, NonNegativeFloat, PositiveFloat

from onorbit.base.arrays import Array
from onorbit.base.keys import KeyProblem, Keys
from onorbit.environment.sun import sun_position, sunlit_fraction
from onorbit.orbit.constants import EARTH_RADIUS
from onorbit.parts.kind import DeviceContext
from onorbit.parts.sensors.attitudes import in_own_axes, with_errors
from onorbit.parts.sensors.own_motion import Motions, motion_output
from onorbit.parts.sensors.sdf_settings import SdfSensor, custom_paths
from onorbit.parts.sensors.sensor import SensorDevice, SensorKind, SensorSpec
from onorbit.parts.sensors.settings import NoiseKeys
from onorbit.parts.topics import (
    BOOL,
    RosNames,
    Topic,
)
from onorbit.physics.samples import ANGULAR_VELOCITY, ORIENTATION, POSITION

_STATUSES = np.array(["tracking", "too_fast", "earth", "sun"])


def _in_radians(angle: float) -> float:
    if angle > math.pi:
        raise KeyProblem(f"{angle:g} is more than π", f"Give radians: {angle:g}° is {math.radians(angle):.3g}.")
    return angle


Angle = Annotated[NonNegativeFloat, AfterValidator(_in_radians)]


class StarTrackerKeys(Keys):
    cross_axis_noise: NoiseKeys = NoiseKeys()
    """In rad, about y and z each."""
    roll_noise: NoiseKeys = NoiseKeys()
    """In rad, about the boresight, which is x."""
    sun_exclusion: Angle = math.radians(30)
    """The least angle from the boresight to the Sun's centre, in rad."""
    earth_exclusion: Angle = math.radians(20)
    """The least angle from the boresight to the Earth's limb, in rad."""
    max_angular_speed: PositiveFloat | None = None
    """The fastest turn at which it still tracks, in rad/s. By default there is no limit."""


@dataclass(frozen=True)
class StarTrackerSample:
    time: float
    orientation: Array  # in eci; NaN unless `valid`
    valid: bool
    status: str  # "tracking", or why not: "sun", "earth" or "too_fast"


class StarTracker(SensorDevice):
    def __init__(self, spec: SensorSpec[StarTrackerKeys], context: DeviceContext) -> None:
        self._settings, self._orbit = spec.settings, context.timetable.orbit
        self._noisy = spec.stream.channels([spec.settings.roll_noise, *[spec.settings.cross_axis_noise] * 2])
        super().__init__(spec, {"attitude": motion_output(spec, context, self._convert)})

    def _convert(self, motions: Motions) -> StarTrackerSample:
        settings, time, attitude = self._settings, motions.time, motions.own[:, ORIENTATION]
        place, sun = motions.orbit[:, POSITION] + motions.own[:, POSITION], sun_position(self._orbit.epoch, time)
        spin = np.linalg.norm(motions.own[:, ANGULAR_VELOCITY], axis=1)
        status = (spin > (settings.max_angular_speed or math.inf)).astype(int)
        sees_sun = _off_boresight(attitude, sun - place) < settings.sun_exclusion
        if not self._orbit.is_free_space:
            limb = np.arcsin(EARTH_RADIUS / np.maximum(np.linalg.norm(place, axis=1), EARTH_RADIUS))
            status[_off_boresight(attitude, -place) < limb + settings.earth_exclusion] = 2
            sees_sun &= sunlit_fraction(place, sun) > 0
        status[sees_sun] = 3
        orientation = with_errors(attitude, self._noisy(time, np.zeros((len(time), 3))))
        orientation[status > 0] = np.nan
        return StarTrackerSample(time, orientation, status == 0, _STATUSES[status])

    def _topics(self, ros: RosNames) -> Iterator[Topic]:
        message, in_eci = "geometry_msgs/msg/QuaternionStamped", {"frame_id": "eci"}
        yield self._topic("", message, "star_attitude", lambda batch: {"quaternion": batch.orientation}, header=in_eci)
        yield self._topic("/valid", BOOL, "star_valid", lambda batch: {"data": batch.valid})


def _off_boresight(attitude: Array, direction_world: Array) -> Array:
    x, y, z = np.array(in_own_axes(attitude, direction_world).T, order="C")
    angle: Array = np.arctan2(np.hypot(y, z), x)
    return angle


def _from_sdf(sdf: SdfSensor) -> dict[str, Any]:
    paths = partial(custom_paths, "star_tracker")
    noises = {f"{name}_noise": sdf.noise(*paths(f"{name}/noise")) for name in ("cross_axis", "roll")}
    limits = {key: sdf.number(*paths(key)) for key in ("sun_exclusion", "earth_exclusion", "max_angular_speed")}
    return {**noises, **limits}


STAR_TRACKER = SensorKind(StarTrackerKeys, _from_sdf, StarTracker)
