"""Sends each number from a new participant, as `ros2 topic pub --once` does. The topics go side by side."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor

import rclpy
from rclpy.duration import Duration
from ros2_client import PATIENCE
from std_msgs.msg import Float64


def send_all(topic):
    for number in range(int(sys.argv[1])):
        context = rclpy.Context()
        context.init()
        node = rclpy.create_node("once", context=context, enable_rosout=False, start_parameter_services=False)
        time.sleep(0.5)  # for discovery
        publisher, deadline = node.create_publisher(Float64, topic, 10), time.monotonic() + PATIENCE
        while not publisher.get_subscription_count():
            assert time.monotonic() < deadline
            time.sleep(0.1)
        publisher.publish(Float64(data=number / 100))
        time.sleep(0.1)
        publisher.wait_for_all_acked(Duration(seconds=0.5))  # for a busy machine. Cyclone acknowledges what it skips
        node.destroy_node()
        context.shutdown()


with ThreadPoolExecutor(len(sys.argv[2:])) as pool:
    list(pool.map(send_all, sys.argv[2:]))
