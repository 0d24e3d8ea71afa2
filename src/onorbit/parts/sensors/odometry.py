"""Odometry: the pose and velocity of the sensor's frame in world, with noise that does not add up."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.keys import Keys
from onorbit.base.names import look_up
from onorbit.base.pose import Pose
from onorbit.base.stateful import Saved, fill_absent
from onorbit.model.description import SCOPE
from onorbit.parts.frames.anchors import REFERENCE_FRAMES, Anchor
from onorbit.parts.frames.point_motion import WIDTH, point_on
from onorbit.parts.frames.relative_motion import RelativeMotionProbe
from onorbit.parts.kind import DeviceContext
from onorbit.parts.outputs import MOTION_UNITS, LoopOutput
from onorbit.parts.sensors.attitudes import in_own_axes, with_errors
from onorbit.parts.sensors.sdf_settings import SdfSensor
from onorbit.parts.sensors.sensor import SensorDevice, SensorKind, SensorSpec
from onorbit.parts.sensors.settings import NO_AXIS_NOISE, AxisNoise, Offset, covariance
from onorbit.parts.topics import Fields, RosNames, Topic
from onorbit.physics.samples import ANGULAR_VELOCITY, ORIENTATION, POSITION, VELOCITY

_QUANTITIES = ("position", "orientation", "velocity", "angular_velocity")


class OdometryKeys(Keys):
    position_noise: AxisNoise = NO_AXIS_NOISE
    """In m, for all three axes of world or for each."""
    orientation_noise: AxisNoise = NO_AXIS_NOISE
    """In rad about the sensor's own axes, for all three or for each."""
    velocity_noise: AxisNoise = NO_AXIS_NOISE
    """In m/s, for all three axes or for each."""
    angular_velocity_noise: AxisNoise = NO_AXIS_NOISE
    """In rad/s, for all three axes or for each."""
    twist_axes: Literal["sensor", "world"] = "sensor"
    """Whose axes the two velocities are in."""
    world_frame_id: str = "world"
    """What its messages call the world frame."""
    reference: str | None = None
    """A link of its model, or lvlh, to measure against in place of world."""
    xyz_offset: tuple[Offset, Offset, Offset] = (0.0, 0.0, 0.0)
    """Added to the position, in m and in the axes that it is measured in."""
    rpy_offset: tuple[Offset, Offset, Offset] = (0.0, 0.0, 0.0)
    """A further turn of the orientation, in rad about those axes."""


@dataclass(frozen=True)
class OdometrySample:
    time: float
    position: Array
    orientation: Array
    velocity: Array
    angular_velocity: Array


class Odometry(SensorDevice):
    def __init__(self, spec: SensorSpec[OdometryKeys], context: DeviceContext) -> None:
        self._noises = [noise for name in _QUANTITIES for noise in getattr(spec.settings, f"{name}_noise")]
        self._noisy = spec.stream.channels(self._noises)
        self._reference = reference = _reference(spec, context)

        def make_probe() -> RelativeMotionProbe:
            source = point_on(context.engine, spec.body, spec.true_pose)
            target = point_on(context.engine, reference.body, reference.pose)
            return RelativeMotionProbe(width=WIDTH, source=source, target=target, is_relative=True)

        super().__init__(spec, {"odometry": LoopOutput(context.clock, spec.rate, make_probe, self._convert)})
        self.outputs["odometry"]._units = MOTION_UNITS

    def _convert(self, time: Any, own: Array) -> OdometrySample:
        settings = self._spec.settings
        attitude, twist = own[:, ORIENTATION], [own[:, VELOCITY], own[:, ANGULAR_VELOCITY]]
        if settings.twist_axes == "sensor":
            twist = [in_own_axes(attitude, part) for part in twist]
        if any(settings.rpy_offset):
            x, y, z, w = Pose.from_rpy((0, 0, 0), settings.rpy_offset).orientation
            attitude = attitude @ np.array([[w, z, -y, -x], [-z, w, x, -y], [y, -x, w, -z], [x, y, z, w]])
        true = np.hstack([own[:, POSITION] + settings.xyz_offset, np.zeros((len(own), 3)), *twist])
        position, error, velocity, spin = np.hsplit(self._noisy(time, true), 4)
        return OdometrySample(time, position, with_errors(attitude, error), velocity, spin)

    def _topics(self, ros: RosNames) -> Iterator[Topic]:
        name = self._reference.name
        yield self._topic(
            "",
            "nav_msgs/msg/Odometry",
            "odometry",
            _message_fields,
            header={"frame_id": self._spec.settings.world_frame_id if name == "world" else ros.frames.get(name, name)},
            child_frame_id=self._names.frame_id,
            pose={"covariance": covariance(self._noises[:6])},
            twist={"covariance": covariance(self._noises[6:])},
        )

    def _make_room(self, state: Saved) -> None:
        fill_absent(state, noise_salt=np.zeros(1, np.uint64))  # version 0.1 left a file's odometry out


def _reference(spec: SensorSpec[OdometryKeys], context: DeviceContext) -> Anchor:
    prefix, wanted = spec.model + SCOPE, spec.settings.reference or "world"
    links = {name: link.body for name, link in context.mechanism.links.items() if name.startswith(prefix)}
    frames = {name.removeprefix(prefix): Anchor(name, body) for name, body in links.items()} | REFERENCE_FRAMES
    return look_up(wanted, frames, "link or frame", spec.where)


def _message_fields(batch: OdometrySample) -> Fields:
    return {
        "pose.pose": np.hstack([batch.position, batch.orientation]),
        "twist.twist": np.hstack([batch.velocity, batch.angular_velocity]),
    }


def _from_sdf(sdf: SdfSensor) -> dict[str, Any]:
    """SDF has no such sensor, so these come from other readers."""
    noises = {f"{name}_noise": sdf.axis_noise(f"odometry/{name}") for name in _QUANTITIES}
    offsets = {key: sdf.numbers(3, f"odometry/{key}") for key in ("xyz_offset", "rpy_offset")}
    return (
        noises | offsets | {key: sdf.text(f"odometry/{key}") for key in ("twist_axes", "world_frame_id", "reference")}
    )


ODOMETRY = SensorKind(OdometryKeys, _from_sdf, Odometry)
