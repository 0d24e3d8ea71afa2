"""What sensors' topics and frames are called in ROS."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from onorbit.base.pose import Pose
from onorbit.model.description import SCOPE
from onorbit.parts.device import Device
from onorbit.parts.sensors.sensor import SensorDevice
from onorbit.ros.names import FRAMES, frame_names, short_names, topic_parts, unique
from onorbit.simulation import Simulation


@dataclass(frozen=True)
class SensorNames:
    device: SensorDevice
    topic: str  # absolute and valid. Further topics of the sensor go below it
    frame_id: str
    frame_ids: Mapping[str, str]  # of the device's further `frames`, by suffix
    transforms: tuple[tuple[str, str, Pose], ...]  # the parent, name and pose of each frame that no link provides


def sensor_names(sim: Simulation) -> list[SensorNames]:
    return name_sensors(sim.names.links, sim.devices.values())


def name_sensors(links: Sequence[str], all_devices: Iterable[Device]) -> list[SensorNames]:
    devices = [device for device in all_devices if isinstance(device, SensorDevice)]
    link_frames = dict(zip(links, frame_names(links), strict=True))
    taken = {*FRAMES, *link_frames.values()}
    defaults = short_names([device._scoped_name for device in devices], taken)
    named = []
    for device, topic, default in zip(devices, _topics(devices), defaults, strict=True):
        transforms: list[tuple[str, str, Pose]] = []
        spec, link = device._spec, link_frames[device._spec.link]
        wanted = [(spec.frame_id, default, spec.pose)]
        wanted += [(one.frame_id, f"{default}_{one.suffix}", spec.pose @ one.pose) for one in device._frames]
        ids = []
        for asked, fallback, pose in wanted:
            frame_id = _link_frame(asked, device, link_frames)
            if frame_id is None:
                name = (asked or "").lstrip("/").replace(SCOPE, "/") or fallback
                name = f"{device._spec.model}/{name}" if name in taken else name
                [frame_id] = unique([name], [name], taken)
                taken.add(frame_id)
                transforms.append((link, frame_id, pose))
            ids.append(frame_id)
        further = {one.suffix: frame_id for one, frame_id in zip(device._frames, ids[1:], strict=True)}
        named.append(SensorNames(device, f"/{topic}", ids[0], further, tuple(transforms)))
    return named


def _topics(devices: Sequence[SensorDevice]) -> list[str]:
    """A topic that several sensors ask for, as two copies of a model do, goes below each one's model."""
    asked = [(device._spec.topic or "").strip("~/") for device in devices]
    uses = Counter(asked)
    wanted = [
        device._scoped_name if not topic else topic if uses[topic] == 1 else f"{_owner(device)}/{topic}"
        for device, topic in zip(devices, asked, strict=True)
    ]
    return topic_parts([topic.replace(SCOPE, "/") for topic in wanted])


def _owner(device: SensorDevice) -> str:
    """The scoped name of the model or submodel that the sensor is on."""
    return device._spec.link.rpartition(SCOPE)[0]


def _link_frame(asked: str | None, device: SensorDevice, link_frames: Mapping[str, str]) -> str | None:
    """Return the frame that a frame id names, if it is there already: a link's, or one of the three."""
    if not asked or asked in FRAMES:
        return asked or None
    scoped = (f"{scope}{SCOPE}{asked.lstrip('/')}" for scope in (_owner(device), device._spec.model))
    return next((link_frames[name] for name in (*scoped, asked) if name in link_frames), None)
