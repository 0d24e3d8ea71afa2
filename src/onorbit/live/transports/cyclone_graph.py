"""Who else is on the DDS domain, and what ROS 2's tools are told of our nodes."""

import time
from collections import Counter
from dataclasses import dataclass
from typing import Any
from uuid import UUID

import numpy as np
from cyclonedds.builtin import BuiltinDataReader, BuiltinTopicDcpsParticipant, BuiltinTopicDcpsPublication
from cyclonedds.core import InstanceState, ReadCondition, SampleState, ViewState, WaitSet
from cyclonedds.domain import DomainParticipant
from rosbags.typesys.store import Typestore

from onorbit.live.transports.transport import BATCH

NODES_TOPIC, NODES_TYPE = "ros_discovery_info", "rmw_dds_common/msg/ParticipantEntitiesInfo"
_CYCLONE = b"\x01\x10"  # the vendor's number, with which its GUIDs begin


def when_it_has_data(reader: Any, waits: WaitSet) -> ReadCondition:
    condition = ReadCondition(reader, SampleState.Any | ViewState.Any | InstanceState.Any)
    waits.attach(condition)
    return condition


@dataclass
class Writer:
    topic: str
    type: str
    participant: UUID
    since: float  # of wall time
    came_second: bool = False  # our reader was open already
    was_heard: bool = False  # it is set as it leaves

    @property
    def is_cyclone(self) -> bool:
        return self.participant.bytes.startswith(_CYCLONE)


class Peers:
    def __init__(self, participant: DomainParticipant, waits: WaitSet) -> None:
        self._own = participant.guid
        self._publications = BuiltinDataReader(participant, BuiltinTopicDcpsPublication)
        self._participants = BuiltinDataReader(participant, BuiltinTopicDcpsParticipant)
        self._news = [when_it_has_data(reader, waits) for reader in (self._publications, self._participants)]
        self.writers: dict[int, Writer] = {}  # by the handle that their samples bear
        self.heard: set[int] = set()  # of those handles, and of ones that the next update will bring
        self._counts: Counter[str] = Counter()
        self._cyclones: set[int] = set()

    @property
    def has_news(self) -> bool:
        return any(each.is_triggered() for each in self._news)

    def may_send_on(self, topic: str) -> bool:
        """A peer on Cyclone loses nothing to an open reader, and so may send without waiting for a match."""
        return bool(self._cyclones or self._counts[topic])

    def update(self) -> tuple[list[Writer], list[Writer]]:
        """Return the writers that have come, and those that have left."""
        come, left = [], []
        for each in _all_taken(self._participants):
            if each.sample_info.instance_state != InstanceState.Alive:
                self._cyclones.discard(each.sample_info.instance_handle)
            elif each.key != self._own and each.key.bytes.startswith(_CYCLONE):
                self._cyclones.add(each.sample_info.instance_handle)
        for each in _all_taken(self._publications):
            handle = each.sample_info.instance_handle
            if each.sample_info.valid_data and handle not in self.writers and each.participant_key != self._own:
                self.writers[handle] = Writer(each.topic_name, each.type_name, each.participant_key, time.monotonic())
                come.append(self.writers[handle])
            if each.sample_info.instance_state != InstanceState.Alive and handle in self.writers:
                left.append(self.writers.pop(handle))
                left[-1].was_heard = handle in self.heard
        self.heard &= self.writers.keys()
        self._counts = Counter(each.topic for each in self.writers.values())
        return come, left


def _all_taken(reader: BuiltinDataReader) -> list[Any]:
    found = []
    while taken := reader.take(BATCH):
        found += taken
    return found


def nodes_content(store: Typestore, participant: UUID, nodes: dict[str, tuple[list[UUID], list[UUID]]]) -> Any:
    """`nodes` has the readers and the writers of each."""
    field: Any = store.fielddefs["rmw_dds_common/msg/Gid"][1][0][1]

    def gid(guid: UUID) -> dict[str, Any]:
        return {"data": np.frombuffer(guid.bytes.ljust(field[1][1], b"\0"), np.uint8)}

    listed = [
        {
            "node_namespace": name.rpartition("/")[0] or "/",
            "node_name": name.rpartition("/")[2],
            "reader_gid_seq": map(gid, readers),
            "writer_gid_seq": map(gid, writers),
        }
        for name, (readers, writers) in nodes.items()
    ]
    return {"gid": gid(participant), "node_entities_info_seq": listed}
