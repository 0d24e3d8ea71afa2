"""Reads our MCAP files from the front and trusts only checksums, so a torn or damaged file gives all that it has."""

import struct
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import zstandard
from mcap import records
from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.opcode import Opcode

from onorbit.base.errors import InputError, Location
from onorbit.results.mcap.framing import COMPRESSION, LIBRARY, MAGIC, MESSAGE_HEAD, RECORD_HEAD, Messages, windows

MAX_RECORD_BYTES = 2**30
_SEARCH_BYTES, _KEPT_BYTES = 2**20, 2**26
# Every chunk names its compression at the same place: after two times, a size and a checksum.
_CHUNK_MARK, _CHUNK_MARK_OFFSET = struct.pack("<I", len(COMPRESSION)) + COMPRESSION.encode(), RECORD_HEAD.size + 28
_FOOTER = struct.Struct("<BQQQI8s")  # opcode, length, the summary's start, its offsets' start, checksum, magic
_UNREADABLE = (McapError, struct.error, ValueError, OverflowError, zstandard.ZstdError)


class McapReader:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.schemas: dict[int, records.Schema] = {}
        self.channels: dict[int, records.Channel] = {}
        self.metadata: dict[str, dict[str, str]] = {}
        self.damaged: set[int] = set()  # the offsets found so far at which something was skipped
        self._channel_offsets: dict[int, int] = {}
        self._chunks: list[tuple[int, int]] = []  # offset and length
        self._kept: dict[int, _Content] = {}  # by offset
        self._room = 0  # bytes, for more of those
        try:
            with path.open("rb") as file:
                self.size = file.seek(0, 2)
                self._check_header(file)
                self._scan(file)
                self.is_indexed = self._has_index(file)
        except OSError as problem:
            raise InputError(f"cannot be read: {problem.strerror}", Location(path), "Check the path.") from None

    def chunks(self, channels: Collection[int]) -> Iterator[list[Messages]]:
        """Yield the messages of the given channels, one chunk at a time."""
        with self.path.open("rb") as file:
            for offset, length in self._chunks:
                try:
                    batches = self._content(file, offset, length).messages(channels)
                except _UNREADABLE:
                    self.damaged.add(offset)
                else:
                    yield batches

    @contextmanager
    def keeping_chunks(self) -> Iterator[None]:
        """For several passes: keep chunks unpacked, in a fixed amount of memory. A large file would gain little."""
        self._room = _KEPT_BYTES if 2 * self.size <= _KEPT_BYTES else 0
        try:
            yield
        finally:
            self._kept, self._room = {}, 0

    def _content(self, file: BinaryIO, offset: int, length: int) -> "_Content":
        if (content := self._kept.get(offset)) is None:
            content = _Content(_unpack(_read(file, records.Chunk, offset, length)))
            if content.raw.size <= self._room:
                self._kept[offset], self._room = content, self._room - content.raw.size
        return content

    def drop_channel(self, number: int) -> None:
        """Count it as damaged."""
        del self.channels[number]
        self.damaged.add(self._channel_offsets[number])

    def _check_header(self, file: BinaryIO) -> None:
        file.seek(0)
        start = file.read(256)
        if not start.startswith(MAGIC):
            cause = "is not an MCAP recording" if start else "is empty: its run ended before anything was recorded"
            raise InputError(cause, Location(self.path), "Give a run's folder, or the recording.mcap in it.")
        if LIBRARY.encode() not in start:
            mend = "Give the recording.mcap of a run, as onorbit wrote it."
            raise InputError("was cut off at its start, or written by another program", Location(self.path), mend)

    def _scan(self, file: BinaryIO) -> None:
        offset = len(MAGIC)
        while offset + RECORD_HEAD.size <= self.size:
            file.seek(offset)
            opcode, length = RECORD_HEAD.unpack(file.read(RECORD_HEAD.size))
            if opcode == Opcode.DATA_END and length == 4:
                return
            end = offset + RECORD_HEAD.size + length
            if end <= self.size and length <= MAX_RECORD_BYTES and self._take(file, opcode, offset, length):
                offset = end
                continue
            following = _next_chunk(file, offset + 1)
            # Zeros to the end are the room that the writer keeps for the index.
            if opcode or length or following is not None:
                self.damaged.add(offset)
            offset = self.size if following is None else following

    def _take(self, file: BinaryIO, opcode: int, offset: int, length: int) -> bool:
        """Note one record, and return whether it is one that the writer could have put there."""
        try:
            if opcode == Opcode.SCHEMA:
                schema = _read(file, records.Schema, offset, length)
                self.schemas[schema.id] = schema
            elif opcode == Opcode.CHANNEL:
                channel = _read(file, records.Channel, offset, length)
                if self.channels.setdefault(channel.id, channel) is not channel:
                    return False
                self._channel_offsets[channel.id] = offset
            elif opcode == Opcode.METADATA:
                metadata = _read(file, records.Metadata, offset, length)
                self.metadata[metadata.name] = metadata.metadata
            elif opcode == Opcode.CHUNK:
                before_data = struct.Struct(f"<28x{len(_CHUNK_MARK)}xQ")
                if length != before_data.size + before_data.unpack(file.read(before_data.size))[0]:
                    return False
                self._chunks.append((offset, length))
            elif opcode == Opcode.MESSAGE_INDEX:
                return bool(length == 6 + struct.unpack("<2xI", file.read(6))[0])
            else:
                return opcode == Opcode.HEADER and offset == len(MAGIC)
        except _UNREADABLE:
            return False
        return True

    def _has_index(self, file: BinaryIO) -> bool:
        if self.size < _FOOTER.size:
            return False
        file.seek(self.size - _FOOTER.size)
        _, _, start, _, checksum, magic = _FOOTER.unpack(file.read(_FOOTER.size))
        length = self.size - len(MAGIC) - 4 - start
        if magic != MAGIC or not 0 < length <= MAX_RECORD_BYTES:
            return False
        file.seek(start)
        return bool(zlib.crc32(file.read(length)) == checksum)


def _read(file: BinaryIO, kind: Any, offset: int, length: int) -> Any:
    file.seek(offset + RECORD_HEAD.size)
    return kind.read(ReadDataStream(BytesIO(file.read(length))))


def _next_chunk(file: BinaryIO, offset: int) -> int | None:
    while True:
        file.seek(offset + _CHUNK_MARK_OFFSET)
        block = file.read(_SEARCH_BYTES + len(_CHUNK_MARK))
        if (found := block.find(_CHUNK_MARK)) >= 0:
            return offset + found
        if len(block) <= _SEARCH_BYTES:
            return None
        offset += _SEARCH_BYTES


def _unpack(chunk: records.Chunk) -> bytes:
    if not zstandard.frame_content_size(chunk.data) == chunk.uncompressed_size <= MAX_RECORD_BYTES:
        raise ValueError("wrong size")
    content = zstandard.decompress(chunk.data)
    if zlib.crc32(content) != chunk.uncompressed_crc:
        raise ValueError("wrong checksum")
    return content


class _Content:
    """A chunk's messages, sorted into runs of one channel and size."""

    def __init__(self, content: bytes) -> None:
        found, offset, size = [], 0, len(content)
        length_at, head_size = struct.Struct("<xQ").unpack_from, RECORD_HEAD.size
        while offset < size:
            found.append(offset)
            offset += head_size + length_at(content, offset)[0]
        self.raw, offsets = np.frombuffer(content, np.uint8), np.array(found)
        heads = windows(self.raw, MESSAGE_HEAD.itemsize)[offsets].view(MESSAGE_HEAD)[:, 0]
        order = np.argsort(heads["channel"], kind="stable")
        owners, lengths = heads["channel"][order], heads["length"][order]
        self._times, self._starts = heads["log_time"][order], offsets[order] + MESSAGE_HEAD.itemsize
        firsts = np.append(0, 1 + np.flatnonzero((owners[1:] != owners[:-1]) | (lengths[1:] != lengths[:-1])))
        sizes = lengths[firsts].astype(int) + head_size - MESSAGE_HEAD.itemsize
        rows = map(slice, firsts.tolist(), [*firsts[1:].tolist(), None])
        self._runs = list(zip(owners[firsts].tolist(), sizes.tolist(), rows, strict=True))

    def messages(self, channels: Collection[int]) -> list[Messages]:
        return [
            Messages(channel, self._times[rows].copy(), windows(self.raw, size)[self._starts[rows]])
            for channel, size, rows in self._runs
            if channel in channels
        ]
