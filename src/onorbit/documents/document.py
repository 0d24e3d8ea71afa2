"""A YAML or JSON file as plain data that can say where each key came from, and overrides on it."""

import copy
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from onorbit.base.errors import NOWHERE, InputError, Location, list_choices
from onorbit.base.keys import SYNONYMS, KeyPath, OverridingKey
from onorbit.base.notes import Notes
from onorbit.base.text_files import MEGABYTE, read_text
from onorbit.documents.yaml_reader import MAX_DEPTH, parse_yaml

MAX_BYTES = 2 * MEGABYTE
INCLUDE = "include"  # the key that names an orbit file beside other keys

# These may be just a file's name. It moves under this key when an override sets another beside it.
_FILE_KEYS: dict[KeyPath, str] = {("orbit",): INCLUDE, ("world",): "file"}
_MERGE_MARKER = re.compile(r"^(<{7}|={7}|>{7})( |$)", re.MULTILINE)
_PASTED_SPACE = re.compile("[\u00a0\u2007\u202f\u200b]")
_QUOTED_OR_ODD_SPACE = re.compile(r""""(?:[^"\\]|\\.)*"|'[^']*'|[\t\u00a0\u2007\u202f\u200b]""")


@dataclass(frozen=True)
class Document:
    """Plain dicts, lists and scalars. `origins` holds the file and line of each key path."""

    path: Path
    data: Any
    origins: Mapping[KeyPath, Location] = field(default_factory=dict, repr=False)
    implied: frozenset[KeyPath] = frozenset()  # mappings that no one wrote: they only lead to an override's key

    def where(self, key_path: Sequence[str | int]) -> Location:
        """Return the place of a key, or of its nearest parent if the key is absent."""
        keys = self._as_written(key_path)
        parents = (keys[:length] for length in range(len(keys), -1, -1))
        origin = next((self.origins[parent] for parent in parents if parent in self.origins), Location(self.path))
        dotted = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in keys).removeprefix(".")
        return Location(origin.file, origin.line, dotted or None)

    def get(self, key_path: Sequence[str | int]) -> Any:
        """Return the value of a key, or None if it is absent."""
        value = self.data
        for key in self._as_written(key_path):
            if not has_key(value, key):
                return None
            value = value[key]
        return value

    def with_overrides(self, overrides: Mapping[str, Any]) -> "Document":
        """Return a copy with dotted keys set. A list's item is named by its index or by its `name`."""
        origin = Location(f"{self.where(()).file} (override)")
        return self.with_values((str(key), value, origin) for key, value in overrides.items())

    def with_values(self, changes: Iterable[tuple[str, Any, Location]]) -> "Document":
        """Return a copy with each (dotted key, value, where it was written) set."""
        data, origins = copy.deepcopy(self.data), dict(self.origins)
        implied = set(self.implied)
        for dotted, value, origin in changes:
            where = Location(origin.file, origin.line, dotted)
            parts = re.sub(r"\[(-?\d+)\]", r".\1", dotted).split(".")
            if not all(parts) or len(parts) > MAX_DEPTH:
                raise InputError(f"'{dotted}' is not a key", where, "Write it like orbit.inclination.")
            keys, made = _assign(data, parts, as_plain(value, where), where)
            implied = {path for path in (*implied, *made) if path[: len(keys)] != keys}
            origins = {path: place for path, place in origins.items() if path[: len(keys)] != keys}
            origins |= dict.fromkeys(made, where) | {keys: origin}
        return Document(self.path, data, origins, frozenset(implied))

    def _as_written(self, key_path: Sequence[str | int]) -> KeyPath:
        value, keys = self.data, list[str | int]()
        for key in key_path:
            keys.append(written_key(value, key))
            value = value[keys[-1]] if has_key(value, keys[-1]) else None
        return tuple(keys)


def read_document(path: Path | str, notes: Notes, *, for_rosparam: bool = False) -> Document:
    """Read a YAML or JSON file that holds a mapping. One that was written for rosparam may repeat a key."""
    path = Path(path)
    text = read_text(path, MAX_BYTES, notes)
    if marker := _MERGE_MARKER.search(text):
        where = Location(path, text.count("\n", 0, marker.start()) + 1)
        raise InputError("holds an unresolved merge conflict", where, "Keep one side and delete the markers.")
    lines = [_with_plain_spaces(line) for line in text.rstrip("\x1a").split("\n")]
    data, key_lines = parse_yaml("\n".join(lines), path, notes if for_rosparam else None)
    if not isinstance(data, dict):
        cause = "is empty" if data is None else "does not hold keys and values"
        raise InputError(cause, Location(path, 1), "Write YAML, with one 'key: value' on each line.")
    return Document(path, data, {keys: Location(path, line) for keys, line in key_lines.items()})


def parse_override(text: str) -> tuple[str, Any]:
    """Split KEY=VALUE, and read the value as YAML."""
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        raise InputError(f"the override '{text}' is not KEY=VALUE", mend="Write it like orbit.inclination=51.6.")
    try:
        return key.strip(), parse_yaml(value.strip(), "override")[0]
    except InputError as problem:
        mend = problem.mend
        if value.strip().startswith("*"):  # a glob, which YAML takes for an alias
            mend = f"If it is a pattern, put it in quotes that reach YAML: '{key.strip()}=\"{value.strip()}\"'."
        elif "*" in value:
            mend = f'Put quotes around a pattern that begins with *, as in ["*x"]. {mend}'
        raise InputError(problem.cause, Location("override", key=key.strip()), mend) from None


def has_key(container: Any, key: Any) -> bool:
    if isinstance(container, list):
        return isinstance(key, int) and 0 <= key < len(container)
    return isinstance(container, dict) and key in container


def written_key(container: Any, key: str | int) -> str | int:
    """Return a key as it was written: perhaps as its synonym, as a name for an index, or as an index for a name."""
    if isinstance(container, list) and isinstance(key, str):
        names = [str(item.get("name") if isinstance(item, dict) else item) for item in container]
        return names.index(key) if key in names else key
    if not isinstance(container, dict) or key in container:
        return key
    if isinstance(key, int):
        is_by_name = all(isinstance(entry, dict) for entry in container.values())
        return list(container)[key] if is_by_name and 0 <= key < len(container) else key
    return SYNONYMS[key] if SYNONYMS.get(key) in container else key


def _with_plain_spaces(line: str) -> str:
    """Outside quotes, turn pasted no-break spaces, and tabs that are not indentation, into spaces."""
    content = line.lstrip(" \t")
    indent = line[: len(line) - len(content)]
    if not content or content.startswith("#"):
        return indent.replace("\t", " ") + content
    if "\t" not in content and not _PASTED_SPACE.search(content):
        return line
    return indent + _QUOTED_OR_ODD_SPACE.sub(
        lambda found: found[0] if len(found[0]) > 1 else "" if found[0] == "\u200b" else " ", content
    )


def _assign(node: Any, parts: list[str], value: Any, where: Location) -> tuple[KeyPath, list[KeyPath]]:
    """Set a value. Return its key path, and those of the mappings that had to be made to lead to it."""
    keys: KeyPath = ()
    made: list[KeyPath] = []
    while True:
        key, parts = _next_key(node, parts, where)
        keys = (*keys, key)
        if not parts:
            node[OverridingKey(key) if key in SYNONYMS else key] = value
            return keys, made
        child = node[key] if has_key(node, key) else None
        if child is None:
            node[key] = {}
            made.append(keys)
        elif isinstance(child, str) and keys in _FILE_KEYS:
            node[key] = {_FILE_KEYS[keys]: child}
        elif not isinstance(child, dict | list):
            raise InputError(f"'{key}' is a single value, with no key '{parts[0]}'", where, "Set it as a whole.")
        node = node[key]


def _next_key(node: dict[str, Any] | list[Any], parts: list[str], where: Location) -> tuple[Any, list[str]]:
    """Return the key or index that `parts` begin with, and the rest. Existing names may hold dots."""
    names: dict[str, str | int]
    if isinstance(node, dict):
        names = {key: key for key in node}
    else:
        names = {str(item["name"]): i for i, item in enumerate(node) if isinstance(item, dict) and "name" in item}
        names |= {str(index): index for index in range(len(node))}
    for length in range(len(parts), 0, -1):
        if (name := ".".join(parts[:length])) in names:
            return names[name], parts[length:]
    if isinstance(node, list):
        mend = list_choices(parts[0], names)
        if not parts[0].isdigit() and any(isinstance(item, dict) and "name" not in item for item in node):
            mend += " An item with no `name` key goes by its index."
        raise InputError(f"the list has no item '{parts[0]}'", where, mend)
    return parts[0], parts[1:]


def as_plain(value: Any, where: Location = NOWHERE, depth: int = 0) -> Any:
    """Copy a value from Python, such as a tuple, an array or a path, as YAML would have given it."""
    if depth > MAX_DEPTH:
        raise InputError(f"is nested deeper than the limit of {MAX_DEPTH} levels", where)
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): as_plain(item, where, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [as_plain(item, where, depth + 1) for item in value]
    return os.path.abspath(value) if isinstance(value, os.PathLike) else value
