"""Writes a recording as a ROS 1 bag."""

import os
import warnings
from collections.abc import Iterable
from pathlib import Path

from rosbags.rosbag1 import Writer

from onorbit.base.notes import OnorbitWarning
from onorbit.results.mcap_reader import McapReader
from onorbit.results.recording import Recording
from onorbit.results.run_folder import find_recording, replacing
from onorbit.ros.messages import types_from_definitions
from onorbit.ros.ros1 import Ros1Types, ros1_name

_FIRST_TIME = 1  # ns: ROS 1 takes a time of 0 for none, and its C++ reader skips such a message


def export_bag(
    folder_or_file: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    topics: Iterable[str] | None = None,
) -> tuple[Path, int]:
    """Write recording.bag into a folder, by default `bag` beside the recording. Return it and its message count."""
    reader = McapReader(find_recording(folder_or_file))
    recording = Recording(reader)
    names = set(recording.select(topics))
    path = (reader.path.parent / "bag" if out is None else Path(out).expanduser()) / "recording.bag"
    types = Ros1Types(types_from_definitions({each.name: each.data.decode() for each in reader.schemas.values()}))
    channels = {number: channel for number, channel in reader.channels.items() if channel.topic in names}
    type_names = {number: recording.topics[channel.topic].type for number, channel in channels.items()}
    connections, count = {}, 0
    with replacing(path) as temporary, Writer(temporary) as bag:
        for batches in reader.chunks(channels):
            for number in (batch.channel for batch in batches if batch.channel not in connections):
                text, md5sum = types.definition(type_names[number])
                connections[number] = bag.add_connection(
                    channels[number].topic,
                    ros1_name(type_names[number]).replace("/", "/msg/"),
                    msgdef=text,
                    md5sum=md5sum,
                    callerid="/onorbit",
                    latching=int(bool(channels[number].metadata["offered_qos_profiles"])),
                )
            rows = [
                (time, each.channel, row)
                for each in batches
                for time, row in zip(each.times.tolist(), each.data, strict=True)
            ]
            for time, number, row in sorted(rows, key=lambda found: found[0]):
                bag.write(
                    connections[number], max(time, _FIRST_TIME), types.from_cdr(row.tobytes(), type_names[number])
                )
            count += len(rows)
    if reader.damaged:
        text = f"{reader.path}: skipped what is torn or damaged, first at byte {min(reader.damaged):,}"
        warnings.warn(text, OnorbitWarning, stacklevel=2)
    return path, count
