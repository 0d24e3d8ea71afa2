"""The MuJoCo model of a scene, with the names that users know its parts by."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import mujoco
import numpy as np
from numpy.typing import NDArray

from onorbit.base.pose import Pose, Vector
from onorbit.model.description import SCOPE, Axis, Collision, Link
from onorbit.physics.placement import Placement


@dataclass(frozen=True)
class Coordinate:
    """One number of a joint's position. A ball's three are the parts of its rotation vector."""

    name: str
    unit: str
    axis: Axis
    dof: int
    position_index: int  # in qpos; for a ball, of its quaternion
    mujoco_joint: int
    ball_part: int = -1  # 0 to 2 in a ball
    sign: int = 1  # −1 in a ball that MuJoCo holds from child to parent
    motor: tuple[int, int] | None = None  # the dof and the place in qpos of a motor that a gearbox lets turn apart

    @property
    def driven(self) -> tuple[int, int]:
        """The dof and the place in qpos on which its servo and its brake act."""
        return self.motor or (self.dof, self.position_index)


@dataclass(frozen=True)
class MovingJoint:
    name: str
    kind: str
    coordinates: range
    parent_body: int
    axis_in_parent: Vector  # the first axis


@dataclass(frozen=True)
class LinkBody:
    link: Link  # with its scoped name
    model: int  # the index of its placement
    body: int


@dataclass(frozen=True)
class Mechanism:
    model: mujoco.MjModel
    placements: Sequence[Placement]
    model_poses: Sequence[Pose]  # in world
    links: Mapping[str, LinkBody]
    joints: Mapping[str, MovingJoint]
    coordinates: Sequence[Coordinate]
    body_links: NDArray[np.int64]  # each body's index in `links`, or −1. A link that closes a loop has two bodies
    carrier_joints: Sequence[int]  # the MuJoCo ball joints that lvlh turns
    spare_welds: Sequence[int]  # idle equalities, for latches: none can be added to a running model
    collisions: Sequence[Collision]  # by geom: what each is a piece of
    flexures: Mapping[str, Sequence[int]]  # the dofs of each joint that stands for a link's flexure

    @property
    def has_material(self) -> NDArray[np.int64]:
        """By geom. A contact's force is physical if either of its two has one."""
        return np.array([collision.surface is not None for collision in self.collisions], np.int64)

    @property
    def riding_dofs(self) -> list[int]:
        """Those of the points that follow a link's modes."""
        return [dof for dofs in self.flexures.values() if len(dofs) == 6 for dof in dofs]

    def leader_of(self, row: int) -> tuple[int, float, float]:
        """Return the coordinate that this one mimics in the end, or itself, with the multiplier and the offset."""
        gain, offset = 1.0, 0.0
        while mimic := self.coordinates[row].axis.mimic:
            gain, offset = gain * mimic.multiplier, offset + gain * mimic.offset
            row = self.joints[mimic.joint].coordinates[mimic.axis]
        return row, gain, offset

    def joints_by_model(self) -> dict[str, dict[str, MovingJoint]]:
        """Return each model's moving joints, as its entry names them. A world's counts with its child or only link."""
        model, links, left = self.model, list(self.links.values()), dict(self.joints)
        found = {}
        for placement in self.placements:
            scoped = {own.name: placement.scoped(own.name) for own in placement.description.joints}
            found[placement.name] = {own: left.pop(name) for own, name in scoped.items() if name in left}
        for name, joint in left.items():
            body = model.jnt_bodyid[self.coordinates[joint.coordinates[0]].mujoco_joint]
            child = model.body_parentid[body] if body == joint.parent_body else body  # MuJoCo may hold it child first
            owner = links[self.body_links[child or joint.parent_body]].model  # body 0 is the world
            found[self.placements[owner].name][name] = joint
        return found

    def section_at(self, link: str, position: Vector) -> LinkBody:
        """Return the link, or the section of its beam that carries what sits at this place in its frame."""
        return self.links[self.links[link].link.section_at(position)]

    def sections_with(self, link: str) -> list[LinkBody]:
        """Return the link alone, or all the sections of the beam that it is one of."""
        for name in (link, link.rpartition(SCOPE)[0]):
            if name in self.links and (beam := self.links[name].link.beam) and link in beam.section_names(name):
                return [self.links[section] for section in beam.section_names(name)]
        return [self.links[link]]

    def link_name(self, body: int) -> str:
        return list(self.links)[self.body_links[body]] if self.body_links[body] >= 0 else "lvlh"

    def describe_dof(self, dof: int) -> str:
        name = next(
            (coordinate.name for coordinate in self.coordinates if dof in (coordinate.dof, coordinate.driven[0])), None
        )
        return f"joint '{name}'" if name else f"link '{self.link_name(self.model.dof_bodyid[dof])}'"
