"""ROS 2 with no ROS installed, through the cyclonedds wheel."""

import os
import struct
import time
from contextlib import nullcontext, suppress
from functools import partial
from typing import Any

from cyclonedds.core import DDSException, InstanceState, ReadCondition, SampleState, ViewState, WaitSet
from cyclonedds.domain import Domain, DomainParticipant
from cyclonedds.pub import DataWriter
from cyclonedds.qos import Policy, Qos
from cyclonedds.sub import DataReader
from cyclonedds.topic import Topic
from rosbags.typesys.store import Typestore

from onorbit.base.errors import InputError
from onorbit.live.transports.cyclone_types import CALL_END, CycloneTypes
from onorbit.live.transports.dds_settings import CYCLONE_ON_LOOPBACK, domain_id, ros_is_kept_local, tied_to_loopback
from onorbit.live.transports.transport import BATCH, CDR_HEADER, LINGER_SECONDS, QUEUE_DEPTH, TRIGGER, Message, Request
from onorbit.ros.topic import NANOSECONDS

# Fast DDS 3, which has vendor number 1.15, describes its types in a way that Cyclone takes for a mismatch.
_SETTINGS = """\
<CycloneDDS><Domain Id="any">
  <Compatibility><IgnoreTypeInformation>1.15</IgnoreTypeInformation></Compatibility>
</Domain></CycloneDDS>"""


def _qos(depth: int, user_data: str, *, reliable: bool = True, latched: bool = False) -> Qos:
    return Qos(
        Policy.Reliability.Reliable(0) if reliable else Policy.Reliability.BestEffort,
        Policy.Durability.TransientLocal if latched else Policy.Durability.Volatile,
        Policy.History.KeepLast(depth),
        Policy.DataRepresentation(use_cdrv0_representation=True),
        Policy.Userdata(user_data.encode()),
    )


class _Publisher:
    def __init__(self, writer: DataWriter) -> None:
        self.writer = writer

    def send(self, cdr: bytes) -> None:
        self.writer.write(self.writer.data_type(cdr))

    def subscriber_count(self) -> int:
        return int(self.writer.get_publication_matched_status().current_count)


class _Subscriber:
    def __init__(self, topic: Topic, user_data: str, waits: WaitSet) -> None:
        self._topic, self._user_data, self._waits = topic, user_data, waits
        self._open(reliable=True)

    def take(self) -> list[bytes]:
        if not self._has_data.is_triggered():
            return []
        return [sample.cdr for sample in self._reader.take(BATCH) if sample.sample_info.valid_data]

    def publisher_count(self) -> int:
        # A reliable reader hears nothing from a best-effort writer.
        if self._is_reliable and self._reader.get_requested_incompatible_qos_status().total_count:
            self._waits.detach(self._has_data)
            self._open(reliable=False)
        return int(self._reader.get_subscription_matched_status().current_count)

    def _open(self, reliable: bool) -> None:
        self._is_reliable, qos = reliable, _qos(QUEUE_DEPTH, self._user_data, reliable=reliable)
        self._reader = DataReader(self._topic.participant, self._topic, qos)
        self._has_data = ReadCondition(self._reader, SampleState.Any | ViewState.Any | InstanceState.Any)
        self._waits.attach(self._has_data)


class CycloneTransport:
    def __init__(self, store: Typestore, network: bool) -> None:
        domain, is_local = domain_id(), not network or ros_is_kept_local()
        settings = CYCLONE_ON_LOOPBACK if is_local else os.environ.get("CYCLONEDDS_URI", "")
        try:
            with tied_to_loopback(domain) if is_local else nullcontext():
                self._domain = Domain(domain, ",".join(filter(None, [_SETTINGS, settings])))
                self._participant = DomainParticipant(domain)
        except (DDSException, UnicodeError) as problem:
            mend = "Check CYCLONEDDS_URI and the network interface, and that this process has not joined it already."
            raise InputError(f"Cyclone DDS cannot join domain {domain}: {problem}", mend=mend) from None
        self._store, self._types, self._waits = store, CycloneTypes(store), WaitSet(self._participant)
        self._publishers: list[_Publisher] = []
        self._subscribers: dict[str, _Subscriber] = {}
        self._services: dict[str, tuple[str, _Subscriber, _Publisher]] = {}

    def advertise(self, topic: str, type_name: str, depth: int, latched: bool) -> _Publisher:
        qos = _qos(depth, self._type_hash(type_name), latched=latched)
        return self._publisher(f"rt{topic}", self._types.message(type_name), qos)

    def subscribe(self, topic: str, type_name: str) -> _Subscriber:
        on_wire = Topic(self._participant, f"rt{topic}", self._types.message(type_name))
        self._subscribers[topic] = _Subscriber(on_wire, self._type_hash(type_name), self._waits)
        return self._subscribers[topic]

    def serve(self, service: str, type_name: str) -> None:
        requests = Topic(self._participant, f"rq{service}Request", self._types.request(type_name))
        replies = self._publisher(f"rr{service}Reply", self._types.response(type_name), _qos(QUEUE_DEPTH, ""))
        self._services[service] = type_name, _Subscriber(requests, "", self._waits), replies

    def receive(self, timeout: float) -> list[Message | Request]:
        # The number that are ready, which usually ends the search early.
        ready = self._waits.wait(int(timeout * NANOSECONDS))
        found: list[Message | Request] = []
        for topic, subscriber in self._subscribers.items():
            if ready > 0 and (taken := subscriber.take()):
                found += [Message(topic, cdr) for cdr in taken]
                ready -= 1
        if ready > 0:
            for service, (type_name, requests, replies) in self._services.items():
                found += [Request(service, partial(_reply, replies, type_name, cdr)) for cdr in requests.take()]
        return found

    def close(self) -> None:
        deadline = time.monotonic() + LINGER_SECONDS
        for publisher in self._publishers:
            with suppress(DDSException, AttributeError):  # the wheel reports a timeout as the latter
                publisher.writer.wait_for_acks(int(max(0, deadline - time.monotonic()) * NANOSECONDS))
        self._domain.__del__()  # the wheel's only way to delete an entity, and all that is in it

    def _publisher(self, name: str, data_type: Any, qos: Qos) -> _Publisher:
        self._publishers.append(
            _Publisher(DataWriter(self._participant, Topic(self._participant, name, data_type), qos))
        )
        return self._publishers[-1]

    def _type_hash(self, type_name: str) -> str:
        """Nodes from Iron on warn of an endpoint without one."""
        return f"typehash={self._store.hash_rihs01(type_name)};"


def _reply(replies: _Publisher, type_name: str, request: bytes, success: bool, text: str) -> None:
    encoded = text.encode(errors="replace") + b"\0"
    body = struct.pack("<?3xI", success, len(encoded)) + encoded if type_name == TRIGGER else b"\0"
    replies.send(CDR_HEADER + request[4:CALL_END] + body)
