"""Writes a recording as a ROS 1 bag."""

import os
from collections.abc import Iterable
from operator import itemgetter
from pathlib import Path

from rosbags.interfaces import Connection
from rosbags.rosbag1 import Writer

from onorbit.base.replacing import replacing
from onorbit.parts.topics import LOGGED
from onorbit.results.commands import COMMAND
from onorbit.results.recording import read_recording
from onorbit.results.topic_data import RecordedTopic
from onorbit.ros.ros1 import Ros1Types

_FIRST_TIME = 1  # ns: ROS 1 takes a time of 0 for none, and its C++ reader skips such a message


def export_bag(
    folder_or_file: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    topics: Iterable[str] | None = None,
) -> tuple[Path, int]:
    """Write recording.bag into a folder, by default `bag` beside the recording. Return it and its message count."""
    recording = read_recording(folder_or_file)
    names, types = recording._select(topics), Ros1Types(recording._types)
    path = (recording.path.parent / "bag" if out is None else Path(out).expanduser()) / "recording.bag"
    connections, count = {}, 0
    with replacing(path) as temporary, Writer(temporary) as bag:
        for batches in recording._chunks(names):
            rows = [(time, k.channel, row) for k in batches for time, row in zip(k.times.tolist(), k.data, strict=True)]
            for time, channel, row in sorted(rows, key=itemgetter(0)):
                topic = recording._channels[channel]
                if channel not in connections:
                    connections[channel] = _connect(bag, types, topic)
                bag.write(connections[channel], max(time, _FIRST_TIME), types.from_cdr(row.tobytes(), topic.type))
            count += len(rows)
    return path, count


def _connect(bag: Writer, types: Ros1Types, topic: RecordedTopic) -> Connection:
    text, md5sum = types.definition(topic.type)
    is_latched = topic.rate is None and topic.quantity not in (COMMAND, LOGGED)
    type_name = types.name(topic.type).replace("/", "/msg/")  # as rosbags wants it
    return bag.add_connection(
        topic.name, type_name, msgdef=text, md5sum=md5sum, callerid="/onorbit", latching=int(is_latched)
    )
