"""The settings of a Gazebo plugin, and the names that gazebo_ros gives its topics in ROS 1 and ROS 2."""

import re
from collections.abc import Iterator
from functools import cached_property

from pydantic import Field

from onorbit.base.errors import InputError
from onorbit.base.keys import Keys
from onorbit.base.pose import Vector
from onorbit.model.description import Settings
from onorbit.model.sdf import elements as xml
from onorbit.parts.kind import Craft
from onorbit.parts.ros_names import absolute_name, topic_parts

# Files that only ROS 1's gazebo_ros has, and that only ROS 2's has.
_ROS1_FILES = re.compile(r"imu|range|(gpu_|block_)?laser|(depth_|multi)camera|openni_kinect")
_ROS2_FILES = ("ray_sensor", "gps_sensor")
_ROS2_TAGS = ("ros", "frame_name", "camera_name", "body_name", "link_name", "joint_name")


class ModelPluginKeys(Keys):
    robot_namespace: str | None = Field(None, max_length=200)
    """The namespace of those gazebo_ros plugins that give none, as spawn_model's -robot_namespace."""


class GazeboPlugin:
    """Each method takes the tags that a setting has had, and reads the first that is there."""

    def __init__(self, element: Settings, craft: Craft) -> None:
        self.element, self.where, self._craft = element, element.where, craft
        self.name, self.filename = (element.attributes.get(key, "") for key in ("name", "filename"))
        found = re.search(r"gazebo_ros_(\w+)", self.filename)
        self.kind = found[1] if found else ""  # such as `p3d`
        self._read = {"ros", "robotNamespace", "alwaysOn", "always_on"}

    @cached_property
    def is_ros2(self) -> bool:
        """Most files have one name in both, but ROS 1's settings are in camel case."""
        tags = [child.tag for child in self.element.children]
        if self.kind in _ROS2_FILES or _ROS1_FILES.fullmatch(self.kind):
            return self.kind in _ROS2_FILES
        return any(tag in _ROS2_TAGS for tag in tags) or all(map(str.islower, tags))

    def has(self, tag: str) -> bool:
        return xml.find(self.element, tag) is not None

    def text(self, *tags: str) -> str:
        return xml.text(self.element, self._first(tags))

    def required(self, *tags: str) -> str:
        """Give ROS 1's tag and then ROS 2's."""
        if not (text := self.text(*tags)):
            raise InputError(f"it has no <{tags[-1] if self.is_ros2 else tags[0]}>", self.where)
        return text

    def number(self, default: float, *tags: str) -> float:
        return xml.number(self.element, self._first(tags), default)

    def size(self, default: float, *tags: str) -> float:
        return xml.size(self.element, self._first(tags), default)

    def rate(self, default: float, *tags: str) -> float:
        """In Hz. Zero is no limit, and so is less."""
        return max(self.number(default, *tags), 0.0)

    def vector(self, *tags: str) -> Vector:
        return xml.vector(self.element, self._first(tags), (0.0, 0.0, 0.0))

    def flag(self, *tags: str) -> bool:
        return xml.flag(self.element, self._first(tags))

    def unread(self) -> list[str]:
        return list(dict.fromkeys(f"<{one.tag}>" for one in self.element.children if one.tag not in self._read))

    def topic(self, name: str) -> str:
        """Return the absolute name of a topic that the plugin asks for."""
        if not self.is_ros2:
            return valid_topic(_below(self._ros1_namespace(), name))
        rules = list(self._remappings())
        special = dict(reversed(rules))
        namespace = special.get("__ns") or xml.text(self.element, "ros/namespace") or self._spawned_in() or "/"
        node = _below(namespace, special.get("__node") or special.get("__name") or self.name)

        def expanded(written: str) -> str:
            return _below(namespace, node + written[1:] if written.startswith("~") else written)

        return valid_topic(expanded(next((new for old, new in rules if expanded(old) == expanded(name)), name)))

    def _first(self, tags: tuple[str, ...]) -> str:
        self._read.update(tags)
        return next(filter(self.has, tags), tags[0])

    def _spawned_in(self) -> str | None:
        """spawn_model always hands a namespace to the plugins. A world's own models get none."""
        keys = self._craft.keys
        return keys.robot_namespace or ("/" if keys.file else None)

    def _ros1_namespace(self) -> str:
        given = xml.text(self.element, "robotNamespace") if self.has("robotNamespace") else self._spawned_in()
        if given is None:
            return self._craft.name if self.kind in ("imu_sensor", "joint_state_publisher") else "/"
        empty_is_model = re.fullmatch(r"(gpu_)?laser|.*camera|openni_kinect|joint_state_publisher", self.kind)
        return given or (self._craft.name if empty_is_model else "/")

    def _remappings(self) -> Iterator[tuple[str, str]]:
        """Of several rules that fit a name, the first holds."""
        for tag in ("argument", "remapping"):
            for rule in xml.find_all(xml.find_or_empty(self.element, "ros"), tag):
                yield from re.findall(r"(?<![^\s:])([^\s:]+) ?:= ?(\S+)", rule.text.replace("rostopic://", ""))


def valid_topic(name: str) -> str:
    return "/" + topic_parts([absolute_name(name)[1:]])[0]


def _below(namespace: str, name: str) -> str:
    return absolute_name(name if name.startswith("/") else f"{namespace}/{name}")
