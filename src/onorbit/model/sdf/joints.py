"""<joint>: its ends, its frame and its axes."""

import math
from dataclasses import replace

from onorbit.base.errors import InputError, list_choices
from onorbit.model.context import Reading
from onorbit.model.description import Axis, Joint, JointKind, Mimic, Settings
from onorbit.model.sdf import elements as xml
from onorbit.model.sdf.documents import FRAME_SEMANTICS
from onorbit.model.sdf.entities import Entity, Scope
from onorbit.model.sdf.frame_graph import FrameGraph
from onorbit.model.xml.values import parse_number

UNLIMITED = 1e16  # what SDFormat wrote for no limit before it had inf

_AXIS_TAGS = ("axis", "axis2")

# Each SDF type's kind and number of axes. A gearbox's axes are the two that it couples.
_TYPES: dict[str, tuple[JointKind, int]] = {
    "fixed": ("fixed", 0),
    "revolute": ("revolute", 1),
    "continuous": ("revolute", 1),
    "prismatic": ("prismatic", 1),
    "screw": ("screw", 1),
    "universal": ("universal", 2),
    "revolute2": ("universal", 2),
    "gearbox": ("universal", 2),
    "ball": ("ball", 0),
}


def joint_type(joint: Entity) -> str:
    return joint.element.attributes.get("type", "").lower()


def joined_links(joint: Entity, graph: FrameGraph) -> tuple[Entity | None, Entity | None]:
    """The parent and the child. Either may be named by any frame that moves with it."""
    parent, child = (graph.link_of(graph.names.joint_end(joint, end)) for end in ("parent", "child"))
    if parent is child:
        both = f"link '{parent.name.removeprefix(joint.scope.prefix)}'" if parent else "the world"
        cause = f"joint '{xml.name_of(joint.element)}' joins {both} to itself"
        raise InputError(cause, joint.element.where, "Correct its <parent> or <child>.")
    return parent, child


def read_joint(entity: Entity, home: Scope, graph: FrameGraph, reading: Reading) -> Joint:
    """Names and the pose are those within `home`, a top-level model or the world."""
    parent, child = (home.local_name(link) if link else None for link in joined_links(entity, graph))
    name, pose = home.local_name(entity), graph.pose(entity, home)
    if isinstance(entity.from_urdf, Joint):
        prefix = entity.scope.prefix.removeprefix(home.prefix)
        axes = tuple(_with_scoped_leader(axis, prefix) for axis in entity.from_urdf.axes)
        return replace(entity.from_urdf, name=name, parent=parent, child=child, pose=pose, axes=axes)
    element, stated = entity.element, joint_type(entity)
    if stated not in _TYPES:
        problem = f"has the unknown type '{stated}'" if stated else "has no type"
        raise InputError(f"joint '{name}' {problem}", element.where, list_choices(stated, _TYPES))
    kind, count = _TYPES[stated]
    axes = tuple(_axis(entity, xml.find_or_empty(element, tag), home, graph, reading) for tag in _AXIS_TAGS[:count])
    if stated == "continuous":
        axes = (replace(axes[0], lower=-math.inf, upper=math.inf),)
    if kind == "ball" and xml.find(element, "axis"):
        axes = _ball_losses(_axis(entity, xml.find_or_empty(element, "axis"), home, graph, reading), element, reading)
    pitch = _pitch(element, reading) if kind == "screw" else 0.0
    return Joint(name, kind, parent, child, pose, axes, pitch, element.where)


def _with_scoped_leader(axis: Axis, prefix: str) -> Axis:
    return replace(axis, mimic=replace(axis.mimic, joint=prefix + axis.mimic.joint)) if axis.mimic else axis


def _axis(joint: Entity, element: Settings, home: Scope, graph: FrameGraph, reading: Reading) -> Axis:
    direction = xml.direction(element, "xyz")
    if frame := _axis_frame(joint, element, graph, reading):
        direction = graph.pose(frame, joint).rotate(direction)
    limit, dynamics = xml.find_or_empty(element, "limit"), xml.find_or_empty(element, "dynamics")
    lower, upper = _limit(limit, "lower", -math.inf), _limit(limit, "upper", math.inf)
    if lower > upper:
        reading.remark("repaired", "a joint whose lower limit is above its upper one has no limits", limit.where)
        lower, upper = -math.inf, math.inf
    effort, speed = (_limit(limit, tag, math.inf) for tag in ("effort", "velocity"))
    if 0 in (effort, speed):
        reading.remark("repaired", "a limit of 0 on a joint's effort or velocity is read as no limit", limit.where)
    mimic = xml.find(element, "mimic")
    return Axis(
        direction,
        lower,
        upper,
        effort_limit=effort if effort > 0 else math.inf,
        speed_limit=speed if speed > 0 else math.inf,
        damping=xml.size(dynamics, "damping", 0.0),
        friction=xml.size(dynamics, "friction", 0.0),
        stiffness=xml.size(dynamics, "spring_stiffness", 0.0),
        rest_position=xml.number(dynamics, "spring_reference", 0.0),
        initial_position=xml.number(element, "initial_position", 0.0),
        mimic=_mimic(mimic, joint, home, graph) if mimic else None,
    )


def _axis_frame(joint: Entity, axis: Settings, graph: FrameGraph, reading: Reading) -> Entity | None:
    """The frame that <xyz> is written in, where that is not the joint's."""
    xyz, version = xml.find_or_empty(axis, "xyz"), joint.scope.version
    if name := xyz.attributes.get("expressed_in"):
        return graph.names.require(name, joint.scope, "expressed_in", xyz.where)
    if not xml.flag(axis, "use_parent_model_frame", default=version < (1, 5) and bool(axis.children)):
        return None
    if version < FRAME_SEMANTICS:
        return joint.scope
    problem = '<use_parent_model_frame> has no effect from SDFormat 1.7 on; write <xyz expressed_in="__model__">'
    reading.remark("warning", problem, axis.where)
    return None


def _limit(limit: Settings, tag: str, default: float) -> float:
    found = xml.find_or_empty(limit, tag)
    value = (
        parse_number(found.text, replace(found.where, key=f"<{tag}>"), allow_infinite=True) if found.text else default
    )
    return math.copysign(math.inf, value) if abs(value) >= UNLIMITED else value


def _mimic(element: Settings, joint: Entity, home: Scope, graph: FrameGraph) -> Mimic:
    """SDF has follower = multiplier × (leader − reference) + offset."""
    name, tag = element.attributes.get("joint", ""), element.attributes.get("axis") or "axis"
    leader = graph.names.require(name, joint.scope, "the joint to mimic", element.where, ("joint",))
    if tag not in _AXIS_TAGS:
        raise InputError(f"there is no axis '{tag}' to mimic", element.where, "Write axis or axis2.")
    multiplier = xml.number(element, "multiplier", 1.0)
    offset = xml.number(element, "offset", 0.0) - multiplier * xml.number(element, "reference", 0.0)
    return Mimic(home.local_name(leader), multiplier, offset, _AXIS_TAGS.index(tag))


def _ball_losses(axis: Axis, joint: Settings, reading: Reading) -> tuple[Axis, ...]:
    losses = Axis(damping=axis.damping, friction=axis.friction)
    if axis.stiffness or axis.mimic or math.isfinite(axis.lower) or math.isfinite(axis.upper):
        reading.remark("warning", "a ball joint's limits, spring and mimic are not modelled", joint.where)
    return (losses,) if axis.damping or axis.friction else ()


def _pitch(joint: Settings, reading: Reading) -> float:
    """<screw_thread_pitch> is in m per turn, right-handed; the older <thread_pitch> is in rad/m, left-handed."""
    if xml.text(joint, "thread_pitch") and not xml.text(joint, "screw_thread_pitch"):
        if radians_per_metre := xml.number(joint, "thread_pitch", 1.0):
            return -1 / radians_per_metre
        raise InputError("<thread_pitch> is zero", joint.where, "A joint that slides without turning is prismatic.")
    if not xml.text(joint, "screw_thread_pitch"):
        reading.remark("warning", "a screw with no <screw_thread_pitch> travels 1 m per turn", joint.where)
    return xml.number(joint, "screw_thread_pitch", 1.0) / math.tau
