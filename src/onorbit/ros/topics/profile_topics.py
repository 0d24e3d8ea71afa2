"""The topics of model, link and joint devices, all below /devices. Only a profile's exports are recorded by default."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from onorbit.base.errors import InputError
from onorbit.devices.profiles.frame_devices import FrameDevice, LinkDevice, MotionSample
from onorbit.devices.profiles.joint_device import JointsDevice, JointsSample
from onorbit.devices.profiles.model_devices import RootModelDevice
from onorbit.model.description import SCOPE
from onorbit.parts.device import Device
from onorbit.ros.joint_states import JOINT_STATE, device_joint_fields, joint_constants
from onorbit.ros.names import frame_names, topic_parts
from onorbit.ros.topic import Subscription, Topic
from onorbit.simulation import Simulation

# Each topic of a frame device: its message, that message's field, and the fields of a sample that fill it.
_MOTION_TOPICS = {
    "pose": ("PoseStamped", "pose", ("position", "orientation")),
    "twist": ("TwistStamped", "twist", ("velocity", "angular_velocity")),
    "acceleration": ("AccelStamped", "accel", ("acceleration", "angular_acceleration")),
}


def topics(sim: Simulation) -> Iterator[Topic]:
    exports = {device.name for profile in sim.profiles.values() for device in profile._exports}
    frame_ids = dict(zip(sim.links, frame_names(list(sim.links)), strict=True))
    for prefix, device in _prefixed(sim):
        (output,) = device.outputs.values()
        topic = partial(Topic, rate=output.rate, source=output, recorded_by_default=device.name in exports)
        if isinstance(device, FrameDevice):
            header = {"header": {"frame_id": frame_ids.get(device.to_frame) or device.to_frame.replace(SCOPE, "/")}}
            for name, (kind, field, parts) in _MOTION_TOPICS.items():
                values, subjects = partial(_motion, field, parts), (device.from_frame, device.to_frame)
                yield topic(f"{prefix}/{name}", f"geometry_msgs/msg/{kind}", f"device_{name}", values, header, subjects)
        elif isinstance(device, JointsDevice):
            constants, joints = joint_constants(device.joint_names), device._scoped_names
            yield topic(f"{prefix}/joint_states", JOINT_STATE, "device_joints", device_joint_fields, constants, joints)
            yield topic(f"{prefix}/invalid_command", "std_msgs/msg/Bool", "device_invalid_command", _fault, {}, joints)


def subscriptions(sim: Simulation) -> Iterator[Subscription]:
    for prefix, device in _prefixed(sim):
        if isinstance(device, LinkDevice):
            yield Subscription(f"{prefix}/wrench", "geometry_msgs/msg/Wrench", partial(_push, device))
        elif isinstance(device, RootModelDevice):
            yield Subscription(f"{prefix}/set_pose", "geometry_msgs/msg/PoseStamped", partial(_place, device))
        elif isinstance(device, JointsDevice):
            yield Subscription(f"{prefix}/command", JOINT_STATE, partial(_command, device))
            yield Subscription(f"{prefix}/reset", "std_msgs/msg/Empty", partial(_reset, device))


def _prefixed(sim: Simulation) -> Iterator[tuple[str, Device]]:
    devices = [device for device in sim.devices.values() if isinstance(device, FrameDevice | JointsDevice)]
    parts = topic_parts([device.name.replace("/", " ") for device in devices])
    return zip((f"/devices/{part}" for part in parts), devices, strict=True)


def _motion(field: str, parts: tuple[str, ...], samples: MotionSample) -> Mapping[str, ArrayLike]:
    return {field: np.hstack([getattr(samples, part) for part in parts])}


def _fault(samples: JointsSample) -> Mapping[str, ArrayLike]:
    return {"data": samples.invalid_command}


def _xyz(vector: Any) -> tuple[float, float, float]:
    return vector.x, vector.y, vector.z


def _push(device: LinkDevice, message: Any) -> None:
    device.set_wrench(_xyz(message.force), _xyz(message.torque))


def _place(device: RootModelDevice, message: Any) -> None:
    turn = message.pose.orientation
    frame: Any = message.header.frame_id.lstrip("/") or "world"
    device.set_pose(_xyz(message.pose.position), (*_xyz(turn), turn.w), frame=frame)


def _command(device: JointsDevice, message: Any) -> None:
    if not device.command(
        position=message.position, velocity=message.velocity, effort=message.effort, names=message.name
    ):
        raise InputError(f"'{device.name}' is in {device.state}: {device.error}", mend="Publish on its reset topic.")


def _reset(device: JointsDevice, _message: Any) -> None:
    device.reset()
