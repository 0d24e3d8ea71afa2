"""Devices that report one frame's motion against another, and push on it if it is on a link."""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, Self, get_args

import numpy as np
from numpy.typing import ArrayLike

from onorbit.base.arrays import Array
from onorbit.base.errors import InputError, Location, list_choices
from onorbit.base.pose import as_vector
from onorbit.base.stateful import saved
from onorbit.devices.profiles.applied_wrenches import AppliedWrenches
from onorbit.model.description import SCOPE
from onorbit.parts.arguments import Timeout, ticks_in, vector_of
from onorbit.parts.device import Device
from onorbit.parts.frames.anchors import WORLD, Anchor
from onorbit.parts.frames.point_motion import ACCELERATION, ORIENTATION, SPIN, SPIN_RATE, VELOCITY, WIDTH, point_on
from onorbit.parts.frames.relative_motion import ECI, RelativeMotionProbe
from onorbit.parts.outputs import MOTION_UNITS, LoopOutput, Output
from onorbit.parts.topics import (
    Fields,
    RosNames,
    Subscription,
    Topic,
)
from onorbit.physics.clock import Clock

Axes = Literal["to_frame", "rock"]
WrenchPoint = Literal["origin", "center_of_mass"]

_RATES = ("velocity", "angular_velocity", "acceleration", "angular_acceleration")
# Each topic of a frame device: its message, that message's field, and the fields of a sample that fill it.
_MOTION_TOPICS = {
    "pose": ("PoseStamped", "pose", ("position", "orientation")),
    "twist": ("TwistStamped", "twist", ("velocity", "angular_velocity")),
    "acceleration": ("AccelStamped", "accel", ("acceleration", "angular_acceleration")),
}


@dataclass(frozen=True)
class MotionSample:
    """The origin and attitude of `from_frame` in `to_frame`. Vectors are in `to_frame`'s axes by default."""

    time: Any
    position: Array
    orientation: Array  # x, y, z, w
    velocity: Array
    angular_velocity: Array
    acceleration: Array
    angular_acceleration: Array

    def in_own_axes(self) -> Self:
        """Return the same pose, with the velocities and accelerations in `from_frame`'s axes."""
        return self._turned(_RATES)

    def in_rock_axes(self) -> Self:
        """As `in_own_axes`, but the linear velocity stays in `to_frame`'s axes, as Rock reports it."""
        return self._turned(_RATES[1:])

    def _turned(self, names: Iterable[str]) -> Self:
        back, real = -self.orientation[..., :3], self.orientation[..., 3:]

        def turned(vector: Array) -> Any:
            twice = 2 * np.cross(back, vector)
            return vector + real * twice + np.cross(back, twice)

        return dataclasses.replace(self, **{name: turned(getattr(self, name)) for name in names})


@dataclass(frozen=True)
class Sight:
    """What a frame device measures."""

    source: Anchor
    target: Anchor = WORLD
    is_relative: bool = False
    rate: float | None = None
    axes: Axes = "to_frame"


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
        convert = _as_rock_samples if sight.axes == "rock" else _as_samples
        super().__init__(name, {"motion": LoopOutput(clock, sight.rate, self._make_probe, convert)})
        self.outputs["motion"]._units = MOTION_UNITS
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

    def __init__(
        self, name: str, clock: Clock, sight: Sight, wrenches: AppliedWrenches, wrench_at: WrenchPoint = "origin"
    ) -> None:
        super().__init__(name, clock, sight)
        self._wrenches, self._wrench_at = wrenches, wrench_at

    def set_wrench(
        self, force: ArrayLike = (0, 0, 0), torque: ArrayLike = (0, 0, 0), *, at: WrenchPoint | None = None
    ) -> None:
        """Push in the axes of `from_frame`, until the next command or for `timeout` seconds.

        The force acts `at` that frame's `origin`, or at the link's `center_of_mass` as in Rock. By default it is the
        origin, or an export's `wrench_at`.
        """
        body, frame = self._sight.source.body, self._sight.source.pose
        if one_of(WrenchPoint, at or self._wrench_at, "at") == "center_of_mass":
            mechanism = self._clock.engine.mechanism
            center = as_vector(mechanism.model.body_ipos[body])
            whole = mechanism.sections_with(mechanism.link_name(body))[0].link
            if whole.beam:  # its sections share one frame
                center = (whole.beam.length / 2, 0.0, 0.0)
                body = mechanism.section_at(whole.name, center).body
            frame = dataclasses.replace(frame, position=center)
        self._wrenches.apply(
            self.name,
            body,
            frame,
            vector_of(3, force, f"the force on '{self.name}'"),
            vector_of(3, torque, f"the torque on '{self.name}'"),
            ticks_in(self.timeout, self._clock.step),
        )

    def _subscriptions(self, ros: RosNames) -> Iterator[Subscription]:
        def push(message: Any) -> None:
            self.set_wrench(xyz(message.force), xyz(message.torque))

        yield Subscription(f"{ros.prefix}/wrench", "geometry_msgs/msg/Wrench", push)


def one_of(choices: Any, given: Any, argument: str) -> Any:
    """`choices` is a `Literal`."""
    if given not in get_args(choices):
        raise InputError(f"cannot be {given!r}", Location(key=argument), list_choices(str(given), get_args(choices)))
    return given


def xyz(vector: Any) -> tuple[float, float, float]:
    """Of a ROS message."""
    return vector.x, vector.y, vector.z


def _message_fields(field: str, parts: tuple[str, ...], samples: MotionSample) -> Fields:
    return {field: np.hstack([getattr(samples, part) for part in parts])}


def _as_samples(time: Array, rows: Array) -> MotionSample:
    rates = (rows[:, at : at + 3] for at in (VELOCITY, SPIN, ACCELERATION, SPIN_RATE))
    return MotionSample(time, rows[:, :ORIENTATION], rows[:, ORIENTATION:VELOCITY], *rates)


def _as_rock_samples(time: Array, rows: Array) -> MotionSample:
    return _as_samples(time, rows).in_rock_axes()
