"""What sensors' topics and frames are called in ROS."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from onorbit.base.pose import Pose
from onorbit.model.description import SCOPE
from onorbit.parts.gazebo_plugin import valid_topic
from onorbit.parts.ros_names import FRAMES, frame_names, short_names, topic_parts, unique
from onorbit.parts.sensors.sensor import SensorFrame, SensorNames, SensorSpec

Spec = SensorSpec[Any]


def name_sensors(links: Sequence[str], sensors: Sequence[tuple[Spec, Sequence[SensorFrame]]]) -> list[SensorNames]:
    specs = [spec for spec, _ in sensors]
    link_frames = dict(zip(links, frame_names(links), strict=True))
    taken = {*FRAMES, *link_frames.values()}
    defaults = short_names([spec.scoped_name for spec in specs], taken)
    named = []
    for (spec, frames), topic, aliases, default in zip(sensors, _topics(specs), _aliases(specs), defaults, strict=True):
        transforms: list[tuple[str, str, Pose]] = []
        link = link_frames[spec.link]
        wanted = [(spec.frame_id, default, spec.pose)]
        wanted += [(one.frame_id, f"{default}_{one.suffix}", spec.pose @ one.pose) for one in frames]
        ids = []
        for asked, fallback, pose in wanted:
            frame_id = _link_frame(asked, spec, link_frames)
            if frame_id is None:
                name = (asked or "").lstrip("/").replace(SCOPE, "/") or fallback
                name = f"{spec.model}/{name}" if name in taken else name
                [frame_id] = unique([name], [name], taken)
                taken.add(frame_id)
                transforms.append((link, frame_id, pose))
            ids.append(frame_id)
        further = {one.suffix: frame_id for one, frame_id in zip(frames, ids[1:], strict=True)}
        named.append(SensorNames(f"/{topic}", ids[0], further, tuple(transforms), aliases))
    return named


def _topics(specs: Sequence[Spec]) -> list[str]:
    """A topic that several sensors ask for, as two copies of a model do, goes below each one's model."""
    asked = [(spec.topic or "").strip("~/") for spec in specs]
    uses = Counter(asked)
    wanted = [
        spec.scoped_name if not topic else topic if uses[topic] == 1 else f"{_owner(spec)}/{topic}"
        for spec, topic in zip(specs, asked, strict=True)
    ]
    return topic_parts([topic.replace(SCOPE, "/") for topic in wanted])


def _aliases(specs: Sequence[Spec]) -> Iterator[dict[str, tuple[str, ...]]]:
    """The plugins' names, by the same rule."""
    owners = Counter(topic for topic, _ in {(topic, _owner(spec)) for spec in specs for _, topic in spec.plugin_topics})
    for spec in specs:
        aliases: dict[str, tuple[str, ...]] = {}
        for key, topic in spec.plugin_topics:
            name = topic if owners[topic] == 1 else valid_topic(_owner(spec).replace(SCOPE, "/") + topic)
            aliases[key] = (*aliases.get(key, ()), name)
        yield aliases


def _owner(spec: Spec) -> str:
    """The scoped name of the model or submodel that the sensor is on."""
    return spec.link.rpartition(SCOPE)[0]


def _link_frame(asked: str | None, spec: Spec, link_frames: Mapping[str, str]) -> str | None:
    """Return the frame that a frame id names, if it is there already: a link's, or one of the three."""
    if not asked or asked in FRAMES:
        return asked or None
    scoped = (f"{scope}{SCOPE}{asked.lstrip('/')}" for scope in (_owner(spec), spec.model))
    return next((link_frames[name] for name in (*scoped, asked) if name in link_frames), None)
