"""Devices that report one frame's motion against another, and push on it if it is on a link."""

import dataclasses
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from onorbit.base.arrays import Array
from onorbit.base.stateful import saved
from onorbit.devices.profiles.applied_wrenches import AppliedWrenches
from onorbit.model.description import SCOPE
from onorbit.parts.arguments import Timeout, ticks_in, vector_of
from onorbit.parts.device import Device
from onorbit.parts.frames.anchors import WORLD, Anchor
from onorbit.parts.frames.point_motion import ACCELERATION, ORIENTATION, SPIN, SPIN_RATE, VELOCITY, WIDTH, point_on
from onorbit.parts.frames.relative_motion import ECI, RelativeMotionProbe
from onorbit.parts.outputs import LoopOutput, Output
from onorbit.parts.topics import (
    Fields,
    RosNames,
    Subscription,
    Topic,
)
from onorbit.physics.clock import Clock

_RATES = ("velocity", "angular_velocity", "acceleration", "angular_acceleration")
# Each topic of a frame device: its message, that message's field, and the fields of a sample that fill it.
_MOTION_TOPICS = {
    "pose": ("PoseStamped", "pose", ("position", "orientation")),
    "twist": ("TwistStamped", "twist", ("velocity", "angular_velocity")),
    "acceleration": ("AccelStamped", "accel", ("acceleration", "angular_acceleration")),
}


@dataclass(frozen=True)
class MotionSample:
    """The origin and attitude of `from_frame` in `to_frame`. Every vector is in `to_frame`'s axes."""

    time: Any
    position: Array
    orientation: Array  # x, y, z, w
    velocity: Array
    angular_velocity: Array
    acceleration: Array
    angular_acceleration: Array

    def in_own_axes(self) -> Self:
        """Return the same pose, with the velocities and accelerations in `from_frame`'s axes."""
        back, real = -self.orientation[..., :3], self.orientation[..., 3:]

        def turned(vector: Array) -> Any:
            twice = 2 * np.cross(back, vector)
            return vector + real * twice + np.cross(back, twice)

        return dataclasses.replace(self, **{name: turned(getattr(self, name)) for name in _RATES})


@dataclass(frozen=True)
class Sight:
    """What a frame device measures."""

    source: Anchor
    target: Anchor = WORLD
    is_relative: bool = False
    rate: float | None = None


class ProfileDevice(Device):
    """A model's, link's or joints' device. Its topics are recorded by default only if a profile exports it."""

    _is_exported = False

    def __init__(self, name: str, outputs: Mapping[str, Output[Any]]) -> None:
        super().__init__(name, outputs)
        self._ros_name = "/devices", name.replace("/", " ")

    def _topic(self, *row: Any) -> Topic:
        [output] = self.outputs.values()
        return dataclasses.replace(Topic(*row), rate=output.rate, source=output, recorded_by_default=self._is_exported)


class FrameDevice(ProfileDevice):
    def __init__(self, name: str, clock: Clock, sight: Sight) -> None:
        super().__init__(name, {"motion": LoopOutput(clock, sight.rate, self._make_probe, _as_samples)})
        self.from_frame, self.to_frame = sight.source.name, sight.target.name
        self._clock, self._sight = clock, sight

    def _make_probe(self) -> RelativeMotionProbe:
        source, target = self._sight.source, self._sight.target
        return RelativeMotionProbe(
            width=WIDTH,
            source=point_on(self._clock.engine, source.body, source.pose),
            target=point_on(self._clock.engine, target.body, target.pose),
            # To count eci as fixed is to measure against it.
            is_relative=self._sight.is_relative or target.body == ECI,
        )

    def _about(self) -> str:
        return f"{self.from_frame} in {self.to_frame}"

    def _topics(self, ros: RosNames) -> Iterator[Topic]:
        header = {"header": {"frame_id": ros.frames.get(self.to_frame) or self.to_frame.replace(SCOPE, "/")}}
        for name, (kind, field, parts) in _MOTION_TOPICS.items():
            values, ends = partial(_message_fields, field, parts), (self.from_frame, self.to_frame)
            yield self._topic(
                f"{ros.prefix}/{name}", f"geometry_msgs/msg/{kind}", f"device_{name}", values, header, ends
            )


class LinkDevice(FrameDevice):
    _saved = saved(timeout="timeout")
    timeout = Timeout()

    def __init__(self, name: str, clock: Clock, sight: Sight, wrenches: AppliedWrenches) -> None:
        super().__init__(name, clock, sight)
        self._wrenches = wrenches

    def set_wrench(self, force: ArrayLike = (0, 0, 0), torque: ArrayLike = (0, 0, 0)) -> None:
        """Push at the origin of `from_frame` and in its axes, until the next command or for `timeout` seconds."""
        source = self._sight.source
        self._wrenches.apply(
            self.name,
            source.body,
            source.pose,
            vector_of(3, force, f"the force on '{self.name}'"),
            vector_of(3, torque, f"the torque on '{self.name}'"),
            ticks_in(self.timeout, self._clock.step),
        )

    def _subscriptions(self, ros: RosNames) -> Iterator[Subscription]:
        def push(message: Any) -> None:
            self.set_wrench(xyz(message.force), xyz(message.torque))

        yield Subscription(f"{ros.prefix}/wrench", "geometry_msgs/msg/Wrench", push)


def xyz(vector: Any) -> tuple[float, float, float]:
    """Of a ROS message."""
    return vector.x, vector.y, vector.z


def _message_fields(field: str, parts: tuple[str, ...], samples: MotionSample) -> Fields:
    return {field: np.hstack([getattr(samples, part) for part in parts])}


def _as_samples(time: Array, rows: Array) -> MotionSample:
    rates = (rows[:, at : at + 3] for at in (VELOCITY, SPIN, ACCELERATION, SPIN_RATE))
    return MotionSample(time, rows[:, :ORIENTATION], rows[:, ORIENTATION:VELOCITY], *rates)
