"""URDF's <joint>."""

import math
from dataclasses import replace

import numpy as np

from onorbit.base.errors import InputError, list_choices
from onorbit.base.notes import Notes
from onorbit.base.pose import Vector, as_vector
from onorbit.model.description import Axis, Joint, JointKind, Mimic
from onorbit.model.urdf.elements import number, origin_of, required_child, required_text, vector
from onorbit.model.xml.tree import Element, location_of
from onorbit.model.xml.values import are_zeros, unit_direction

_DEFAULT_AXIS = (1.0, 0.0, 0.0)
_KINDS: dict[str, JointKind] = {
    "fixed": "fixed",
    "revolute": "revolute",
    "continuous": "revolute",
    "prismatic": "prismatic",
    "planar": "planar",
    "floating": "floating",
    "spherical": "ball",  # PyBullet's extension
    "ball": "ball",  # Drake's
}


def read_joint(element: Element, holds_zeros: bool, notes: Notes) -> Joint:
    """Return the joint with its pose still in its parent's frame, and the world still under its name."""
    name, kind, where = required_text(element, "name"), required_text(element, "type").lower(), location_of(element)
    if kind not in _KINDS:
        raise InputError(f"joint '{name}' has the unknown type '{kind}'", where, list_choices(kind, _KINDS))
    parent, child = (required_text(required_child(element, end), "link") for end in ("parent", "child"))
    origin, axes = origin_of(element), _axes(element, name, kind, holds_zeros, notes)
    return Joint(name, _KINDS[kind], parent, child, origin, axes, where=where)


def _axes(element: Element, name: str, kind: str, holds_zeros: bool, notes: Notes) -> tuple[Axis, ...]:
    dynamics = element.find("dynamics")
    axis = Axis(damping=number(dynamics, "damping", 0.0), friction=number(dynamics, "friction", 0.0))
    if kind in ("revolute", "continuous", "prismatic"):
        axis = replace(axis, direction=_direction(element, name), mimic=_mimic(element.find("mimic")))
        return (_limited(axis, element, name, kind, holds_zeros, notes),)
    for tag in ("limit", "mimic", "dynamics") if kind == "fixed" else ("limit", "mimic"):
        if (unused := element.find(tag)) is not None:
            text = f"<{tag}> has no effect on a {kind} joint"
            notes.add("ignored" if kind == "fixed" else "warning", text, location_of(unused))
    if kind == "planar":
        return tuple(replace(axis, direction=direction) for direction in _plane_axes(_direction(element, name)))
    return () if kind == "fixed" or dynamics is None else (axis,)


def _direction(element: Element, name: str) -> Vector:
    axis = element.find("axis")
    if axis is None:
        return _DEFAULT_AXIS
    return unit_direction(vector(axis, "xyz", _DEFAULT_AXIS), f"the axis of joint '{name}'", location_of(axis))


def _plane_axes(normal: Vector) -> tuple[Vector, Vector, Vector]:
    """Return a right-handed triad that ends with `normal`: x, y for z; y, z for x; z, x for y."""
    seed = np.eye(3)[(np.abs(normal).argmax() + 1) % 3]
    first = seed - seed @ normal * np.array(normal)
    first /= np.linalg.norm(first)
    return as_vector(first), as_vector(np.cross(normal, first)), normal


def _mimic(element: Element | None) -> Mimic | None:
    if element is None:
        return None
    return Mimic(required_text(element, "joint"), number(element, "multiplier", 1.0), number(element, "offset", 0.0))


def _limited(axis: Axis, joint: Element, name: str, kind: str, holds_zeros: bool, notes: Notes) -> Axis:
    limit = joint.find("limit")
    if limit is None:
        if kind != "continuous":
            notes.add("repaired", f"{kind} joint '{name}' has no <limit>, so it moves without one", location_of(joint))
        return axis
    where = location_of(limit)
    lower, upper = (number(limit, key, 0.0, allow_infinite=True) for key in ("lower", "upper"))
    effort, speed = (number(limit, key, math.inf, allow_infinite=True) for key in ("effort", "velocity"))
    if lower == upper == effort == speed == 0 and (kind == "continuous" or not holds_zeros):
        text = f"joint '{name}' has only zeros in <limit>, so it has no range or other limit"
        if kind != "continuous" and joint.xpath("../gazebo"):
            text += '. Gazebo holds it at 0, and type="fixed" does so here'
        notes.add("repaired", text, where)
        return axis
    zeros = [key for key, value in (("effort", effort), ("velocity", speed)) if value == 0]
    if zeros and (lower != upper or kind == "continuous" or "lower" not in limit.attrib):
        notes.add("repaired", f"joint '{name}': a limit of 0 on {' and '.join(zeros)} is read as no limit", where)
    # Gazebo writes no limit as a negative one.
    axis = replace(axis, effort_limit=effort if effort > 0 else math.inf, speed_limit=speed if speed > 0 else math.inf)
    given = [key for key in ("lower", "upper") if key in limit.attrib]
    if kind == "continuous":
        if lower or upper:
            notes.add("ignored", "lower and upper have no effect on a continuous joint", where)
        return axis
    if not given:
        notes.add("repaired", f"{kind} joint '{name}' is given no range, so it moves without one", where)
        return axis
    if lower > upper and len(given) == 2:  # as libsdformat does with a URDF
        lower, upper = upper, lower
        notes.add("repaired", f"joint '{name}' has its lower limit above its upper one, so they are swapped", where)
    if lower == upper:
        notes.add("warning", f"joint '{name}' is held at {lower:g}, since its lower and upper limits are equal", where)
    elif len(given) == 1:
        notes.add("warning", f"joint '{name}' gives only its {given[0]} limit, so the other is 0", where)
    elif kind == "revolute" and _look_like_degrees(lower, upper):
        notes.add("warning", f"joint '{name}' has limits of {lower:g} and {upper:g} rad. Are they degrees?", where)
    if (safety := joint.find("safety_controller")) is not None:
        soft_lower, soft_upper = (
            number(safety, f"soft_{end}_limit", 0.0, allow_infinite=True) for end in ("lower", "upper")
        )
        if soft_lower < soft_upper and (soft_lower > lower or soft_upper < upper):
            text = "the soft limits of <safety_controller> do not act: only <limit> bounds a joint"
            notes.add("warning", f"joint '{name}': {text}", location_of(safety))
    return replace(axis, lower=lower, upper=upper)


def zeros_lock_sensors(robot: Element) -> bool:
    """CAD exporters write a <limit> of zeros where none was entered. Gazebo's users lock a sensor on with it.

    A file means the second only if every such joint is a sensor's mount, since a program may drive any other.
    """
    plugins = "gazebo/plugin[not(contains(@filename, 'sensor') or contains(@filename, 'publisher'))]"
    driven = _names(robot, f"(transmission | ros2_control)//joint/@name | joint[mimic]/@name | {plugins}//text()")
    sensing = _names(robot, "gazebo[sensor]/@reference | gazebo/plugin/link_name/text()")
    bare_frames = _names(robot, "link[not(visual)]/@name") - _names(robot, "joint/parent/@link")  # as an optical one
    mounted = sensing | bare_frames
    return bool(sensing) and all(
        joint.get("name", "").strip() not in driven and _names(joint, "child/@link") <= mounted
        for joint in robot.xpath("joint[limit/@effort and limit/@velocity]")
        if joint.get("type", "").strip().lower() in ("revolute", "prismatic")
        and all(are_zeros(joint.find("limit").get(key, "0")) for key in ("lower", "upper", "effort", "velocity"))
    )


def _names(element: Element, path: str) -> set[str]:
    return {name.strip() for name in element.xpath(path)}


def _look_like_degrees(lower: float, upper: float) -> bool:
    return 30 <= max(abs(lower), abs(upper)) <= 360 and lower % 5 == upper % 5 == 0
