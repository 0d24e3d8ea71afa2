"""Answers each joint state with ETS-VII's joint angles for that time, read from a JSON file of {time, positions}."""

import json
import sys
import threading

import rospy
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64

with open(sys.argv[1]) as file:
    angles = json.load(file)
done = threading.Event()

rospy.init_node("manoeuvre")
topics = [f"/joint{number}_position_controller/command" for number in range(1, 7)]
joints = [rospy.Publisher(topic, Float64, queue_size=10, tcp_nodelay=True) for topic in topics]


def answer(state):
    if (row := angles.get(f"{state.header.stamp.to_sec():.2f}")) is None:
        done.set()
        return
    for publisher, angle in zip(joints, row, strict=True):
        publisher.publish(angle)


rospy.Subscriber("/joint_states", JointState, answer, tcp_nodelay=True)
assert done.wait(250)
