"""Reports what nobody read: Stonefish's features that onorbit lacks, and what Stonefish does not know either."""

from collections.abc import Iterator

from onorbit.base.errors import Location
from onorbit.model.stonefish.node import Node

_NOT_MODELLED = {
    "solver": "solver settings",
    "ned": "the latitude and longitude of the NED frame",
    "sun": "the sun's place",
    "conditions": "the weather",
    "particles": "the water's optics",
    "jerlov": "the water's optics",
    "temperature": "temperatures",
    "waves": "waves",
    "light": "lights",
    "comm": "acoustic and optical links",
    "cable": "cables",
    "magnetic": "magnetic materials",
    "dynamic": "a lower friction while sliding",
    "range": "a sensor's saturation",
    "yaw_drift": "an IMU's yaw drift",
    "baseline": "a stereo baseline",
    "ros_base_link_transforms": "a transform of its own for the base link: /tf has every link",
    "ros_publisher": "topics of single actuators, bodies and currents",
    "ros_subscriber": "topics of single actuators, bodies and currents",
    "ros_service": "services",
    "propellers": "a topic of their own for air propellers: they are among the `thrusters`",
    "rudders": "rudders",
}
# These change only how Stonefish draws a thing, solves for it, or keeps its history.
_HARMLESS = {
    *("roughness", "metalness", "reflectivity", "normal_map", "uv_mode", "uv_scale", "always_visible", "display"),
    *("temperature_map", "temperature_min", "temperature_max", "spp", "history", "algorithm", "look", "material"),
}


def report_leftovers(root: Node) -> None:
    firsts: dict[str, Location] = {}
    for name, shown, where in _unread(root):
        if name in _NOT_MODELLED:
            firsts.setdefault(_NOT_MODELLED[name], where)
        elif name not in _HARMLESS:
            root.notes.add("warning", f"{shown} is not read, and has no effect", where)
    for feature, where in firsts.items():
        root.notes.add("ignored", f"not modelled: {feature}", where)


def _unread(node: Node) -> Iterator[tuple[str, str, Location]]:
    for attribute in node.attributes:
        if attribute not in node.read_attributes:
            yield attribute, f"'{attribute}' in <{node.tag}>", node.where
    read_tags = {child.tag for child in node.children if child.is_read}
    for child in node.children:
        if child.is_read:
            yield from _unread(child)
        elif child.tag in read_tags:
            yield "", f"a second <{child.tag}>", child.where
        else:
            yield child.tag, f"<{child.tag}>", child.where
