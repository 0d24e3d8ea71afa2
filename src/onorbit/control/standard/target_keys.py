"""The keys of a target."""

import math
from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from onorbit.base.pose import Quaternion, as_unit_quaternion
from onorbit.base.section import KeyProblem, Section, near_unit_length

LARGEST = 1e9
MAX_WAYPOINTS = 100_000

Number = Annotated[float, Field(ge=-LARGEST, le=LARGEST)]
Amount = Annotated[float, Field(ge=0, le=LARGEST)]
Positive = Annotated[float, Field(ge=1 / LARGEST, le=LARGEST)]
Triple = tuple[Number, Number, Number]
Orientation = Annotated[Quaternion, near_unit_length(2), AfterValidator(as_unit_quaternion)]


class PoseKeys(Section):
    position: Triple = (0.0, 0.0, 0.0)
    orientation: Orientation = (0.0, 0.0, 0.0, 1.0)


class WaypointKeys(Section):
    """A part that is left out stays as it was."""

    time: Amount  # since the target was given
    position: Triple | None = None
    orientation: Orientation | None = None


class CircleKeys(Section):
    radius: Positive
    period: Positive  # s per turn, at full speed
    normal: Triple = (0.0, 0.0, 1.0)  # it runs anticlockwise about this
    center: Triple | None = None  # by default, so that it begins where the controlled frame is
    start: Triple | None = None  # the direction from the centre to its beginning
    turns: Positive | None = None  # by default, for ever

    @model_validator(mode="after")
    def _check(self) -> Self:
        if math.hypot(*self.normal) < 1 / LARGEST:
            raise KeyProblem("has no direction", "Give the circle's axis, as in [0, 0, 1].", ["normal"])
        if self.start is not None:
            along = abs(sum(a * b for a, b in zip(self.start, self.normal, strict=True))) / math.hypot(*self.normal)
            if along >= (1 - 1e-9) * math.hypot(*self.start) - 1 / LARGEST:
                raise KeyProblem("has no part in the circle's plane", "Give a direction across `normal`.", ["start"])
        return self


class NoiseKeys(Section):
    """Standard deviations, for each axis and each run of the controller."""

    position: Amount = 0.0
    angle: Amount = 0.0
    velocity: Amount = 0.0
    angular_velocity: Amount = 0.0


class TargetKeys(Section):
    """The limits and `noise` keep their values from one target to the next."""

    frame: str | None = None
    axes: str | None = None  # a frame whose axes replace those of `frame`
    position: Triple | Literal["hold"] | None = None
    orientation: Orientation | Literal["hold"] | None = None
    waypoints: Annotated[tuple[WaypointKeys, ...], Field(max_length=MAX_WAYPOINTS)] = ()
    circle: CircleKeys | None = None
    offset: PoseKeys = Field(default_factory=PoseKeys)
    speed: Positive | None = None
    acceleration: Positive | None = None
    turn_rate: Positive | None = None
    turn_acceleration: Positive | None = None
    noise: NoiseKeys | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        for key in ("position", "circle"):
            if self.waypoints and getattr(self, key) is not None:
                raise KeyProblem("cannot go with `waypoints`", "Remove one of them.", [key])
        if self.circle and self.position is not None:
            raise KeyProblem("cannot go with `circle`", "Give the circle's `center`.", ["position"])
        if self.orientation is not None and any(point.orientation for point in self.waypoints):
            raise KeyProblem("is given by the waypoints too", "Remove it here or there.", ["orientation"])
        for index, (first, second) in enumerate(pairwise(self.waypoints), 1):
            if second.time < first.time + 1e-6:
                raise KeyProblem("is not after the one before", "Let the times rise.", ["waypoints", index, "time"])
        return self
