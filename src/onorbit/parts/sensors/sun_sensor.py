"""A sun sensor. It looks along its x axis, and gives the direction of the Sun's centre in its own axes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.keys import Keys
from onorbit.environment.local import eclipse_fraction, sun_direction
from onorbit.parts.frames.point_motion import point_on
from onorbit.parts.kind import DeviceContext
from onorbit.parts.outputs import LoopOutput
from onorbit.parts.sensors.attitudes import in_own_axes, with_errors
from onorbit.parts.sensors.own_motion import WIDTH, Motions, OwnMotionProbe
from onorbit.parts.sensors.sdf_settings import SdfSensor, custom_paths
from onorbit.parts.sensors.sensor import SensorDevice, SensorKind, SensorSpec
from onorbit.parts.sensors.settings import ConeAngle, NoiseKeys
from onorbit.parts.topics import BOOL, NUMBER, RosNames, Topic
from onorbit.physics.samples import ORIENTATION, POSITION

_STATUSES = np.array(["tracking", "shaded", "out_of_view", "eclipse"])
MOST_HIDDEN = 0.5  # of the Sun's disc, at which it still tracks


class SunSensorKeys(Keys):
    field_of_view: ConeAngle = math.radians(120)
    """The whole angle of the cone that it sees, about x, in rad."""
    noise: NoiseKeys = NoiseKeys()
    """In rad, about each axis across the line to the Sun."""
    shading: bool = True
    """Whether the shapes of its own craft and of others can hide the Sun."""


@dataclass(frozen=True)
class SunSensorSample:
    time: float
    direction: Array  # a unit vector in the sensor's axes; NaN unless `valid`
    illumination: float  # of a cell that faces x, as a share of that in full sunlight straight ahead
    valid: bool
    status: str  # "tracking", or why not: "eclipse", "out_of_view" or "shaded"


class SunSensor(SensorDevice):
    def __init__(self, spec: SensorSpec[SunSensorKeys], context: DeviceContext) -> None:
        self._settings, self._context = spec.settings, context
        self._noisy = spec.stream.channels([spec.settings.noise] * 3)
        super().__init__(spec, {"sun": LoopOutput(context.clock, spec.rate, self._make_probe, self._convert)})

    def _make_probe(self) -> OwnMotionProbe:
        sensor = point_on(self._context.engine, self._spec.body, self._spec.true_pose)
        if not self._settings.shading:
            return OwnMotionProbe(width=WIDTH, sensor=sensor)
        from onorbit.parts.sensors.optical.sun_ray import sun_ray_probe

        return sun_ray_probe(self._context, self._spec, sensor, self._least_cosine)

    @cached_property
    def _least_cosine(self) -> float:
        return math.cos(min(self._settings.field_of_view / 2, math.pi))

    def _convert(self, time: Any, rows: Array) -> SunSensorSample:
        motions, orbit = Motions(time, rows[:, :WIDTH]), self._context.timetable.orbit
        place = motions.orbit[:, POSITION] + motions.own[:, POSITION]
        true = in_own_axes(motions.own[:, ORIENTATION], sun_direction(orbit, time, place))
        hidden = eclipse_fraction(orbit, time, place)
        status = rows[:, WIDTH:].any(axis=1).astype(int)
        status[true[:, 0] < self._least_cosine] = 2
        illumination: Any = np.where(status == 0, (1 - hidden) * np.maximum(true[:, 0], 0.0), 0.0)
        status[hidden > MOST_HIDDEN] = 3
        error = with_errors(np.tile([0.0, 0, 0, 1], (len(time), 1)), self._noisy(time, np.zeros_like(true)))
        direction = np.where(status[:, None] == 0, in_own_axes(error, true), np.nan)
        return SunSensorSample(time, direction, illumination, status == 0, _STATUSES[status])

    def _topics(self, ros: RosNames) -> Iterator[Topic]:
        yield self._topic("", "geometry_msgs/msg/Vector3Stamped", "sun_vector", lambda one: {"vector": one.direction})
        yield self._topic("/illumination", NUMBER, "sun_illumination", lambda one: {"data": one.illumination})
        yield self._topic("/valid", BOOL, "sun_valid", lambda one: {"data": one.valid})


def _from_sdf(sdf: SdfSensor) -> dict[str, Any]:
    paths = partial(custom_paths, "sun_sensor")
    view, shading = sdf.number(*paths("field_of_view")), sdf.flag(*paths("shading"))
    return {"field_of_view": view, "noise": sdf.noise(*paths("noise")), "shading": shading}


SUN_SENSOR = SensorKind(SunSensorKeys, _from_sdf, SunSensor)
