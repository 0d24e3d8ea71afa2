"""What the MCAP writer and reader share. The format is specified at https://mcap.dev/spec."""

import struct
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from mcap.data_stream import RecordBuilder
from mcap.records import McapRecord
from numpy.typing import NDArray

MAGIC = b"\x89MCAP0\r\n"
LIBRARY = "onorbit"
COMPRESSION = "zstd"
MAX_CHANNELS = 2**16 - 1
_GATHERED_BYTES = 32_000
RECORD_HEAD = struct.Struct("<BQ")  # opcode, length of the rest
MESSAGE_HEAD = np.dtype(
    [
        ("opcode", "u1"),
        ("length", "<u8"),
        ("channel", "<u2"),
        ("sequence", "<u4"),
        ("log_time", "<i8"),
        ("publish_time", "<i8"),
    ]
)


@dataclass(frozen=True)
class Messages:
    """Messages of one channel and one size, in order of time."""

    channel: int
    times: NDArray[np.int64]  # (n,) ns
    data: NDArray[np.uint8]  # (n, size)


def serialize(parts: Iterable[McapRecord]) -> bytes:
    builder = RecordBuilder()
    for record in parts:
        record.write(builder)
    return builder.end()


def checksum(definitions: Iterable[McapRecord], description: str) -> str:
    """MCAP checks its chunks, but not the schemas, channels and metadata that say what the bytes in them mean."""
    return f"{zlib.crc32(serialize(definitions) + description.encode()):08x}"


def windows(content: NDArray[np.uint8], size: int) -> NDArray[np.uint8]:
    """Return a view whose row i is the `size` bytes from offset i, so that one index copies many records."""
    return np.ndarray((len(content) - size + 1, size), np.uint8, content.data, strides=(1, 1))


def gathered(chunks: Iterable[list[Messages]]) -> Iterator[Messages]:
    """Join each channel's small batches. With many topics a chunk holds few messages of each, too few for NumPy."""

    def joined(batches: list[Messages]) -> Messages:
        times, data = np.concatenate([each.times for each in batches]), np.concatenate([each.data for each in batches])
        return Messages(batches[0].channel, times, data)

    held: dict[int, list[Messages]] = {}
    for batch in (batch for batches in chunks for batch in batches):
        earlier = held.setdefault(batch.channel, [])
        is_full = sum(each.data.size for each in earlier) >= _GATHERED_BYTES
        if is_full or (earlier and earlier[0].data.shape[1] != batch.data.shape[1]):
            yield joined(earlier)
            earlier.clear()
        earlier.append(batch)
    yield from map(joined, held.values())
