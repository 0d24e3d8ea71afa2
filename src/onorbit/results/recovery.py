"""Rebuilds the index of a recording whose run was killed."""

import os
from dataclasses import dataclass
from io import FileIO
from pathlib import Path

from onorbit.base.replacing import replacing
from onorbit.results.mcap.reader import McapReader
from onorbit.results.mcap.writer import McapWriter
from onorbit.results.recording import read_recording
from onorbit.results.run_folder import lock_finished
from onorbit.ros.stamps import NANOSECONDS


@dataclass(frozen=True)
class Recovery:
    path: Path
    message_count: int
    end_time: float  # s, simulated
    original: Path | None  # where the old file was kept, if it had bytes that could not be read


def recover(folder_or_file: str | os.PathLike[str]) -> Recovery | None:
    """Replace the recording with an indexed copy of all that is readable. Return None if it needs nothing."""
    given = read_recording(folder_or_file).path  # which refuses a format that we could spoil
    path = given.resolve()
    with path.open("rb") as old:
        lock_finished(old, given)
    # Only now is it certain that the file has stopped growing.
    reader = McapReader(path)
    if reader.is_indexed:
        for _ in reader.chunks(()):
            pass
        if not reader.damaged:
            return None
    with replacing(path) as temporary, FileIO(temporary, "x") as file:
        writer = McapWriter(file, list(reader.schemas.values()), list(reader.channels.values()))
        for name, content in reader.metadata.items():
            writer.add_metadata(name, content)
        for batches in reader.chunks(reader.channels):
            writer.add_chunk(batches)
        writer.finish()
        os.fsync(file.fileno())
        original = _set_aside(path) if reader.damaged else None
    return Recovery(path, writer.message_count, writer.last_time / NANOSECONDS, original)


def _set_aside(path: Path) -> Path:
    kept = path.with_name(f"{path.name}.damaged")
    while kept.exists():
        kept = kept.with_name(f"{kept.name}.again")
    return path.rename(kept)
