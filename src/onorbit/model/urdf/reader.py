"""Reads a <robot> element into a `Model`."""

from dataclasses import replace
from pathlib import Path

from lxml import etree

from onorbit.base.errors import InputError
from onorbit.base.notes import Notes
from onorbit.base.pose import Pose
from onorbit.model.checks import check_counts, check_joint_ends, check_unique
from onorbit.model.context import ReadContext
from onorbit.model.description import Joint, Link, Model
from onorbit.model.joint_tree import poses_from_root
from onorbit.model.urdf.interfaces import apply_interfaces
from onorbit.model.urdf.joints import read_joint, zeros_lock_sensors
from onorbit.model.urdf.links import LinkReader
from onorbit.model.urdf.ray_matrix import apply_ray_matrix
from onorbit.model.urdf.vocabulary import note_unread
from onorbit.model.xml.tree import Element, location_of

WORLD = "world"


def read_urdf(robot: Element, path: Path, context: ReadContext) -> Model:
    notes, where = context.notes, location_of(robot)
    name = robot.get("name", "").strip() or path.name.split(".")[0]
    link_elements, joint_elements = robot.findall("link"), robot.findall("joint")
    check_counts(name, len(link_elements), len(joint_elements), where)
    note_unread(robot, notes)
    link_reader = LinkReader(robot, path.parent, context)
    links = [link_reader.read(element) for element in link_elements]
    context.missing_meshes.report(name, notes)
    holds_zeros = zeros_lock_sensors(robot)
    joints = [read_joint(element, holds_zeros, notes) for element in joint_elements]
    check_unique("link", links)
    check_unique("joint", joints)
    if any(joint.parent == WORLD for joint in joints) and all(link.name != WORLD for link in links):
        links.insert(0, Link(WORLD, where=where))
    check_joint_ends(joints, {link.name for link in links})
    root, poses = _place(links, joints)
    placed_links = tuple(replace(link, pose=poses[link.name]) for link in links)
    placed_joints = tuple(replace(joint, pose=poses[joint.child]) for joint in _hold_idle_mimics(joints, notes))
    model = Model(name, placed_links, placed_joints, root, urdf=etree.tostring(robot, encoding="unicode"), where=where)
    if root == WORLD:
        model = _attach_to_world(model)
    model = apply_ray_matrix(apply_interfaces(model, robot, notes), robot, notes)
    if robot.find("gazebo") is None:
        return model
    from onorbit.model.urdf.gazebo_blocks import apply_gazebo_blocks  # which brings the whole reader of SDF

    return apply_gazebo_blocks(model, robot, context)


def _place(links: list[Link], joints: list[Joint]) -> tuple[str, dict[str | None, Pose]]:
    """Check that the links form one tree. Return its root, and each link's pose in the root's frame."""
    loop_mend = "URDF describes a tree: close a loop with a <joint> inside <gazebo>, or use SDF."
    above: dict[str | None, Joint] = {}
    for joint in joints:
        if (first := above.setdefault(joint.child, joint)) is not joint:
            cause = f"link '{joint.child}' is the child of both joint '{first.name}' and joint '{joint.name}'"
            raise InputError(cause, joint.where, loop_mend)
    roots = [link for link in links if link.name not in above]
    if len(roots) > 1:
        parents = {joint.parent for joint in joints}
        main, stray = sorted(roots, key=lambda link: link.name not in parents)[:2]
        cause = f"link '{stray.name}' is not joined to link '{main.name}'"
        raise InputError(cause, stray.where, "Add a joint that has it as child, or make it a model of its own.")
    poses = poses_from_root(roots[0].name, joints) if roots else {}
    if unplaced := [joint for joint in joints if joint.child not in poses]:
        joint = unplaced[0]
        for _ in unplaced:  # Climbing this far must end on the loop itself.
            joint = above[joint.parent]
        raise InputError(f"joint '{joint.name}' is part of a loop", joint.where, loop_mend)
    return roots[0].name, poses


def _hold_idle_mimics(joints: list[Joint], notes: Notes) -> list[Joint]:
    """A joint that mimics a fixed one stays at its offset. Grippers are often frozen by fixing one finger."""
    fixed = {joint.name for joint in joints if joint.kind == "fixed"}
    held = []
    for joint in joints:
        if joint.axes and (mimic := joint.axes[0].mimic) and mimic.joint in fixed:
            at = mimic.offset
            notes.add("repaired", f"joint '{joint.name}' mimics a fixed joint, so it is held at {at:g}", joint.where)
            joint = replace(joint, axes=(replace(joint.axes[0], mimic=None, lower=at, upper=at, initial_position=at),))
        held.append(joint)
    return held


def _attach_to_world(model: Model) -> Model:
    """Turn the root link into the world. It stays a link, fixed there, only if it has shapes or is all there is."""
    world = next(link for link in model.links if link.name == WORLD)
    canonical = next((joint.child for joint in model.joints if joint.parent == WORLD), None) or WORLD
    joints = tuple(replace(joint, parent=None) if joint.parent == WORLD else joint for joint in model.joints)
    links = tuple(link for link in model.links if link is not world)
    if world.visuals or world.collisions or not links:
        name = "world_anchor"
        while any(joint.name == name for joint in joints):
            name += "_"
        links, joints = (*links, world), (*joints, Joint(name, "fixed", None, WORLD, where=world.where))
    return replace(model, links=links, joints=joints, canonical_link=canonical)
