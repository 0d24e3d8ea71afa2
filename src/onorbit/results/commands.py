"""The commands that a live run received. Unlike our own messages, those of one topic may differ in size and texts."""

import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rosbags.interfaces import Nodetype
from rosbags.typesys.store import Typestore

from onorbit.base.notes import OnorbitWarning
from onorbit.results.mcap.framing import Messages
from onorbit.ros.layout import Layout

COMMAND = "command"  # the `quantity` of their topics
MAX_PADDED_VALUES = 50_000_000  # in one field of one topic

_Found = dict[str, list[tuple[tuple[int, ...], Any]]]  # by path: indices, and the number, text or numbers there


def command_batches(commands: Iterable[tuple[int, int, bytes]]) -> Iterator[Messages]:
    """Group (channel, time, message) into runs of one channel and size."""
    by_channel = sorted(commands, key=lambda command: command[0])
    for (channel, size), run in groupby(by_channel, lambda command: (command[0], len(command[2]))):
        _, times, messages = zip(*run, strict=True)
        yield Messages(channel, np.array(times), np.frombuffer(b"".join(messages), np.uint8).reshape(-1, size))


def padded_fields(store: Typestore, topic: str, type_name: str, batches: Sequence[Messages]) -> dict[str, NDArray[Any]]:
    """Return every field, named as `Layout` names them. A list is filled up to the longest with NaN or empty texts."""
    with suppress(ValueError):
        return _uniform_fields(store, type_name, np.concatenate([batch.data for batch in batches]))
    found: _Found = defaultdict(list)
    rows = [row for batch in batches for row in batch.data]
    for number, row in enumerate(rows):
        _visit(store, (Nodetype.NAME, type_name), store.deserialize_cdr(row.tobytes(), type_name), "", (number,), found)
    fields = {}
    for path, entries in found.items():
        try:
            fields[path] = _padded(len(rows), entries)
        except OverflowError:
            text = f"{topic}: left out {path}, which would take over {MAX_PADDED_VALUES:,} values as one array"
            warnings.warn(text, OnorbitWarning, stacklevel=2)
    return fields


def command_columns(fields: Mapping[str, NDArray[Any]], as_text: Callable[[str], str]) -> dict[str, NDArray[Any]]:
    """Return a column for each item of each list, as in `points.positions[0][2]`."""
    columns = {}
    for path, values in fields.items():
        shown = np.frompyfunc(as_text, 1, 1)(values) if values.dtype == object else values
        for place in np.ndindex(shown.shape[1:]):
            columns[path + "".join(f"[{index}]" for index in place)] = shown[:, *place].copy()
    return columns


def _uniform_fields(store: Typestore, type_name: str, messages: NDArray[np.uint8]) -> dict[str, NDArray[Any]]:
    """Read all at once, or raise ValueError unless they differ only in their numbers and have no list of lists."""
    layout = Layout(store, type_name, messages[0].tobytes())
    fields = layout.read(messages)
    if any(each.ndim > 2 for each in fields.values()) or (layout.write(len(messages), fields) != messages).any():
        raise ValueError
    return fields | {path: np.array([text], object).repeat(len(messages), 0) for path, text in layout.texts.items()}


def _visit(store: Typestore, field: Any, value: Any, path: str, place: tuple[int, ...], found: _Found) -> None:
    kind, detail = field
    if kind == Nodetype.NAME:
        for name, part in store.fielddefs[detail][1]:
            _visit(store, part, getattr(value, name), f"{path}.{name}" if path else name, place, found)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            _visit(store, detail[0], item, path, (*place, index), found)
    elif not isinstance(value, np.ndarray) or len(value):
        found[path].append((place, value))


def _padded(count: int, entries: Sequence[tuple[tuple[int, ...], Any]]) -> NDArray[Any]:
    places, values = zip(*entries, strict=True)
    shape, is_list = [count, *(np.max(places, axis=0)[1:] + 1)], isinstance(values[0], np.ndarray)
    if is_list:
        shape.append(max(map(len, values)))
    if (size := np.prod(shape, dtype=float)) > MAX_PADDED_VALUES:
        raise OverflowError
    if isinstance(values[0], str):
        padded = np.full(shape, "", object)
    elif size == (sum(map(len, values)) if is_list else len(values)):
        return np.array(values).reshape(shape)
    else:
        padded = np.full(shape, np.nan)
    for place, value in entries:
        if is_list:
            padded[place][: len(value)] = value
        else:
            padded[place] = value
    return padded
