"""ROS 2 through the user's own installation.

An executor costs more for each message than a step does, and takes one message at a time. So this waits and takes as
rclpy's executors do inside.
"""

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import rclpy
from rclpy.duration import Duration
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message, serialize_message
from rclpy.utilities import get_rmw_implementation_identifier
from rosbags.typesys.store import Typestore

from onorbit.base.errors import InputError
from onorbit.live.transports.dds_settings import CYCLONE_ON_LOOPBACK, FAST_DDS_ON_LOOPBACK, domain_id, tied_to_loopback
from onorbit.live.transports.rclpy_types import installed_class
from onorbit.live.transports.transport import (
    BATCH,
    LINGER_SECONDS,
    QUEUE_DEPTH,
    Event,
    Message,
    Request,
    environment,
    unheard_type,
)
from onorbit.ros.stamps import NANOSECONDS

_KILTED = 9  # rclpy's version, from which on ROS 2 has Fast DDS 3


class _Publisher:
    def __init__(self, publisher: Any) -> None:
        self.send, self.subscriber_count = publisher.publish, publisher.get_subscription_count


class _Subscriber:
    handle: Any
    _subscription: Any

    def __init__(self, node: Node, topic: str, classes: dict[str, Any], latched: bool) -> None:
        """`classes` has that of each type that it takes, or None. It begins with the first."""
        self._node, self._topic, self._classes, self._latched = node, topic, classes, latched
        self._type, self._unheard = next(iter(classes)), set[str]()
        self.notices: list[Event] = []
        self._open(ReliabilityPolicy.RELIABLE)

    def take(self) -> list[Message]:
        found: list[Message] = []
        while len(found) < BATCH and (taken := self.handle.take_message(self._classes[self._type], True)):
            found.append(Message(self._topic, taken[0], self._type))
        return found

    def publisher_count(self) -> int:
        publishers, lossy = self._node.get_publishers_info_by_topic(self._topic), ReliabilityPolicy.BEST_EFFORT
        if len(self._classes) > 1:
            self._follow({each.topic_type for each in publishers} & self._classes.keys())
        # A reliable subscription hears nothing from a best-effort publisher.
        if self._reliability != lossy and any(each.qos_profile.reliability == lossy for each in publishers):
            self._node.destroy_subscription(self._subscription)
            self._open(lossy)
        return len(publishers)

    def _follow(self, theirs: set[str]) -> None:
        """A process can have only one type on a topic at a time."""
        if self._type not in theirs and (usable := [name for name in theirs if self._classes[name]]):
            self._node.destroy_subscription(self._subscription)
            self._type, self.handle, self._subscription = usable[0], None, None  # nothing may keep the old one alive
            self._open(self._reliability)
        self.notices += [unheard_type(self._topic, name) for name in theirs - {self._type} - self._unheard]
        self._unheard = theirs - {self._type}

    def _open(self, reliability: ReliabilityPolicy) -> None:
        self._reliability = reliability
        qos = QoSProfile(depth=QUEUE_DEPTH, reliability=reliability, durability=_durability(self._latched))
        self._subscription = self._node.create_subscription(
            self._classes[self._type], self._topic, lambda _: None, qos, raw=True
        )
        self.handle = self._subscription.handle


class RclpyTransport:
    def __init__(self, store: Typestore, network: bool, node: str) -> None:
        self._store = store
        domain, self._context = domain_id(), rclpy.Context()
        try:
            with nullcontext() if network else _on_loopback(domain):
                self._context.init([], domain_id=domain)
                self._node = self._new_node(node)
        except RuntimeError as problem:
            mend = "Check that `ros2 topic list` works here, or try --transport cyclonedds."
            raise InputError(f"rclpy cannot start a node: {problem}", mend=mend) from None
        self._nodes = {node: self._node}
        self._subscribers: list[_Subscriber] = []
        self._services: dict[str, Any] = {}
        self._request_types: dict[str, str] = {}
        self._waits: Any = None

    def advertise(self, topic: str, type_name: str, depth: int, latched: bool) -> _Publisher | None:
        if (message_class := self._message_class(type_name)) is None:
            return None
        qos = QoSProfile(depth=depth, durability=_durability(latched))
        return _Publisher(self._node.create_publisher(message_class, topic, qos))

    def subscribe(
        self, topic: str, type_name: str, latched: bool = False, stand_in: str | None = None
    ) -> _Subscriber | None:
        classes = {name: self._message_class(name) for name in (type_name, stand_in) if name}
        if classes[type_name] is None:
            return None
        self._subscribers.append(_Subscriber(self._node, topic, classes, latched))
        self._waits = None
        return self._subscribers[-1]

    def serve(self, service: str, type_name: str, node: str | None) -> bool:
        if (service_class := installed_class(type_name)) is None:
            return False
        if node and node not in self._nodes:
            self._nodes[node] = self._new_node(node)
        owner = self._nodes[node] if node else self._node
        self._services[service] = owner.create_service(service_class, service, lambda _, response: response)
        self._request_types[service], self._waits = f"{type_name}_Request", None
        return True

    def receive(self, timeout: float) -> list[Event]:
        if self._waits is None:
            sizes = len(self._subscribers), 0, 0, 0, len(self._services), 0
            self._waits = rclpy_implementation.WaitSet(*sizes, self._context.handle)
        waits = self._waits
        waits.clear_entities()
        topics = [(waits.add_subscription(each.handle), each) for each in self._subscribers]
        services = [(waits.add_service(each.handle), name) for name, each in self._services.items()]
        waits.wait(int(timeout * NANOSECONDS))
        found: list[Event] = []
        for index, subscriber in topics:
            while subscriber.notices:
                found.append(subscriber.notices.pop())
            if waits.is_ready("subscription", index):
                found += subscriber.take()
        if waits.get_ready_entities("service"):
            for name in (name for index, name in services if waits.is_ready("service", index)):
                service = self._services[name]
                request, header = service.handle.service_take_request(service.srv_type.Request)
                if header is not None:
                    found.append(Request(name, self._as_cdr(name, request), partial(_respond, service, header)))
        return found

    def close(self) -> None:
        deadline = time.monotonic() + LINGER_SECONDS
        for publisher in self._node.publishers:
            with suppress(RuntimeError):  # not every middleware can tell
                publisher.wait_for_all_acked(Duration(seconds=max(0, deadline - time.monotonic())))
        self._waits = None
        for node in self._nodes.values():
            node.destroy_node()
        self._context.shutdown()

    def _as_cdr(self, service: str, request: Any) -> bytes:
        """rclpy's buffer is as long as it had estimated, so cut it where the request ends."""
        cdr, definition = serialize_message(request), self._store.get_msgdef(self._request_types[service])
        return bytes(cdr[: 4 + definition.deserialize_cdr_le(cdr[4:], 0, definition.cls, self._store)[1]])

    def _new_node(self, name: str) -> Node:
        namespace, _, own = name.rpartition("/")
        return Node(
            own, namespace=namespace, context=self._context, enable_rosout=False, start_parameter_services=False
        )

    def _message_class(self, type_name: str) -> Any:
        """A release may lack fields at the end, which its nodes skip. With other fields they would misread us."""
        if (found := installed_class(type_name)) is None:
            return None
        theirs, ours = list(found.get_fields_and_field_types()), self._store.fielddefs[type_name][1]
        return found if theirs == [name for name, _ in ours[: len(theirs)]] else None


@contextmanager
def _on_loopback(domain: int) -> Iterator[None]:
    with tempfile.TemporaryDirectory() as folder, environment(_variables(Path(folder))), tied_to_loopback(domain):
        yield


def _variables(folder: Path) -> dict[str, str | None]:
    """ROS 2's own LOCALHOST range only stops the search: its sockets would still listen on every interface."""
    middleware = get_rmw_implementation_identifier()
    unset = dict.fromkeys(["ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "ROS_LOCALHOST_ONLY"])
    as_configured = {**unset, "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT"}
    if "fastrtps" in middleware:
        variable, profile = FAST_DDS_ON_LOOPBACK[3 if int(version("rclpy").partition(".")[0]) >= _KILTED else 2]
        (path := folder / "loopback.xml").write_text(profile, encoding="utf-8")
        files = {name: str(path) if name == variable else None for name, _ in FAST_DDS_ON_LOOPBACK.values()}
        return {**as_configured, **files, "SKIP_DEFAULT_XML_FILE": "1"}
    if "cyclonedds" in middleware:
        return {**as_configured, "CYCLONEDDS_URI": CYCLONE_ON_LOOPBACK}
    return {**unset, "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST", "ROS_LOCALHOST_ONLY": "1"}


def _durability(latched: bool) -> DurabilityPolicy:
    return DurabilityPolicy["TRANSIENT_LOCAL" if latched else "VOLATILE"]


def _respond(service: Any, header: Any, cdr: bytes) -> None:
    with suppress(RuntimeError):  # the client has gone
        service.send_response(deserialize_message(cdr, service.srv_type.Response), header)
