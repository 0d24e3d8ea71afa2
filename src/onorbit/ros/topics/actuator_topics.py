"""The topics of servos, thrusters, tanks and wheels. Those of the first two are Stonefish's."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from onorbit.model.actuators import Rocket
from onorbit.model.description import SCOPE
from onorbit.parts.arguments import number_list
from onorbit.parts.servos.group import ServoGroup
from onorbit.parts.tanks.tanks import Tanks, TankSample
from onorbit.parts.thrusters.probe import ThrusterSample
from onorbit.parts.thrusters.thrusters import Thrusters
from onorbit.parts.wheels.wheels import Wheels, WheelSample
from onorbit.ros.joint_states import JOINT_STATE, device_joint_fields, joint_constants
from onorbit.ros.names import topic_parts
from onorbit.ros.topic import Subscription, Topic
from onorbit.simulation import Simulation

Actuator = ServoGroup | Thrusters | Tanks | Wheels
Fields = Mapping[str, ArrayLike]

RPM = 60 / math.tau  # in 1 rad/s
_NUMBERS = "std_msgs/msg/Float64MultiArray"
_THRUSTER_STATE = "stonefish_ros2/msg/ThrusterState"


def topics(sim: Simulation) -> Iterable[Topic]:
    for device, name in _named(sim, lambda device: device._topics.state):
        zeros, model = [0.0] * len(device.names), _model(device)
        subjects = tuple(f"{model}{SCOPE}{part}" for part in device.names)
        topic = partial(Topic, name, source=device.outputs["state"])
        if isinstance(device, ServoGroup):
            yield topic(JOINT_STATE, "servo_states", device_joint_fields, joint_constants(device.names), device._joints)
        elif isinstance(device, Thrusters):
            constants = dict.fromkeys(("setpoint", "rpm", "thrust", "torque"), zeros)
            averaged = partial(_with_mean_thrust, [isinstance(member.part, Rocket) for member in device._rig.members])
            yield topic(_THRUSTER_STATE, "thruster_state", _thruster_fields, constants, subjects, as_recorded=averaged)
        elif isinstance(device, Wheels):
            constants = joint_constants([f"{model}/{wheel}" for wheel in device.names], ("velocity", "effort"))
            yield topic(JOINT_STATE, "wheel_states", _wheel_fields, constants, subjects)
        else:
            yield topic(_NUMBERS, "propellant", _tank_fields, {"data": zeros}, subjects)


def subscriptions(sim: Simulation) -> Iterable[Subscription]:
    for device, name in _named(sim, lambda device: device._topics.commands):
        if isinstance(device, ServoGroup):
            yield Subscription(name, JOINT_STATE, partial(_command_servos, device))
        elif isinstance(device, Wheels):
            yield Subscription(name, _NUMBERS, partial(_pass_field, "data", device.set_torques))
        elif isinstance(device, Thrusters):
            kind = device._topics.thrusters_type.replace("/", "/msg/")
            yield Subscription(
                name, kind, partial(_pass_field, "data" if kind == _NUMBERS else "setpoints", device.set)
            )


def _named(sim: Simulation, topic_of: Callable[[Actuator], str | None]) -> Iterator[tuple[Actuator, str]]:
    """A topic that several models ask for, as two copies of one do, goes below each one's name."""
    devices = (device for device in sim.devices.values() if isinstance(device, Actuator))
    asked = {device: topic.strip().strip("~/") for device in devices if (topic := topic_of(device))}
    askers = Counter(topic for topic, _ in {(topic, _model(device)) for device, topic in asked.items()})
    wanted = [topic if askers[topic] == 1 else f"{_model(device)}/{topic}" for device, topic in asked.items()]
    for (device, topic), part in zip(asked.items(), topic_parts(wanted), strict=True):
        if part != topic:
            sim._parts.notes.add("info", f"{device.name} uses /{part}, since /{topic} is taken or is no ROS name")
        yield device, f"/{part}"


def _model(device: Actuator) -> str:
    return device.name.partition(SCOPE)[0]


def _thruster_fields(batch: ThrusterSample) -> Fields:
    return {"setpoint": batch.setpoint, "rpm": RPM * batch.speed, "thrust": batch.thrust, "torque": batch.torque}


def _with_mean_thrust(
    is_rocket: Sequence[bool], earlier: ThrusterSample | None, batch: ThrusterSample
) -> ThrusterSample:
    """Give each rocket its mean since the sample before, as all its pulses may fall between two samples."""
    before, row = (batch, 0) if earlier is None else (earlier, -1)
    seconds = np.diff(batch.time, prepend=before.time[row])[:, None]
    impulse = np.diff(batch.impulse, axis=0, prepend=before.impulse[[row]])
    thrust = np.divide(impulse, seconds, out=batch.thrust.copy(), where=(seconds > 0) & is_rocket)
    return replace(batch, thrust=thrust)


def _wheel_fields(batch: WheelSample) -> Fields:
    return {"velocity": batch.speed, "effort": batch.torque}


def _tank_fields(batch: TankSample) -> Fields:
    return {"data": batch.propellant}


def _pass_field(field: str, command: Callable[[ArrayLike], None], message: Any) -> None:
    command(getattr(message, field))


def _command_servos(servos: ServoGroup, message: Any) -> None:
    number_list(message.effort, f"the setpoints for {servos.name}")
    servos.set(message.name, message.position, message.velocity)
