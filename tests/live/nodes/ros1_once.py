"""Sends each number from a new latched publisher, as `rostopic pub --once` does. The topics go side by side."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor

import rospy
from std_msgs.msg import Float64


def send_all(topic):
    for number in range(int(sys.argv[1])):
        publisher, deadline = rospy.Publisher(topic, Float64, queue_size=1, latch=True), time.monotonic() + 3
        publisher.publish(number / 100)
        while not publisher.get_num_connections() and time.monotonic() < deadline:
            time.sleep(0.05)
        time.sleep(0.1)
        publisher.unregister()
        time.sleep(0.2)


rospy.wait_for_service("/onorbit/step", 200)
rospy.init_node("once")
with ThreadPoolExecutor(len(sys.argv[2:])) as pool:
    list(pool.map(send_all, sys.argv[2:]))
