"""Includes, and the $(arg), $(param) and ${} in attributes. $(find) is resolved where a file is looked for."""

import math
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from onorbit.base.arithmetic import BadArithmetic, Names, evaluate
from onorbit.base.errors import InputError, Location, list_choices
from onorbit.model import limits
from onorbit.model.stonefish.data_files import DataFiles
from onorbit.model.stonefish.node import Node
from onorbit.model.xml.angles import warn_of_degrees
from onorbit.model.xml.tree import Element, location_of, parse_xml, written_name
from onorbit.model.xml.values import argument_text

Args = Mapping[str, str | InputError]

MAX_INCLUDES = 2000
MAX_VALUE_LENGTH = 100_000  # characters in one attribute, so that arguments cannot multiply without end

_VARIABLE = re.compile(r"\$\(\s*(arg|param)\s+([^()\s]+)\s*\)")
_EXPRESSION = re.compile(r"\$\{([^{}]*)\}")
_UNRESOLVED = re.compile(r"\$\{|\$\((?!find(?:-pkg-share)?\s)")
_AS_IN_PYTHON = "acos asin atan atan2 ceil cos cosh e exp floor log10 pi pow sin sinh sqrt tan tanh"
_NAMES: Names = {name: getattr(math, name) for name in _AS_IN_PYTHON.split()} | {
    "abs": abs,
    "ln": math.log,
    "log": math.log10,
}


class _NoValue(InputError):
    """An argument or parameter that nobody has given."""


def expand(root: Element, path: Path, files: DataFiles) -> Node:
    """Return one <scenario> that holds the file's own elements, and after them those of its includes."""
    expander = _Expander(files)
    scenario = Node("scenario", location_of(root), files.context.notes)
    scenario.children = list(expander.elements(root, {}, (path.resolve(),)))
    if unused := [name for name in expander.given if name not in expander.used]:
        text = f"the file has no $(arg) or $(param) named {', '.join(unused)}"
        files.context.notes.add("warning", text, Location(path))
    return scenario


class _Expander:
    def __init__(self, files: DataFiles) -> None:
        self._files, self._include_count = files, 0
        self.given = dict(_flattened(files.context.args, ""))
        self.used = set(map(_plain, files.context.xacro_args))

    def elements(self, root: Element, args: Args, chain: tuple[Path, ...]) -> Iterator[Node]:
        nodes = [self._node(element, args) for element in (root if root.tag == "scenario" else [root])]
        yield from (node for node in nodes if node.tag != "include")
        for include in (node for node in nodes if node.tag == "include"):
            path = self._files.locate(include, "file").resolve()
            self._check_include(path, chain, include.where)
            included, _ = parse_xml(path, self._files.context)
            if included.tag != "scenario" and included.find("base_link") is None:  # early files held a bare robot
                cause = f"the root of {path} is <{written_name(included.tag)}>"
                raise InputError(cause, include.where, "Include a Stonefish file, whose root is <scenario>.")
            warn_of_degrees(included, self._files.context.notes)
            passed = {arg.text("name"): arg.attributes.get("value", "") for arg in reversed(include.all("arg"))}
            yield from self.elements(included, {**args, **passed}, (*chain, path))

    def _check_include(self, path: Path, chain: tuple[Path, ...], where: Location) -> None:
        self._include_count += 1
        if path in chain:
            cycle = " -> ".join(file.name for file in (*chain[chain.index(path) :], path))
            raise InputError(f"files include each other in a cycle: {cycle}", where, "Remove one <include>.")
        if len(chain) > limits.MAX_MODEL_DEPTH:
            raise InputError(f"includes are nested deeper than the limit of {limits.MAX_MODEL_DEPTH}", where)
        if self._include_count > MAX_INCLUDES:
            raise InputError(f"there are more includes than the limit of {MAX_INCLUDES:,}", where)

    def _node(self, element: Element, args: Args) -> Node:
        where = location_of(element)
        attributes = {written_name(key): self._filled(text, args, where) for key, text in element.attrib.items()}
        children = [self._node(child, args) for child in element]
        return Node(written_name(element.tag), where, self._files.context.notes, attributes, children)

    def _filled(self, text: str, args: Args, where: Location) -> str | InputError:
        """As in Stonefish, a value may be missing from what is never read."""
        try:
            return self._substituted(text, args, where)
        except _NoValue as problem:
            return problem

    def _substituted(self, text: str, args: Args, where: Location) -> str:
        if "$" not in text:
            return text
        length = len(text)

        def look_up(found: re.Match[str]) -> str:
            nonlocal length
            kind, name = found[1], _plain(found[2])
            if kind == "arg" and found[2] in args:
                if isinstance(value := args[found[2]], InputError):
                    raise value
            elif name in self.given:
                value = self.given[name]
                self.used.add(name)
            else:
                place = "in the <include>, or " if kind == "arg" else ""
                choices = f" {list_choices(name, {**args, **self.given})}" if args or self.given else ""
                mend = f"Give it {place}under the scenario's `args`.{choices}"
                raise _NoValue(f"{found[0]} has no value", where, mend)
            if (length := length + len(value)) > MAX_VALUE_LENGTH:
                raise InputError(f"an attribute grows past the limit of {MAX_VALUE_LENGTH:,} characters", where)
            return value

        filled = _EXPRESSION.sub(lambda found: _worked_out(found[1], where), _VARIABLE.sub(look_up, text))
        if _UNRESOLVED.search(filled):
            mend = "Write $(arg NAME), $(param NAME), $(find PACKAGE) or ${ARITHMETIC}."
            raise InputError(f"cannot fill in '{text[:80]}'", where, mend)
        return filled


def _worked_out(expression: str, where: Location) -> str:
    try:
        return repr(evaluate(expression, _NAMES)).removesuffix(".0")
    except BadArithmetic as problem:
        mend = f"Use numbers, + - * / % ^, brackets and {', '.join(sorted(_NAMES))}."
        raise InputError(f"cannot work out '{expression[:80]}': {problem}", where, mend) from None


def _plain(name: str) -> str:
    """ROS 1 parts a parameter's name with slashes, and ROS 2 with dots."""
    return name.lstrip("~/").replace(".", "/")


def _flattened(values: Mapping[str, object], prefix: str) -> Iterator[tuple[str, str]]:
    for name, value in values.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{_plain(name)}/")
        else:
            yield prefix + _plain(name), argument_text(value)
