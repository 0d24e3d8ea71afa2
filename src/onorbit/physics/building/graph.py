"""Joins the placed models into one graph of links and joints, all posed in the world with joints at zero."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from onorbit.base.errors import InputError, list_choices
from onorbit.base.notes import Notes
from onorbit.base.pose import IDENTITY, Pose
from onorbit.model.description import Joint, Link
from onorbit.physics.placement import Placement


@dataclass(frozen=True)
class Graph:
    """Names are scoped. A carrier is a massless stand-in for the lvlh frame, on which one model is held."""

    links: dict[str, Link]
    joints: list[Joint]
    owners: dict[str, int]  # the index of each link's model
    model_poses: list[Pose]
    carriers: dict[str, Pose]


def join_models(placements: Sequence[Placement], world_joints: Sequence[Joint], lvlh: Pose, notes: Notes) -> Graph:
    """A world joint is posed in its child's frame here, or in its parent's if the child is the world."""
    graph = Graph({}, [], {}, [IDENTITY] * len(placements), {})
    for index in _hosts_first(placements):
        placement = placements[index]
        pose = graph.links[placement.mount].pose @ placement.pose if placement.mount else placement.pose
        graph.model_poses[index] = pose
        for link in placement.description.links:
            name = placement.scoped(link.name)
            graph.links[name], graph.owners[name] = replace(link, name=name, pose=pose @ link.pose), index
        joints = [_scoped(joint, placement, pose) for joint in _own_joints(placement, notes)]
        if placement.root == "free":
            joints = _freed(joints, notes)
        elif placement.root or placement.mount:
            anchor = placement.mount and graph.links[placement.mount].section_at(placement.pose.position)
            if placement.root == "lvlh":
                anchor = f"lvlh {index}"  # no link has this name, as it has no scope
                graph.carriers[anchor] = lvlh
            joints = _anchored(joints, placement, anchor)
        graph.joints.extend(joints)
    for joint in world_joints:
        graph.joints.append(replace(joint, pose=graph.links[joint.child or joint.parent or ""].pose @ joint.pose))
    return graph


def _hosts_first(placements: Sequence[Placement]) -> list[int]:
    owners: dict[str, int] = {}
    for index, placement in enumerate(placements):
        for link in placement.description.links:
            if owners.setdefault(name := placement.scoped(link.name), index) != index:
                raise InputError(f"two models have a link named '{name}'", placement.where, "Rename one model.")
    order: dict[int, None] = {}
    for first in range(len(placements)):
        chain = [first]
        while chain[-1] not in order and (mount := placements[chain[-1]].mount):
            where = placements[chain[-1]].where
            if mount not in owners:
                raise InputError(f"there is no link '{mount}' to mount it on", where, list_choices(mount, owners))
            if owners[mount] in chain:
                raise InputError(f"mounting it on '{mount}' makes it carry itself", where, "Remove one mount.")
            chain.append(owners[mount])
        order.update(dict.fromkeys(reversed(chain)))
    return list(order)


def _own_joints(placement: Placement, notes: Notes) -> list[Joint]:
    """Return the joints that act. A static model has none but those that fix each link."""
    model = placement.description
    if model.static:
        links = sorted(model.links, key=lambda link: link.name != model.canonical_link)
        return [Joint("", "fixed", None, link.name, where=link.where) for link in links]
    joints = []
    for joint in model.joints:
        if joint.kind == "floating" and _touches_world(joint):
            notes.add("info", f"joint '{joint.name}' only says that its link floats, so it is not listed", joint.where)
        else:
            joints.append(joint)
    return joints


def _scoped(joint: Joint, placement: Placement, world_from_model: Pose) -> Joint:
    axes = tuple(
        replace(axis, mimic=replace(axis.mimic, joint=placement.scoped(axis.mimic.joint))) if axis.mimic else axis
        for axis in joint.axes
    )
    parent, child = (name and placement.scoped(name) for name in (joint.parent, joint.child))
    name, pose = placement.scoped(joint.name), world_from_model @ joint.pose
    return replace(joint, name=name, parent=parent, child=child, pose=pose, axes=axes)


def _touches_world(joint: Joint) -> bool:
    return joint.parent is None or joint.child is None


def _with_world_as(anchor: str | None, joints: Sequence[Joint]) -> list[Joint]:
    moved = (replace(joint, parent=joint.parent or anchor, child=joint.child or anchor) for joint in joints)
    return [joint for joint in moved if joint.parent != joint.child]


def _freed(joints: list[Joint], notes: Notes) -> list[Joint]:
    """Let the link that was fixed to the world take the world's place, so the model stays in one piece."""
    ties = sorted(filter(_touches_world, joints), key=lambda joint: joint.kind != "fixed")
    if not ties:
        return joints
    if ties[0].kind != "fixed":
        notes.add("warning", f"joint '{ties[0].name}' to the world is dropped to free the model", ties[0].where)
    return _with_world_as(ties[0].parent or ties[0].child, joints)


def _anchored(joints: list[Joint], placement: Placement, anchor: str | None) -> list[Joint]:
    if any(map(_touches_world, joints)):
        return _with_world_as(anchor, joints)
    base = topmost(placement.root_link, parents_of(joints))
    return [Joint("", "fixed", anchor, base, where=placement.where), *joints]


def parents_of(joints: Sequence[Joint]) -> dict[str, str]:
    return {joint.child: joint.parent for joint in reversed(joints) if joint.child and joint.parent}


def topmost(link: str, parents: dict[str, str]) -> str:
    """Return the link's first ancestor with no parent, or the link itself if its ancestors form a ring."""
    seen, top = {link}, link
    while top in parents:
        if (top := parents[top]) in seen:
            return link
        seen.add(top)
    return top
