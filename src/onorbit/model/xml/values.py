"""Numbers, flags and directions, from the text of an element or an attribute."""

import math
import re
from collections.abc import Sequence

from onorbit.base.errors import InputError, Location
from onorbit.base.pose import Quaternion, Vector, as_unit_quaternion
from onorbit.model.limits import MAX_MAGNITUDE

MAX_TEXT_QUOTED = 80

_NUMBER = re.compile(r"[+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|inf(?:inity)?)", re.IGNORECASE | re.ASCII)
_ZEROS = re.compile(r"false|[-+0.\s]*", re.IGNORECASE)
_TRUTH = {"true": True, "1": True, "yes": True, "false": False, "0": False, "no": False}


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


def parse_flag(text: str, label: str, where: Location) -> bool:
    """`label` names the element or attribute that holds `text`."""
    if text.lower() not in _TRUTH:
        raise InputError(f"{label} is '{text[:MAX_TEXT_QUOTED]}'", where, "Write true or false.")
    return _TRUTH[text.lower()]


def are_zeros(text: str) -> bool:
    """Whether `text` holds only zeros or `false`, or nothing, like the defaults that exporters write out."""
    return _ZEROS.fullmatch(text) is not None


def unit_direction(vector: Vector, label: str, where: Location) -> Vector:
    length = math.hypot(*vector)
    if length == 0:
        raise InputError(f"{label} is zero", where, "Give a direction, such as 0 0 1.")
    x, y, z = vector
    return x / length, y / length, z / length


def unit_quaternion(values: Sequence[float], where: Location) -> Quaternion:
    if not any(values):
        raise InputError("the quaternion is zero", where, "For no rotation, write 0 0 0 1.")
    return as_unit_quaternion(values)


def argument_text(value: object) -> str:
    """Write a value from a scenario's `args` as an XML file would."""
    if isinstance(value, list | tuple):
        return " ".join(map(argument_text, value))
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)


def _mend(text: str, count: int) -> str:
    if "${" in text or "$(" in text:
        return 'To have it evaluated, add xmlns:xacro="http://www.ros.org/wiki/xacro" to the root element.'
    if "," in text:
        return "Write decimals with a point, and use no commas" + (": spaces separate numbers." if count > 1 else ".")
    if "nan" in text.lower():
        return "NaN is not a value: find what computed it."
    return "Write plain numbers in SI units, such as 0.25 or 1e-3" + (", with spaces between." if count > 1 else ".")
