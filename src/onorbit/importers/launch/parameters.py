"""The parameter server, as a launch file leaves it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from onorbit.base.errors import InputError, Location
from onorbit.base.keys import KeyPath
from onorbit.documents.document import Document
from onorbit.documents.yaml_reader import MAX_DEPTH


@dataclass(frozen=True)
class Source:
    """A value that would come from a file or a command. It is looked into only if a model is spawned from it."""

    attribute: str  # textfile, binfile or command
    text: str
    where: Location


def key_path(name: str) -> tuple[str, ...]:
    return tuple(part for part in name.split("/") if part)


class Parameters:
    """`document` is the tree of all values. Loading a mapping adds to what is there, as in roslaunch."""

    def __init__(self, launch_file: Path) -> None:
        self._origins: dict[KeyPath, Location] = {}
        self.document = Document(launch_file, {}, self._origins)
        self.unreadable: list[tuple[tuple[str, ...], InputError]] = []  # where each file would have gone, and why not

    def get(self, name: str) -> Any:
        return self.document.get(key_path(name))

    def set(self, name: str, value: object, where: Location) -> None:
        self.load(name, Document(self.document.path, value, {(): where}))

    def load(self, name: str, loaded: Document) -> None:
        self._merge(key_path(name), loaded, ())

    def raise_if_unreadable(self, name: str) -> None:
        """Call this for a name that is needed and absent: a file that could have held it is the likely cause."""
        at = key_path(name)
        for place, problem in reversed(self.unreadable):
            if at[: len(place)] == place[: len(at)]:
                raise problem

    def _merge(self, at: tuple[str, ...], loaded: Document, inside: KeyPath) -> None:
        value, where = loaded.get(inside), loaded.where(inside)
        if len(at) > MAX_DEPTH:
            raise InputError(f"the parameter's name is nested deeper than the limit of {MAX_DEPTH} levels", where)
        if isinstance(value, dict):
            self._origins[at] = where
            for key in value:
                self._merge(key_path(key) if key.startswith("/") else (*at, *key_path(key)), loaded, (*inside, key))
            return
        if not at:
            raise InputError("a single value needs a name", where, "Give it one, or load keys and values.")
        node = self.document.data
        for key in at[:-1]:
            if not isinstance(node.get(key), dict):
                node[key] = {}
            node = node[key]
        node[at[-1]], self._origins[at] = value, where
        for index in range(len(value) if isinstance(value, list) else 0):
            self._origins[(*at, index)] = loaded.where((*inside, index))
