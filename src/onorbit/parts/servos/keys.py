"""The keys of a model's `servos`, `brakes` and `trajectories`, and of a ros_control controller."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeFloat, PositiveFloat, model_validator

from onorbit.base.keys import KeyProblem, Keys, as_list, as_named_mapping

ModeName = Literal["position", "velocity", "effort"]

# What a point gives for each mode: the value, then the derivatives that may go with it.
POINT_KEYS: dict[ModeName, tuple[str, ...]] = {
    "position": ("positions", "velocities", "accelerations"),
    "velocity": ("velocities", "accelerations"),
    "effort": ("efforts",),
}
MIN_INTERVAL, MAX_TIME = 1e-9, 1e12  # s: beyond them, the fifth power of a piece's length means nothing
MAX_VALUE = 1e15  # of a gain or a command, so that their products stay finite
_DERIVATIVES_MET = {"linear": 0, "cubic": 1, "quintic": 2}

Gain = Annotated[float, Field(ge=0, le=MAX_VALUE)]
Value = Annotated[float, Field(ge=-MAX_VALUE, le=MAX_VALUE)]


class ServoKeys(Keys):
    _with_synonyms = ("effort_limit", "speed_limit")

    mode: ModeName | None = None
    """What the servo follows. By default it is what the joint's trajectory gives, or else position."""
    p: Gain | None = None
    """The effort, in N·m or N, for a unit of error. By default all gains are chosen from the joint's load."""
    i: Gain | None = None
    """The effort for a unit of error that has lasted 1 s. Left out beside `p`, it is 0."""
    d: Gain | None = None
    """The effort for an error that changes by a unit in 1 s. Left out beside `p`, it is 0."""
    i_clamp: NonNegativeFloat | None = None
    """The most effort that the integral may give, in N·m or N. By default it has no limit of its own."""
    effort_limit: PositiveFloat | None = None
    """In N·m or N. By default it is the joint's."""
    speed_limit: PositiveFloat | None = None
    """In rad/s or m/s. By default it is the joint's."""
    target: Value | None = None
    """The first command, in the SI unit of the mode. By default it is the starting position, or else 0."""


class TrajectoryPointKeys(Keys):
    time: Annotated[float, Field(ge=0, le=MAX_TIME)]
    """In s from the start of the run."""
    positions: tuple[Value, ...] | None = None
    """In rad or m, one for each joint."""
    velocities: tuple[Value, ...] | None = None
    """In rad/s or m/s, one for each joint. Beside positions they are 0 by default."""
    accelerations: tuple[Value, ...] | None = None
    """In rad/s² or m/s², one for each joint. By default they are 0."""
    efforts: tuple[Value, ...] | None = None
    """In N·m or N, one for each joint."""


class TrajectoryKeys(Keys):
    joints: Annotated[tuple[str, ...], Field(min_length=1)]
    """Their names, in the order of each point's values."""
    interpolation: Literal["linear", "cubic", "quintic"] = "quintic"
    """The kind of curve from one point to the next."""
    points: Annotated[tuple[TrajectoryPointKeys, ...], Field(min_length=1)]
    """In order of time. All give positions, or all velocities, or all efforts."""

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
                    mend = "Use `interpolation: quintic`."
                    raise KeyProblem(f"cannot be met by {self.interpolation} pieces", mend, at)
                if len(values) != len(self.joints):
                    mend = f"Give one for each of {len(self.joints)} joints."
                    raise KeyProblem(f"has {len(values)} values", mend, at)
        return self


class RosControllerKeys(Keys):
    type: Literal["position", "velocity", "effort", "trajectory"]
    """What its commands give. Gains are those of the model's `servos`."""
    model: str | None = None
    """By default, the model that has these joints."""
    joint: str | None = None
    """The one joint that it drives. It then takes a single number."""
    joints: Annotated[tuple[str, ...], Field(min_length=1)] | None = None
    """The joints that it drives. It then takes an array or a trajectory."""

    @property
    def joint_names(self) -> tuple[str, ...]:
        return self.joints or (str(self.joint),)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.joint is None) == (self.joints is None):
            raise KeyProblem("needs either `joint` or `joints`", "Give exactly one of them.")
        for index, name in enumerate(self.joint_names):
            if self.joint_names.index(name) != index:
                raise KeyProblem(f"lists '{name}' twice", "Keep one.", ["joints", index])
        return self


class ModelServoKeys(Keys):
    servos: Annotated[dict[str, ServoKeys | None] | str, BeforeValidator(as_named_mapping)] = Field(
        default_factory=dict
    )
    """Servos by joint or glob, or the path of a ros_control file. A joint that nothing drives is passive."""
    brakes: Annotated[tuple[str, ...], BeforeValidator(as_list)] = ()
    """The joints that start braked, by name or glob."""
    trajectories: tuple[TrajectoryKeys, ...] = ()
    """Timed points for the servos to follow."""
