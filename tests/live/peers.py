"""A transport with no ROS behind it, on which a test plays the peers."""

import time
from collections import defaultdict, deque
from types import SimpleNamespace

import numpy as np

import onorbit
from onorbit.live.transports.transport import BATCH, Message, Request
from onorbit.ros.messages import build_message, ros2_types

STORE = ros2_types()


def notes(result):
    return "\n".join(text for _, text in onorbit.read_recording(result.folder).outcome.notes)


class Peers:
    def __init__(self):
        self.types, self.depths, self.latched, self.missing_types = {}, {}, set(), set()
        self.sent, self.listeners, self.talkers = defaultdict(list), defaultdict(list), set()
        self.inbox, self.replies, self.is_closed = deque(), [], False
        self.script = iter(())  # goes one `yield` further at each receive

    def listen(self, topic, callback=lambda _: None):
        self.listeners[topic].append(callback)

    def say(self, topic, **content):
        message = build_message(STORE, self.types[topic], content)
        self.inbox.append(Message(topic, bytes(STORE.serialize_cdr(message, self.types[topic]))))

    def call(self, service):
        """For `yield from` in a script."""
        count = len(self.replies)
        self.inbox.append(Request(service, lambda *reply: self.replies.append(reply)))
        while len(self.replies) == count:
            yield
        return self.replies[-1]

    def until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, "waited in vain"
            yield

    def stamps(self, topic):
        times = [message.clock if topic == "/clock" else message.header.stamp for message in self.sent[topic]]
        return np.round([each.sec + each.nanosec * 1e-9 for each in times], 9).tolist()

    def advertise(self, topic, type_name, depth, latched):
        def send(cdr):
            self.sent[topic].append(STORE.deserialize_cdr(cdr, type_name))
            for callback in self.listeners[topic]:
                callback(self.sent[topic][-1])

        self.depths[topic] = depth
        self.latched |= {topic} if latched else set()
        made = SimpleNamespace(send=send, subscriber_count=lambda: len(self.listeners[topic]))
        return None if type_name in self.missing_types else made

    def subscribe(self, topic, type_name):
        self.types[topic] = type_name
        made = SimpleNamespace(publisher_count=lambda: int(topic in self.talkers))
        return None if type_name in self.missing_types else made

    def serve(self, service, type_name):
        pass

    def receive(self, timeout):
        next(self.script, None)
        if not self.inbox:
            time.sleep(min(timeout, 0.001))
        return [self.inbox.popleft() for _ in range(min(BATCH, len(self.inbox)))]

    def close(self):
        self.is_closed = True
