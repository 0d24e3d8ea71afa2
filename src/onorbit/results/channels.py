"""What a recording says about each channel, and the channels of logged signals, which appear as the run goes."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from mcap.records import Channel
from rosbags.typesys.store import Typestore

from onorbit.base.names import names_matching
from onorbit.parts.kind import DeviceContext
from onorbit.parts.log import LogTap, log_topic
from onorbit.parts.ros_names import unique
from onorbit.parts.topics import LOGGED, NUMBER, NUMBERS, Topic, signal_fields
from onorbit.results.mcap.framing import Messages, checksum
from onorbit.results.mcap.writer import McapWriter
from onorbit.results.run_info import INFO_RECORD
from onorbit.ros.serializer import Serializer
from onorbit.ros.stamps import nanoseconds

# Reliable and transient local, so that `ros2 bag play` latches it. Numbers are the form that every ROS 2 release reads.
_LATCHED_QOS = """\
- history: 1
  depth: 1
  reliability: 1
  durability: 1
  deadline: {sec: 0, nsec: 0}
  lifespan: {sec: 0, nsec: 0}
  liveliness: 1
  liveliness_lease_duration: {sec: 0, nsec: 0}
  avoid_ros_namespace_conventions: false"""


def channel_metadata(
    quantity: str, subjects: Sequence[str], rate: float | None, latched: bool = False, unit: str = ""
) -> dict[str, str]:
    about = json.dumps({"quantity": quantity, "subjects": subjects, "rate": rate} | ({"unit": unit} if unit else {}))
    return {"offered_qos_profiles": _LATCHED_QOS if latched else "", INFO_RECORD: about}


def own_checksum(channel: Channel) -> str:
    """Of a channel that came after the checksum of the run's description, and so carries one."""
    return checksum([replace(channel, metadata={})], channel.metadata.get(INFO_RECORD, ""))


class LoggedChannels:
    def __init__(
        self, context: DeviceContext, types: Typestore, schemas: Mapping[str, int], taken: Sequence[str]
    ) -> None:
        """`schemas` has each type's id, and `taken` the topics of the channels so far."""
        self.tap, self._units, self._excluded = LogTap(context.log), context.log.units, context.keys.recording.exclude
        self._types, self._schemas, self._taken = types, schemas, list(taken)
        self._channels: dict[str, int | None] = {}  # by signal; None if it is excluded
        self._serializers: dict[str, Serializer] = {}

    def progress(self) -> dict[str, Any]:
        """For a checkpoint."""
        return {"schemas": self._schemas, "taken": self._taken, "channels": self._channels, "tap": self.tap._progress}

    def resume(self, progress: Mapping[str, Any]) -> None:
        self._schemas, self._taken, self._channels = progress["schemas"], progress["taken"], progress["channels"]
        self.tap._progress = progress["tap"]

    def messages(self, writer: McapWriter) -> Iterator[Messages]:
        for name, batch in self.tap.drain().items():
            kind, zeros = (NUMBERS, {"data": np.zeros(batch.value[0].size)}) if batch.value.ndim > 1 else (NUMBER, {})
            if name not in self._channels:
                self._channels[name] = self._open(name, kind, writer)
            if channel := self._channels[name]:
                if name not in self._serializers:
                    topic = Topic(self._taken[channel - 1], kind, LOGGED, partial(signal_fields, "value"), zeros)
                    self._serializers[name] = Serializer(self._types, topic)
                yield Messages(channel, nanoseconds(batch.time), self._serializers[name](batch))

    def _open(self, name: str, kind: str, writer: McapWriter) -> int | None:
        if kind not in self._schemas:  # the recording was begun by a version that had no logging
            return None
        wanted = [log_topic(name)]
        [topic] = unique(wanted, wanted, self._taken)
        if any(names_matching("/" + pattern.strip().removeprefix("/"), [topic]) for pattern in self._excluded):
            return None
        about = channel_metadata(LOGGED, (name,), None, unit=self._units[name])
        channel = Channel(len(self._taken) + 1, topic, "cdr", about, self._schemas[kind])
        writer.add_channel(replace(channel, metadata=about | {"checksum": own_checksum(channel)}))
        self._taken.append(topic)
        return channel.id
