"""Turns YAML text into plain dicts and lists, and remembers the line of every key."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from onorbit.base.errors import InputError, Location
from onorbit.base.keys import KeyPath
from onorbit.base.notes import Notes

MAX_DEPTH = 50
MAX_VALUES = 200_000  # with every alias written out

_STANDARD_TAG = "tag:yaml.org,2002:"
_ROSPARAM_TAGS = {"!degrees": "deg", "!radians": "rad"}
_WORDS = {"": None, "~": None, "null": None, "true": True, "false": False}
# Digits with a leading zero stay text: they may be a name, and a numeric key reads them as decimal.
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,39})")
_FLOAT = re.compile(r"[-+]?(([0-9]+\.[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+)")
_NOT_FINITE = re.compile(r"[-+]?\.(inf|nan)", re.IGNORECASE)


@dataclass
class _Node:
    """A value and its line. Aliases share nodes, so `size` and `depth` count them written out."""

    value: Any  # a scalar, a list of nodes, or a dict of nodes
    line: int
    size: int = 1
    depth: int = 0


def parse_yaml(text: str, file: Path | str, repeats: Notes | None = None) -> tuple[Any, dict[KeyPath, int]]:
    """Return the one document in `text`, and the line of each key path in it. Keys are always text.

    A repeated key is an error. Given `repeats`, it is a warning there and the last value holds, as for rosparam.
    """
    try:
        root = _Composer(YAML(typ="safe", pure=True).parse(text), file, repeats).document()
    except MarkedYAMLError as problem:
        raise _syntax_error(problem, text, file) from None
    except ReaderError as problem:
        where = Location(file, text.count("\n", 0, problem.position) + 1)
        raise InputError("holds a control character", where, "Remove it.") from None
    except InputError:
        raise
    except (AssertionError, ValueError, OverflowError) as problem:  # unknown %YAML versions and bad escapes
        raise InputError(f"is not valid YAML: {problem}", Location(file)) from None
    lines: dict[KeyPath, int] = {}
    return _write_out(root, (), lines), lines


def _syntax_error(problem: MarkedYAMLError, text: str, file: Path | str) -> InputError:
    line = problem.problem_mark.line + 1
    if re.match(r" *\t", "".join(text.split("\n")[line - 1 : line])):
        return InputError("is indented with a tab", Location(file, line), "YAML is indented with spaces.")
    began = f" ({problem.context}, from line {problem.context_mark.line + 1})" if problem.context_mark else ""
    mend = "Check the indentation, brackets and quotes, and the space after each colon."
    if "alias" in str(problem.context):
        mend = 'Put a pattern that begins with * in quotes, as in "*".'
    return InputError(f"is not valid YAML: {problem.problem}{began}", Location(file, line), mend)


def _write_out(node: _Node, at: KeyPath, lines: dict[KeyPath, int]) -> Any:
    lines[at] = node.line
    if isinstance(node.value, dict):
        return {key: _write_out(child, (*at, key), lines) for key, child in node.value.items()}
    if isinstance(node.value, list):
        return [_write_out(child, (*at, index), lines) for index, child in enumerate(node.value)]
    return node.value


def _plain_scalar(text: str) -> Any:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if _INTEGER.fullmatch(text):
        return int(text)
    if _FLOAT.fullmatch(text):
        return float(text)
    return float(text.replace(".", "")) if _NOT_FINITE.fullmatch(text) else text


class _Composer:
    """Builds nodes from the parser's events, so that a limit stops the reading as soon as it is passed."""

    def __init__(self, stream: Iterator[Any], file: Path | str, repeats: Notes | None) -> None:
        self._stream, self._file, self._repeats = stream, file, repeats
        self._anchors: dict[str, _Node] = {}

    def document(self) -> _Node:
        root = _Node(None, 1)
        for event in self._stream:
            if isinstance(event, events.DocumentStartEvent):
                node = self._node(next(self._stream), 0)
                if node.value is not None and root.value is not None:
                    raise self._error("holds a second YAML document", event, "Remove this '---', or split the file.")
                root = root if node.value is None else node
        return root

    def _error(self, cause: str, event: Any, mend: str = "") -> InputError:
        return InputError(cause, Location(self._file, event.start_mark.line + 1), mend)

    def _node(self, event: Any, depth: int) -> _Node:
        line = event.start_mark.line + 1
        if isinstance(event, events.AliasEvent):
            if event.anchor not in self._anchors:
                name = "*" + event.anchor.removesuffix(":")  # YAML takes a key's colon for a part of the name
                mend = f'If it is a pattern, write "{name}" in quotes. If not, define it first with &.'
                raise self._error(f"{name} has no finished anchor above it", event, mend)
            anchored = self._anchors[event.anchor]
            self._check_depth(depth + anchored.depth, event)
            return _Node(anchored.value, line, anchored.size, anchored.depth)
        tag = str(event.tag or "").removeprefix(_STANDARD_TAG)
        if tag not in ("", "!", "str", "int", "float", "bool", "null", "map", "seq", *_ROSPARAM_TAGS):
            raise self._error(f"the tag {tag} is not supported", event, "Write the plain value.")
        if isinstance(event, events.ScalarEvent):
            node = _Node(self._scalar(event, tag), line)
        else:
            self._check_depth(depth + 1, event)
            node = _Node({} if isinstance(event, events.MappingStartEvent) else [], line, depth=1)
            (self._fill_mapping if isinstance(node.value, dict) else self._fill_list)(node, depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = node
        return node

    def _scalar(self, event: Any, tag: str) -> Any:
        if tag in _ROSPARAM_TAGS:
            return f"{_ROSPARAM_TAGS[tag]}({event.value})"
        if tag == "str" or (event.style and not tag):
            try:  # JSON writes some characters as two escapes
                return event.value.encode("utf-16", "surrogatepass").decode("utf-16")
            except UnicodeError:
                raise self._error("holds an escape that is no character", event, "Remove it.") from None
        return _plain_scalar(event.value)

    def _check_depth(self, depth: int, event: Any) -> None:
        if depth > MAX_DEPTH:
            raise self._error(f"is nested deeper than the limit of {MAX_DEPTH} levels", event)

    def _child(self, parent: _Node, event: Any, depth: int) -> _Node:
        child = self._node(event, depth)
        parent.size += child.size
        parent.depth = max(parent.depth, child.depth + 1)
        if parent.size > MAX_VALUES:
            raise self._error(f"holds more than the limit of {MAX_VALUES:,} values, counting aliases", event)
        return child

    def _fill_list(self, node: _Node, depth: int) -> None:
        while not isinstance(event := next(self._stream), events.SequenceEndEvent):
            node.value.append(self._child(node, event, depth))

    def _fill_mapping(self, node: _Node, depth: int) -> None:
        merged: dict[str, _Node] = {}
        while not isinstance(event := next(self._stream), events.MappingEndEvent):
            if isinstance(event, events.AliasEvent):
                raise self._error("a key must be plain text", event, "Put quotes round one that begins with *.")
            if not isinstance(event, events.ScalarEvent):
                raise self._error("a key must be plain text", event, "Look for a stray bracket or an unfilled {{ }}.")
            child = self._child(node, next(self._stream), depth)
            if event.value == "<<" and not event.style:
                for source in child.value if isinstance(child.value, list) else [child]:
                    if not isinstance(source.value, dict):
                        raise self._error("<< merges only mappings", event, "Give it the alias of a mapping.")
                    merged = source.value | merged
            else:
                if earlier := node.value.get(event.value):
                    cause = f"the key '{event.value}' was already given on line {earlier.line}"
                    problem = self._error(cause, event, "Keep one.")
                    if self._repeats is None:
                        raise problem
                    self._repeats.add("warning", f"{cause}. The last value holds, as in rosparam", problem.where)
                node.value[event.value] = _Node(child.value, event.start_mark.line + 1, child.size, child.depth)
        node.value = merged | node.value
