"""The keys of a task-space controller."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from onorbit.base.section import KeyProblem, Section
from onorbit.control.standard.controller import ControllerKeys
from onorbit.control.standard.target_keys import Amount, Positive, TargetKeys

Axis = Literal["x", "y", "z", "rx", "ry", "rz"]
AXES: tuple[Axis, ...] = ("x", "y", "z", "rx", "ry", "rz")
_SHORT_AXES = {"pose": AXES, "position": AXES[:3], "orientation": AXES[3:]}


def _spelt_out(given: Any) -> Any:
    if isinstance(given, str) and given not in _SHORT_AXES:
        raise KeyProblem(f"'{given}' names no axes", "Give pose, position, orientation or a list such as [x, y, rz].")
    return _SHORT_AXES[given] if isinstance(given, str) else given


def _all_or_none(given: Any) -> Any:
    return AXES[: 3 * given] if isinstance(given, bool) else given


def _as_hand(given: Any) -> Any:
    return {"frame": given} if isinstance(given, str) else given


Axes = Annotated[tuple[Axis, ...], BeforeValidator(_spelt_out), Field(min_length=1)]


class GainKeys(Section):
    """One that is left out keeps its value. They are in the order of `Arm.gains`."""

    bandwidth: Positive | None = None  # rad/s
    damping_ratio: Positive | None = None
    integral: Amount | None = None  # 1/s
    posture: Amount | None = None  # 1/s
    singular_threshold: Positive | None = None
    joint_speed: Positive | None = None  # rad/s


class HandKeys(Section):
    frame: str
    controlled: Axes | None = None


class TaskSpaceKeys(ControllerKeys):
    level: Literal["velocity", "acceleration", "force"] = "velocity"
    hand: str | None = None
    hands: dict[str, Annotated[HandKeys, BeforeValidator(_as_hand)]] = Field(default_factory=dict)
    controlled: Axes = AXES
    joints: Annotated[tuple[str, ...], Field(min_length=1)] | None = None
    jacobian: Literal["generalized", "fixed_base"] = "generalized"
    reactionless: Annotated[tuple[Literal["x", "y", "z"], ...], BeforeValidator(_all_or_none)] = ()
    gains: GainKeys | None = None
    target: TargetKeys | None = None
    targets: dict[str, TargetKeys] | None = None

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
        if self.reactionless and self.jacobian == "fixed_base":
            raise KeyProblem("cannot go with `jacobian: fixed_base`", "Remove one of them.", ["reactionless"])
        return self
