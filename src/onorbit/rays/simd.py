"""Four numbers that compiled code works on at once, which LLVM arranges by itself only in long loops.

`+`, `-` and `*` work between two of them, or one and a number, and may round a product and a sum together.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import ConcreteTemplate, infer_global
from numba.extending import lower_builtin, models, register_model

Four = Any  # it never crosses into Python
WIDTH = 4

_VECTOR, _INDEX = ir.VectorType(ir.DoubleType(), WIDTH), ir.IntType(32)
_DATA = 4  # the place of the pointer in Numba's record of an array


class _FourType(types.Type):
    def __init__(self) -> None:
        super().__init__("Four")


@register_model(_FourType)
class _FourModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _FourType) -> None:
        super().__init__(manager, kind, _VECTOR)


_FOUR, _NUMBER, _ROW = _FourType(), types.float64, types.float64[::1]
_SINGLE = (_FOUR(_FOUR),)
_PAIRS = _FOUR(_FOUR, _FOUR), _FOUR(_FOUR, _NUMBER), _FOUR(_NUMBER, _FOUR)


def _operation(*signatures: Any, known_as: Any = None) -> Callable[[Callable[..., Any]], Any]:
    """The function writes LLVM's instructions. Callers leave its first argument out, and a number is spread to four."""

    def declare(emit: Callable[..., Any]) -> Any:
        def lower(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
            return emit(builder, *(_spread(builder, value) for value in values))

        key = known_as or emit
        infer_global(key, types.Function(type("Typing", (ConcreteTemplate,), {"key": key, "cases": signatures})))
        for signature in signatures:
            lower_builtin(key, *signature.args)(lower)
        return key

    return declare


def _spread(builder: Any, value: Any) -> Any:
    if value.type != _VECTOR.element:
        return value
    first = builder.insert_element(_VECTOR(ir.Undefined), value, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, WIDTH)(None))


def _llvm_function(builder: Any, name: str, value: Any) -> Any:
    kind = ir.FunctionType(_VECTOR, [_VECTOR])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v4f64"), [value])


def _pointer(builder: Any, row: Any, at: Any) -> Any:
    return builder.bitcast(builder.gep(builder.extract_value(row, _DATA), [at]), _VECTOR.as_pointer())


for _operator, _name in ((operator.add, "fadd"), (operator.sub, "fsub"), (operator.mul, "fmul")):
    _operation(*_PAIRS, known_as=_operator)(
        lambda builder, a, b, name=_name: getattr(builder, name)(a, b, flags=["contract"])
    )


@_operation(_FOUR(_NUMBER, _NUMBER, _NUMBER, _NUMBER))
def four(builder: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    def halves(first: Any, second: Any, *places: int) -> Any:
        return builder.shuffle_vector(first, second, ir.VectorType(_INDEX, WIDTH)(list(places)))

    return halves(halves(a, b, 0, 4, 0, 4), halves(c, d, 0, 4, 0, 4), 0, 1, 4, 5)


@_operation(_FOUR(_ROW, types.int64))
def load_four(builder: Any, row: Any, at: Any) -> Any:
    return builder.load(_pointer(builder, row, at), align=8)


@_operation(_FOUR(_ROW, types.int64, _FOUR), _FOUR(_ROW, types.int64, _NUMBER))
def store_four(builder: Any, row: Any, at: Any, value: Any) -> Any:
    builder.store(value, _pointer(builder, row, at), align=8)
    return value


@_operation(_NUMBER(_FOUR))
def total(builder: Any, value: Any) -> Any:
    a, b, c, d = (builder.extract_element(value, _INDEX(place)) for place in range(WIDTH))
    return builder.fadd(builder.fadd(a, c), builder.fadd(b, d))


@_operation(*_PAIRS)
def each_larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


@_operation(*_PAIRS)
def each_smaller(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


@_operation(*_PAIRS)
def each_below(builder: Any, a: Any, b: Any) -> Any:
    """1 where a < b, and 0 elsewhere."""
    return builder.select(builder.fcmp_ordered("<", a, b), _VECTOR([1.0] * WIDTH), _VECTOR(None))


@_operation(*_SINGLE)
def each_size(builder: Any, value: Any) -> Any:
    return _llvm_function(builder, "fabs", value)


@_operation(*_SINGLE)
def each_root(builder: Any, value: Any) -> Any:
    return _llvm_function(builder, "sqrt", value)


@_operation(*_SINGLE)
def each_floor(builder: Any, value: Any) -> Any:
    return _llvm_function(builder, "floor", value)
