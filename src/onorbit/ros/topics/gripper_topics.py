"""A gripper's state, and the input that arms and releases it."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from onorbit.parts.grippers.gripper import Gripper, GripperSample
from onorbit.ros.names import topic_parts
from onorbit.ros.topic import Subscription, Topic
from onorbit.simulation import Simulation

_GAPS = ("distance", "angle", "speed", "angular_speed")


def topics(sim: Simulation) -> Iterable[Topic]:
    for prefix, gripper in _grippers(sim):
        keys: dict[str, Any] = {"subjects": (gripper.name,), "source": gripper.outputs["state"]}
        yield Topic(f"{prefix}/latched", "std_msgs/msg/Bool", "latched", lambda state: {"data": state.latched}, **keys)
        zeros = {"data": [0.0] * len(_GAPS)}
        yield Topic(f"{prefix}/gap", "std_msgs/msg/Float64MultiArray", "gripper_gap", _gap, zeros, **keys)


def subscriptions(sim: Simulation) -> Iterable[Subscription]:
    for prefix, gripper in _grippers(sim):
        yield Subscription(f"{prefix}/capture", "std_msgs/msg/String", partial(_command, gripper))


def _grippers(sim: Simulation) -> Iterable[tuple[str, Gripper]]:
    found = [device for device in sim.devices.values() if isinstance(device, Gripper)]
    return zip((f"/{part}" for part in topic_parts([gripper.name for gripper in found])), found, strict=True)


def _gap(state: GripperSample) -> Mapping[str, ArrayLike]:
    return {"data": np.column_stack([getattr(state, name) for name in _GAPS])}


def _command(gripper: Gripper, message: Any) -> None:
    if target := message.data.strip():
        gripper.capture(target)
    else:
        gripper.release()
