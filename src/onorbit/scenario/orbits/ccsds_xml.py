"""The XML form of CCSDS's messages."""

from pathlib import Path
from typing import Any

from onorbit.base.errors import InputError, Location


def parse_xml(text: str, path: Path) -> Any:
    """Return the root element."""
    from lxml import etree

    parser = etree.XMLParser(encoding="utf-8", resolve_entities=False, no_network=True, remove_comments=True)
    try:
        return etree.fromstring(text.lstrip().encode(), parser)
    except etree.XMLSyntaxError as problem:
        raise InputError(f"is not valid XML: {problem.msg}", Location(path, problem.lineno)) from None


def name_of(element: Any) -> str:
    """Return its tag with no namespace."""
    return str(element.tag).rpartition("}")[2]
