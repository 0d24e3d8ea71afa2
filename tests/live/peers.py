"""A transport with no ROS behind it, on which a test plays the peers."""

import time
from collections import defaultdict, deque
from types import SimpleNamespace

import numpy as np

import onorbit
from onorbit.live.transports.transport import BATCH, Message, Request
from onorbit.ros.messages import as_cdr


def notes(result):
    return "\n".join(text for _, text in onorbit.read_recording(result.folder).outcome.notes)


class Peers:
    def __init__(self):
        self.store, self.services = None, {}
        self.types, self.depths, self.latched, self.missing_types = {}, {}, set(), set()
        self.sent, self.listeners, self.talkers = defaultdict(list), defaultdict(list), set()
        self.stand_ins = {}
        self.inbox, self.is_closed = deque(), False
        self.script = iter(())  # goes one `yield` further at each receive

    def connect(self, _library, store, *_):
        self.store = store
        return self

    def listen(self, topic, callback=lambda _: None):
        self.listeners[topic].append(callback)

    def say(self, topic, **content):
        self.inbox.append(Message(topic, as_cdr(self.store, self.types[topic], content)))

    def ask(self, service, **content):
        """Return a list that will hold the response."""
        kind, responses = self.services[service], []

        def respond(cdr):
            responses.append(self.store.deserialize_cdr(cdr, f"{kind}_Response"))

        self.inbox.append(Request(service, as_cdr(self.store, f"{kind}_Request", content), respond))
        return responses

    def answer(self, service, **content):
        """For `yield from` in a script."""
        responses = self.ask(service, **content)
        yield from self.until(lambda: responses)
        return responses[0]

    def call(self, service):
        """Likewise, for a Trigger."""
        response = yield from self.answer(service)
        return response.success, response.message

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
            self.sent[topic].append(self.store.deserialize_cdr(cdr, type_name))
            for callback in self.listeners[topic]:
                callback(self.sent[topic][-1])

        self.depths[topic] = depth
        self.latched |= {topic} if latched else set()
        made = SimpleNamespace(send=send, subscriber_count=lambda: len(self.listeners[topic]))
        return None if type_name in self.missing_types else made

    def subscribe(self, topic, type_name, stand_in=None):
        self.types[topic], self.stand_ins[topic] = type_name, stand_in
        made = SimpleNamespace(publisher_count=lambda: int(topic in self.talkers))
        return None if type_name in self.missing_types else made

    def serve(self, service, type_name, node):
        self.services[service] = type_name
        return type_name not in self.missing_types

    def receive(self, timeout):
        next(self.script, None)
        if not self.inbox:
            time.sleep(min(timeout, 0.001))
        return [self.inbox.popleft() for _ in range(min(BATCH, len(self.inbox)))]

    def close(self):
        self.is_closed = True
