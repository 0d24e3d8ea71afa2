"""Where each number lies in a serialised message, so that NumPy can write or read thousands of messages at once.

A field is named by its dotted path with no indices, and each list on the way adds an axis: `pose.position.x` of n
LinkStates messages has the shape (n, links). A path that stops early, such as `pose.position`, stacks the fields
below it on one more axis.
"""

import struct
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from rosbags.interfaces import Nodetype
from rosbags.typesys.store import Typestore

from onorbit.ros.messages import number_type

_CDR_HEADER = 4  # bytes; numbers are aligned to their own size, counted from the header's end
_WIDEST = 8


@dataclass(frozen=True)
class NumberField:
    dtype: np.dtype[Any]
    offsets: NDArray[np.intp]  # bytes after the header, in the field's shape
    run: int = 0  # the length of a plain list of numbers, such as an image. `offsets` is then that of its start

    @property
    def index(self) -> slice | NDArray[np.intp]:
        """Into a message's body, viewed as numbers of this type."""
        places = self.offsets // self.dtype.itemsize
        return slice(int(places), int(places) + self.run) if self.run else places


def fields_below(path: str, fields: Mapping[str, object]) -> list[str]:
    return [name for name in fields if name.startswith(f"{path}.")]


class Layout:
    """Holds for every little-endian CDR message with the same texts and list lengths as `example`."""

    def __init__(self, store: Typestore, type_name: str, example: bytes) -> None:
        walk = _Walk(store, example[_CDR_HEADER:])
        walk.visit((Nodetype.NAME, type_name), "", ())
        self.size = len(example)
        self.numbers = {
            path: NumberField(dtype, np.array(walk.found[path], np.intp).reshape(walk.shapes[path]), walk.runs[path])
            for path, dtype in walk.dtypes.items()
        }
        self.texts: dict[str, str | tuple[str, ...]] = {
            path: tuple(found) if walk.shapes[path] else found[0]
            for path, found in walk.found.items()
            if path not in walk.dtypes
        }
        self._example = np.frombuffer(example, np.uint8)

    def write(self, count: int, values: Mapping[str, ArrayLike]) -> NDArray[np.uint8]:
        """Return (count, size) copies of the example, with the given fields replaced."""
        messages, bodies = self._aligned(count, self._example)
        for path, value in values.items():
            if path in self.numbers:
                parts = [(self.numbers[path], np.asarray(value))]
            else:
                fields = (self.numbers[name] for name in fields_below(path, self.numbers))
                parts = list(zip(fields, np.moveaxis(np.asarray(value), -1, 0), strict=True))
            for field, part in parts:
                bodies.view(field.dtype)[:, field.index] = part
        return messages

    def read(self, messages: NDArray[np.uint8]) -> dict[str, NDArray[Any]]:
        """Return every numeric field of (n, size) messages."""
        _, bodies = self._aligned(len(messages), messages)
        return {path: bodies.view(field.dtype)[:, field.index].copy() for path, field in self.numbers.items()}

    def _aligned(self, count: int, content: NDArray[np.uint8]) -> tuple[NDArray[np.uint8], NDArray[np.uint8]]:
        """Return two views of a copy: the messages, and their bodies, which can be viewed as any number type."""
        start = _WIDEST - _CDR_HEADER
        padded = np.empty((count, -(-(start + self.size) // _WIDEST) * _WIDEST), np.uint8)
        messages = padded[:, start : start + self.size]
        messages[:] = content
        return messages, padded[:, _WIDEST:]


class _Walk:
    """Goes through one message, and collects the offset of each number and the value of each text."""

    def __init__(self, store: Typestore, body: bytes) -> None:
        self._store, self._body, self._offset = store, body, 0
        self.found: dict[str, list[Any]] = defaultdict(list)
        self.shapes: dict[str, tuple[int, ...]] = {}
        self.dtypes: dict[str, np.dtype[Any]] = {}
        self.runs: dict[str, int] = defaultdict(int)

    def visit(self, field: Any, path: str, shape: tuple[int, ...]) -> None:
        kind, detail = field
        if kind == Nodetype.NAME:
            for name, part in self._store.fielddefs[detail][1]:
                self.visit(part, f"{path}.{name}" if path else name, shape)
        elif kind != Nodetype.BASE:
            length = detail[1] if kind == Nodetype.ARRAY else self._length()
            if length and not shape and detail[0][0] == Nodetype.BASE and detail[0][1][0] != "string":
                self.visit(detail[0], path, shape)
                self.runs[path] = length
                self._offset += (length - 1) * self.dtypes[path].itemsize
                return
            for _ in range(length):
                self.visit(detail[0], path, (*shape, length))
        elif detail[0] == "string":
            length = self._length()
            self.shapes[path] = shape
            self.found[path].append(self._body[self._offset : self._offset + length - 1].decode())
            self._offset += length
        else:
            self.shapes[path], self.dtypes[path] = shape, number_type(detail[0])
            self.found[path].append(self._pass(self.dtypes[path].itemsize))

    def _pass(self, size: int) -> int:
        start = self._offset + -self._offset % size
        self._offset = start + size
        return start

    def _length(self) -> int:
        return int(struct.unpack_from("<I", self._body, self._pass(4))[0])
