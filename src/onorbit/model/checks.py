"""What must hold for a model from any format."""

import math
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from onorbit.base.errors import InputError, Location, list_choices, list_names
from onorbit.base.notes import Notes
from onorbit.model import limits
from onorbit.model.description import SCOPE, Joint, Link, Model, World
from onorbit.model.shapes import Mesh

# A mesh in millimetres is some 3,000 of its link's radii of gyration wide, and a real body is under 30.
SUSPECT_RADII = 500
SUSPECT_WIDTH = 20.0  # m


def check_model(model: Model) -> None:
    check_counts(model.name, len(model.links), len(model.joints), model.where)
    check_unique("link", model.links)
    _check_joints(model.joints, {link.name: None for link in model.links})
    _check_mimics(model.joints)


def check_world(world: World) -> None:
    check_unique("model", world.models)
    for model in world.models:
        if model.links or not model.static:  # An empty static model is only a frame.
            check_model(model)
    names = {f"{model.name}{SCOPE}{link.name}": None for model in world.models for link in model.links}
    _check_joints(world.joints, names)


def warn_of_millimetres(model: Model, notes: Notes) -> None:
    """CAD programs write millimetres. Read as metres, a mesh would catch a million times its drag."""
    suspects = [link for link in model.links if not model.static and _dwarfs_inertia(link)]
    if suspects:
        widths = list_names([f"{link.name} ({_mesh_width(link):.4g} m)" for link in suspects])
        text = f"the meshes of {widths} are far too wide for their inertia. If they are in mm, scale them by 0.001"
        notes.add("warning", text, suspects[0].where)


def _dwarfs_inertia(link: Link) -> bool:
    mass, moment = link.inertial.mass, np.trace(link.inertial.inertia) / 2
    return moment > 0 and _mesh_width(link) > max(SUSPECT_WIDTH, SUSPECT_RADII * math.sqrt(moment / mass))


def _mesh_width(link: Link) -> float:
    shapes = {*(visual.shape for visual in link.visuals), *(solid.shape for solid in link.collisions)}
    return max((np.ptp(shape.vertices, axis=0).max() for shape in shapes if isinstance(shape, Mesh)), default=0.0)


def check_counts(name: str, links: int, joints: int, where: Location) -> None:
    if links == 0:
        mend = "Add a <link>. If this file only defines macros, give the file that uses them."
        raise InputError(f"model '{name}' has no links", where, mend)
    for count, limit, kind in ((links, limits.MAX_LINKS, "links"), (joints, limits.MAX_JOINTS, "joints")):
        if count > limit:
            cause = f"model '{name}' has {count:,} {kind}, past the limit of {limit:,}"
            raise InputError(cause, where, "Merge parts that are fixed to each other.")


def check_unique(kind: str, things: Iterable[Link | Joint | Model]) -> None:
    seen: dict[str, Location] = {}
    for thing in things:
        if thing.name in seen:
            first = seen[thing.name]
            origin = "both come from this line" if first == thing.where else f"the first is at {first}"
            raise InputError(f"a second {kind} is named '{thing.name}' ({origin})", thing.where, "Rename one of them.")
        seen[thing.name] = thing.where


def check_joint_ends(joints: Iterable[Joint], link_names: Collection[str]) -> None:
    for joint in joints:
        for role, name in (("parent", joint.parent), ("child", joint.child)):
            if name is not None and name not in link_names:
                cause = f"the {role} of joint '{joint.name}' is '{name}', which is no link"
                raise InputError(cause, joint.where, list_choices(name, sorted(link_names)))
        if joint.parent == joint.child:
            end = "the world" if joint.child is None else f"link '{joint.child}'"
            raise InputError(f"joint '{joint.name}' joins {end} to itself", joint.where, "Name two different links.")


def _check_joints(joints: Sequence[Joint], link_names: Collection[str]) -> None:
    check_unique("joint", joints)
    check_joint_ends(joints, link_names)
    for joint in joints:
        for axis in joint.axes:
            if not axis.lower <= axis.upper or axis.lower == math.inf or axis.upper == -math.inf:
                cause = f"joint '{joint.name}' has a lower limit of {axis.lower:g} and an upper one of {axis.upper:g}"
                raise InputError(cause, joint.where, "Make lower the smaller, or leave both out for no limits.")
            for name, value in (("damping", axis.damping), ("friction", axis.friction)):
                if not 0 <= value < math.inf:
                    raise InputError(f"joint '{joint.name}' has a {name} of {value:g}", joint.where, "Give 0 or more.")


def _check_mimics(joints: Sequence[Joint]) -> None:
    by_name = {joint.name: joint for joint in joints}
    leaders: dict[tuple[str, int], tuple[str, int]] = {}
    for joint in joints:
        for index, axis in enumerate(joint.axes):
            if (mimic := axis.mimic) is None:
                continue
            start = f"joint '{joint.name}' mimics '{mimic.joint}'"
            if mimic.joint not in by_name:
                raise InputError(f"{start}, which is no joint", joint.where, list_choices(mimic.joint, by_name))
            leader = by_name[mimic.joint]
            if leader.kind in ("ball", "floating") or mimic.axis >= len(leader.axes):
                cause = f"{start}, a {leader.kind} joint with no such axis"
                raise InputError(cause, joint.where, "Mimic a revolute or prismatic joint.")
            leaders[joint.name, index] = (mimic.joint, mimic.axis)
    # Each chain is walked once and then removed, so long chains cost linear time.
    while leaders:
        follower, ahead = leaders.popitem()
        chain = {follower: None}
        while ahead in leaders:
            chain[ahead] = None
            ahead = leaders.pop(ahead)
        if ahead in chain:
            names = [name for name, _ in (*list(chain)[list(chain).index(ahead) :], ahead)]
            cause = f"joints mimic each other in a cycle: {' -> '.join(names)}"
            raise InputError(cause, by_name[names[0]].where, "Remove one <mimic>.")
