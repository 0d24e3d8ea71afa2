"""A scenario that is being put together, in which each key remembers the line that it came from."""

from pathlib import Path
from typing import Any

from onorbit.base.errors import Location
from onorbit.base.keys import KeyPath
from onorbit.documents.document import Document
from onorbit.scenario.keys.top_level import FORMAT


class Draft:
    def __init__(self, path: Path) -> None:
        self._origins: dict[KeyPath, Location] = {}
        self.document = Document(path, {"format": FORMAT}, self._origins)

    def set(self, at: KeyPath, value: object, where: Location) -> None:
        """The mappings that lead to it are made as needed."""
        self._container(at[:-1], where)[at[-1]], self._origins[at] = value, where

    def append(self, at: KeyPath, value: object, where: Location) -> KeyPath:
        items = self._container(at[:-1], where).setdefault(at[-1], [])
        self._origins[(*at, len(items))] = where
        items.append(value)
        return (*at, len(items) - 1)

    def _container(self, at: KeyPath, where: Location) -> Any:
        node = self.document.data
        for depth, key in enumerate(at, 1):
            self._origins.setdefault(at[:depth], where)
            node = node[key] if isinstance(key, int) else node.setdefault(key, {})
        return node
