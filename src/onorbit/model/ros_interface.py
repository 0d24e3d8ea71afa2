"""The topics and frames that a Stonefish file asks its ROS packages for, beyond those of sensors."""

from dataclasses import dataclass
from typing import Literal

from onorbit.base.pose import Vector

NED_FRAME = "world_ned"  # what Stonefish calls the world


@dataclass(frozen=True)
class JointTopic:
    """<ros_joint_subscriber> takes one number, and <ros_joint_group_subscriber> a list."""

    name: str
    mode: Literal["position", "velocity", "effort"]
    joints: tuple[str | None, ...]  # None for a place in the list that commands nothing
    is_group: bool


@dataclass(frozen=True)
class ThrusterTopics:
    """Those of one thruster. An empty name is none."""

    thruster: str
    setpoint: str
    wrench: str


@dataclass(frozen=True)
class RobotInterface:
    """An empty name is none."""

    joints: tuple[JointTopic, ...] = ()
    thrusters: tuple[ThrusterTopics, ...] = ()
    propellers: str = ""  # the topic of air propellers' setpoints, on a robot that has thrusters too
    motors: tuple[str, ...] = ()  # their joints
    motor_states: str = ""
    has_base_frame: bool = False  # `robot/base_link`, whatever the base link is called


@dataclass(frozen=True)
class Current:
    velocity: Vector
    topic: str = ""  # which sets it anew
