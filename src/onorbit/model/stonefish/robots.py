"""<robot>: links, and joints whose origin is their child's frame as seen from their parent's."""

import math
from dataclasses import replace

from onorbit.base.errors import InputError
from onorbit.base.pose import Pose
from onorbit.model.checks import check_joint_ends, check_unique
from onorbit.model.description import Axis, Joint, Link, Model
from onorbit.model.joint_tree import poses_from_root
from onorbit.model.stonefish.actuators import read_actuators
from onorbit.model.stonefish.bodies import read_body
from onorbit.model.stonefish.geometry import Library
from onorbit.model.stonefish.interface import read_interface, with_first_targets
from onorbit.model.stonefish.node import Node
from onorbit.model.stonefish.sensors import read_sensors
from onorbit.model.xml.values import unit_direction

ANCHOR_JOINT = "fixed_base"


def read_robot(robot: Node, library: Library) -> Model:
    if not (base := robot.child("base_link")):
        raise InputError(f"robot '{robot.name}' has no <base_link>", robot.where, "Make its first link one.")
    links = [read_body(body, library) for body in (base, *robot.all("link"))]
    joints = [_joint(joint) for joint in robot.all("joint")]
    check_unique("link", links)
    check_joint_ends(joints, [link.name for link in links])
    poses, self_collide = _link_poses(links, joints), robot.flag("self_collisions", False)
    joints = [replace(joint, pose=poses[joint.parent] @ joint.pose) for joint in joints]
    actuators, rotors = read_actuators(robot, links, joints, library)
    interface = read_interface(robot, actuators)
    links = [
        replace(link, pose=poses[link.name], self_collide=self_collide, visuals=(*link.visuals, *rotors[link.name]))
        for link in links
    ]
    sensors = read_sensors(robot, robot.name, links, joints)
    if robot.flag("fixed", False):
        joints.append(Joint(ANCHOR_JOINT, "fixed", None, base.name, where=robot.where))
    pose = robot.child("world_transform").pose
    return Model(
        robot.name,
        tuple(links),
        tuple(joints),
        base.name,
        pose,
        sensors=sensors,
        actuators=with_first_targets(actuators, interface),
        where=robot.where,
        stonefish=interface,
    )


def _joint(joint: Node) -> Joint:
    """It is posed in its parent's frame."""
    kind = joint.choice("type", ("fixed", "revolute", "prismatic"))
    ends, origin = (joint.child("parent").name, joint.child("child").name), joint.child("origin").pose
    if kind == "fixed":
        joint.accept()
        return Joint(joint.name, "fixed", *ends, origin, where=joint.where)
    direction = unit_direction(joint.child("axis").vector("xyz"), f"the axis of joint '{joint.name}'", joint.where)
    limits = joint.child("limits")
    lower, upper = (limits.number("min"), limits.number("max")) if limits.is_whole("min", "max") else (1, -1)
    if lower > upper:  # Stonefish's way to say that there are none
        lower, upper = -math.inf, math.inf
    damping = max(joint.child("damping").number("value", 0.0), 0.0)
    axis = Axis(direction, lower, upper, damping=damping)
    return Joint(joint.name, "revolute" if kind == "revolute" else "prismatic", *ends, origin, (axis,), 0, joint.where)


def _link_poses(links: list[Link], joints: list[Joint]) -> dict[str | None, Pose]:
    """A second joint to a link closes a loop."""
    poses = poses_from_root(links[0].name, joints)
    for link in links:
        if link.name not in poses:
            cause = f"no chain of joints leads from the base link to '{link.name}'"
            raise InputError(cause, link.where, "Add a <joint> whose <child> it is, or remove it.")
    return poses
