"""XML text to lxml elements that know their file and line.

Expat does the parsing, with namespaces off, because Gazebo's files use prefixes that they never declare. A name
`prefix:local` becomes `{prefix}local`, whatever the prefix was declared as. The prefix reaches to the last colon, so
gz-sim's `gz::system_priority` is a name too. The tree holds no comments.
"""

import os
import re
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import NoReturn, TypeAlias
from urllib.parse import quote_from_bytes, unquote_to_bytes
from xml.parsers import expat

from lxml import etree

from onorbit.base.errors import NOWHERE, InputError, Location
from onorbit.base.text_files import read_text
from onorbit.model import limits
from onorbit.model.context import ReadContext

Element: TypeAlias = etree._Element

# A location rides on an unused namespace declaration, which survives copies and is not among the attributes.
_SOURCE = "onorbit-source"
_MERGE_MARKER = re.compile(r"^[ \t]*(?:<{7}|>{7})(?: |$)", re.MULTILINE)
# Gazebo's parser accepts `--` in comments and a declaration that is not first, so these go before parsing.
_SKIPPED = re.compile(
    r"(?P<data><!\[CDATA\[.*?(?:\]\]>|\Z))|<!--.*?(?:-->|(?P<open>\Z))|<\?xml\s[^<>]*>|<!DOCTYPE[^\[<>]*>", re.DOTALL
)
_HALF_COMMENTED_END = re.compile(r"</(\w+)-->")
_CONTROL_CHARACTER = re.compile(r"[\x01-\x08\x0b\x0c\x0e-\x1f]")
_MENDS = {
    expat.errors.XML_ERROR_INVALID_TOKEN: "Look for a missing or curly quote; write & as &amp; and < as &lt;.",
    expat.errors.XML_ERROR_UNDEFINED_ENTITY: "Write the character itself, and & as &amp;.",
    expat.errors.XML_ERROR_JUNK_AFTER_DOC_ELEMENT: "Keep everything inside one root element.",
}


def location_of(element: Element) -> Location:
    """Return the file and line in which the user wrote `element`, even if it came out of a macro or an include."""
    source = element.nsmap.get(_SOURCE)
    if source is None:
        return NOWHERE
    line, file = source.split("/", 1)
    return Location(_unquoted(file), int(line))


@lru_cache(maxsize=256)
def _unquoted(file: str) -> Path:
    """A file's elements share one path. With one each, collecting garbage would slow the load of a large model."""
    return Path(os.fsdecode(unquote_to_bytes(file)))


def written_name(name: str) -> str:
    """Return a tag or an attribute's name as the file has it."""
    return name.lstrip("{").replace("}", ":")


def new_element(parent: Element | None, tag: str, attributes: Mapping[str, str], where: Location) -> Element:
    source = {_SOURCE: f"{where.line}/{quote_from_bytes(os.fsencode(where.file or ''))}"}
    prefix, colon, local = tag.partition(":")
    if prefix and colon and ":" not in local:
        source[prefix] = prefix  # so that `element.prefix` is as written
    try:
        kept = {_lxml_name(name): value for name, value in attributes.items() if name.split(":")[0] != "xmlns"}
        if parent is None:
            return etree.Element(_lxml_name(tag), kept, source)
        return etree.SubElement(parent, _lxml_name(tag), kept, source)
    except ValueError as problem:
        raise InputError(f"<{tag}> is not valid XML: {problem}", where, "Correct it.") from None


def parse_xml(path: Path, context: ReadContext) -> tuple[Element, bool]:
    """Return a file's root element, unexpanded, and whether the file uses xacro."""
    text = _tidy(read_text(path, limits.MAX_XML_BYTES, context.notes), path, context)
    has_substitutions = "${" in text or "$(" in text
    is_marked = "xmlns:xacro" in text or ".xacro" in path.name.lower()
    return _Parser(path, context).parse(text), "<xacro:" in text or (has_substitutions and is_marked)


def _lxml_name(name: str) -> str:
    prefix, colon, local = name.rpartition(":")
    return f"{{{prefix}}}{local}" if colon else name


def _tidy(text: str, path: Path, context: ReadContext) -> str:
    """Drop comments and declarations, and keep every line at its number."""

    def place(match: re.Match[str]) -> Location:
        return Location(path, match.string.count("\n", 0, match.start()) + 1)

    def skip(match: re.Match[str]) -> str:
        if match["open"] is not None:
            raise InputError("this comment is never closed", place(match), "End it with -->.")
        return match["data"] or "\n" * match[0].count("\n")

    if marker := _MERGE_MARKER.search(text):
        mend = "Keep one side of each conflict, and delete the <<<<<<<, ======= and >>>>>>> lines."
        raise InputError("the file holds an unresolved merge conflict", place(marker), mend)
    text = _SKIPPED.sub(skip, text).rstrip().removesuffix("\x1a")
    if control := _CONTROL_CHARACTER.search(text):
        raise InputError(f"XML forbids the control character {control[0]!r}", place(control), "Delete it.")
    if not text:
        raise InputError("holds no XML elements", Location(path), "Check that the file was saved in full.")
    if typo := _HALF_COMMENTED_END.search(text):
        context.notes.add("repaired", f"{typo[0]} ends no comment, so it was read as </{typo[1]}>", place(typo))
    return _HALF_COMMENTED_END.sub(r"</\1>", text)


class _Parser:
    def __init__(self, path: Path, context: ReadContext) -> None:
        self._path, self._context = path, context
        self._open: list[Element] = []
        self._last: Element | None = None  # the child that ended last, if text now belongs to its tail
        self._texts: list[str] = []
        self._expat = expat.ParserCreate()
        self._expat.buffer_text = True
        self._expat.StartElementHandler = self._start
        self._expat.EndElementHandler = self._end
        self._expat.CharacterDataHandler = self._texts.append
        self._expat.EntityDeclHandler = self._expat.SkippedEntityHandler = self._refuse_entity

    def parse(self, text: str) -> Element:
        try:
            self._expat.Parse(text, True)
        except expat.ExpatError as problem:
            cause = expat.ErrorString(problem.code)
            mend = _MENDS.get(cause, "Correct the XML there.")
            if self._open and cause in (expat.errors.XML_ERROR_TAG_MISMATCH, expat.errors.XML_ERROR_NO_ELEMENTS):
                last = self._open[-1]
                tag = written_name(last.tag)
                cause, mend = f"<{tag}> from line {location_of(last).line} is still open", f"Close it with </{tag}>."
            elif not text.lstrip().startswith("<"):
                cause, mend = "it does not begin with a tag", "Give a URDF, xacro, SDF, MJCF or Stonefish file."
            raise InputError(f"malformed XML: {cause}", Location(self._path, problem.lineno), mend) from None
        assert self._last is not None
        return self._last

    def _here(self) -> Location:
        return Location(self._path, self._expat.CurrentLineNumber)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        where = self._here()
        self._context.count_element(where)
        if len(self._open) >= limits.MAX_XML_DEPTH:
            raise InputError(f"elements are nested deeper than the limit of {limits.MAX_XML_DEPTH}", where)
        self._place_text()
        self._open.append(new_element(self._open[-1] if self._open else None, tag, attributes, where))
        self._last = None

    def _end(self, _tag: str) -> None:
        self._place_text()
        self._last = self._open.pop()

    def _place_text(self) -> None:
        if self._texts and self._last is not None:
            self._last.tail = "".join(self._texts)
        elif self._texts:
            self._open[-1].text = "".join(self._texts)
        self._texts.clear()

    def _refuse_entity(self, name: str, *_details: object) -> NoReturn:
        mend = "Write its text in place, or use a xacro property."
        raise InputError(f"the XML entity '{name}' is refused, since entities are never expanded", self._here(), mend)
