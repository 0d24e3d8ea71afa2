"""A three-axis magnetometer. It reads the Earth's field, and none of the craft's own."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from onorbit.base.arrays import Array
from onorbit.base.keys import Keys
from onorbit.environment.igrf import check_dates
from onorbit.environment.local import magnetic_field
from onorbit.parts.kind import DeviceContext
from onorbit.parts.sensors.attitudes import in_own_axes
from onorbit.parts.sensors.own_motion import Motions, motion_output
from onorbit.parts.sensors.sdf_settings import SdfSensor
from onorbit.parts.sensors.sensor import SensorDevice, SensorKind, SensorSpec
from onorbit.parts.sensors.settings import NO_AXIS_NOISE, AxisNoise, covariance
from onorbit.parts.topics import Fields, RosNames, Topic
from onorbit.physics.samples import ORIENTATION, POSITION

LARGEST_LIKELY_NOISE = 1e-5  # T: a third of the field in low orbit


class MagnetometerKeys(Keys):
    noise: AxisNoise = NO_AXIS_NOISE
    """In T."""


@dataclass(frozen=True)
class MagnetometerSample:
    time: float
    magnetic_field: Array  # T, in the sensor's axes


class Magnetometer(SensorDevice):
    def __init__(self, spec: SensorSpec[MagnetometerKeys], context: DeviceContext) -> None:
        self._orbit, noises = context.timetable.orbit, spec.settings.noise
        if self._orbit.is_free_space:
            text = f"the magnetometer '{spec.scoped_name}' reads no field, as free space has no Earth. Give an `orbit`."
            context.notes.add("warning", text, spec.where)
        else:
            check_dates(self._orbit.epoch, 0.0, context.keys.duration or 0.0, spec.where)
        if (noise := max(max(each.stddev, each.bias_stddev) for each in noises)) >= LARGEST_LIKELY_NOISE:
            text = f"the noise of '{spec.scoped_name}', {noise:g} T, drowns the Earth's field. A gauss is 1e-4 T."
            context.notes.add("warning", text, spec.where)
        self._noisy = spec.stream.channels(noises)
        output = motion_output(spec, context, self._convert)
        output._units = {"magnetic_field": "T"}
        super().__init__(spec, {"field": output})

    def _convert(self, motions: Motions) -> MagnetometerSample:
        time = motions.time
        field = magnetic_field(self._orbit, time, motions.orbit[:, POSITION] + motions.own[:, POSITION])
        return MagnetometerSample(time, self._noisy(time, in_own_axes(motions.own[:, ORIENTATION], field)))

    def _topics(self, ros: RosNames) -> Iterator[Topic]:
        def values(batch: MagnetometerSample) -> Fields:
            return {"magnetic_field": batch.magnetic_field}

        spread = covariance(self._spec.settings.noise)
        yield self._topic("", "sensor_msgs/msg/MagneticField", "magnetometer", values, magnetic_field_covariance=spread)


def _from_sdf(sdf: SdfSensor) -> dict[str, Any]:
    return {"noise": sdf.axis_noise("magnetometer")}


MAGNETOMETER = SensorKind(MagnetometerKeys, _from_sdf, Magnetometer)
