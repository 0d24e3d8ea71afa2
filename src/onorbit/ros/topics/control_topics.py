"""The topics of standard controllers, all below /control."""

import dataclasses
from collections.abc import Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from onorbit.ros.names import topic_parts
from onorbit.ros.topic import Subscription, Topic
from onorbit.simulation import Simulation

if TYPE_CHECKING:
    from onorbit.control.controller import Controller

STATUS_QUANTITY = "control_status"


def topics(sim: Simulation) -> Iterator[Topic]:
    for prefix, controller in _prefixed(sim):
        output = next(iter(controller.outputs.values()))
        names = [field.name for field in dataclasses.fields(output.read())][1:]
        layout = {"names": names, "values": [0.0] * len(names)}
        kind, values = "onorbit_msgs/msg/ControlStatus", partial(_status, names)
        about = tuple(names)
        yield Topic(f"{prefix}/status", kind, STATUS_QUANTITY, values, layout, about, output.rate, source=output)


def subscriptions(sim: Simulation) -> Iterator[Subscription]:
    for prefix, controller in _prefixed(sim):
        yield Subscription(f"{prefix}/active", "std_msgs/msg/Bool", partial(_switch, controller))
        for name, part in zip(controller._targets, topic_parts(list(controller._targets)), strict=True):
            topic = f"{prefix}/{part}/target" if name else f"{prefix}/target"
            yield Subscription(topic, "geometry_msgs/msg/PoseStamped", partial(_aim, controller, name))


def _prefixed(sim: Simulation) -> Iterator[tuple[str, Any]]:
    names = list(sim._scenario.keys.control)
    return ((f"/control/{part}", sim.device(name)) for name, part in zip(names, topic_parts(names), strict=True))


def _status(names: list[str], samples: Any) -> Mapping[str, ArrayLike]:
    return {"values": np.column_stack([getattr(samples, name) for name in names])}


def _switch(controller: "Controller", message: Any) -> None:
    controller.update(active=bool(message.data))


def _aim(controller: "Controller", name: str, message: Any) -> None:
    """An orientation of all zeros, as in a ROS 1 message that leaves it out, keeps the present one."""
    point, turn = message.pose.position, message.pose.orientation
    orientation = [turn.x, turn.y, turn.z, turn.w]
    target = {
        "frame": message.header.frame_id.lstrip("/") or None,
        "position": [point.x, point.y, point.z],
        "orientation": orientation if any(orientation) else "hold",
    }
    controller._aim(name, target)
