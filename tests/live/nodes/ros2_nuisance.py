"""Floods the run with commands, and then freezes with reliable subscriptions open."""

import os
import signal

from ros2_client import Client, report
from sensor_msgs.msg import Image, JointState
from std_msgs.msg import Empty, Float64MultiArray

client = Client("nuisance")
efforts, resume = (
    client.publisher(Float64MultiArray, "/craft/effort_controller/command"),
    client.publisher(Empty, "/onorbit/resume"),
)
images, states = client.listen(Image, "/eye/image_raw"), client.listen(JointState, "/joint_states")
client.until(lambda: images and states)
efforts.publish(Float64MultiArray(data=[0.0]))
client.insist(resume, Empty(), lambda: len(states) > 1)
for _ in range(20_000):
    efforts.publish(Float64MultiArray(data=[0.001]))
report()
os.kill(os.getpid(), signal.SIGSTOP)
