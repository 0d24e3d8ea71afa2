"""Arithmetic in users' files, worked out without running anything.

The grammar is TinyExpr's, which Stonefish uses: a sign binds tighter than `^`, and `^` groups from the left.
"""

import math
import operator
import re
from collections.abc import Callable, Mapping

MAX_LENGTH = 1000  # characters
MAX_DEPTH = 50  # brackets and signs inside each other

Names = Mapping[str, float | Callable[..., float]]  # constants and functions

_TOKEN = re.compile(r"(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?|[A-Za-z_]\w*|\S", re.ASCII)
_LOOSEST_FIRST: tuple[dict[str, Callable[[float, float], float]], ...] = (
    {"+": operator.add, "-": operator.sub},
    {"*": operator.mul, "/": operator.truediv, "%": math.fmod},
    {"^": math.pow},
)


class BadArithmetic(ValueError):
    """Its text says what is wrong."""


def evaluate(text: str, names: Names) -> float:
    """Return a finite number, or raise BadArithmetic."""
    if len(text) > MAX_LENGTH:
        raise BadArithmetic(f"it is longer than the limit of {MAX_LENGTH} characters")
    parser = _Parser(text, names)
    try:
        value = parser.expression(0)
    except BadArithmetic:
        raise
    except (ArithmeticError, ValueError):
        value = math.nan
    else:
        parser.expect("")
    if not math.isfinite(value):
        raise BadArithmetic("it has no finite value")
    return value


class _Parser:
    def __init__(self, text: str, names: Names) -> None:
        self._tokens, self._names = ["", *reversed(_TOKEN.findall(text))], names  # the next is last

    def expect(self, token: str) -> None:
        if self._tokens[-1] != token:
            raise _unexpected(self._tokens[-1])
        self._tokens.pop()

    def expression(self, depth: int, level: int = 0) -> float:
        if level == len(_LOOSEST_FIRST):
            return self._operand(depth + 1)
        value = self.expression(depth, level + 1)
        while operation := _LOOSEST_FIRST[level].get(self._tokens[-1]):
            self._tokens.pop()
            value = operation(value, self.expression(depth, level + 1))
        return value

    def _operand(self, depth: int) -> float:
        if depth > MAX_DEPTH:
            raise BadArithmetic(f"it is nested deeper than the limit of {MAX_DEPTH}")
        token = self._tokens.pop()
        if token in ("+", "-"):
            return self._operand(depth + 1) * (-1.0 if token == "-" else 1.0)
        if token == "(":
            value = self.expression(depth)
            self.expect(")")
            return value
        if re.match(r"\.?[0-9]", token):
            return float(token)
        if token not in self._names:
            raise BadArithmetic(f"'{token}' is not known") if token.isidentifier() else _unexpected(token)
        meaning = self._names[token]
        if not callable(meaning):
            return meaning
        try:
            return float(meaning(*self._arguments(depth)))
        except TypeError:
            raise BadArithmetic(f"{token} has the wrong number of arguments") from None

    def _arguments(self, depth: int) -> list[float]:
        if self._tokens[-1] != "(":
            return [self._operand(depth + 1)]
        arguments: list[float] = []
        while not arguments or self._tokens[-1] == ",":
            self._tokens.pop()
            arguments.append(self.expression(depth))
        self.expect(")")
        return arguments


def _unexpected(token: str) -> BadArithmetic:
    return BadArithmetic(f"'{token}' is out of place" if token else "it ends too soon")
