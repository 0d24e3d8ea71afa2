"""An inertial measurement unit.

It reads the specific force f = a + a₀ − g(r + ρ), where a is its acceleration in world, a₀ that of world's origin r,
and ρ its place. In free fall a₀ = g(r), so a point that falls freely reads zero.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.keys import Keys
from onorbit.parts.frames.point_motion import point_on
from onorbit.parts.kind import DeviceContext
from onorbit.parts.outputs import LoopOutput
from onorbit.parts.sensors.attitudes import in_own_axes, with_errors
from onorbit.parts.sensors.increments import (
    AXES,
    FIRST_ORIGIN,
    FIRST_PLACE,
    GAIN,
    LONGEST_PIECE,
    SPAN,
    TURN,
    IncrementProbe,
    IncrementTap,
    nothing_carried,
)
from onorbit.parts.sensors.own_motion import WIDTH, Motions, OwnMotionProbe
from onorbit.parts.sensors.sdf_settings import SdfSensor
from onorbit.parts.sensors.sensor import SensorDevice, SensorKind, SensorSpec
from onorbit.parts.sensors.settings import NO_AXIS_NOISE, AxisNoise, AxisRange, Offset, covariance, saturated
from onorbit.parts.topics import (
    Fields,
    RosNames,
    Topic,
)
from onorbit.physics.frames import motion_in_frame
from onorbit.physics.samples import ANGULAR_VELOCITY, ORIENTATION, POSITION
from onorbit.physics.tap import Tap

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
    angular_velocity_range: AxisRange | None = None
    """In rad/s, for all three axes or for each. A reading saturates there."""
    linear_acceleration_range: AxisRange | None = None
    """In m/s², for all three axes or for each. A reading saturates there."""
    yaw_drift: Offset = 0.0
    """In rad/s: the orientation drifts about the z of its frame, from time 0 on."""
    message: Literal["imu", "twist", "accel"] = "imu"
    """Its topic is an Imu, or the gyro's TwistWithCovarianceStamped, or the AccelWithCovarianceStamped."""


_UNITS = {"angular_velocity": "rad/s", "linear_acceleration": "m/s²", "delta_angle": "rad", "delta_velocity": "m/s"}


@dataclass(frozen=True)
class ImuSample:
    time: float
    orientation: Array  # in `orientation_frame`; NaN if that is none
    angular_velocity: Array  # against the stars, in the sensor's axes
    linear_acceleration: Array  # the specific force, in the sensor's axes
    delta_angle: Array = field(default_factory=lambda: np.zeros(3))  # the integrals of those two since the last sample
    delta_velocity: Array = field(default_factory=lambda: np.zeros(3))


class _ImuOutput(LoopOutput[ImuSample]):
    """A tap has the means over its period. A reading by itself has no period, and so is of that instant."""

    _averages = True

    def __init__(
        self, spec: SensorSpec[ImuKeys], context: DeviceContext, channel: int, convert: Callable[..., ImuSample]
    ) -> None:
        self._point, self._channel = partial(point_on, context.engine, spec.body, spec.true_pose), channel
        super().__init__(
            context.clock,
            spec.rate,
            lambda: OwnMotionProbe(width=WIDTH, sensor=self._point(), channel=channel),
            convert,
        )

    def _tap(self, rate: float) -> Tap[Any]:
        probe = IncrementProbe(
            width=WIDTH,
            sensor=self._point(),
            channel=self._channel,
            carried=nothing_carried(),
            longest_piece=self._clock.period(1 / LONGEST_PIECE) if self._clock.engine.long_steps else 0,
        )
        return IncrementTap(self._clock, rate, probe, self._convert)


class Imu(SensorDevice):
    def __init__(self, spec: SensorSpec[ImuKeys], context: DeviceContext) -> None:
        settings, environment, orbit = spec.settings, context.environment, context.timetable.orbit
        self._frame, self._environment = settings.orientation_frame, environment
        self._period = context.clock.period(spec.rate) * context.step if spec.rate else context.step
        # Whatever switches the pull on the links off switches it off for the proof mass too.
        is_pulled = environment.relative_motion and not orbit.is_free_space
        self._has_field, self._epoch, channel = is_pulled and environment.gravity.mu > 0, orbit.epoch, -1
        if is_pulled and orbit.powered:
            channel = context.timetable.add(3, lambda times, at: at.acceleration - self._field(times)(at.position))
        noises = (*settings.angular_velocity_noise, *settings.linear_acceleration_noise, *settings.orientation_noise)
        self._ranges = settings.angular_velocity_range, settings.linear_acceleration_range, None
        self._noisy = spec.stream.channels(noises)
        super().__init__(spec, {"imu": _ImuOutput(spec, context, channel, self._convert)})
        self.outputs["imu"]._units = _UNITS

    def _convert(self, time: Any, rows: Array, sums: Array | None = None) -> ImuSample:
        motions, true, spans = Motions(time, rows), np.zeros((len(time), 9)), np.full((len(time), 1), self._period)
        attitude = motions.own[:, ORIENTATION]
        falling = self._free_fall(time, motions.own[:, POSITION], motions.orbit[:, POSITION])
        true[:, :3] = in_own_axes(attitude, motions.own[:, ANGULAR_VELOCITY])
        true[:, 3:6] = in_own_axes(attitude, motions.acceleration + motions.channel - falling)
        if sums is not None:
            spans, axes = sums[:, SPAN, None], sums[:, AXES:FIRST_PLACE].reshape(-1, 3, 3)
            origin = np.where(spans > 0, sums[:, FIRST_ORIGIN:], motions.orbit[:, POSITION])  # 0.1 stored no sums
            falling += self._free_fall(time - spans[:, 0], sums[:, FIRST_PLACE:FIRST_ORIGIN], origin)
            gained = sums[:, GAIN:AXES] - (axes * falling[:, :, None]).sum(axis=1) / 2
            np.divide(np.hstack([sums[:, TURN:GAIN], gained]), spans, out=true[:, :6], where=spans > 0)
        read = saturated(self._noisy(time, true), true, *self._ranges)
        if self._frame == "lvlh":
            attitude = motion_in_frame(motions.own[:, None], motions.orbit, "lvlh")[:, 0, ORIENTATION]
        if drift := self._spec.settings.yaw_drift:
            attitude = with_errors(attitude, in_own_axes(attitude, np.outer(time, (0.0, 0.0, drift))))
        orientation = np.full_like(attitude, np.nan) if self._frame == "none" else with_errors(attitude, read[:, 6:])
        return ImuSample(time, orientation, read[:, :3], read[:, 3:6], spans * read[:, :3], spans * read[:, 3:6])

    def _free_fall(self, time: Array, place: Array, origin: Array) -> Array:
        """The acceleration of a free particle there, against an origin that falls too."""
        pull = self._field(time)
        return self._environment.medium.gravity + (pull(origin + place) - pull(origin))

    def _field(self, time: Array) -> Callable[[Array], Array]:
        return self._environment.gravity.at(self._epoch, time).acceleration if self._has_field else np.zeros_like

    def _topics(self, ros: RosNames) -> Iterator[Topic]:
        keys, has_orientation = self._spec.settings, self._frame != "none"

        def values(batch: ImuSample) -> Fields:
            return {
                "orientation": batch.orientation if has_orientation else (0.0, 0.0, 0.0, 1.0),
                "angular_velocity": batch.angular_velocity,
                "linear_acceleration": batch.linear_acceleration,
            }

        if keys.message != "imu":
            yield self._single_topic(keys)
        yield self._topic(
            "" if keys.message == "imu" else "/imu",
            "sensor_msgs/msg/Imu",
            "imu",
            values,
            orientation_covariance=covariance(keys.orientation_noise) if has_orientation else _NOT_MEASURED,
            angular_velocity_covariance=covariance(keys.angular_velocity_noise),
            linear_acceleration_covariance=covariance(keys.linear_acceleration_noise),
        )

    def _single_topic(self, keys: ImuKeys) -> Topic:
        """The gyro's or the accelerometer's readings alone."""
        name, is_gyro = keys.message, keys.message == "twist"
        part, field = ("angular", "angular_velocity") if is_gyro else ("linear", "linear_acceleration")
        noises = (
            NO_AXIS_NOISE + keys.angular_velocity_noise if is_gyro else keys.linear_acceleration_noise + NO_AXIS_NOISE
        )
        return self._topic(
            "",
            f"geometry_msgs/msg/{name.title()}WithCovarianceStamped",
            f"imu_{name}",
            lambda batch: {f"{name}.{name}.{part}": getattr(batch, field)},
            **{name: {"covariance": covariance(noises)}},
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
        # From Stonefish's reader.
        "angular_velocity_range": sdf.numbers(3, "imu/angular_velocity/onorbit:range"),
        "linear_acceleration_range": sdf.numbers(3, "imu/linear_acceleration/onorbit:range"),
        "yaw_drift": sdf.number("imu/onorbit:yaw_drift"),
        "message": sdf.text("imu/onorbit:message"),
    }


IMU = SensorKind(ImuKeys, _from_sdf, Imu)
