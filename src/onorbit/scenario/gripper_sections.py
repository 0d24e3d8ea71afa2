"""The keys of a model's `grippers`."""

from typing import Annotated

from pydantic import Field, PositiveFloat

from onorbit.base.pose import Pose, Quaternion, as_unit_quaternion
from onorbit.base.section import Section, near_unit_length
from onorbit.scenario.sensor_sections import Metres

Rotation = Annotated[Quaternion, near_unit_length(1.05)]


class OffsetKeys(Section):
    position: tuple[Metres, Metres, Metres] = (0.0, 0.0, 0.0)
    orientation: Rotation = (0.0, 0.0, 0.0, 1.0)

    @property
    def offset(self) -> Pose:
        return Pose(self.position, as_unit_quaternion(self.orientation))


class GripperSection(OffsetKeys):
    frame: str  # a link or frame of the model
    target: str | None = None  # armed for this from the start
    distance: PositiveFloat = 0.02
    angle: PositiveFloat = 0.1
    speed: PositiveFloat = 0.05
    angular_speed: PositiveFloat = 0.1
    ignore_roll: bool = False


class GripperKeys(Section):
    grippers: dict[str, GripperSection] = Field(default_factory=dict)
