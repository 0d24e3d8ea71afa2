"""The keys of a model's `grippers`."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, PositiveFloat, model_validator

from onorbit.base.keys import KeyProblem, Keys, NonNegative, Positive, as_named_mapping, near_unit_length
from onorbit.base.pose import Pose, Quaternion, as_unit_quaternion
from onorbit.parts.actuator_group import Direction
from onorbit.parts.sensors.keys import Metres

Rotation = Annotated[Quaternion, near_unit_length(1.05)]
Speed = Annotated[float, Field(ge=1e-9, le=1e3)]


class FrameOffsetKeys(Keys):
    position: tuple[Metres, Metres, Metres] = (0.0, 0.0, 0.0)
    """An offset from the named frame, in m and in its axes."""
    orientation: Rotation = (0.0, 0.0, 0.0, 1.0)
    """A turn from the named frame, as x, y, z, w."""

    @property
    def offset(self) -> Pose:
        return Pose(self.position, as_unit_quaternion(self.orientation))


class RetractionKeys(FrameOffsetKeys):
    speed: Speed = 0.01
    """The greatest at which it draws the target in, in m/s."""
    angular_speed: Speed = 0.01
    """The greatest at which it turns the target, in rad/s."""
    distance: PositiveFloat = 0.001
    """How near to its place the target must be for the hard mate, in m."""
    angle: PositiveFloat = 0.001
    """Likewise, in rad."""


class PushOffKeys(Keys):
    stiffness: Positive
    """In N/m."""
    stroke: Annotated[float, Field(gt=0, le=100)]
    """How far the spring is compressed while the latch is closed, in m."""
    direction: Direction = (0.0, 0.0, 1.0)
    """In which it pushes the target, in the gripper's frame."""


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
    needs_contact: bool = False
    """Latch only while the gripper's link also touches the target's model."""
    stiffness: tuple[Positive, Positive] | None = None
    """In N/m and N·m/rad. By default the latch is rigid."""
    damping: tuple[NonNegative, NonNegative] = (0.0, 0.0)
    """In N·s/m and N·m·s/rad."""
    freedom: Literal["none", "hinge", "ball"] = "none"
    """How the target may still turn."""
    axis: Direction = (0.0, 0.0, 1.0)
    """Of a hinge, in the gripper's frame."""
    free_damping: NonNegative = 0.0
    """Of the turning that `freedom` leaves, in N·m·s/rad."""
    breaking_load: tuple[Positive | None, Positive | None] = (None, None)
    """The force in N and the torque in N·m at which it lets go. Either may be null."""
    retraction: RetractionKeys | None = None
    """How it draws the target in to a hard mate. Its pose is where the target's frame ends, in the gripper's."""
    push_off: PushOffKeys | None = None
    """A spring that pushes the target away once the latch has opened."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.stiffness is None and (any(self.damping) or self.retraction):
            mend = "Add `stiffness`, as [N/m, N·m/rad]."
            raise KeyProblem("means nothing to a rigid latch", mend, ["retraction" if self.retraction else "damping"])
        if self.freedom == "none" and self.free_damping:
            raise KeyProblem("needs a `freedom`", "Add `freedom: ball` or `freedom: hinge`.", ["free_damping"])
        if self.freedom != "hinge" and self.axis != (0.0, 0.0, 1.0):
            raise KeyProblem("belongs to `freedom: hinge`", "Add that, or remove it.", ["axis"])
        return self

    @property
    def weld_count(self) -> int:
        """A rigid hinge is two points on its axis."""
        return 2 if self.freedom == "hinge" and self.stiffness is None else 1


class ModelGripperKeys(Keys):
    grippers: Annotated[dict[str, GripperKeys], BeforeValidator(as_named_mapping)] = Field(default_factory=dict)
    """Latches and docking ports, by name."""
