"""The keys of a model's `servos`, `brakes` and `trajectories`, and of a ros_control controller."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeFloat, PositiveFloat, model_validator

from onorbit.base.errors import list_choices
from onorbit.base.keys import KeyProblem, Keys, as_list, as_named_mapping

ModeName = Literal["position", "velocity", "effort"]
ControllerState = Literal["unloaded", "unconfigured", "inactive", "active"]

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

    @property
    def given_gains(self) -> dict[str, float]:
        return self.model_dump(include={"p", "i", "d", "i_clamp"}, exclude_none=True)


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


class JointConstraintKeys(Keys):
    trajectory: float = 0.0
    """The largest error of position on the way, in rad or m. 0 is no limit."""
    goal: float = 0.0
    """The largest at the end."""


class ConstraintKeys(Keys):
    goal_time: float = 0.0
    """How late the joints may reach the goal, in s. 0 is no limit in ROS 2, and no delay in ROS 1."""
    stopped_velocity_tolerance: float | None = None
    """The largest speed at the end. By default a goal waits for 0.01 rad/s or m/s, but does not fail for it."""
    joints: dict[str, JointConstraintKeys] = Field(default_factory=dict)
    """Tolerances of position, by joint."""


class GripperActionKeys(Keys):
    goal_tolerance: NonNegativeFloat = 0.01
    """How near is at the goal, in rad or m."""
    max_effort: float = 0.0
    """In N·m or N, for a goal that gives none. 0 leaves the joint's limit."""
    stall_velocity_threshold: NonNegativeFloat = 0.001
    """The speed below which the joint counts as still."""
    stall_timeout: NonNegativeFloat = 1.0
    """How long it may be still, in s, before it has stalled."""
    allow_stalling: bool = False
    """Whether a stall is a success."""


class RosControllerKeys(Keys):
    type: Literal["position", "velocity", "effort", "trajectory", "gripper", "broadcaster"]
    """What its commands give. A broadcaster takes none, and is only there for a spawner to start."""
    model: str | None = None
    """By default, the model that has these joints."""
    joint: str | None = None
    """The one joint that it drives. It then takes a single number."""
    joints: Annotated[tuple[str, ...], Field(min_length=1)] | None = None
    """The joints that it drives. It then takes an array or a trajectory."""
    state: ControllerState | None = None
    """How it starts. By default it is active. Only an active controller takes commands."""
    gains: dict[str, ServoKeys] | None = None
    """By joint, `p`, `i`, `d` and `i_clamp` while it is active. By default they are those of the model's `servos`."""
    constraints: ConstraintKeys | None = None
    """A trajectory's tolerances, where its goal gives none."""
    allow_partial_joints_goal: bool | None = None
    """Whether a trajectory's goal may leave joints out. By default it may, unless the controller has a `plugin`."""
    allow_nonzero_velocity_at_trajectory_end: bool | None = None
    """Whether a goal may end in motion. By default it may, unless the controller has a `plugin`, from Jazzy on."""
    gripper: GripperActionKeys | None = None
    """When a gripper's goal ends."""
    plugin: str | None = None
    """The type under which the controller manager lists it."""
    interfaces: tuple[ModeName, ...] | None = None
    """The command interfaces that it claims, and that its joints must have if the model lists any."""

    @property
    def joint_names(self) -> tuple[str, ...]:
        return self.joints or (() if self.joint is None else (self.joint,))

    @property
    def mode(self) -> ModeName:
        return self.type if self.type in ("velocity", "effort") else "position"

    @property
    def is_active(self) -> bool:
        return self.state in (None, "active")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.type == "broadcaster" and self.joint_names:
            raise KeyProblem("a broadcaster drives no joints", "Remove them.")
        if self.type != "broadcaster" and (self.joint is None) == (self.joints is None):
            raise KeyProblem("needs either `joint` or `joints`", "Give exactly one of them.")
        if self.type == "gripper" and self.joint is None:
            raise KeyProblem("a gripper has one `joint`", "Name the one that the others mimic.")
        for at, named in (
            (["gains"], self.gains),
            (["constraints", "joints"], self.constraints and self.constraints.joints),
        ):
            for name in (name for name in named or () if name not in self.joint_names):
                raise KeyProblem("is not one of its joints", list_choices(name, self.joint_names), [*at, name])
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
