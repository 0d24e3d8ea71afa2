"""A robot's topics for single joints, motors and thrusters, and its base frame."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Literal

from onorbit.model.actuators import Actuators, Propeller
from onorbit.model.ros_interface import JointTopic, RobotInterface, ThrusterTopics
from onorbit.model.stonefish.node import Node
from onorbit.model.stonefish.thrusters import THRUSTERS

_MODES: dict[str, Literal["position", "velocity", "effort"]] = {
    "position": "position",
    "velocity": "velocity",
    "torque": "effort",
}


def read_interface(robot: Node, actuators: Actuators) -> RobotInterface:
    nodes = [(node, node.text("type").lower()) for node in robot.all("actuator")]
    motors = tuple(node.child("joint").name for node, kind in nodes if kind == "motor")
    own = [_thruster_topics(node, kind) for node, kind in nodes if kind in THRUSTERS]
    fluids = {each.fluid for each in actuators.thrusters if isinstance(each, Propeller)}
    propellers = _shared_topic(robot, "ros_subscriber", "propellers")
    # ROS 2's package spells it the first way, and ROS 1's the second.
    base_frames = robot.child("ros_base_link_transform"), robot.child("ros_base_link_transforms")
    return RobotInterface(
        tuple(_joint_topics(robot, {servo.joint for servo in actuators.servos}, motors)),
        tuple(topics for topics in own if topics.setpoint or topics.wrench),
        propellers if "air" in fluids and propellers != actuators.subscribed.thrusters else "",
        motors,
        _shared_topic(robot, "ros_publisher", "motors"),
        bool({"true", "1"} & {node.setting("publish").lower() for node in base_frames}),
    )


def with_first_targets(actuators: Actuators, interface: RobotInterface) -> Actuators:
    """In Stonefish a position topic starts at zero, whatever the servo's <initial> says."""
    modes = {joint: topic.mode for topic in interface.joints for joint in topic.joints}
    servos = (
        replace(servo, initial_position=0.0)
        if servo.initial_position and modes.get(servo.joint) == "position"
        else servo
        for servo in actuators.servos
    )
    return replace(actuators, servos=tuple(servos))


def _shared_topic(robot: Node, tag: str, attribute: str) -> str:
    return next(filter(None, [node.setting(attribute) for node in robot.all(tag)]), "")


def _thruster_topics(thruster: Node, kind: str) -> ThrusterTopics:
    wrench = thruster.topic("ros_publisher", "topic" if kind == "propeller" else "wrench_topic")
    return ThrusterTopics(thruster.name, thruster.topic("ros_subscriber"), wrench)


def _joint_topics(robot: Node, servos: Collection[str], motors: Collection[str]) -> Iterator[JointTopic]:
    for tag, is_group in (("ros_joint_group_subscriber", True), ("ros_joint_subscriber", False)):
        for node in robot.all(tag):
            if not node.is_whole("topic", "control_mode", *(() if is_group else ("joint_name",))):
                continue
            if not (topic := node.setting("topic")):
                node.accept()
                continue
            if (mode := _MODES.get(node.text("control_mode", ""))) is None:
                node.drop(f"the control_mode is none of {', '.join(_MODES)}, so there is no topic, as in Stonefish")
                continue
            names = [joint.name for joint in node.all("joint")] if is_group else [node.text("joint_name")]
            needed, driven = ("motor", motors) if mode == "effort" else ("servo", servos)
            for name in (name for name in names if name not in driven):
                node.warn(f"'{name}' is no joint with a {needed}, so {topic} does not move it")
            joints = tuple(name if name in driven else None for name in names)
            yield JointTopic(topic, mode, joints, is_group)
