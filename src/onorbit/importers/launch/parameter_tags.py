"""<param> and <rosparam>."""

import re
from pathlib import Path

from onorbit.base.errors import InputError, Location
from onorbit.base.notes import Notes
from onorbit.base.text_files import read_text
from onorbit.documents.document import MAX_BYTES, Document, read_document
from onorbit.documents.yaml_reader import parse_yaml
from onorbit.importers.launch.parameters import Parameters, Source, key_path
from onorbit.importers.launch.tag import Tag
from onorbit.importers.launch.words import plain, resolve_name, typed
from onorbit.model.xml.values import parse_number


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
