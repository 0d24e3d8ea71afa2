"""Evaluates `$(eval ...)`: the plain part of Python's expressions, on texts, numbers and lists, within a budget."""

import ast
import math
import operator
import re
import string
from collections.abc import Callable, Mapping
from typing import Any

from onorbit.base.errors import InputError, list_choices

MAX_LENGTH = 10_000  # characters in an expression
MAX_WORK = 500_000  # characters, digits and items in all its intermediate values

_MATHEMATICS = (  # noqa: SIM905
    "pi e tau inf sin cos tan asin acos atan atan2 sinh cosh tanh sqrt exp log log10 log2 pow hypot radians degrees "
    "floor ceil trunc fabs fmod copysign"
).split()
_BUILT_IN: dict[str, Any] = {
    **{name: getattr(math, name) for name in _MATHEMATICS},
    **{function.__name__: function for function in (str, int, float, bool, list, dict, len, abs, min, max)},
    "map": lambda function, items: [function(item) for item in items],
    "true": True,
    "false": False,
}
_METHODS: dict[type, tuple[str, ...]] = {
    str: (
        "lower",
        "upper",
        "strip",
        "lstrip",
        "rstrip",
        "split",
        "replace",
        "startswith",
        "endswith",
        "join",
        "format",
    ),
    list: ("index", "count"),
    dict: ("get",),
}
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Not: operator.not_,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.Is: operator.is_,
    ast.IsNot: operator.is_not,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
}
_MEND = "Use args, numbers, texts, lists, operators, `a if b else c` and math's functions."


def evaluate(text: str, args: Mapping[str, object], functions: Mapping[str, Callable[..., object]]) -> str:
    """As in roslaunch, an arg can stand by its bare name, unless a function or constant has that name."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"$(eval) is longer than the limit of {MAX_LENGTH:,} characters")
    try:
        tree = ast.parse(text.strip(), mode="eval")
        return str(_Evaluation().value(tree.body, {**args, **_BUILT_IN, **functions}))
    except InputError:
        raise
    except (SyntaxError, ArithmeticError, LookupError, TypeError, ValueError, RecursionError, MemoryError) as problem:
        why = problem.msg if isinstance(problem, SyntaxError) else f"{type(problem).__name__}: {problem}"
        raise InputError(f"$(eval {text[:80]}) cannot be evaluated: {why[:200]}", mend=_MEND) from None


class _Evaluation:
    def __init__(self) -> None:
        self._work = 0

    def value(self, node: ast.expr, names: Mapping[str, Any]) -> Any:
        value = self._compute(node, names)
        self._spend(_size(value))
        return value

    def _spend(self, work: int) -> None:
        self._work += max(work, 0)
        if self._work > MAX_WORK:
            raise InputError(f"$(eval) makes more than the limit of {MAX_WORK:,} characters", mend="Simplify it.")

    def _compute(self, node: ast.expr, names: Mapping[str, Any]) -> Any:
        def of(part: ast.expr | None) -> Any:
            return None if part is None else self.value(part, names)

        match node:
            case ast.Constant(value) if not isinstance(value, bytes):
                return value
            case ast.Name(name):
                if name not in names:
                    own = [known for known, value in names.items() if not callable(value) and known not in _BUILT_IN]
                    raise InputError(f"$(eval) knows no arg or function '{name}'", mend=list_choices(name, own))
                return names[name]
            case ast.IfExp(test, body, otherwise):
                return of(body if of(test) else otherwise)
            case ast.BoolOp(kind, parts):
                for part in parts:
                    if bool(found := of(part)) == isinstance(kind, ast.Or):
                        break
                return found
            case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
                return _OPERATORS[type(sign)](of(operand))
            case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
                return self._combine(sign, of(left), of(right))
            case ast.Compare(left, relations, others):
                last = of(left)
                for relation, other in zip(relations, others, strict=True):
                    if not _OPERATORS[type(relation)](last, last := of(other)):
                        return False
                return True
            case ast.List(items):
                return list(map(of, items))
            case ast.Tuple(items):
                return tuple(map(of, items))
            case ast.Dict(keys, items) if all(keys):
                return dict(zip(map(of, keys), map(of, items), strict=True))
            case ast.Subscript(whole, index):
                return of(whole)[of(index)]
            case ast.Slice(lower, upper, step):
                return slice(of(lower), of(upper), of(step))
            case ast.ListComp(item, [loop]) | ast.GeneratorExp(item, [loop]) if isinstance(loop.target, ast.Name):
                scopes = ({**names, loop.target.id: each} for each in of(loop.iter))
                return [self.value(item, at) for at in scopes if all(self.value(test, at) for test in loop.ifs)]
            case ast.JoinedStr(parts):
                return "".join(map(of, parts))
            case ast.FormattedValue(inner, -1, style):
                return format(of(inner), _narrow(of(style) or ""))
            case ast.Call(ast.Attribute(owner, method), given, []):
                return self._call_method(of(owner), method, list(map(of, given)))
            case ast.Call(ast.Name() as function, given, []):
                return of(function)(*map(of, given))
        raise InputError(f"$(eval) does not allow `{ast.unparse(node)[:80]}`", mend=_MEND)

    def _combine(self, sign: ast.operator, left: Any, right: Any) -> Any:
        """Whatever could be large is paid for before it is made."""
        if isinstance(sign, ast.Mult | ast.Pow):
            for count, repeated in ((right, left), (left, right))[: 1 + isinstance(sign, ast.Mult)]:
                grows = isinstance(repeated, int) if isinstance(sign, ast.Pow) else hasattr(repeated, "__len__")
                self._spend(count * _size(repeated) if grows and isinstance(count, int) else 0)
        elif isinstance(sign, ast.Mod) and isinstance(left, str):
            for style in re.findall(r"[%)]([-+ #*.\d]*)", left):
                self._spend(len(_narrow(style)) + _size(right))
        return _OPERATORS[type(sign)](left, right)

    def _call_method(self, owner: Any, method: str, given: list[Any]) -> Any:
        if method not in _METHODS.get(type(owner), ()):
            raise InputError(f"$(eval) does not allow `.{method}`", mend=list_choices(method, _METHODS[str]))
        if method == "format":
            for _, field, style, _ in string.Formatter().parse(owner):
                if not re.fullmatch(r"\d*", field or "") or "{" in _narrow(style or ""):
                    raise InputError("$(eval) allows only fields such as {} and {0:.2f} in a format", mend=_MEND)
                self._spend(_size(given))
        elif method == "replace":
            self._spend((owner.count(given[0]) + 1) * _size(given))
        elif method == "join":
            self._spend(len(owner) * len(given[0]))
        return getattr(owner, method)(*given)


def _narrow(style: str) -> str:
    """Check the widths in what stands between a field's % or : and its letter."""
    if re.search(r"\d{4}|\*", style):
        raise InputError("$(eval) has a format that is wider than the limit of 999 characters", mend=_MEND)
    return style


def _size(value: object) -> int:
    if isinstance(value, dict):
        return _size(list(value.items()))
    if isinstance(value, list | tuple):
        return 1 + sum(map(_size, value))
    return 1 + (len(value) if isinstance(value, str) else value.bit_length() // 3 if isinstance(value, int) else 0)
