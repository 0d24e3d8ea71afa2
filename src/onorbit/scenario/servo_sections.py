"""The keys of a model's `servos` and `trajectories`."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from onorbit.scenario.validation import KeyProblem, Section

ModeName = Literal["position", "velocity", "effort"]

# What a point gives for each mode: the value, then the derivatives that may go with it.
POINT_KEYS: dict[ModeName, tuple[str, ...]] = {
    "position": ("positions", "velocities", "accelerations"),
    "velocity": ("velocities", "accelerations"),
    "effort": ("efforts",),
}
MIN_INTERVAL, MAX_TIME = 1e-9, 1e12  # s: beyond them, the fifth power of a piece's length means nothing
_DERIVATIVES_MET = {"linear": 0, "cubic": 1, "quintic": 2}


class ServoSection(Section):
    mode: ModeName | None = None  # by default, what the joint's trajectory gives, or else position
    p: NonNegativeFloat | None = None
    i: NonNegativeFloat | None = None
    d: NonNegativeFloat | None = None
    i_clamp: NonNegativeFloat | None = None
    effort_limit: PositiveFloat | None = None
    speed_limit: PositiveFloat | None = None
    target: float | None = None


class PointSection(Section):
    time: Annotated[float, Field(ge=0, le=MAX_TIME)]
    positions: tuple[float, ...] | None = None
    velocities: tuple[float, ...] | None = None
    accelerations: tuple[float, ...] | None = None
    efforts: tuple[float, ...] | None = None


class TrajectorySection(Section):
    joints: Annotated[tuple[str, ...], Field(min_length=1)]
    interpolation: Literal["linear", "cubic", "quintic"] = "quintic"
    points: Annotated[tuple[PointSection, ...], Field(min_length=1)]

    @property
    def mode(self) -> ModeName:
        given = (mode for mode, keys in POINT_KEYS.items() if getattr(self.points[0], keys[0]) is not None)
        return next(given, "position")

    @model_validator(mode="after")
    def _check_points(self) -> Self:
        keys = POINT_KEYS[self.mode]
        for index, point in enumerate(self.points):
            if getattr(point, keys[0]) is None:
                raise KeyProblem("is missing", f"Give {keys[0]} at every point.", ["points", index, keys[0]])
            for key, values in point:
                if key == "time" or values is None:
                    continue
                at = ("points", index, key)
                if key not in keys:
                    raise KeyProblem(f"cannot go with {keys[0]}", "Remove it.", at)
                if keys.index(key) > _DERIVATIVES_MET[self.interpolation]:
                    raise KeyProblem(
                        f"cannot be met by {self.interpolation} pieces", "Use `interpolation: quintic`.", at
                    )
                if len(values) != len(self.joints):
                    raise KeyProblem(
                        f"has {len(values)} values", f"Give one for each of {len(self.joints)} joints.", at
                    )
        return self
