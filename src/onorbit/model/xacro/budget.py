"""Stops macros and properties that grow without bound."""

from collections.abc import Iterator
from typing import Any

from onorbit.base.errors import InputError
from onorbit.model import limits


class Budget:
    def __init__(self) -> None:
        self._characters = self._calls = 0
        self._calls_by_macro: dict[Any, int] = {}

    def spend_text(self, value: object) -> None:
        self._characters += len(value) if isinstance(value, str) else 1
        if self._characters > limits.MAX_XACRO_CHARACTERS:
            cause = f"xacro's expansion exceeds the limit of {limits.MAX_XACRO_CHARACTERS:,} characters"
            raise InputError(cause, mend="Look for properties that repeat each other many times over.")

    def spend_call(self, body: Any, macros: Any) -> None:
        """`body` is the called macro's minidom element, and `macros` is xacro's table of those in scope."""
        self._calls += 1
        if self._calls + self._fewest_calls(body, macros) > limits.MAX_XACRO_CALLS:
            cause = f"xacro's expansion exceeds the limit of {limits.MAX_XACRO_CALLS:,} macro calls"
            raise InputError(cause, mend="Look for macros that call each other many times over.")

    def _fewest_calls(self, body: Any, macros: Any) -> int:
        """Count the calls that a macro makes whatever its conditions say, to refuse a runaway before it runs."""
        if body not in self._calls_by_macro:
            self._calls_by_macro[body] = 0  # in case it calls itself
            # A name can also be that of an include's namespace, which is a table.
            called = [macros[name] for name in _unconditional_calls(body) if name in macros]
            bodies = [macro.body for macro in called if not isinstance(macro, dict)]
            self._calls_by_macro[body] = sum(1 + self._fewest_calls(one, macros) for one in bodies)
        return self._calls_by_macro[body]


def _unconditional_calls(node: Any) -> Iterator[str]:
    for child in node.childNodes:
        if child.nodeName.startswith("xacro:"):
            yield child.nodeName.removeprefix("xacro:")
        else:
            yield from _unconditional_calls(child)
