"""Turns an SDF <sensor> into the keys that a scenario would give it."""

from collections.abc import Iterator
from typing import Any

from onorbit.base.errors import InputError, list_choices
from onorbit.base.notes import Notes
from onorbit.model.description import Sensor, Settings
from onorbit.model.sdf import elements as xml
from onorbit.parts.sensors.settings import NoiseKeys

_NO_NAMES = ("", xml.UNSET, "__default_topic__")
_NOISE_TYPES = ("none", "gaussian", "gaussian_quantized")
_PLUGIN_OUTPUTS = ("~/out", "wrench", "bumper_states")  # the topics of gazebo_ros plugins for ROS 2, until remapped


class SdfSensor:
    """Each method takes paths from <sensor>, such as "ray/range/min", and reads the first that is there.

    What is absent or empty gives None, which leaves a key at its default. What nobody asks for is noted as ignored.
    """

    def __init__(self, element: Settings, notes: Notes) -> None:
        self.element, self.notes = element, notes
        self._read: set[int] = set()

    def find(self, *paths: str) -> Settings | None:
        """Return an element, which then counts as read with all that is in it."""
        found = self._first(paths)
        if found is not None:
            self._read.add(id(found))
        return found

    def accept(self, *paths: str) -> None:
        """Count elements as read that change nothing here."""
        for path in paths:
            self.find(path)

    def text(self, *paths: str) -> str | None:
        found = self.find(*paths)
        return found.text if found and found.text not in _NO_NAMES else None

    def texts(self, path: str, tag: str) -> list[str]:
        """Read every element of one tag below a path."""
        found = xml.find_all(xml.find_or_empty(self.element, path), tag)
        self._read.update(map(id, found))
        return [one.text for one in found if one.text not in _NO_NAMES]

    def number(self, *paths: str) -> float | None:
        found = self.numbers(1, *paths)
        return found[0] if found else None

    def numbers(self, count: int, *paths: str) -> tuple[float, ...] | None:
        found = self.find(*paths)
        return xml.own_numbers(found, (0.0,) * count) if found and found.text else None

    def flag(self, *paths: str) -> bool | None:
        found = self.find(*paths)
        return xml.flag(Settings("", children=(found,)), found.tag) if found and found.text else None

    def noise(self, *paths: str) -> dict[str, float] | None:
        """Read a <noise> as the keys of `NoiseKeys`."""
        found = self._first(paths)
        if found is None:
            return None
        self._read.update(id(child) for child in found.children if child.tag in ("type", *NoiseKeys.model_fields))
        kind = found.attributes.get("type") or xml.text(found, "type") or "gaussian"
        if kind.lower() not in _NOISE_TYPES:
            raise InputError(f"unknown noise type '{kind}'", found.where, list_choices(kind, _NOISE_TYPES))
        if kind.lower() == "none":
            return None
        keys = {key: xml.number(found, key, 0.0) for key in NoiseKeys.model_fields}
        if keys["dynamic_bias_stddev"] and not keys["dynamic_bias_correlation_time"]:
            self.notes.add("ignored", "a dynamic bias with no correlation time, as in Gazebo", found.where)
            keys["dynamic_bias_stddev"] = 0.0
        return keys

    def axis_noise(self, path: str) -> list[dict[str, float]] | None:
        """Read the <noise> of the <x>, <y> and <z> below a path."""
        axes = [self.noise(f"{path}/{axis}/noise") for axis in "xyz"]
        return [axis or {} for axis in axes] if any(axes) else None

    def unread(self) -> Iterator[tuple[str, Settings]]:
        """Yield the path and element of each value that nobody has asked for."""
        return self._unread_below(self.element, "")

    def _first(self, paths: tuple[str, ...]) -> Settings | None:
        return next(filter(None, (xml.find(self.element, path) for path in paths)), None)

    def _unread_below(self, parent: Settings, prefix: str) -> Iterator[tuple[str, Settings]]:
        for child in parent.children:
            if id(child) in self._read or child.tag == "plugin":  # the reader has noted plugins
                continue
            if child.text not in _NO_NAMES:
                yield prefix + child.tag, child
            yield from self._unread_below(child, f"{prefix}{child.tag}/")


def declared_type(sensor: Sensor) -> str:
    """Gazebo spells a type that SDF lacks as type="custom" gz:type="star_tracker"."""
    attributes = sensor.settings.attributes
    own = attributes.get("gz:type") or attributes.get("ignition:type")
    return own if own and sensor.kind == "custom" else sensor.kind


def custom_paths(sensor_type: str, path: str) -> tuple[str, str]:
    """Return where a sensor that SDF lacks may have a setting: below an element of its type, with or without `gz:`."""
    return f"{sensor_type}/{path}", f"gz:{sensor_type}/{path}"


def common_keys(sdf: SdfSensor) -> dict[str, Any]:
    """Return the rate, topic and frame id. A gazebo_ros plugin's names come first, since nodes know those."""
    sdf.accept("pose", "always_on", "alwaysOn", "visualize", "enable_metrics")
    topic, frame_id = sdf.text("topic"), sdf.text("frame_id", "gz_frame_id", "ignition_frame_id")
    for plugin in xml.find_all(sdf.element, "plugin"):
        if "gazebo_ros" in plugin.attributes.get("filename", ""):
            topic = _plugin_topic(plugin) or topic
            frame_id = xml.text(plugin, "frame_name") or xml.text(plugin, "frameName") or frame_id
    return {"rate": max(sdf.number("update_rate") or 0, 0) or None, "topic": topic, "frame_id": frame_id}


def _plugin_topic(plugin: Settings) -> str | None:
    rules = (child.text.partition(":=") for child in xml.find_or_empty(plugin, "ros").children)
    remapped = (target for source, _, target in rules if source.strip() in _PLUGIN_OUTPUTS)
    topic = next(remapped, "").strip() or xml.text(plugin, "topicName") or xml.text(plugin, "bumperTopicName")
    return f"{plugin_namespace(plugin)}/{topic}" if topic and not topic.startswith("/") else topic


def plugin_namespace(plugin: Settings) -> str:
    """As a gazebo_ros plugin for ROS 2 or ROS 1 gives it, with no slash at its end."""
    return (xml.text(plugin, "ros/namespace") or xml.text(plugin, "robotNamespace")).rstrip("/")


def without_absent(keys: dict[str, Any]) -> dict[str, Any]:
    """Drop each None, at any depth of mappings."""
    return {key: without_absent(v) if isinstance(v, dict) else v for key, v in keys.items() if v is not None}
