"""The keys of a model's `grippers`."""

from typing import Annotated

from pydantic import BeforeValidator, Field, PositiveFloat

from onorbit.base.keys import Keys, as_named_mapping, near_unit_length
from onorbit.base.pose import Pose, Quaternion, as_unit_quaternion
from onorbit.parts.sensors.keys import Metres

Rotation = Annotated[Quaternion, near_unit_length(1.05)]


class FrameOffsetKeys(Keys):
    position: tuple[Metres, Metres, Metres] = (0.0, 0.0, 0.0)
    """An offset from the named frame, in m and in its axes."""
    orientation: Rotation = (0.0, 0.0, 0.0, 1.0)
    """A turn from the named frame, as x, y, z, w."""

    @property
    def offset(self) -> Pose:
        return Pose(self.position, as_unit_quaternion(self.orientation))


class GripperKeys(FrameOffsetKeys):
    _with_synonyms = ("frame",)

    frame: str
    """The link or SDF frame of the model that carries the gripper."""
    target: str | None = None
    """A link or frame of another model, for which it is armed from the start. By default it is open."""
    distance: PositiveFloat = 0.02
    """The greatest distance between the two frames at which it latches, in m."""
    angle: PositiveFloat = 0.1
    """The greatest angle between them, in rad."""
    speed: PositiveFloat = 0.05
    """Their greatest relative speed, in m/s."""
    angular_speed: PositiveFloat = 0.1
    """Their greatest relative angular speed, in rad/s."""
    ignore_roll: bool = False
    """Compare only the two z axes, as for a round port."""


class ModelGripperKeys(Keys):
    grippers: Annotated[dict[str, GripperKeys], BeforeValidator(as_named_mapping)] = Field(default_factory=dict)
    """Latches and docking ports, by name."""
