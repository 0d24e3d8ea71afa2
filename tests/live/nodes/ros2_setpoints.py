"""Sends thruster setpoints in one type, then in the other, and then in the first again."""

import time

from cola2_msgs.msg import Setpoints
from ros2_client import Client
from std_msgs.msg import Float64MultiArray

client = Client("setpoints")
for message in (Setpoints(setpoints=[1.0]), Float64MultiArray(data=[2.0]), Setpoints(setpoints=[3.0])):
    publisher = client.publisher(type(message), "/setpoints")
    for _ in range(5):
        publisher.publish(message)
        time.sleep(0.1)
    client.node.destroy_publisher(publisher)
    del publisher
