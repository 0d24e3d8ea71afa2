"""Typed values from URDF's elements, with messages that name the element and attribute."""

from dataclasses import replace

from onorbit.base.errors import InputError, Location
from onorbit.base.pose import IDENTITY, Pose, Vector, as_vector
from onorbit.model.xml.spelling import lookalike
from onorbit.model.xml.tree import Element, location_of
from onorbit.model.xml.values import parse_number, parse_numbers, unit_quaternion

ZERO: Vector = (0.0, 0.0, 0.0)


def attribute_location(element: Element, name: str) -> Location:
    return replace(location_of(element), key=f"<{element.tag} {name}>")


def required_child(element: Element, tag: str) -> Element:
    child = element.find(tag)
    if child is None:
        raise InputError(f"{_title(element)} has no <{tag}>", location_of(element), _add(tag, [c.tag for c in element]))
    return child


def required_text(element: Element, name: str) -> str:
    text = element.get(name, "").strip()
    if not text:
        raise InputError(f"{_title(element)} has no '{name}'", location_of(element), _add(name, element.keys()))
    return text


def number(element: Element | None, name: str, default: float, *, allow_infinite: bool = False) -> float:
    if element is None or name not in element.attrib:
        return default
    return parse_number(element.get(name), attribute_location(element, name), allow_infinite=allow_infinite)


def required_number(element: Element, name: str) -> float:
    return parse_number(required_text(element, name), attribute_location(element, name))


def sizes(element: Element, name: str, count: int) -> tuple[float, ...]:
    """Read required numbers that cannot be negative."""
    where = attribute_location(element, name)
    values = parse_numbers(required_text(element, name), count, where)
    if min(values) < 0:
        raise InputError(f"a size of {min(values):g} is negative", where, "Give a positive length.")
    return values


def vector(element: Element | None, name: str, default: Vector) -> Vector:
    if element is None or name not in element.attrib:
        return default
    return as_vector(parse_numbers(element.get(name), 3, attribute_location(element, name)))


def origin_of(element: Element) -> Pose:
    origin = element.find("origin")
    if origin is None:
        return IDENTITY
    position = vector(origin, "xyz", ZERO)
    if "quat_xyzw" not in origin.attrib:
        return Pose.from_rpy(position, vector(origin, "rpy", ZERO))
    where = attribute_location(origin, "quat_xyzw")
    quaternion = parse_numbers(origin.get("quat_xyzw"), 4, where)
    if "rpy" in origin.attrib:
        raise InputError("rpy is given as well", where, "Keep one of the two.")
    return Pose(position, unit_quaternion(quaternion, where))


def _title(element: Element) -> str:
    return f"{element.tag} '{element.get('name')}'" if element.get("name") else f"<{element.tag}>"


def _add(wanted: str, present: list[str]) -> str:
    alike = lookalike(wanted, present)
    return f"Is '{alike}' a misspelling of it?" if alike and alike != wanted else "Add it."
