"""The parameter server as a launch file leaves it, and the tags <param> and <rosparam> that fill it."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from onorbit.base.errors import InputError, Location
from onorbit.base.keys import KeyPath
from onorbit.base.notes import Notes
from onorbit.base.text_files import read_text
from onorbit.documents.document import MAX_BYTES, Document, read_document
from onorbit.documents.yaml_reader import MAX_DEPTH, parse_yaml
from onorbit.importers.launch.tag import Tag
from onorbit.importers.launch.words import plain, resolve_name, typed
from onorbit.model.xml.values import parse_number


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


def read_param(tag: Tag, parameters: Parameters) -> None:
    if (name := tag.required("name")).startswith("~"):
        tag.scope.private[name[1:]] = param_value(tag), tag.where
    else:
        parameters.set(resolve_name(name, tag.scope.namespace), param_value(tag), tag.where)


def param_value(tag: Tag) -> object:
    given = [name for name in ("value", "textfile", "binfile", "command") if name in tag.element.attrib]
    if len(given) != 1:
        raise InputError("<param> needs one of value, textfile, binfile and command", tag.where, "Give just one.")
    if given != ["value"]:
        return Source(given[0], tag.raw(given[0]) or "", tag.where)
    text, kind = tag.text("value"), tag.text("type").lower()
    if kind == "yaml":
        return _inline_yaml(text, tag.where).data
    if kind in ("bool", "boolean"):
        return tag.flag("value")
    if kind == "double":
        return parse_number(text, tag.where)
    return text if kind in ("str", "string") else typed(text)


def read_rosparam(tag: Tag, parameters: Parameters, notes: Notes) -> None:
    if (command := tag.text("command") or "load") != "load":  # roslaunch does those before it loads anything
        notes.add("ignored", f"rosparam's `{command}` has no effect here", tag.where)
        return
    name = resolve_name(tag.text("param"), resolve_name(tag.text("ns").removeprefix("~"), tag.scope.namespace))
    file, substitutes = tag.text("file"), tag.flag("subst_value")
    try:
        where, text = tag.where, tag.element.text or ""
        if file:
            path = tag.scope.workspace.locate(file, tag.where)
            where, text = Location(path, 1), read_text(path, MAX_BYTES, notes)
        if file and not substitutes and not tag.text("param") and re.search(r"(?m)^\s*[^#\s]", text):
            loaded = read_document(path, notes, for_rosparam=True)
        else:
            loaded = _inline_yaml(plain(tag.scope.substitute(text, where)) if substitutes else text, where, notes)
        if loaded.data is not None:
            parameters.load(name, loaded)
    except InputError as problem:  # It may be meant for a node that is not started.
        parameters.unreadable.append((key_path(name), problem))
        notes.add("warning", f"these parameters are left out: {problem.cause}. {problem.mend}", problem.where)


def _inline_yaml(text: str, start: Location, repeats: Notes | None = None) -> Document:
    file = Path(start.file or "")
    data, lines = parse_yaml("\n" * ((start.line or 1) - 1) + text.replace("\t", "    "), file, repeats)
    return Document(file, data, {keys: Location(file, line) for keys, line in lines.items()})
