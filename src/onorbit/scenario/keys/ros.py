"""The scenario's `ros` section: controllers that take commands from topics, and the names of topics."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from onorbit.base.keys import KeyProblem, Keys
from onorbit.scenario.keys.headings import HeadingKeys

_ROS_NAME = re.compile(r"(/[A-Za-z_]\w*)+|/", re.ASCII)


def absolute_name(name: str) -> str:
    return "/" + "/".join(part for part in name.strip().split("/") if part)


def is_ros_name(name: str) -> bool:
    return bool(_ROS_NAME.fullmatch(absolute_name(name)))


def _checked_name(name: str) -> str:
    if not is_ros_name(name):
        mend = "Use letters, digits, _ and /, and begin no part with a digit."
        raise KeyProblem(f"'{name}' is not a ROS name", mend)
    return absolute_name(name)


RosName = Annotated[str, AfterValidator(_checked_name)]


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


class RosKeys(HeadingKeys):
    controllers: dict[RosName, RosControllerKeys] = Field(default_factory=dict)
    """Controllers that hand commands from topics to the servos, by their ROS name."""
    namespaces: dict[str, RosName] = Field(default_factory=dict)
    """By model, a namespace in which its joint states and its description appear too."""
    orbit_namespace: RosName | None = None
    """A namespace in which the orbit's topics appear too."""
    remap: dict[RosName, RosName] = Field(default_factory=dict)
    """New names for topics, by their old ones."""
