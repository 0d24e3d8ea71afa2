"""ROS 2 with no ROS installed, through the cyclonedds wheel."""

import os
import time
from contextlib import nullcontext, suppress
from functools import partial
from typing import Any
from uuid import UUID

from cyclonedds.core import DDSException, WaitSet
from cyclonedds.domain import Domain, DomainParticipant
from cyclonedds.pub import DataWriter
from cyclonedds.qos import Policy, Qos
from cyclonedds.sub import DataReader, Subscriber
from cyclonedds.topic import Topic
from rosbags.typesys.store import Typestore

from onorbit.base.errors import InputError
from onorbit.live.transports.cyclone_graph import NODES_TOPIC, NODES_TYPE, Peers, nodes_content, when_it_has_data
from onorbit.live.transports.cyclone_types import CALL_END, CycloneTypes, wire_name
from onorbit.live.transports.dds_settings import CYCLONE_ON_LOOPBACK, domain_id, ros_is_kept_local, tied_to_loopback
from onorbit.live.transports.transport import (
    BATCH,
    CDR_HEADER,
    LINGER_SECONDS,
    QUEUE_DEPTH,
    Event,
    Message,
    Notice,
    Request,
    unheard_type,
)
from onorbit.ros.messages import as_cdr
from onorbit.ros.stamps import NANOSECONDS

# Fast DDS 3, which has vendor number 1.15, describes its types in a way that Cyclone takes for a mismatch.
_SETTINGS = """\
<CycloneDDS><Domain Id="any">
  <Compatibility><IgnoreTypeInformation>1.15</IgnoreTypeInformation></Compatibility>
</Domain></CycloneDDS>"""
_ONE_SHOT_SECONDS = 3.0  # a publisher that leaves as soon as this has sent one message
_MATCH_SECONDS = 3.0  # for which a response waits for its client's reader
_NOT_CYCLONE = (
    "it is not on Cyclone DDS, and will wait in vain. Give it RMW_IMPLEMENTATION=rmw_cyclonedds_cpp, run onorbit where"
    " ROS 2 is sourced, or use the topic"
)
_UNHEARD = "Cyclone DDS can miss a first message while another publisher is there. Have it wait a little, or send twice"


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
    """Cyclone drops, and never asks again for, what another vendor's writer sent before Cyclone had heard of it.

    A one-shot publisher that knows of a reader sends some 30 µs after announcing itself, and Cyclone reads
    announcements on another thread than data. So an input's reader is opened only once its publisher is known. Until
    then one in a partition of its own, which matches nothing, shows the topic to ROS's tools.
    """

    def __init__(self, topic: Topic, user_data: str, waits: WaitSet, latched: bool = False) -> None:
        self._topic, self._user_data, self._waits, self._latched = topic, user_data, waits, latched
        self.reader: DataReader | None = None
        self.is_wanted = False

    def show(self, apart: Subscriber) -> UUID:
        self._shown = DataReader(apart, self._topic, _qos(1, self._user_data))
        return self._shown.guid

    def want(self, is_wanted: bool) -> None:
        self.is_wanted = is_wanted
        if is_wanted and self.reader is None:
            self.open()
        elif not is_wanted and self.reader is not None and not self._has_data.is_triggered():
            self._close()

    def change_type(self, topic: Topic, user_data: str) -> None:
        if self.reader is not None:
            self._close()
        self._topic, self._user_data = topic, user_data

    def take(self) -> list[Any]:
        if self.reader is None or not self._has_data.is_triggered():
            return []
        samples = [sample for sample in self.reader.take(BATCH) if sample.sample_info.valid_data]
        self.want(self.is_wanted)
        return samples

    def publisher_count(self) -> int:
        # A reliable reader hears nothing from a best-effort writer.
        if self.reader and self._is_reliable and self.reader.get_requested_incompatible_qos_status().total_count:
            self._close()
            self.open(reliable=False)
        return int(self.reader.get_subscription_matched_status().current_count) if self.reader else 0

    def open(self, reliable: bool = True) -> None:
        self._is_reliable, self.is_wanted = reliable, True
        qos = _qos(QUEUE_DEPTH, self._user_data, reliable=reliable, latched=self._latched)
        self.reader = DataReader(self._topic.participant, self._topic, qos)
        self._has_data = when_it_has_data(self.reader, self._waits)

    def _close(self) -> None:
        self._waits.detach(self._has_data)
        self.reader.__del__()  # type: ignore[union-attr]
        self.reader = None


class CycloneTransport:
    def __init__(self, store: Typestore, network: bool, node: str) -> None:
        domain, is_local = domain_id(), not network or ros_is_kept_local()
        settings = CYCLONE_ON_LOOPBACK if is_local else os.environ.get("CYCLONEDDS_URI", "")
        try:
            with tied_to_loopback(domain) if is_local else nullcontext():
                self._domain = Domain(domain, ",".join(filter(None, [_SETTINGS, settings])))
                self._participant = DomainParticipant(domain, Qos(Policy.Userdata(b"enclave=/;")))
        except (DDSException, UnicodeError) as problem:
            mend = "Check CYCLONEDDS_URI and the network interface, and that this process has not joined it already."
            raise InputError(f"Cyclone DDS cannot join domain {domain}: {problem}", mend=mend) from None
        self._store, self._types, self._waits = store, CycloneTypes(store), WaitSet(self._participant)
        self._publishers: list[_Publisher] = []
        self._subscribers: dict[str, _Subscriber] = {}
        self._two_types: dict[str, list[str]] = {}  # of the topics that take two. The first is being read
        self._services: dict[str, tuple[_Subscriber, _Publisher]] = {}
        self._peers = Peers(self._participant, self._waits)
        self._apart = Subscriber(self._participant, Qos(Policy.Partition([f"onorbit-{self._participant.guid}"])))
        self._responses: list[tuple[_Publisher, UUID, bytes, float]] = []  # each with its client, and its deadline
        self._node, self._nodes = node, {node: (list[UUID](), list[UUID]())}  # the readers and writers of each
        qos = _qos(1, self._type_hash(NODES_TYPE), latched=True)
        self._graph, self._has_changed = self._publisher(NODES_TOPIC, NODES_TYPE, qos), True

    def advertise(self, topic: str, type_name: str, depth: int, latched: bool) -> _Publisher:
        publisher = self._publisher(f"rt{topic}", type_name, _qos(depth, self._type_hash(type_name), latched=latched))
        self._list(None, writer=publisher.writer.guid)
        return publisher

    def subscribe(self, topic: str, type_name: str, latched: bool = False, stand_in: str | None = None) -> _Subscriber:
        on_wire = Topic(self._participant, f"rt{topic}", self._types.message(type_name))
        subscriber = self._subscribers[topic] = _Subscriber(on_wire, self._type_hash(type_name), self._waits, latched)
        if stand_in:
            self._two_types[topic] = [type_name, stand_in]
            self._follow_types()
        self._list(None, reader=subscriber.show(self._apart))
        subscriber.want(self._peers.may_send_on(f"rt{topic}"))
        return subscriber

    def serve(self, service: str, type_name: str, node: str | None) -> bool:
        on_wire = Topic(self._participant, f"rq{service}Request", self._types.message(f"{type_name}_Request"))
        (requests := _Subscriber(on_wire, "", self._waits)).open()
        replies = self._publisher(f"rr{service}Reply", f"{type_name}_Response", _qos(QUEUE_DEPTH, ""))
        self._services[service] = requests, replies
        self._list(node, requests.reader and requests.reader.guid, replies.writer.guid)
        return True

    def receive(self, timeout: float) -> list[Event]:
        if self._has_changed:
            content = nodes_content(self._store, self._participant.guid, self._nodes)
            self._graph.send(as_cdr(self._store, NODES_TYPE, content))
            self._has_changed = False
        self._send_responses()
        # The number that are ready, which usually ends the search early.
        ready, found = self._waits.wait(int(timeout * NANOSECONDS)), list[Event]()
        for topic, subscriber in self._subscribers.items():
            if ready > 0 and (taken := subscriber.take()):
                found += [Message(topic, sample.cdr, self._two_types.get(topic, [None])[0]) for sample in taken]
                ready -= 1
                self._peers.heard.update(sample.sample_info.publication_handle for sample in taken)
        if ready > 0:
            found += self._follow_peers()
            for service, (requests, replies) in self._services.items():
                for sample in requests.take():
                    found += self._follow_peers()
                    client = self._peers.writers.get(sample.sample_info.publication_handle)
                    if client and client.is_cyclone:  # another's bytes would be misread
                        respond = partial(self._respond, replies, client.participant, sample.cdr[4:CALL_END])
                        found.append(Request(service, sample.cdr[:4] + sample.cdr[CALL_END:], respond))
        return found

    def close(self) -> None:
        deadline = time.monotonic() + LINGER_SECONDS
        for publisher in self._publishers:
            with suppress(DDSException, AttributeError):  # the wheel reports a timeout as the latter
                publisher.writer.wait_for_acks(int(max(0, deadline - time.monotonic()) * NANOSECONDS))
        self._domain.__del__()  # the wheel's only way to delete an entity, and all that is in it

    def _follow_peers(self) -> list[Notice]:
        if not self._peers.has_news:
            return []
        (come, left), notices = self._peers.update(), []
        for writer in (each for each in come if not each.is_cyclone):
            service = writer.topic.removeprefix("rq").removesuffix("Request")
            if writer.topic.startswith("rq") and service in self._services:
                notices.append(
                    Notice(f"{service.partition('/_action/')[0]}: a client cannot be answered", _NOT_CYCLONE)
                )
            elif (subscriber := self._subscribers.get(writer.topic[2:])) and subscriber.reader:
                writer.came_second = True
        for writer in left:
            if writer.came_second and not writer.was_heard and time.monotonic() < writer.since + _ONE_SHOT_SECONDS:
                notices.append(Notice(f"{writer.topic[2:]}: a publisher left unheard", _UNHEARD))
        notices += self._follow_types()
        for topic, subscriber in self._subscribers.items():
            subscriber.want(self._peers.may_send_on(f"rt{topic}"))
        return notices

    def _follow_types(self) -> list[Notice]:
        notices = []
        for topic, types in self._two_types.items():
            theirs = {each.type for each in self._peers.writers.values() if each.topic == f"rt{topic}"}
            uses_ours, uses_other = (wire_name(each) in theirs for each in types)
            if uses_other and uses_ours:
                notices.append(unheard_type(topic, types[1]))
            elif uses_other:
                types.reverse()
                on_wire = Topic(self._participant, f"rt{topic}", self._types.message(types[0]))
                self._subscribers[topic].change_type(on_wire, self._type_hash(types[0]))
        return notices

    def _respond(self, replies: _Publisher, client: UUID, call: bytes, cdr: bytes) -> None:
        self._responses.append((replies, client, CDR_HEADER + call + cdr[4:], time.monotonic() + _MATCH_SECONDS))
        self._send_responses()

    def _send_responses(self) -> None:
        """A client may call before we have heard of its reader, which would miss the response."""
        waiting, self._responses = self._responses, []
        for replies, client, cdr, deadline in waiting:
            readers = map(replies.writer.get_matched_subscription_data, replies.writer.get_matched_subscriptions())
            if any(each and each.participant_key == client for each in readers):
                replies.send(cdr)
            elif time.monotonic() < deadline:
                self._responses.append((replies, client, cdr, deadline))

    def _list(self, node: str | None, reader: UUID | None = None, writer: UUID | None = None) -> None:
        for listed, guid in zip(self._nodes.setdefault(node or self._node, ([], [])), (reader, writer), strict=True):
            listed += [guid] if guid else []
        self._has_changed = True

    def _publisher(self, name: str, type_name: str, qos: Qos) -> _Publisher:
        topic = Topic(self._participant, name, self._types.message(type_name))
        self._publishers.append(_Publisher(DataWriter(self._participant, topic, qos)))
        return self._publishers[-1]

    def _type_hash(self, type_name: str) -> str:
        """Nodes from Iron on warn of an endpoint without one."""
        return f"typehash={self._store.hash_rihs01(type_name)};"
