"""Writes a recording's topics as CSV or Parquet tables: a file for each topic, and a row for each message."""

import csv
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pyarrow
import pyarrow.csv
import pyarrow.parquet

from onorbit.base.errors import InputError, list_choices
from onorbit.base.replacing import replacing
from onorbit.results.exports.frames import write_frames
from onorbit.results.pictures import CLOUD, IMAGE
from onorbit.results.recording import Recording, read_recording

WRITERS = {"csv": pyarrow.csv.CSVWriter, "parquet": pyarrow.parquet.ParquetWriter}
INDEX = "topics.csv"
_OPEN_FILES = 100  # at once; some systems allow a process only 256


def export(
    folder_or_file: str | os.PathLike[str],
    file_format: str = "csv",
    out: str | os.PathLike[str] | None = None,
    topics: Iterable[str] | None = None,
) -> tuple[Path, int]:
    """Write the tables and their index. Return their folder, by default beside the recording, and their number."""
    if file_format not in WRITERS:
        raise InputError(f"'{file_format}' is not an export format", mend=list_choices(file_format, WRITERS))
    recording = read_recording(folder_or_file)
    folder = recording.path.parent / file_format if out is None else Path(out).expanduser()
    names = recording._select(topics)
    stems = _file_stems(recording.topics)
    rows = []
    with replacing(folder / INDEX) as temporary:
        for start in range(0, len(names), _OPEN_FILES):
            paths = {name: folder / f"{stems[name]}.{file_format}" for name in names[start : start + _OPEN_FILES]}
            rows += _write_tables(recording, paths, WRITERS[file_format])
        with temporary.open("w", encoding="utf-8", newline="") as file:
            header = ("topic", "file", "type", "frame", "subject")
            csv.writer(file, quoting=csv.QUOTE_ALL).writerows([header, *(map(_as_text, row) for row in rows)])
    return folder, len(rows)


def _write_tables(recording: Recording, paths: Mapping[str, Path], writer_class: Any) -> list[tuple[str, ...]]:
    """Return the index's rows."""
    writers = {}
    rows: list[tuple[str, ...]] = []
    with ExitStack() as stack:
        for piece in recording.pieces(paths):
            topic = piece.topic
            if topic.type in (IMAGE, CLOUD):
                files = write_frames(piece, paths[topic.name].with_suffix(".frames"))
                table = pyarrow.table({"time": piece.time, "file": files})
            else:
                table = pyarrow.table(piece._columns(_as_text))
            if topic.name not in writers:
                file = stack.enter_context(stack.enter_context(replacing(paths[topic.name])).open("wb"))
                writers[topic.name] = stack.enter_context(writer_class(file, table.schema))
                subject = topic.subjects[0] if len(topic.subjects) == 1 else ""
                frame = str(piece.texts.get("header.frame_id", ""))
                rows.append((topic.name, paths[topic.name].name, topic.type, frame, subject))
            writers[topic.name].write_table(table)
    return sorted(rows)


def _file_stems(topics: Iterable[str]) -> dict[str, str]:
    """Return names that differ even where the file system ignores case."""
    stems, uses = {}, {Path(INDEX).stem: 1}
    for topic in topics:
        stem = ".".join(re.findall(r"\w+", topic))
        count = uses[stem.lower()] = uses.get(stem.lower(), 0) + 1
        stems[topic] = stem if count == 1 else f"{stem}-{count}"
    return stems


def _as_text(cell: str) -> str:
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell
