"""Stands for a controller manager behind the topic-based hardware interface."""

import sys

from laws import hardware_law
from rclpy.qos import qos_profile_sensor_data
from ros2_client import Client, report, seconds
from sensor_msgs.msg import JointState

client, stamps = Client("manager"), []
commands = client.publisher(JointState, "/robot_joint_commands", 1)


def answer(state):
    stamps.append(seconds(state.header.stamp))
    commands.publish(JointState(**hardware_law(stamps[-1], dict(zip(state.name, state.position, strict=True)))))


client.node.create_subscription(JointState, "/robot_joint_states", answer, qos_profile_sensor_data)
client.until(lambda: stamps and stamps[-1] == float(sys.argv[1]))
report(stamps=stamps)
