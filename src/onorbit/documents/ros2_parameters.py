"""ROS 2's parameter files: sections under `ros__parameters`, for the nodes whose names match the keys above."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from onorbit.base.errors import Location
from onorbit.documents.document import Document

NameParts = tuple[str, ...]
Values = Mapping[NameParts, tuple[Any, Location]]  # by the parts of each parameter's dotted name

_PARAMETERS = "ros__parameters"
_WILDCARDS = {"**": "(/[^/]+)*", "*": "/[^/]+"}


@dataclass(frozen=True)
class Section:
    pattern: NameParts  # of a node's namespaces and name
    values: Values

    @property
    def node(self) -> str:
        return self.pattern[-1]

    def matches(self, name: str) -> bool:
        return _matches(self.pattern, name)

    def namespace_given(self, preferred: str) -> str:
        """Return `preferred` if the pattern allows it, or else the pattern's without its wildcards."""
        above = self.pattern if self.node == "**" else self.pattern[:-1]
        return preferred if _matches(above, preferred) else "".join(f"/{part}" for part in above if "*" not in part)


class ParameterFiles:
    """A later value takes the place of an earlier one."""

    def __init__(self, documents: Sequence[Document]) -> None:
        self._documents = documents
        self.sections = [section for document in documents for section in _sections(document, ())]

    def of_node(self, name: str, further: Values) -> Document:
        """Return the node's parameters under one key, which is its name without the first slash."""
        values = {key: value for each in self.sections if each.matches(name) for key, value in each.values.items()}
        top, data, origins = name.lstrip("/"), dict[str, Any](), dict[tuple[str | int, ...], Location]()
        for key, (value, where) in {**values, **further}.items():
            node = data
            for depth, part in enumerate((top, *key[:-1]), 1):
                if not isinstance(node.get(part), dict):
                    node[part] = {}
                node = node[part]
                origins.setdefault((top, *key)[:depth], where)
            node[key[-1]], origins[top, *key] = value, where
        return Document(self._documents[0].path, data, origins)


def _matches(pattern: NameParts, name: str) -> bool:
    return bool(re.fullmatch("".join(_WILDCARDS.get(part, f"/{re.escape(part)}") for part in pattern), name))


def _sections(document: Document, at: NameParts) -> Iterator[Section]:
    for key, value in document.get(at).items():
        pattern = tuple(part for part in "/".join(at).split("/") if part)
        if key == _PARAMETERS and pattern and isinstance(value, dict):
            yield Section(pattern, dict(_values(document, (*at, key), ())))
        elif isinstance(value, dict):
            yield from _sections(document, (*at, key))


def _values(document: Document, at: NameParts, name: NameParts) -> Iterator[tuple[NameParts, tuple[Any, Location]]]:
    for key, value in document.get(at).items():
        if isinstance(value, dict):
            yield from _values(document, (*at, key), (*name, *key.split(".")))
        else:
            yield (*name, *key.split(".")), (value, document.where((*at, key)))
