"""The values that roslaunch would put on the parameter server."""

import math
import re
from collections.abc import Iterator
from typing import Any

from lxml import etree

from onorbit.base.arithmetic import BadArithmetic, evaluate
from onorbit.base.errors import InputError
from onorbit.base.notes import Notes
from onorbit.base.text_files import read_text
from onorbit.importers.launch.model_files import described_file
from onorbit.importers.launch.parameters import Source, key_path
from onorbit.importers.launch.reader import Launch
from onorbit.model.context import ReadContext
from onorbit.model.limits import MAX_XML_BYTES
from onorbit.model.xml.files import read_xml

_ANGLE = re.compile(r"(deg|rad)\(.*\)")  # as rosparam writes one
_LARGEST_INTEGER = 2**31 - 1  # in XML-RPC


def parameter_values(launch: Launch, notes: Notes) -> dict[str, Any]:
    """Return each by its whole name. Files are read now, and of commands only xacro and cat are understood."""
    values = {}
    for name, value in _leaves("", launch.parameters.document.data):
        try:
            values[name] = _content(name, value, launch) if isinstance(value, Source) else _sendable(value)
        except (InputError, BadArithmetic) as problem:
            where = launch.parameters.document.where(key_path(name))
            notes.add("warning", f"the parameter {name} is not set: {getattr(problem, 'cause', problem)}", where)
    return values


def _leaves(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(f"{name}/{key}", inner)
    else:
        yield name, value


def _content(name: str, source: Source, launch: Launch) -> str:
    if source.attribute == "binfile":
        raise InputError("a `binfile` is not read")
    file = described_file(name, launch, source.where)
    if source.attribute == "textfile" or not re.search(r"xacro\S*\s", source.text.strip()):
        return read_text(file.path, MAX_XML_BYTES, Notes())
    root = read_xml(file.path, ReadContext(launch.workspace.resources, Notes()), file.args)
    etree.cleanup_namespaces(root)  # they said where each element was written
    return str(etree.tostring(root, encoding="unicode"))


def _sendable(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _sendable(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return list(map(_sendable, value))
    if value is None or (isinstance(value, int) and abs(value) > _LARGEST_INTEGER):
        raise InputError(f"the server cannot hold {'an empty value' if value is None else value}")
    if isinstance(value, str) and _ANGLE.fullmatch(value):
        return evaluate(value, {"pi": math.pi, "deg": math.radians, "rad": float})
    return value
