"""<state>: where things were when Gazebo Classic saved a world. It overrides the models' own poses."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from onorbit.base.pose import Pose
from onorbit.model.context import Reading
from onorbit.model.description import SCOPE, Joint, Model, Settings
from onorbit.model.sdf import elements as xml

# Gazebo saves six digits, and its joints are slightly loose.
NEGLIGIBLE = 1e-3  # m, rad, m/s or rad/s

_MODEL_TAGS = ("model", "model_state")


def with_insertions(world: Settings) -> Settings:
    inserted = xml.find_all(xml.find_or_empty(world, "state/insertions"), "model")
    return replace(world, children=(*world.children, *inserted))


def with_saved_poses(world: Settings, reading: Reading) -> Settings:
    """Place the models of a world whose includes have been expanded, and drop those that were deleted."""
    saved = saved_models(world)
    deleted = {name.text for name in xml.find_all(xml.find_or_empty(world, "state/deletions"), "name")}
    children = []
    for child in world.children:
        name = child.attributes.get("name", "") if child.tag == "model" else None
        state = saved.pop(name, None) if name else None
        if state and (pose := xml.find(state, "pose")):
            child = xml.overridden(replace(child, attributes={**child.attributes, "placement_frame": ""}), [pose])
            reading.remark("info", "the world's <state> sets a model's pose", pose.where)
        if name not in deleted:
            children.append(child)
    for state in saved.values():
        reading.remark("ignored", "<state> names a model that is not in the world", state.where)
    return replace(world, children=tuple(children))


def saved_models(world: Settings) -> dict[str, Settings]:
    state = xml.find_or_empty(world, "state")
    return {xml.name_of(model): model for model in state.children if model.tag in _MODEL_TAGS}


def with_saved_joints(model: Model, state: Settings, reading: Reading) -> Model:
    """Start the joints at their saved positions, or at those that the saved poses of their links imply."""
    links, joints = dict(_scoped(state, "link")), dict(_scoped(state, "joint"))
    if any(np.abs(xml.numbers(link, "velocity", (0.0,) * 6)).max() > NEGLIGIBLE for link in links.values()):
        reading.remark("warning", "velocities in <state> are not used; set them in the scenario", state.where)
    if xml.vector(state, "scale", (1.0, 1.0, 1.0)) != (1, 1, 1):
        reading.remark("warning", "a model's <scale> in <state> is not applied", state.where)
    if xml.find(state, "link_state") or xml.find(state, "joint_state"):
        reading.remark("warning", "<link_state> and <joint_state> are not read", state.where)
    # How far each link has been carried, in the model's frame.
    from_world = model.pose.inverse()
    moves: dict[str | None, Pose] = {
        link.name: from_world @ xml.read_pose(links[link.name]) @ link.pose.inverse()
        for link in model.links
        if link.name in links and xml.find(links[link.name], "pose")
    }
    children = {joint.child for joint in model.joints}
    if any(_is_motion(move) for name, move in moves.items() if name not in children):
        reading.remark("warning", "a loose link starts with its model, not where <state> has it", state.where)
    moves[None] = Pose()
    started = (_started(joint, joints.get(joint.name), moves, state, reading) for joint in model.joints)
    return replace(model, joints=tuple(started))


def _scoped(model: Settings, tag: str) -> Iterator[tuple[str, Settings]]:
    for child in model.children:
        if child.tag == tag:
            yield xml.name_of(child), child
        elif child.tag == "model":
            yield from ((xml.name_of(child) + SCOPE + name, found) for name, found in _scoped(child, tag))


def _started(
    joint: Joint, saved: Settings | None, moves: dict[str | None, Pose], state: Settings, reading: Reading
) -> Joint:
    positions = {}
    if saved:
        angles = xml.find_all(saved, "angle")
        positions = {angle.attributes.get("axis", "0"): xml.own_numbers(angle, (0.0,))[0] for angle in angles}
    elif joint.parent in moves and joint.child in moves:
        motion = joint.pose.inverse() @ moves[joint.parent].inverse() @ moves[joint.child] @ joint.pose
        if joint.kind in ("revolute", "prismatic", "screw"):
            positions = {"0": _position(joint, motion)}
        elif _is_motion(motion):
            reading.remark("warning", f"a {joint.kind} joint starts at zero, not as <state> has it", state.where)
    axes = (
        replace(axis, initial_position=positions.get(str(index), axis.initial_position))
        for index, axis in enumerate(joint.axes)
    )
    return replace(joint, axes=tuple(axes))


def _is_motion(pose: Pose) -> bool:
    return max(map(abs, (*pose.position, *pose.orientation[:3]))) > NEGLIGIBLE


def _position(joint: Joint, motion: Pose) -> float:
    axis = joint.axes[0]
    travel = float(np.dot(motion.position, axis.direction))
    if joint.kind == "prismatic" or joint.pitch:
        return travel / (joint.pitch or 1.0)
    angle = 2 * math.atan2(np.dot(motion.orientation[:3], axis.direction), motion.orientation[3])
    middle = (axis.lower + axis.upper) / 2 if math.isfinite(axis.upper - axis.lower) else 0.0
    return middle + math.remainder(angle - middle, math.tau)
