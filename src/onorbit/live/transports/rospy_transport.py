"""ROS 1 through rospy, whose threads hand what they receive to the run's."""

import os
import socket
import threading
import time
from collections import deque
from contextlib import ExitStack, suppress
from functools import partial
from queue import SimpleQueue
from types import SimpleNamespace
from typing import Any
from urllib.parse import urlsplit

import rosgraph
import rospy
from rosbags.serde import SerdeError
from rosbags.typesys.store import Typestore

from onorbit.base.errors import InputError, Location, SimulationError
from onorbit.live.transports.transport import (
    BATCH,
    LINGER_SECONDS,
    NODE_NAME,
    Event,
    Message,
    Request,
    environment,
    unheard_type,
)
from onorbit.ros.ros1 import Ros1Types

# Asked on import, since this needs the compiled netifaces, which another Python than ROS's own may lack.
_OWN_ADDRESSES = rosgraph.network.get_local_addresses()
_MASTER_SECONDS = 10.0
_SENDING_SECONDS = 0.2  # rospy cannot tell when its queues are empty


class _Publisher:
    def __init__(self, publisher: rospy.Publisher, types: Ros1Types, type_name: str) -> None:
        self._publisher, self._types, self._type = publisher, types, type_name

    def send(self, cdr: bytes) -> None:
        message = self._publisher.data_class()
        message._buff = self._types.from_cdr(cdr, self._type)
        self._publisher.publish(message)
        # ROS 1 tools look for a description among the parameters.
        if self._publisher.name.endswith("/robot_description"):
            _in_background(lambda: rospy.set_param(self._publisher.name, message._buff[4:].decode()))

    def subscriber_count(self) -> int:
        self._publisher.impl.check()  # or one that has left counts until the next message
        return int(self._publisher.get_num_connections())


class _Subscriber:
    def __init__(self, subscriber: rospy.Subscriber) -> None:
        self._subscriber = subscriber

    def publisher_count(self) -> int:
        return sum(connection.md5sum is not None for connection in self._subscriber.impl.connections)


class RospyTransport:
    """rospy allows a process one node, for good. So that stays, and `close` takes away its topics and services."""

    def __init__(self, store: Typestore, network: bool) -> None:
        self._types, self._arrived, self._is_open = Ros1Types(store), threading.Condition(), True
        self._queues: dict[tuple[str, str], deque[rospy.AnyMsg]] = {}  # by topic and type
        self._two_types: dict[str, dict[str, str]] = {}  # of the topics that take two, each by its checksum
        self._requests: list[Request] = []
        self._handles: list[Any] = []
        with ExitStack() as stack:
            # With this name rospy listens on loopback alone, and connects to no other host.
            stack.enter_context(environment({} if network else {"ROS_HOSTNAME": "localhost"}))
            _check_master(network)
            if not rospy.core.is_initialized():
                rospy.init_node(NODE_NAME, argv=[], disable_rostime=True, disable_rosout=True, disable_signals=True)
            rospy.set_param("/use_sim_time", True)
            self._settings = stack.pop_all()

    def advertise(self, topic: str, type_name: str, depth: int, latched: bool) -> _Publisher:
        publisher = rospy.Publisher(topic, self._class(type_name), tcp_nodelay=True, latch=latched, queue_size=depth)
        self._handles.append(publisher.unregister)
        return _Publisher(publisher, self._types, type_name)

    def subscribe(self, topic: str, type_name: str, latched: bool = False, stand_in: str | None = None) -> _Subscriber:
        queue = self._queues[topic, type_name] = deque()
        message_class: Any = self._class(type_name)
        if stand_in:  # any publisher connects, and each says what it sends
            self._two_types[topic] = {self._types.definition(each)[1]: each for each in (type_name, stand_in)}
            message_class._md5sum = "*"
        subscriber = rospy.Subscriber(topic, message_class, self._put, queue, tcp_nodelay=True)
        self._handles.append(subscriber.unregister)
        return _Subscriber(subscriber)

    def serve(self, service: str, type_name: str, node: str | None) -> bool:
        about = {f"_{part.lower()}_class": self._class(f"{type_name}_{part}") for part in ("Request", "Response")}
        service_class = SimpleNamespace(
            _type=self._types.name(type_name), _md5sum=self._types.service_checksum(type_name), **about
        )
        call = partial(self._call, service, type_name, about["_response_class"])
        self._handles.append(rospy.Service(service, service_class, call).shutdown)
        return True

    def receive(self, timeout: float) -> list[Event]:
        with self._arrived:
            self._arrived.wait_for(lambda: self._requests or any(self._queues.values()), timeout)
            taken = [(key, queue.popleft()) for key, queue in self._queues.items() for _ in range(len(queue))]
            requests, self._requests = self._requests, []
            if taken:
                self._arrived.notify_all()
        if rospy.is_shutdown():
            raise SimulationError("ROS shut the node down, as `rosnode kill` or a second run on the same master does")
        return [*(self._as_event(*key, message) for key, message in taken), *requests]

    def close(self) -> None:
        with self._arrived:
            self._is_open = False
            self._arrived.notify_all()
        for request in self._requests:
            request.respond(b"")
        time.sleep(_SENDING_SECONDS)
        _in_background(*self._handles).join(LINGER_SECONDS + 0.01 * len(self._handles))
        self._settings.close()

    def _class(self, type_name: str) -> type:
        text, md5sum = self._types.definition(type_name)
        return type(
            "Serialized", (rospy.AnyMsg,), {"_type": self._types.name(type_name), "_md5sum": md5sum, "_full_text": text}
        )

    def _put(self, message: rospy.AnyMsg, queue: deque[rospy.AnyMsg]) -> None:
        """While the queue is full this connection is not read, so a flood backs up in its sender."""
        with self._arrived:
            self._arrived.wait_for(lambda: len(queue) < BATCH or not self._is_open)
            if self._is_open:
                queue.append(message)
                self._arrived.notify_all()

    def _call(self, service: str, type_name: str, response_class: type, request: rospy.AnyMsg) -> object:
        answers: SimpleQueue[bytes] = SimpleQueue()
        with self._arrived:
            if self._is_open:
                self._requests.append(
                    Request(service, self._as_cdr(request._buff, f"{type_name}_Request"), answers.put)
                )
                self._arrived.notify_all()
            else:
                answers.put(b"")
        if not (cdr := answers.get()):
            raise rospy.ServiceException("the run has ended")
        response = response_class()
        response._buff = self._types.from_cdr(cdr, f"{type_name}_Response")
        return response

    def _as_event(self, topic: str, type_name: str, message: rospy.AnyMsg) -> Event:
        if topic not in self._two_types:
            return Message(topic, self._as_cdr(message._buff, type_name))
        header = message._connection_header
        if (theirs := self._two_types[topic].get(header.get("md5sum"))) is None:
            return unheard_type(topic, f"a {header.get('type')} that is neither of the two that the topic takes")
        return Message(topic, self._as_cdr(message._buff, theirs), theirs)

    def _as_cdr(self, data: bytes, type_name: str) -> bytes:
        try:
            return self._types.to_cdr(data, type_name)
        except SerdeError:
            return b""  # is malformed in CDR too, and is reported as such


def _check_master(network: bool) -> None:
    """rospy would wait for a master for ever."""
    uri, where = os.environ.get("ROS_MASTER_URI", "http://localhost:11311"), Location(key="ROS_MASTER_URI")
    try:
        parts = urlsplit(uri)
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not host or not port:
        raise InputError(f"{uri!r} is not a master's address", where, "Write it as http://localhost:11311.")
    own = ("localhost", "::1", socket.gethostname().lower(), *_OWN_ADDRESSES)
    if not network and host not in own:
        raise InputError(f"{uri} is not on this host", where, "Allow other hosts with --network.")
    try:
        socket.create_connection((host, port), _MASTER_SECONDS).close()
    except OSError:
        raise InputError(f"no ROS master answers at {uri}", mend="Start `roscore`, or set ROS_MASTER_URI.") from None


def _in_background(*calls: Any) -> threading.Thread:
    """These call the master, which may have died or frozen."""

    def work() -> None:
        for call in calls:
            with suppress(Exception):
                call()

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    return thread
