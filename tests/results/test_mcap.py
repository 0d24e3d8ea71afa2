import struct
import zlib
from io import FileIO

import numpy as np
import pytest
import zstandard
from mcap.reader import make_reader
from mcap.records import Channel, Chunk, MessageIndex, Schema
from mcap.stream_reader import StreamReader

from onorbit.base.errors import InputError
from onorbit.results.mcap.framing import Messages
from onorbit.results.mcap.reader import McapReader
from onorbit.results.mcap.writer import McapWriter


def flattened(chunks):
    return [
        (batch.channel, time, row.tobytes())
        for batches in chunks
        for batch in batches
        for time, row in zip(batch.times.tolist(), batch.data, strict=True)
    ]


@pytest.fixture
def written(tmp_path):
    """A file of four chunks, in which one channel changes its message size, and those chunks."""
    random, path = np.random.default_rng(1), tmp_path / "a.mcap"
    chunks = [
        [
            Messages(channel, 100 * number + np.array(times), random.integers(256, size=(len(times), size), dtype="u1"))
            for channel, times, size in ((1, [0, 10, 20], 13), (1, [30], 5), (2, [5, 20, 90], 24))
        ]
        for number in range(4)
    ]
    with FileIO(path, "x") as file:
        writer = McapWriter(file, [Schema(1, b"", "", "s")], [Channel(n, f"/t{n}", "cdr", {}, 1) for n in (1, 2, 3)])
        writer.add_metadata("about", {"key": "value"})
        for batches in chunks:
            writer.add_chunk(batches)
        writer.finish()
    return path, chunks


@pytest.mark.parametrize("indexed", [True, False])
def test_the_mcap_library_reads_every_message_in_order_of_time(written, indexed):
    path, chunks = written
    with path.open("rb") as file:
        messages = make_reader(file, validate_crcs=True).iter_messages(log_time_order=indexed)
        found = [(channel.id, message.log_time, message.data) for _, channel, message in messages]
    assert found == sorted(flattened(chunks), key=lambda message: message[1])


def test_the_summary_and_indexes_are_right(written):
    path, _ = written
    with path.open("rb") as file:
        reader = make_reader(file)
        statistics = reader.get_summary().statistics
        assert [each.metadata for each in reader.iter_metadata()] == [{"key": "value"}]
        file.seek(0)
        for record in StreamReader(file, emit_chunks=True).records:
            if isinstance(record, Chunk):
                content = zstandard.decompress(record.data)
            elif isinstance(record, MessageIndex):
                for time, offset in record.records:
                    assert struct.unpack_from("<B8xH4xQ", content, offset) == (5, record.channel_id, time)
    assert statistics.channel_message_counts == {1: 16, 2: 12, 3: 0}
    assert (statistics.message_start_time, statistics.message_end_time, statistics.chunk_count) == (0, 390, 4)
    whole = path.read_bytes()
    start, _, checksum = struct.unpack("<QQI", whole[-28:-8])
    assert zlib.crc32(whole[start:-12]) == checksum


def chunk_spans(path):
    with path.open("rb") as file:
        indexes = make_reader(file).get_summary().chunk_indexes
    return [range(each.chunk_start_offset, each.chunk_start_offset + each.chunk_length) for each in indexes]


@pytest.mark.parametrize("zeros", [0, 2000])
def test_a_file_cut_anywhere_gives_every_whole_chunk(written, zeros):
    path, chunks = written
    whole, spans = path.read_bytes(), chunk_spans(path)
    for size in range(spans[0].start, len(whole) - 8, 3):
        path.write_bytes(whole[:size] + bytes(zeros))
        reader = McapReader(path)
        expected = [batches for batches, span in zip(chunks, spans, strict=True) if span.stop <= size]
        assert flattened(reader.chunks({1, 2})) == flattened(expected)
        assert not reader.is_indexed


def test_a_damaged_byte_costs_only_its_own_chunk(written):
    path, chunks = written
    whole, spans = path.read_bytes(), chunk_spans(path)
    for place in range(spans[1].start, spans[2].start):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        reader = McapReader(path)
        found = flattened(reader.chunks({1, 2}))
        assert found == flattened(chunks) or (reader.damaged and found == flattened([chunks[0], *chunks[2:]]))


@pytest.mark.parametrize(
    ("content", "cause"), [(b"", "is empty"), (b"time,x\n", "is not an MCAP"), (None, "cannot be")]
)
def test_other_files_are_refused(tmp_path, content, cause):
    if content is not None:
        (tmp_path / "a.mcap").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        McapReader(tmp_path / "a.mcap")
