"""What the rclpy nodes of the tests share."""

import json
import time

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
PATIENCE = 200  # s


class Client:
    def __init__(self, name):
        rclpy.init()
        self.node, self._executor = rclpy.create_node(name), SingleThreadedExecutor()
        self._executor.add_node(self.node)

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, "waited in vain"
            self._executor.spin_once(timeout_sec=0.02)

    def publisher(self, kind, topic, qos=10):
        """Return one that has found its subscriber."""
        made = self.node.create_publisher(kind, topic, qos)
        self.until(made.get_subscription_count)
        return made

    def insist(self, publisher, message, condition):
        """Cyclone drops what Fast DDS sends in the first moments of a match, so send until it has had its effect."""
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, "sent in vain"
            publisher.publish(message)
            again = time.monotonic() + 1
            self.until(lambda again=again: condition() or time.monotonic() > again)

    def listen(self, kind, topic, qos=1000):
        heard = []
        self.node.create_subscription(kind, topic, heard.append, qos)
        return heard

    def call(self, kind, service, **fields):
        client = self.node.create_client(kind, service)
        self.until(client.service_is_ready)
        future = client.call_async(kind.Request(**fields))
        self.until(future.done)
        self.node.destroy_client(client)
        return future.result()


def seconds(stamp):
    return round(stamp.sec + stamp.nanosec * 1e-9, 9)


def report(**found):
    print("RESULT", json.dumps(found))
