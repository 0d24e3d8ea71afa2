"""Reports what nobody read: Stonefish's features that onorbit lacks, and what Stonefish does not know either."""

from collections.abc import Iterator

from onorbit.base.errors import Location
from onorbit.base.notes import NoteKind
from onorbit.model.stonefish.node import Node

_NOT_MODELLED = {
    **dict.fromkeys(
        ("erp", "stop_erp", "erp2", "sleeping_thresholds", "fluid_dynamics", "multithreading"), "solver settings"
    ),
    "ned": "the latitude and longitude of the NED frame",
    "sun": "the sun's place",
    "conditions": "the weather",
    "particles": "the water's optics",
    "jerlov": "the water's optics",
    "temperature": "temperatures",
    "light": "lights",
    "comm": "acoustic and optical links",
    "baseline": "a stereo baseline",
    "ros_debug": "the topic of debugging data",
    "joint_state_topic": "the angles of propellers",
    "rudders": "rudders",
}
# These would move, hold or load a body, or change what a sensor gives. By the tag that holds each, where that matters.
_MISSED = {
    "cable": "cables",
    "glue/ros_service": "the service that switches glue, so it stays as it starts",
    "sensor/ros_service": "the service that switches a sensor, so it is always on",
    "animated/ros_subscriber": "a path that comes on a topic, so the body stands still",
    "wind/ros_subscriber": "a topic that sets the wind",
    "ros_subscriber/origin": "a topic that moves an actuator or a sensor",
    "sensor/ros_subscriber": "a topic that moves an actuator or a sensor",
    "ros_control_interface": "<ros_control_interface>: give the model's `servos` a controller file instead",
}
# These change only how Stonefish draws a thing, solves for it, or keeps its history.
_HARMLESS = {
    *("roughness", "metalness", "reflectivity", "normal_map", "uv_mode", "uv_scale", "always_visible", "display"),
    *("temperature_map", "temperature_min", "temperature_max", "spp", "history", "algorithm", "look", "material"),
}


def report_leftovers(root: Node) -> None:
    for tag in ("global_damping", "global_friction"):
        if (setting := root.child("solver").child(tag)).number("value", 0.0):
            setting.warn(f"not modelled: the solver's {tag}")
    firsts: dict[tuple[NoteKind, str], Location] = {}
    for holder, name, shown, where in _unread(root):
        if missed := _MISSED.get(f"{holder}/{name}") or _MISSED.get(name):
            firsts.setdefault(("warning", missed), where)
        elif name in _NOT_MODELLED:
            firsts.setdefault(("ignored", _NOT_MODELLED[name]), where)
        elif name not in _HARMLESS and (holder, name) != ("sensor", "visual"):
            root.notes.add("warning", f"{shown} is not read, and has no effect", where)
    for (kind, feature), where in firsts.items():
        root.notes.add(kind, f"not modelled: {feature}", where)


def _unread(node: Node) -> Iterator[tuple[str, str, str, Location]]:
    for attribute in node.attributes:
        if attribute not in node.read_attributes:
            yield node.tag, attribute, f"'{attribute}' in <{node.tag}>", node.where
    read_tags = {child.tag for child in node.children if child.is_read}
    for child in node.children:
        if child.is_read:
            yield from _unread(child)
        elif child.tag in read_tags:
            yield node.tag, "", f"a second <{child.tag}>", child.where
        else:
            yield node.tag, child.tag, f"<{child.tag}>", child.where
