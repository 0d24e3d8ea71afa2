"""The keys of a target."""

import math
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from onorbit.base.keys import KeyProblem, Keys, as_list
from onorbit.control.values import LARGEST, Amount, Direction, Hertz, Orientation, Positive, Triple, as_switched

MAX_WAYPOINTS = 100_000
MAX_SHAPED = 4  # frequencies

ShaperType = Literal["zv", "zvd"]


class ShapingKeys(Keys):
    type: ShaperType = "zvd"
    """ZV adds half a period of each frequency to a move. ZVD adds a whole one, and forgives a wrong frequency."""
    frequency: (
        Annotated[tuple[Hertz, ...], BeforeValidator(as_list), Field(min_length=1, max_length=MAX_SHAPED)] | None
    ) = None
    """One or several that a move should not excite, in Hz. By default those of the craft's strongest modes."""
    damping_ratio: Annotated[float, Field(ge=0, le=0.9)] | None = None
    """Of the modes at `frequency`. By default 0."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.damping_ratio is not None and not self.frequency:
            raise KeyProblem("goes only with `frequency`", "Remove it: the modes have their own.", ["damping_ratio"])
        return self


def _as_shaping(given: Any) -> Any:
    return {"type": given} if isinstance(given, str) else as_switched(given)


Shaping = Annotated[
    ShapingKeys | None, BeforeValidator(_as_shaping, json_schema_input_type=ShapingKeys | ShaperType | bool | None)
]


class OffsetKeys(Keys):
    position: Triple = (0.0, 0.0, 0.0)
    """A shift in m, in the axes of the pose so far."""
    orientation: Orientation = (0.0, 0.0, 0.0, 1.0)
    """A turn as x, y, z, w, in the axes of the pose so far."""


class WaypointKeys(Keys):
    time: Amount
    """When it is reached, in s from when the target begins."""
    position: Triple | None = None
    """In m, in the target's frame. By default it stays as it was."""
    orientation: Orientation | None = None
    """As x, y, z, w, in the target's frame. By default it stays as it was."""


class CircleKeys(Keys):
    radius: Positive
    """In m."""
    period: Positive
    """The time of one turn at full speed, in s."""
    normal: Direction = (0.0, 0.0, 1.0)
    """The axis about which it runs anticlockwise, in the target's frame."""
    center: Triple | None = None
    """In m, in the target's frame. By default the circle begins where the controlled frame is."""
    start: Direction | None = None
    """The direction from the centre to where it begins. By default, the frame's axis that is nearest its plane."""
    turns: Positive | None = None
    """How many times it goes round. By default for ever."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.start and abs(math.fsum(a * b for a, b in zip(self.start, self.normal, strict=True))) > 1 - 1 / LARGEST:
            raise KeyProblem("has no part in the circle's plane", "Give a direction across `normal`.", ["start"])
        return self


class TargetNoiseKeys(Keys):
    position: Amount = 0.0
    """The standard deviation along each axis, in m."""
    angle: Amount = 0.0
    """The standard deviation about each axis, in rad."""
    velocity: Amount = 0.0
    """The standard deviation along each axis, in m/s."""
    angular_velocity: Amount = 0.0
    """The standard deviation about each axis, in rad/s."""


class TargetKeys(Keys):
    """The limits and `noise` keep their values from one target to the next."""

    frame: str | None = None
    """What the target is given in: lvlh (the default), world, sun, nadir, a model, link, frame or marker tracker."""
    axes: str | None = None
    """A frame whose axes replace those of `frame`."""
    position: Triple | Literal["hold"] | None = None
    """In m, or `hold`. By default it holds in lvlh and world, and is the origin of any other frame."""
    orientation: Orientation | Literal["hold"] | None = None
    """As x, y, z, w, or `hold`. By default it holds in lvlh and world, and is that of any other frame."""
    velocity: Triple | None = None
    """At which the position moves on from when the target begins, in m/s in the target's frame."""
    angular_velocity: Triple | None = None
    """At which the orientation turns on, in rad/s in the target's frame."""
    waypoints: Annotated[tuple[WaypointKeys, ...], Field(max_length=MAX_WAYPOINTS)] = ()
    """Timed poses, joined by quintics."""
    circle: CircleKeys | None = None
    """A circle to go round, once the approach has ended."""
    offset: OffsetKeys = Field(default_factory=OffsetKeys)
    """A pose that is applied last, in the axes of the pose so far."""
    speed: Positive | None = None
    """The approach's top speed, in m/s. By default as last given, or else 0.1."""
    acceleration: Positive | None = None
    """The approach's, in m/s². By default as last given, or else 0.05 or what the thrusters allow."""
    angular_speed: Positive | None = None
    """The approach's, in rad/s. By default as last given, or else 0.2 or what the actuators allow."""
    angular_acceleration: Positive | None = None
    """The approach's, in rad/s². By default as last given, or else 0.1 or what the actuators allow."""
    noise: TargetNoiseKeys | None = None
    """White navigation noise, drawn at each run of the controller. By default it keeps its value, at first none."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        for key in ("position", "circle"):
            if self.waypoints and getattr(self, key) is not None:
                raise KeyProblem("cannot go with `waypoints`", "Remove one of them.", [key])
        for key in ("velocity", "angular_velocity"):
            if (self.waypoints or self.circle) and getattr(self, key) is not None:
                raise KeyProblem("cannot go with `waypoints` or `circle`", "Remove it: they have their own.", [key])
        if self.circle and self.position is not None:
            raise KeyProblem("cannot go with `circle`", "Give the circle's `center`.", ["position"])
        if self.orientation is not None and any(point.orientation for point in self.waypoints):
            raise KeyProblem("is given by the waypoints too", "Remove it here or there.", ["orientation"])
        for index, (first, second) in enumerate(pairwise(self.waypoints), 1):
            if second.time < first.time + 1e-6:
                raise KeyProblem("is not after the one before", "Let the times rise.", ["waypoints", index, "time"])
        return self
