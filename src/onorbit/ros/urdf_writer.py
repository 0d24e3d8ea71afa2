"""Writes a model that came from another format as URDF. Each link keeps its own frame, as tf has it."""

import hashlib
import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from lxml import etree

from onorbit.base.pose import IDENTITY, Pose, as_vector
from onorbit.base.user_cache import cache_folder
from onorbit.model.description import FLEXURES, SCOPE, Axis, Inertial, Joint, Model, Visual
from onorbit.model.shapes import Box, Capsule, Cylinder, Ellipsoid, Mesh, Shape, Sphere
from onorbit.model.xml.tree import Element
from onorbit.parts.ros_names import unique

_RIGID = ("fixed", *FLEXURES)
_AXIS_SUFFIXES = {"revolute": ("",), "prismatic": ("",), "universal": ("/axis1", "/axis2")}  # as in /joint_states
_NO_LIMIT = 1e16  # SDFormat's. URDF needs a number
_ON_AXIS = 1e-12  # m

Branch = tuple[Joint, str | None, str]  # a joint, its end that is nearer to the root, and its other end


def as_urdf(model: Model, frames: Mapping[str, str]) -> Element:
    """A model that URDF cannot hold is for display: each link floats, and tf says where it is."""
    robot, branches = etree.Element("robot", name=model.name), _tree(model)
    for index, link in enumerate(model.links):
        element = etree.SubElement(robot, "link", name=frames[link.name])
        _add_inertial(element, link.inertial)
        for number, visual in enumerate(link.visuals):
            add_visual(element, visual, f"color_{index}_{number}")
        for collision in link.collisions:
            list(_add_shape(element, "collision", collision.shape, collision.pose))
    if branches is None:
        for link in model.links[1:]:
            _add_joint(robot, f"{frames[link.name]}_pose", "floating", frames[model.links[0].name], frames[link.name])
        return robot
    if any(near is None for _, near, _ in branches):
        etree.SubElement(robot, "link", name="world")
    for branch in branches:
        _add_branch(robot, model, frames, *branch)
    return robot


def _tree(model: Model) -> list[Branch] | None:
    """Return None for a loop, a loose link, or a kind of joint that URDF lacks."""
    joints = [joint for joint in model.joints if joint.kind != "floating" or None not in (joint.parent, joint.child)]
    if any(joint.kind not in (*_RIGID, *_AXIS_SUFFIXES) for joint in joints):
        return None
    meeting: dict[str | None, list[Joint]] = {}
    for joint in joints:
        for end in (joint.parent, joint.child):
            meeting.setdefault(end, []).append(joint)
    children = {joint.child for joint in joints}
    tops = [link.name for link in model.links if link.name not in children]
    reached, branches = [None if None in meeting else next(iter(tops), model.canonical_link)], list[Branch]()
    for near in reached:
        for joint in meeting.get(near, ()):
            if (far := joint.child if joint.parent == near else joint.parent) is not None and far not in reached:
                reached.append(far)
                branches.append((joint, near, far))
    is_tree = len(branches) == len(joints) and len(reached) == len(model.links) + (None in meeting)
    return branches if is_tree else None


def _add_branch(
    robot: Element, model: Model, frames: Mapping[str, str], joint: Joint, near: str | None, far: str
) -> None:
    """URDF puts a link's frame on its joint. Where it is elsewhere, a link with no mass comes between."""
    poses = {link.name: link.pose for link in model.links if link.name in (near, far)}
    name, parent, at = _joint_name(joint.name), frames[near] if near else "world", poses[near] if near else IDENTITY
    axes = [] if joint.kind in _RIGID else list(zip(_AXIS_SUFFIXES[joint.kind], joint.axes, strict=True))
    sign = 1 if far == joint.child else -1
    for number, (suffix, axis) in enumerate(axes[::sign], 1):
        direction = sign * np.array(joint.pose.rotate(axis.direction))
        off_axis = np.linalg.norm(np.cross(direction, np.subtract(poses[far].position, joint.pose.position)))
        if number == len(axes) and (joint.kind == "prismatic" or off_axis < _ON_AXIS):
            child, pose = frames[far], poses[far]
        else:
            [child] = unique([f"{name}{suffix}_frame"], [""], robot.xpath("link/@name"))
            etree.SubElement(robot, "link", name=child)
            pose = joint.pose
        is_endless = joint.kind != "prismatic" and (axis.lower, axis.upper) == (-math.inf, math.inf)
        kind = "prismatic" if joint.kind == "prismatic" else "continuous" if is_endless else "revolute"
        element = _add_joint(robot, name + suffix, kind, parent, child, at.inverse() @ pose)
        _add_axis(element, replace(axis, direction=pose.inverse().rotate(as_vector(direction))), model)
        parent, at = child, pose
    if parent != frames[far]:
        own = f"{name}_offset" if axes else name
        _add_joint(robot, own, "fixed", parent, frames[far], at.inverse() @ poses[far])


def _add_joint(robot: Element, name: str, kind: str, parent: str, child: str, pose: Pose = IDENTITY) -> Element:
    element = etree.SubElement(robot, "joint", name=name, type=kind)
    add_origin(element, pose)
    etree.SubElement(element, "parent", link=parent)
    etree.SubElement(element, "child", link=child)
    return element


def _add_axis(joint: Element, axis: Axis, model: Model) -> None:
    etree.SubElement(joint, "axis", xyz=_words(axis.direction))
    limits = {"effort": axis.effort_limit, "velocity": axis.speed_limit}
    if joint.get("type") != "continuous":
        limits |= {"lower": axis.lower, "upper": axis.upper}
    if len(limits) > 2 or min(limits.values()) < math.inf:
        _add_numbers(joint, "limit", {key: min(max(value, -_NO_LIMIT), _NO_LIMIT) for key, value in limits.items()})
    if axis.damping or axis.friction:
        _add_numbers(joint, "dynamics", {"damping": axis.damping, "friction": axis.friction})
    if mimic := axis.mimic:
        kind = next(one.kind for one in model.joints if one.name == mimic.joint)
        leader = _joint_name(mimic.joint) + _AXIS_SUFFIXES[kind][mimic.axis]
        _add_numbers(joint, "mimic", {"multiplier": mimic.multiplier, "offset": mimic.offset}).set("joint", leader)


def _joint_name(name: str) -> str:
    return name.replace(SCOPE, "/")


def _add_inertial(link: Element, inertial: Inertial) -> None:
    if inertial.mass:
        element = etree.SubElement(link, "inertial")
        add_origin(element, Pose(inertial.center))
        _add_numbers(element, "mass", {"value": inertial.mass})
        moments = {f"i{'xyz'[i]}{'xyz'[j]}": inertial.inertia[i, j] for i in range(3) for j in range(i, 3)}
        _add_numbers(element, "inertia", moments)


def add_visual(link: Element, visual: Visual, material_name: str) -> None:
    for element in _add_shape(link, "visual", visual.shape, visual.pose):
        if visual.material:
            material = etree.SubElement(element, "material", name=material_name)
            etree.SubElement(material, "color", rgba=_words(visual.material.color))


def _add_shape(link: Element, role: str, shape: Shape, pose: Pose) -> Iterator[Element]:
    """Yield each element that it takes. A plane takes none."""
    match shape:
        case Box(size):
            tag, attributes = "box", {"size": _words(size)}
        case Sphere(radius):
            tag, attributes = "sphere", {"radius": _words([radius])}
        case Cylinder(radius, length) | Capsule(radius, length):
            tag, attributes = "cylinder", {"radius": _words([radius]), "length": _words([length])}
        case Mesh() | Ellipsoid() if file := _cached_stl(shape):
            tag, attributes = "mesh", {"filename": file.absolute().as_uri()}
        case _:
            return
    element = etree.SubElement(link, role)
    add_origin(element, pose)
    etree.SubElement(etree.SubElement(element, "geometry"), tag, attributes)
    yield element
    if isinstance(shape, Capsule):
        for end in (-0.5, 0.5):
            yield from _add_shape(link, role, Sphere(shape.radius), pose @ Pose((0.0, 0.0, end * shape.length)))


def add_origin(element: Element, pose: Pose) -> None:
    etree.SubElement(element, "origin", xyz=_words(pose.position), rpy=_words(_rpy(pose)))


def _add_numbers(parent: Element, tag: str, numbers: Mapping[str, float]) -> Element:
    return etree.SubElement(parent, tag, {key: _words([number]) for key, number in numbers.items()})


def _cached_stl(shape: Mesh | Ellipsoid) -> Path | None:
    """The mesh's own file cannot stand for it, since its units, scale and choice of part are applied already."""
    import trimesh

    if isinstance(shape, Mesh):
        mesh = trimesh.Trimesh(shape.vertices, shape.faces, process=False)
    else:
        mesh = trimesh.creation.icosphere().apply_scale(shape.radii)
    content = trimesh.exchange.stl.export_stl(mesh)
    try:
        file = cache_folder("meshes") / f"{hashlib.sha256(content).hexdigest()[:32]}.stl"
        file.parent.mkdir(parents=True, exist_ok=True)
        if not file.exists() or file.stat().st_size != len(content):
            file.write_bytes(content)
    except OSError:
        return None
    return file


def _rpy(pose: Pose) -> tuple[float, float, float]:
    matrix = pose.rotation
    level = math.hypot(matrix[0, 0], matrix[1, 0])
    pitch = math.atan2(-matrix[2, 0], level)
    if level < 1e-9:  # roll and yaw turn about one axis
        return math.atan2(-matrix[1, 2], matrix[1, 1]), pitch, 0.0
    return math.atan2(matrix[2, 1], matrix[2, 2]), pitch, math.atan2(matrix[1, 0], matrix[0, 0])


def _words(numbers: Iterable[float]) -> str:
    return " ".join(f"{number:.15g}" for number in numbers)
