"""The topics and frames that a Stonefish file asks for, beyond those of its sensors and actuator groups."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from onorbit.base.errors import InputError
from onorbit.base.pose import IDENTITY, Pose
from onorbit.devices.profiles.frame_devices import xyz
from onorbit.importers.stonefish_worlds import Currents
from onorbit.model.ros_interface import NED_FRAME, JointTopic, RobotInterface
from onorbit.parts.arguments import number_list, vector_of
from onorbit.parts.kind import DeviceContext
from onorbit.parts.ros_names import frame_names, topic_parts
from onorbit.parts.sensors.sensor import SensorDevice
from onorbit.parts.servos.group import ServoGroup
from onorbit.parts.thrusters.thrusters import Thrusters, ThrusterSample
from onorbit.parts.topics import (
    JOINT_STATE,
    NUMBER,
    NUMBERS,
    WRENCH,
    Fields,
    Subscription,
    Topic,
    joint_constants,
    joint_fields,
)
from onorbit.physics.placement import Placement
from onorbit.physics.runge_kutta import MAX_SPEED


def topics(context: DeviceContext) -> Iterator[Topic]:
    for robot, interface in _robots(context):
        rows = [row for joint in interface.motors if (row := _row(context, robot, joint)) is not None]
        if rows and interface.motor_states:
            joints = tuple(context.mechanism.coordinates[row].name for row in rows)
            constants = joint_constants([joint.replace("::", "/") for joint in joints])
            name, values = _name(interface.motor_states), partial(joint_fields, rows)
            yield Topic(name, JOINT_STATE, "motor_states", values, constants, joints, recorded_by_default=False)
        for own in (own for own in interface.thrusters if own.wrench):
            device = _thrusters(context, robot)
            values, source = partial(_wrench_fields, device.names.index(own.thruster)), device.outputs["state"]
            header = {"header": {"frame_id": f"{robot.name}/{own.thruster}"}}
            topic = Topic(_name(own.wrench), WRENCH, "thruster_wrench", values, header, (robot.scoped(own.thruster),))
            yield replace(topic, source=source, recorded_by_default=False)


def subscriptions(context: DeviceContext) -> Iterator[Subscription]:
    for robot, interface in _robots(context):
        for topic in interface.joints:
            command = partial(_command_joints, context, robot, topic)
            yield Subscription(_name(topic.name), NUMBERS if topic.is_group else NUMBER, command)
        for own in (own for own in interface.thrusters if own.setpoint):
            yield Subscription(_name(own.setpoint), NUMBER, _thrusters(context, robot)._taking([own.thruster]))
        if interface.propellers:
            device = _thrusters(context, robot)
            yield Subscription(_name(interface.propellers), NUMBERS, device._taking(device._air_propellers))
    if (currents := context.kept.get(Currents)) and context.world:
        for index, current in enumerate(context.world.currents or ()):
            if current.topic:
                yield Subscription(_name(current.topic), "geometry_msgs/msg/Vector3", partial(_steer, currents, index))


def fixed_frames(context: DeviceContext) -> Iterator[tuple[str, str, Pose]]:
    """Yield the parent, name and pose of each. A name that a link or a sensor has already is left to that."""
    links = dict(zip(context.mechanism.links, frame_names(list(context.mechanism.links)), strict=True))
    sensors = [device for device in context.devices.values() if isinstance(device, SensorDevice)]
    taken = {*links.values(), *(frame for sensor in sensors for _, frame, _ in sensor._fixed_frames())}
    wanted = {}
    for robot, interface in _robots(context):
        if interface.has_base_frame:
            wanted[f"{robot.name}/base_link"] = links[robot.scoped(robot.description.canonical_link)]
            wanted[NED_FRAME] = "world"
        for sensor in (sensor for sensor in sensors if sensor._spec.model == robot.name):
            if optical := sensor._names.frame_ids.get("optical"):  # as version 0.1 named it
                wanted[f"{sensor._names.frame_id}_optical"] = optical
            if getattr(sensor._spec.settings, "world_frame_id", None) == NED_FRAME:
                wanted[NED_FRAME] = "world"
    return ((parent, name, IDENTITY) for name, parent in wanted.items() if name not in taken)


def _robots(context: DeviceContext) -> Iterator[tuple[Placement, RobotInterface]]:
    return ((each, each.description.stonefish) for each in context.mechanism.placements if each.description.stonefish)


def _name(written: str) -> str:
    return f"/{topic_parts([written.strip('~/')])[0]}"


def _thrusters(context: DeviceContext, robot: Placement) -> Thrusters:
    device = context.devices[robot.scoped("thrusters")]
    assert isinstance(device, Thrusters)
    return device


def _row(context: DeviceContext, robot: Placement, joint: str) -> int | None:
    """None for a joint that cannot move."""
    found = context.mechanism.joints.get(robot.scoped(joint))
    return found.coordinates[0] if found else None


def _wrench_fields(column: int, batch: ThrusterSample) -> Fields:
    return {"wrench.force.x": batch.thrust[:, column], "wrench.torque.x": batch.torque[:, column]}


def _command_joints(context: DeviceContext, robot: Placement, topic: JointTopic, message: Any) -> None:
    values = number_list(np.atleast_1d(message.data), "the setpoints")
    if len(values) != len(topic.joints):
        raise InputError(f"there are {len(values)} setpoints", mend=f"Give {len(topic.joints)}.")
    pairs = zip(topic.joints, values.tolist(), strict=True)
    given = {joint: value for joint, value in pairs if joint and _row(context, robot, joint) is not None}
    if topic.mode == "effort":
        for joint, value in given.items():
            context.joints[robot.scoped(joint)].set_effort(value)
    elif given:
        servos, numbers = context.devices[robot.scoped("servos")], list(given.values())
        assert isinstance(servos, ServoGroup)
        servos.set(list(given), *((numbers, ()) if topic.mode == "position" else ((), numbers)))


def _steer(currents: Currents, index: int, message: Any) -> None:
    velocity = vector_of(3, xyz(message), "the current")
    if np.abs(velocity).max() > MAX_SPEED:
        raise InputError(f"the current is faster than {MAX_SPEED:g} m/s", mend="Use SI units.")
    currents.set_velocity(index, np.array(velocity))
