"""Stands where the simulator would, and does nothing but send a joint state for each command."""

import sys

from ros2_client import Client
from sensor_msgs.msg import JointState
from std_msgs.msg import Empty, Float64MultiArray

client, wanted, heard = Client("bare"), int(sys.argv[1]), []
names, zeros = [f"joint{number}" for number in range(1, 7)], [0.0] * 6
state = JointState(name=names, position=zeros, velocity=zeros, effort=zeros)


def answer(_command):
    heard.append(None)
    if len(heard) < wanted:
        states.publish(state)


client.listen(Empty, "/onorbit/resume")
client.node.create_subscription(Float64MultiArray, "/ets7/effort_controller/command", answer, 1000)
states = client.publisher(JointState, "/joint_states", 1000)
states.publish(state)
client.until(lambda: len(heard) == wanted)
