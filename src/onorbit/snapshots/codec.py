"""Plain data as bytes: a line of JSON, and then the contents of its arrays. Reading it runs no code."""

import dataclasses
import json
from collections.abc import Callable, Sequence
from datetime import date, datetime
from pathlib import Path
from typing import Any

import numpy as np

from onorbit.base.errors import InputError, Location
from onorbit.base.keys import OverridingKey
from onorbit.base.notes import Note
from onorbit.base.pose import Pose
from onorbit.documents.document import Document
from onorbit.environment.medium import Medium
from onorbit.model import actuators, description, shapes
from onorbit.snapshots.state import Mismatch, State, stored_names

_DESCRIBING = (value for module in (description, actuators, shapes) for value in vars(module).values())
# Files know these by their names, wherever they are defined. One that is renamed keeps the old as `_saved_as`.
_RECORDS: dict[str, Any] = {
    vars(kind).get("_saved_as", kind.__name__): kind
    for kind in (*_DESCRIBING, Document, Location, Medium, Note, Pose)
    if isinstance(kind, type) and dataclasses.is_dataclass(kind)
}
_RECORD_NAMES = {kind: name for name, kind in _RECORDS.items()}
_COLLECTIONS: dict[str, Any] = {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset}
_MAPPINGS: dict[str, Any] = {"state": State, "dict": dict}
_TEXTS: dict[str, tuple[type, Callable[[str], Any]]] = {
    "path": (Path, Path),
    "override": (OverridingKey, OverridingKey),
    "datetime": (datetime, datetime.fromisoformat),
    "date": (date, date.fromisoformat),
}


def encode(value: Any, own: list[Any] | None = None, prepare: Callable[[Any], Any] = lambda record: record) -> bytes:
    """What is not plain data is added to `own`, if that is given. `prepare` may replace a dataclass's instance."""
    blobs: list[bytes] = []
    shared: list[Any] = []  # records and arrays, each once and after all that it holds
    places: dict[int, tuple[int, Any]] = {}

    def blob(content: bytes) -> int:
        blobs.append(content)
        return len(blobs) - 1

    def tagged(value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or type(value) in (bool, int, float, str):
            return value
        if isinstance(value, np.ndarray | bytes) or type(value) in _RECORD_NAMES:
            if id(value) not in places:
                shared.append(whole(value))
                places[id(value)] = len(shared) - 1, value
            return ["shared", places[id(value)][0]]
        for tag, kind in _COLLECTIONS.items():
            if isinstance(value, kind):
                return [tag, *map(tagged, value)]
        for tag, kind in _MAPPINGS.items():
            if isinstance(value, kind):
                return [tag, *(tagged(part) for item in value.items() for part in item)]
        for tag, (kind, _) in _TEXTS.items():
            if isinstance(value, kind):
                return [tag, str(value)]
        if isinstance(value, slice):
            return ["slice", *map(tagged, (value.start, value.stop, value.step))]
        if own is None:
            raise InputError(f"a {type(value).__name__} is declared as state, but is not plain data")
        own.append(value)
        return ["own", len(own) - 1]

    def whole(value: Any) -> Any:
        if isinstance(value, bytes):
            return ["bytes", blob(value)]
        if isinstance(value, np.ndarray):
            if value.dtype.hasobject:
                raise InputError("an array of objects is declared as state, but is not plain data")
            return ["array", value.dtype.str, value.shape, blob(value.tobytes())]
        record, names = prepare(value), stored_names(type(value))
        return ["record", _RECORD_NAMES[type(value)], {name: tagged(getattr(record, names[name])) for name in names}]

    root = tagged(value)
    return b"".join([json.dumps([root, shared, [*map(len, blobs)]]).encode(), b"\n", *blobs])


def decode(content: bytes, own: Sequence[Any] = ()) -> Any:
    line_end = content.index(b"\n")
    root, table, lengths = json.loads(content[:line_end])
    edges = np.cumsum([line_end + 1, *lengths]).tolist()
    shared: list[Any] = []

    def plain(node: Any) -> Any:
        if not isinstance(node, list):
            return node
        match node:
            case ["shared", place]:
                return shared[place]
            case ["own", place]:
                return own[place]
            case ["bytes", blob]:
                return content[edges[blob] : edges[blob + 1]]
            case ["array", kind, shape, blob]:
                return np.frombuffer(memoryview(content)[edges[blob] : edges[blob + 1]], kind).reshape(shape).copy()
            case ["record", name, fields] if name in _RECORDS:
                names = stored_names(_RECORDS[name])
                for unknown in fields.keys() - names.keys():
                    raise Mismatch(f"a {name} has no {unknown}")
                return _RECORDS[name](**{names[field]: plain(value) for field, value in fields.items()})
            case ["slice", *parts]:
                return slice(*parts)
            case [tag, *items] if tag in _COLLECTIONS:
                return _COLLECTIONS[tag](map(plain, items))
            case [tag, *parts] if tag in _MAPPINGS:
                return _MAPPINGS[tag](zip(map(plain, parts[::2]), map(plain, parts[1::2]), strict=True))
            case [tag, text] if tag in _TEXTS:
                return _TEXTS[tag][1](text)
        raise Mismatch(f"it holds an unknown {' '.join(map(str, node[:2]))}")

    for node in table:
        shared.append(plain(node))
    return plain(root)
