"""What every XML reader calls: files with xacro expanded, locations and numbers."""

import math
import re
from collections.abc import Mapping
from pathlib import Path

from onorbit.base.errors import InputError, Location
from onorbit.model.context import ReadContext
from onorbit.model.limits import MAX_MAGNITUDE
from onorbit.model.xml_tree import Element, location_of, parse_xml

__all__ = ["Element", "location_of", "parse_number", "parse_numbers", "read_xml"]

MAX_TEXT_QUOTED = 80

_NUMBER = re.compile(r"[+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|inf(?:inity)?)", re.IGNORECASE | re.ASCII)


def read_xml(path: Path, context: ReadContext, args: Mapping[str, object] | None = None) -> Element:
    """Return the root element. There are no comments in the tree, and `prefix:name` is `{prefix}name`."""
    root, uses_xacro = parse_xml(path, context)
    if uses_xacro:
        from onorbit.model.xacro_expansion import expand_xacro

        return expand_xacro(root, path, context, args or {})
    if args and root.tag != "scenario":  # Stonefish has arguments of its own
        context.notes.add("warning", f"the file uses no xacro, so {', '.join(args)} had no effect", Location(path))
    return root


def parse_numbers(text: str | None, count: int, where: Location, *, allow_infinite: bool = False) -> tuple[float, ...]:
    """Read `count` numbers with spaces between them. Only a limit should `allow_infinite`."""
    words = (text or "").replace("\N{MINUS SIGN}", "-").split()
    shown = " ".join(words)[:MAX_TEXT_QUOTED]
    wanted = "a number" if count == 1 else f"{count} numbers"
    if len(words) != count or not all(map(_NUMBER.fullmatch, words)):
        raise InputError(f"expected {wanted}, but found '{shown}'", where, _mend(shown, count))
    numbers = tuple(map(float, words))
    if not allow_infinite and any(abs(number) > MAX_MAGNITUDE for number in numbers):
        size = "infinite" if any(map(math.isinf, numbers)) else f"beyond the limit of {MAX_MAGNITUDE:g}"
        raise InputError(f"'{shown}' is {size}", where, "Give a finite value in SI units.")
    return numbers


def parse_number(text: str | None, where: Location, *, allow_infinite: bool = False) -> float:
    return parse_numbers(text, 1, where, allow_infinite=allow_infinite)[0]


def _mend(text: str, count: int) -> str:
    if "${" in text or "$(" in text:
        return 'To have it evaluated, add xmlns:xacro="http://www.ros.org/wiki/xacro" to the root element.'
    if "," in text:
        return "Write decimals with a point, and use no commas" + (": spaces separate numbers." if count > 1 else ".")
    if "nan" in text.lower():
        return "NaN is not a value: find what computed it."
    return "Write plain numbers in SI units, such as 0.25 or 1e-3" + (", with spaces between." if count > 1 else ".")
