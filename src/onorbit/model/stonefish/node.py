"""An element of a Stonefish file. It remembers what was asked of it, so that the rest can be reported."""

import re
from collections.abc import Collection, Container, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from onorbit.base.errors import InputError, Location, list_choices
from onorbit.base.notes import Notes
from onorbit.base.pose import Pose, Vector, as_vector
from onorbit.model.description import SCOPE, Joint, Link
from onorbit.model.xml.values import parse_flag, parse_numbers

ZERO = (0.0, 0.0, 0.0)

_LEADING_NUMBER = r"\s*([+-]?(?:\d++\.?+\d*+|\.\d++)(?:[eE][+-]?\d++)?+)"
Host = TypeVar("Host", Link, Joint)


@dataclass(eq=False)
class Node:
    """Where a method takes a default, leaving it out makes the attribute required."""

    tag: str
    where: Location
    notes: Notes
    attributes: dict[str, str | InputError] = field(default_factory=dict)  # an error counts only if it is read
    children: list["Node"] = field(default_factory=list)
    is_absent: bool = False
    read_attributes: set[str] = field(default_factory=set)
    is_read: bool = False

    def __bool__(self) -> bool:
        return not self.is_absent

    @property
    def folder(self) -> Path:
        return Path(self.where.file or "").parent

    def all(self, tag: str) -> list["Node"]:
        found = [child for child in self.children if child.tag == tag]
        for child in found:
            child.is_read = True
        return found

    def all_named_apart(self, tag: str) -> list["Node"]:
        names: set[str] = set()
        for child in (found := self.all(tag)):
            child.attributes["name"] = name = child.name_beside(names)
            names.add(name)
        return found

    def child(self, *tags: str) -> "Node":
        """Return the first child with one of these tags, or an empty stand-in that is false."""
        for child in self.children:
            if child.tag in tags:
                child.is_read = True
                return child
        return Node(tags[0], self.where, self.notes, is_absent=True)

    def leave_out(self, text: str) -> None:
        """Note that all of this element is ignored."""
        self.notes.add("ignored", text, self.where)
        self.accept()

    def warn(self, text: str) -> None:
        self.notes.add("warning", text, self.where)

    def drop(self, text: str) -> None:
        """Ignore all of an element that would move, hold or load a body."""
        self.warn(text)
        self.accept()

    def is_whole(self, *attributes: str) -> bool:
        """Whether it has all of these. Stonefish passes over an optional element that has only some."""
        if (lacking := [name for name in attributes if not self.has(name)]) and self:
            self.drop(f"<{self.tag}> has no {' or '.join(lacking)}, so it has no effect, as in Stonefish")
        return not lacking

    def accept(self) -> None:
        """Count all of this element as read."""
        self.read_attributes.update(self.attributes)
        self.children = []

    def has(self, attribute: str) -> bool:
        return attribute in self.attributes

    def text(self, attribute: str, default: str | None = None) -> str:
        self.read_attributes.add(attribute)
        if isinstance(value := self.attributes.get(attribute, ""), InputError):
            raise value
        if value.strip():
            return value.strip()
        if default is not None:
            return default
        cause = f"a <{self.tag}> is missing here" if self.is_absent else f"<{self.tag}> has no {attribute}"
        raise InputError(cause, self.where, f'Write <{self.tag} {attribute}="...">.')

    @property
    def name(self) -> str:
        if SCOPE in (name := self.text("name")):
            raise InputError(f"the name '{name}' holds '{SCOPE}'", self.where, "That parts a model from its links.")
        return name

    def name_beside(self, taken: Container[str]) -> str:
        """As in Stonefish, a name that is taken gets a number."""
        name, number = self.name, 0
        while name in taken:
            number += 1
            name = f"{self.name}{number}"
        if number:
            self.notes.add("repaired", f"the name '{self.name}' is taken, so this one is '{name}'", self.where)
        return name

    def topic(self, tag: str, attribute: str = "topic") -> str:
        """Return the name that a child such as <ros_publisher> gives, or an empty one."""
        return self.child(tag).setting(attribute)

    def setting(self, attribute: str) -> str:
        """Return the text of an attribute that only ROS needs. It is empty if that, or a value in it, is missing."""
        try:
            return self.text(attribute, "")
        except InputError as problem:
            self.warn(f"{problem.cause}, so '{attribute}' in <{self.tag}> has no effect")
            return ""

    def choice(self, attribute: str, known: Collection[str], default: str | None = None) -> str:
        word = self.text(attribute, default)
        if word.lower() not in known:
            raise InputError(f"'{word}' is no {attribute} of <{self.tag}>", self.where, list_choices(word, known))
        return word.lower()

    def flag(self, attribute: str, default: bool) -> bool:
        return parse_flag(self.text(attribute, str(default)), f"<{self.tag} {attribute}>", self.where)

    def numbers(self, attribute: str, count: int | None = None) -> tuple[float, ...]:
        text = self.text(attribute)
        count, where = count or len(text.split()), replace(self.where, key=f"<{self.tag} {attribute}>")
        try:
            return parse_numbers(text, count, where)
        except InputError:
            # Stonefish reads as many numbers as it needs and overlooks the rest. After a comma, that is a misreading.
            if "," in text or count > 3 or not (leading := re.match(_LEADING_NUMBER * count, text, re.ASCII)):
                raise
        numbers = parse_numbers(kept := " ".join(leading.groups()), count, where)
        self.notes.add("repaired", f"'{text[:80]}' was read as '{kept}', as Stonefish reads it", where)
        return numbers

    def number(self, attribute: str, default: float | None = None) -> float:
        return self.numbers(attribute, 1)[0] if default is None or self.has(attribute) else default

    def size(self, attribute: str, default: float | None = None) -> float:
        if (value := self.number(attribute, default)) <= 0:
            raise InputError(f"the {attribute} of <{self.tag}> is {value:g}", self.where, "Give more than zero.")
        return value

    def vector(self, attribute: str, default: Vector | None = None) -> Vector:
        return as_vector(self.numbers(attribute, 3)) if default is None or self.has(attribute) else default

    def for_each_axis(self, attribute: str, default: float) -> Vector:
        """Read three numbers, or one that serves for all."""
        if len(self.text(attribute, "").split()) > 1:
            return self.vector(attribute)
        return as_vector([self.number(attribute, default)] * 3)

    @property
    def pose(self) -> Pose:
        return Pose.from_rpy(self.vector("xyz", ZERO), self.vector("rpy", ZERO))


def host_of(device: Node, tag: str, candidates: Sequence[Host]) -> Host:
    """Return the link or joint that a sensor or actuator is on."""
    reference, known = device.child(tag), {candidate.name: candidate for candidate in candidates}
    if (name := reference.name) not in known:
        cause = f"{device.tag} '{device.name}' is on '{name}', which is no {tag}"
        raise InputError(cause, reference.where, list_choices(name, known))
    return known[name]
