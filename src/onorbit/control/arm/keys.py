"""The keys of a task-space controller."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from onorbit.base.keys import KeyProblem, Keys
from onorbit.control.controller import ControllerKeys
from onorbit.control.guidance.keys import Shaping, TargetKeys
from onorbit.control.values import AXES, Amount, Axes, Positive

Level = Literal["velocity", "acceleration", "force"]
BaseAxis = Literal["x", "y", "z"]


class GainKeys(Keys):
    """One that is left out keeps its value. They are in the order of `Arm.gains`."""

    bandwidth: Positive | None = None
    """How fast an error is taken out, in rad/s. At first 4, 6 or 10 by level, and less at a low rate or with a load."""
    damping_ratio: Positive | None = None
    """Of the acceleration and force levels. At first 1."""
    integral: Amount | None = None
    """The weight of the error's integral, in 1/s. At first 0."""
    posture: Amount | None = None
    """How fast spare freedom returns the joints to where they were when it was switched on, in 1/s. At first 0."""
    singular_threshold: Positive | None = None
    """The singular value, with lengths in arm lengths, below which motion is damped. At first 0.02."""
    joint_speed: Positive | None = None
    """A cap besides the joints' own limits, in rad/s or arm lengths per second. At first 2."""


class HandKeys(Keys):
    frame: str
    """The link or frame to control."""
    controlled: Axes | None = None
    """The axes that follow its target. By default the controller's `controlled`."""


def _as_hand(given: Any) -> Any:
    return {"frame": given} if isinstance(given, str) else given


def _all_or_none(given: Any) -> Any:
    return (AXES[:3] if given else ()) if isinstance(given, bool) else given


Hand = Annotated[HandKeys, BeforeValidator(_as_hand, json_schema_input_type=HandKeys | str)]
BaseAxes = Annotated[tuple[BaseAxis, ...], BeforeValidator(_all_or_none, json_schema_input_type=bool | list[BaseAxis])]


class TaskSpaceKeys(ControllerKeys):
    level: Level = "velocity"
    """Whether it finds the joints' velocities, their accelerations or their efforts."""
    hand: str | None = None
    """The link or frame to control. It may be a payload's, or the base of an arm that holds on by its other end."""
    hands: dict[str, Hand] = Field(default_factory=dict)
    """Several links or frames to control, by name, in place of `hand`."""
    controlled: Axes = AXES
    """The axes that follow the target: x, y, z of the target's frame, and rx, ry, rz of the hand."""
    joints: Annotated[tuple[str, ...], Field(min_length=1)] | None = None
    """The joints that it drives. By default all from the base to the hands."""
    jacobian: Literal["generalized", "fixed_base"] = "generalized"
    """Whether it allows for the base's reaction."""
    reactionless: BaseAxes = ()
    """True, or the base's axes about which the arm may not turn it."""
    gains: GainKeys | None = None
    """One that is left out keeps its value."""
    shaping: Shaping = None
    """Input shaping of the hands' references, for the `frequency` at which the arm rings."""
    target: TargetKeys | None = None
    """Where `hand` should be. By default it holds its pose in lvlh."""
    targets: dict[str, TargetKeys] | None = None
    """Where each of `hands` should be. By default it holds its pose in lvlh."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.hand is None and not self.hands:
            raise KeyProblem("is missing", "Name the link or frame to control, or several under `hands`.", ["hand"])
        if self.hand is not None and self.hands:
            raise KeyProblem("cannot go with `hands`", "Remove one of them.", ["hand"])
        if "" in self.hands:
            raise KeyProblem("a hand has no name", "Write them as `left: left_palm`.", ["hands"])
        if self.hands and self.target:
            raise KeyProblem("cannot go with `hands`", "Give each hand's under `targets`.", ["target"])
        if self.targets and not self.hands:
            raise KeyProblem("goes only with `hands`", "Write `target`.", ["targets"])
        if self.shaping and not self.shaping.frequency:
            mend = "Write it like {frequency: 0.4}. An arm's changes with its pose and its servos."
            raise KeyProblem("needs a `frequency`", mend, ["shaping"])
        if self.reactionless and self.jacobian == "fixed_base":
            raise KeyProblem("cannot go with `jacobian: fixed_base`", "Remove one of them.", ["reactionless"])
        return self
