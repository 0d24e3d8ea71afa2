"""Writes an indexed MCAP file a whole chunk at a time. The `mcap` library's writer takes one message at a time."""

import os
import struct
import zlib
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from io import FileIO
from typing import Any, Self

import numpy as np
import zstandard
from mcap import records
from mcap.opcode import Opcode
from numpy.typing import NDArray

from onorbit.results.mcap.framing import (
    COMPRESSION,
    LIBRARY,
    MAGIC,
    MESSAGE_HEAD,
    RECORD_HEAD,
    Messages,
    serialize,
    windows,
)

# Beyond the index: the footer, the summary's offsets, one more chunk's index and the metadata that ends a run.
_SPARE_BYTES = 16_384


@dataclass
class _Group:
    """The summary's records of one kind."""

    content: bytearray
    count: int = 0

    def add(self, record: records.McapRecord) -> None:
        self.content += serialize([record])
        self.count += 1


class McapWriter:
    """Each call hands its bytes to the operating system at once, or raises OSError and counts for nothing.

    The file is kept longer than its content by the size of its index, so `finish` works on a disk that has filled.
    """

    def __init__(self, file: FileIO, schemas: Sequence[records.Schema], channels: Sequence[records.Channel]) -> None:
        self._open(file, 0, {channel.id: 0 for channel in channels})
        for schema in schemas:
            self._summary[Opcode.SCHEMA].add(schema)
        for channel in channels:
            self._summary[Opcode.CHANNEL].add(channel)
        self._append(MAGIC + serialize([records.Header("ros2", LIBRARY), *schemas, *channels]))

    def progress(self) -> dict[str, Any]:
        """For a checkpoint."""
        summary = {int(opcode): (bytes(group.content), group.count) for opcode, group in self._summary.items()}
        return {
            "end": self._end,
            "counts": dict(self._counts),
            "times": (self._first_time, self._last_time),
            "summary": summary,
        }

    @classmethod
    def resumed(cls, file: FileIO, progress: Mapping[str, Any]) -> Self:
        """Go on in a file that begins with what had been written then, and drop the rest of it."""
        writer = cls.__new__(cls)
        writer._open(file, progress["end"], progress["counts"])
        writer._first_time, writer._last_time = progress["times"]
        for opcode, (content, count) in progress["summary"].items():
            writer._summary[Opcode(opcode)] = _Group(bytearray(content), count)
        file.truncate(writer._end)
        return writer

    def _open(self, file: FileIO, end: int, counts: Mapping[int, int]) -> None:
        self._file, self._end, self._allocated = file, end, end
        self._compressor = zstandard.ZstdCompressor(level=1)
        self._counts = Counter(counts)
        self._first_time, self._last_time = 0, 0
        self._summary: dict[Opcode, _Group] = defaultdict(lambda: _Group(bytearray()))

    def sync(self) -> int:
        """Wait until the content is on the disk, and return its length."""
        os.fsync(self._file.fileno())
        return self._end

    @property
    def message_count(self) -> int:
        return self._counts.total()

    @property
    def last_time(self) -> int:
        return self._last_time

    def add_channel(self, channel: records.Channel) -> None:
        self._append(serialize([channel]))
        self._summary[Opcode.CHANNEL].add(channel)
        self._counts[channel.id] = 0

    def add_metadata(self, name: str, content: Mapping[str, str], reserve: bool = True) -> None:
        start, block = self._end, serialize([records.Metadata(name, dict(content))])
        self._append(block, reserve)
        self._summary[Opcode.METADATA_INDEX].add(records.MetadataIndex(start, len(block), name))

    def add_chunk(self, batches: Sequence[Messages]) -> None:
        """Write the batches as one chunk, merged in order of time. A channel may have several, of any message size."""
        batches = [batch for batch in batches if len(batch.times)]
        if not batches:
            return
        content, offsets = _merge(batches)
        first, last = min(int(each.times[0]) for each in batches), max(int(each.times[-1]) for each in batches)
        packed = self._compressor.compress(content.data)
        chunk = serialize([records.Chunk(COMPRESSION, packed, last, first, zlib.crc32(content.data), len(content))])

        entries: dict[int, bytes] = defaultdict(bytes)
        for batch, places in zip(batches, offsets, strict=True):
            entries[batch.channel] += np.column_stack([batch.times, places]).astype("<u8").tobytes()
        start, indexes, index_offsets = self._end, bytearray(), {}
        for channel, pairs in entries.items():
            index_offsets[channel] = start + len(chunk) + len(indexes)
            indexes += struct.pack("<BQHI", Opcode.MESSAGE_INDEX, 6 + len(pairs), channel, len(pairs)) + pairs
        self._append(chunk + indexes)

        self._first_time = min(first, self._first_time) if self.message_count else first
        self._last_time = max(last, self._last_time)
        for batch in batches:
            self._counts[batch.channel] += len(batch.times)
        self._summary[Opcode.CHUNK_INDEX].add(
            records.ChunkIndex(
                len(chunk), start, COMPRESSION, len(packed), last, len(indexes), index_offsets, first, len(content)
            )
        )

    def finish(self) -> None:
        """Write the index and the footer, and give back the room that is left."""
        self._summary[Opcode.STATISTICS].add(self._statistics())
        data_end = serialize([records.DataEnd(0)])
        start, summary, offsets = self._end + len(data_end), bytearray(), []
        for opcode, group in self._summary.items():
            if group.count:
                offsets.append(records.SummaryOffset(opcode, start + len(summary), len(group.content)))
                summary += group.content
        footer = struct.pack("<BQQQ", Opcode.FOOTER, 20, start, start + len(summary))
        summary += serialize(offsets) + footer
        self._append(data_end + summary + struct.pack("<I", zlib.crc32(summary)) + MAGIC, reserve=False)
        self._file.truncate(self._end)

    def _statistics(self) -> records.Statistics:
        return records.Statistics(
            attachment_count=0,
            channel_count=len(self._counts),
            channel_message_counts=self._counts,
            chunk_count=self._summary[Opcode.CHUNK_INDEX].count,
            message_count=self.message_count,
            message_end_time=self._last_time,
            message_start_time=self._first_time,
            metadata_count=self._summary[Opcode.METADATA_INDEX].count,
            schema_count=self._summary[Opcode.SCHEMA].count,
        )

    def _append(self, block: bytes, reserve: bool = True) -> None:
        end = self._end + len(block)
        self._write(self._end, block)
        if reserve:
            index_size = sum(len(group.content) for group in self._summary.values()) + 20 * len(self._counts)
            start, wanted = max(end, self._allocated), end + index_size + _SPARE_BYTES
            self._write(start, bytes(max(0, wanted - start)))
            self._allocated = max(start, wanted)
        self._end = end

    def _write(self, offset: int, block: bytes) -> None:
        self._file.seek(offset)
        rest = memoryview(block)
        while rest:
            rest = rest[self._file.write(rest) :]


def _merge(batches: Sequence[Messages]) -> tuple[NDArray[np.uint8], list[NDArray[np.int64]]]:
    """Return the message records in order of time, and where those of each batch begin."""
    counts = [len(batch.times) for batch in batches]
    sizes = np.repeat([MESSAGE_HEAD.itemsize + batch.data.shape[1] for batch in batches], counts)
    order = np.argsort(np.concatenate([batch.times for batch in batches]), kind="stable")
    starts = np.empty_like(sizes)
    starts[order] = np.cumsum(sizes[order]) - sizes[order]
    offsets = np.split(starts, np.cumsum(counts)[:-1])
    content = np.empty(sizes.sum(), np.uint8)
    for batch, places in zip(batches, offsets, strict=True):
        head, size = np.zeros(len(places), MESSAGE_HEAD), batch.data.shape[1]
        head["opcode"], head["channel"] = Opcode.MESSAGE, batch.channel
        head["length"] = MESSAGE_HEAD.itemsize - RECORD_HEAD.size + size
        head["log_time"] = head["publish_time"] = batch.times
        windows(content, MESSAGE_HEAD.itemsize)[places] = head.view(np.uint8).reshape(len(places), -1)
        windows(content, size)[places + MESSAGE_HEAD.itemsize] = batch.data
    return content, offsets
