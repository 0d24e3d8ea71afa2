"""A 3-vector for compiled code, held in registers, so that kernels read like their equations.

`a + b`, `a - b`, `-a`, `number * a` and `a / number` work. A `Vec` never crosses into Python.
"""

import math
import operator
from typing import TYPE_CHECKING, Any

from llvmlite import ir
from numba import types
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin, make_attribute_wrapper, models, register_model, type_callable

from onorbit.base.block import Floats
from onorbit.base.kernel import inlined


class Vec:
    if TYPE_CHECKING:
        x: float
        y: float
        z: float

        def __init__(self, x: float, y: float, z: float) -> None: ...
        def __add__(self, other: "Vec") -> "Vec": ...
        def __sub__(self, other: "Vec") -> "Vec": ...
        def __neg__(self) -> "Vec": ...
        def __rmul__(self, factor: float) -> "Vec": ...
        def __truediv__(self, divisor: float) -> "Vec": ...


class _VecType(types.Type):
    def __init__(self) -> None:
        super().__init__("Vec")


_VEC, _NUMBER = _VecType(), types.float64


@register_model(_VecType)
class _VecModel(models.StructModel):
    def __init__(self, manager: Any, kind: _VecType) -> None:
        super().__init__(manager, kind, [(axis, _NUMBER) for axis in "xyz"])


for _axis in "xyz":
    make_attribute_wrapper(_VecType, _axis, _axis)


def _pack(context: Any, builder: Any, parts: Any) -> Any:
    packed = context.get_value_type(_VEC)(ir.Undefined)
    for index, part in enumerate(parts):
        packed = builder.insert_value(packed, part, index)
    return packed


@type_callable(Vec)
def _type_constructor(_context: Any) -> Any:
    return lambda x, y, z: _VEC(_NUMBER, _NUMBER, _NUMBER)


@lower_builtin(Vec, _NUMBER, _NUMBER, _NUMBER)
def _construct(context: Any, builder: Any, _signature: Any, parts: Any) -> Any:
    return _pack(context, builder, parts)


def _define(operation: Any, instruction: str, *operands: Any) -> None:
    """Teach Numba an operator that acts on each component."""

    @infer_global(operation)
    class Typing(AbstractTemplate):
        def generic(self, given: Any, _keywords: Any) -> Any:
            widened = tuple(_NUMBER if isinstance(kind, types.Integer | types.Float) else kind for kind in given)
            return _VEC(*operands) if widened == operands else None

    @lower_builtin(operation, *operands)
    def lower(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        def component(index: int) -> Any:
            pairs = zip(operands, values, strict=True)
            parts = [builder.extract_value(value, index) if kind == _VEC else value for kind, value in pairs]
            return getattr(builder, instruction)(*parts)

        return _pack(context, builder, [component(index) for index in range(3)])


for _operation in (operator.add, operator.iadd):
    _define(_operation, "fadd", _VEC, _VEC)
for _operation in (operator.sub, operator.isub):
    _define(_operation, "fsub", _VEC, _VEC)
_define(operator.neg, "fneg", _VEC)
_define(operator.mul, "fmul", _NUMBER, _VEC)
_define(operator.truediv, "fdiv", _VEC, _NUMBER)


@inlined
def dot(a: Vec, b: Vec) -> float:
    return a.x * b.x + a.y * b.y + a.z * b.z


@inlined
def cross(a: Vec, b: Vec) -> Vec:
    return Vec(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


@inlined
def each_times(a: Vec, b: Vec) -> Vec:
    return Vec(a.x * b.x, a.y * b.y, a.z * b.z)


@inlined
def norm(a: Vec) -> float:
    return math.sqrt(dot(a, a))


@inlined
def load(row: Floats, at: int) -> Vec:
    return Vec(row[at], row[at + 1], row[at + 2])


@inlined
def store(row: Floats, at: int, a: Vec) -> None:
    row[at], row[at + 1], row[at + 2] = a.x, a.y, a.z


@inlined
def accumulate(row: Floats, at: int, a: Vec) -> None:
    store(row, at, load(row, at) + a)


@inlined
def times(matrix: Floats, a: Vec) -> Vec:
    """Multiply by a 3 × 3 matrix stored row by row, as MuJoCo stores rotations."""
    return Vec(dot(load(matrix, 0), a), dot(load(matrix, 3), a), dot(load(matrix, 6), a))


@inlined
def transposed_times(matrix: Floats, a: Vec) -> Vec:
    return a.x * load(matrix, 0) + a.y * load(matrix, 3) + a.z * load(matrix, 6)


@inlined
def turn(imaginary: Vec, real: float, a: Vec) -> Vec:
    """Rotate by a unit quaternion, given in parts so that either storage order will do."""
    twice = 2.0 * cross(imaginary, a)
    return a + real * twice + cross(imaginary, twice)


@inlined
def quaternion_product(a: Vec, a_real: float, b: Vec, b_real: float) -> tuple[Vec, float]:
    return a_real * b + b_real * a + cross(a, b), a_real * b_real - dot(a, b)


@inlined
def rotation_vector(imaginary: Vec, real: float) -> Vec:
    """Of a unit quaternion, the shorter way round."""
    size = norm(imaginary)
    return math.copysign(2.0 * math.atan2(size, abs(real)) / size if size else 0.0, real) * imaginary


@inlined
def quaternion_of(rotation: Vec) -> tuple[Vec, float]:
    angle = norm(rotation)
    return (math.sin(angle / 2) / angle if angle else 0.5) * rotation, math.cos(angle / 2)
