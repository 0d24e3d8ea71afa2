"""A model's place in a scene at time 0."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from onorbit.base.errors import NOWHERE, Location
from onorbit.base.pose import IDENTITY, Pose, Vector
from onorbit.model.description import SCOPE, Model

Root = Literal["free", "fixed", "lvlh"]
JointValues = Mapping[str, tuple[tuple[float, ...], Location]]


@dataclass(frozen=True)
class Placement:
    name: str
    description: Model
    pose: Pose = IDENTITY  # of the model's frame: in world, or in the frame of `mount`
    root: Root | None = None  # None: as the model's file has it
    mount: str | None = None  # the scoped name of the link that carries the model
    velocity: Vector = (0.0, 0.0, 0.0)  # of the model's frame, in world
    angular_velocity: Vector = (0.0, 0.0, 0.0)
    joint_positions: JointValues = field(default_factory=dict)
    joint_velocities: JointValues = field(default_factory=dict)
    where: Location = NOWHERE

    def scoped(self, name: str) -> str:
        return f"{self.name}{SCOPE}{name}"

    @property
    def root_link(self) -> str:
        """The scoped name of the link whose attitude stands for the model's."""
        return self.scoped(self.description.canonical_link)
