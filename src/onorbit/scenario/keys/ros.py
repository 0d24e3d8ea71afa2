"""The scenario's `ros` section: controllers that take commands from topics, and the names of topics."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from onorbit.base.keys import KeyProblem
from onorbit.parts.ros_names import absolute_name, is_ros_name
from onorbit.parts.servos.keys import RosControllerKeys
from onorbit.scenario.keys.headings import HeadingKeys


def _checked_name(name: str) -> str:
    if not is_ros_name(name):
        mend = "Use letters, digits, _ and /, and begin no part with a digit."
        raise KeyProblem(f"'{name}' is not a ROS name", mend)
    return absolute_name(name)


RosName = Annotated[str, AfterValidator(_checked_name)]


class RosKeys(HeadingKeys):
    controllers: dict[RosName, RosControllerKeys] = Field(default_factory=dict)
    """Controllers that hand commands from topics to the servos, by their ROS name."""
    controller_manager: Literal["automatic", "spawner", "external"] = "automatic"
    """Who starts the controllers of controller files: onorbit, a spawner, or a real manager in another process."""
    namespaces: dict[str, RosName] = Field(default_factory=dict)
    """By model, a namespace in which its joint states and its description appear too."""
    orbit_namespace: RosName | None = None
    """A namespace in which the orbit's topics appear too."""
    remap: dict[RosName, RosName] = Field(default_factory=dict)
    """New names for topics, by their old ones."""
