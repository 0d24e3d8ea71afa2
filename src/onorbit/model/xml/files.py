"""Reads an XML file, with xacro expanded."""

from collections.abc import Mapping
from pathlib import Path

from onorbit.base.errors import Location
from onorbit.model.context import ReadContext
from onorbit.model.xml.angles import warn_of_degrees
from onorbit.model.xml.tree import Element, parse_xml


def read_xml(path: Path, context: ReadContext, args: Mapping[str, object] | None = None) -> Element:
    """Return the root element. There are no comments in the tree, and `prefix:name` is `{prefix}name`."""
    root, uses_xacro = parse_xml(path, context)
    if uses_xacro:
        from onorbit.model.xacro.expansion import expand_xacro

        root = expand_xacro(root, path, context, args or {})
    elif args and root.tag != "scenario":  # Stonefish has arguments of its own
        context.notes.add("warning", f"the file uses no xacro, so {', '.join(args)} had no effect", Location(path))
    warn_of_degrees(root, context.notes)
    return root
