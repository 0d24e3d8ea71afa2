"""Carries a tree to the minidom nodes that xacro works on, and back, with each element's location."""

from typing import Any
from xml.dom import minidom

from onorbit.base.errors import InputError, Location
from onorbit.model import limits
from onorbit.model.xml.tree import Element, location_of, new_element, written_name


class CountingDocument(minidom.Document):
    """Owns every node of one expansion. Each copy of a macro or block is made here, so runaways stop here."""

    def __init__(self) -> None:
        super().__init__()
        self._elements = 0

    def createElementNS(self, location: Any, tag: str) -> minidom.Element:
        # The namespace is the one thing besides attributes that a clone keeps, and xacro never reads it.
        self._elements += 1
        if self._elements > limits.MAX_XACRO_ELEMENTS:
            cause = f"xacro's expansion exceeds the limit of {limits.MAX_XACRO_ELEMENTS:,} elements"
            raise InputError(cause, location, "Look for macros that call each other many times over.")
        return super().createElementNS(location, tag)

    def from_lxml(self, element: Element) -> minidom.Element:
        node = self.createElementNS(location_of(element), written_name(element.tag))
        for name, value in element.items():
            node.setAttribute(written_name(name), value)
        if element.text:
            node.appendChild(self.createTextNode(element.text))
        for child in element:
            node.appendChild(self.from_lxml(child))
            if child.tail:
                node.appendChild(self.createTextNode(child.tail))
        return node


def node_location(node: Any) -> Location | None:
    """Return where an element, or the element around a text, was written."""
    element = node.parentNode if isinstance(node, minidom.Text) else node
    location = getattr(element, "namespaceURI", None)
    return location if isinstance(location, Location) else None


def to_lxml(node: Any, parent: Element | None = None, depth: int = 0) -> Element:
    where = node.namespaceURI
    if depth >= limits.MAX_XML_DEPTH:
        raise InputError(f"macros nest elements deeper than the limit of {limits.MAX_XML_DEPTH}", where)
    element = new_element(parent, node.tagName, dict(node.attributes.items()), where)
    texts = []
    for child in node.childNodes:
        if isinstance(child, minidom.Element):
            to_lxml(child, element, depth + 1)
        else:
            texts.append(child.data)
    element.text = "".join(texts) or None
    return element
