"""SDF elements as immutable `Settings`, and their typed values. An absent or empty element gives its default."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import TypeVar

from onorbit.base.errors import InputError, Location
from onorbit.base.pose import IDENTITY, Pose, Vector, as_vector
from onorbit.model.description import Settings
from onorbit.model.xml.tree import Element, location_of, written_name
from onorbit.model.xml.values import parse_flag, parse_numbers, unit_direction, unit_quaternion

AnySettings = TypeVar("AnySettings", bound=Settings)

UNSET = "__default__"  # what Gazebo saves for a name that was never given


def settings_of(element: Element) -> Settings:
    children = tuple([settings_of(child) for child in element])
    attributes = {written_name(key): value.strip() for key, value in element.attrib.items()}
    return Settings(written_name(element.tag), (element.text or "").strip(), attributes, children, location_of(element))


def settings_from(tag: str, content: object, where: Location) -> Settings:
    """Make an element of nested mappings, for a reader that restates its format as SDF. None is left out."""
    if not isinstance(content, Mapping):
        return Settings(tag, str(content), where=where)
    children = (settings_from(key, value, where) for key, value in content.items() if value is not None)
    return Settings(tag, children=tuple(children), where=where)


def find_all(element: Settings, tag: str) -> list[Settings]:
    return [child for child in element.children if child.tag == tag]


def find(element: Settings, path: str) -> Settings | None:
    """Follow a path such as `axis/limit`. Of repeated elements the first counts, as in Gazebo."""
    for tag in path.split("/"):
        for child in element.children:
            if child.tag == tag:
                element = child
                break
        else:
            return None
    return element


def find_or_empty(element: Settings, path: str) -> Settings:
    return find(element, path) or Settings(path.rpartition("/")[2], where=element.where)


def overridden(element: AnySettings, overrides: Iterable[Settings]) -> AnySettings:
    """Put `overrides` in place of the children that have their tags."""
    added = tuple(overrides)
    tags = {child.tag for child in added}
    return replace(element, children=(*(child for child in element.children if child.tag not in tags), *added))


def renamed(element: AnySettings, name: str) -> AnySettings:
    return replace(element, attributes={**element.attributes, "name": name})


def name_of(element: Settings) -> str:
    if name := element.attributes.get("name"):
        return name
    raise InputError(f"<{element.tag}> has no name", element.where, f'Write <{element.tag} name="...">.')


def text(element: Settings, path: str) -> str:
    return find_or_empty(element, path).text


def required_text(element: Settings, tag: str) -> str:
    if value := text(element, tag):
        return value
    owner = f"{element.tag} '{name}'" if (name := element.attributes.get("name")) else f"<{element.tag}>"
    raise InputError(f"{owner} has no <{tag}>", element.where, f"Give it as text: <{tag}>...</{tag}>.")


def numbers(element: Settings, path: str, default: tuple[float, ...]) -> tuple[float, ...]:
    found = find(element, path)
    return own_numbers(found, default) if found else default


def own_numbers(element: Settings, default: tuple[float, ...]) -> tuple[float, ...]:
    if not element.text:
        return default
    return parse_numbers(element.text, len(default), replace(element.where, key=f"<{element.tag}>"))


def number(element: Settings, path: str, default: float) -> float:
    return numbers(element, path, (default,))[0]


def vector(element: Settings, path: str, default: Vector) -> Vector:
    return as_vector(numbers(element, path, default))


def sizes(element: Settings, path: str, default: tuple[float, ...]) -> tuple[float, ...]:
    """Read numbers that cannot be negative."""
    values = numbers(element, path, default)
    if min(values) < 0:
        found = find_or_empty(element, path)
        raise InputError(f"<{found.tag}> is negative: {found.text}", found.where, "Give a positive value.")
    return values


def size(element: Settings, path: str, default: float) -> float:
    return sizes(element, path, (default,))[0]


def direction(element: Settings, path: str) -> Vector:
    """Read a unit vector, z by default."""
    found = find_or_empty(element, path)
    return unit_direction(vector(element, path, (0.0, 0.0, 1.0)), f"<{found.tag}>", found.where)


def flag(element: Settings, path: str, default: bool = False) -> bool:
    found = find_or_empty(element, path)
    return parse_flag(found.text, f"<{found.tag}>", found.where) if found.text else default


def flag_attribute(element: Settings, name: str) -> bool:
    return parse_flag(element.attributes.get(name) or "false", name, element.where)


def read_pose(owner: Settings) -> Pose:
    """Read the numbers of an element's <pose>, whatever frame they are in."""
    pose = find(owner, "pose")
    if pose is None or not pose.text:
        return IDENTITY
    form = pose.attributes.get("rotation_format") or "euler_rpy"
    degrees = flag_attribute(pose, "degrees")
    if form == "euler_rpy":
        values = numbers(owner, "pose", (0.0,) * 6)
        return Pose.from_rpy(values[:3], [math.radians(angle) for angle in values[3:]] if degrees else values[3:])
    if form != "quat_xyzw":
        raise InputError(f"unknown rotation_format '{form}'", pose.where, "Use euler_rpy or quat_xyzw.")
    if degrees:
        raise InputError("a quaternion cannot be in degrees", pose.where, "Remove the degrees attribute.")
    values = numbers(owner, "pose", (0.0,) * 7)
    return Pose(as_vector(values[:3]), unit_quaternion(values[3:], pose.where))
