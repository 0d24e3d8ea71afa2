"""A record of numbers, arrays and other blocks that Python and compiled code share through one pointer.

    class Spring(Block):
        stiffness: float
        forces: Floats

A kernel that is given a `Spring` reads `spring.forces` and reads or writes `spring.stiffness`. Passing a block
costs the same however many arrays it holds, and arrays are shared, never copied.

A field that changes during a run says so: `Continuous` if the integrator advances it, and `Discrete[...]` if it is
remembered from one step to the next. All others are parameters or scratch, which a snapshot need not keep.
Snapshots know a field by its name. One that is renamed keeps the old in `_saved = saved(old="new")`.
"""

import inspect
import math
import typing
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, TypeVar, dataclass_transform

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import NativeValue, models, register_model, unbox
from numba.np.numpy_support import as_dtype
from numpy.typing import NDArray

from onorbit.base.stateful import Saved, Stateful

Floats = Annotated[NDArray[np.float64], types.float64[::1]]
FloatRows = Annotated[NDArray[np.float64], types.float64[:, ::1]]
FloatTables = Annotated[NDArray[np.float64], types.float64[:, :, ::1]]
Ints = Annotated[NDArray[np.int64], types.int64[::1]]
IntRows = Annotated[NDArray[np.int64], types.int64[:, ::1]]
Int32s = Annotated[NDArray[np.int32], types.int32[::1]]
Bytes = Annotated[NDArray[np.uint8], types.uint8[::1]]

Value = TypeVar("Value")
CONTINUOUS, DISCRETE = "continuous", "discrete"
Continuous = Annotated[Floats, CONTINUOUS]  # a STAGE hook writes its rate into the field `<name>_derivative`
Discrete = Annotated[Value, DISCRETE]

_FLOAT, _INT, _BOOL = types.float64, types.int64, types.boolean
_SCALARS = {float: _FLOAT, int: _INT, bool: _BOOL}
_WORD = ir.IntType(64)


def numba_type_of(annotation: Any) -> Any:
    if typing.get_origin(annotation) is Annotated:
        declared = annotation.__metadata__[0]
        return declared if isinstance(declared, types.Type) else numba_type_of(annotation.__origin__)
    return _SCALARS.get(annotation) or annotation._numba_type_


@dataclass(frozen=True)
class _Field:
    """One attribute. A scalar or block takes one 8-byte word, and an array the words of Numba's own record of it."""

    name: str
    kind: Any  # its Numba type
    word: int
    default: Any
    role: str | None  # CONTINUOUS or DISCRETE, if it is state

    def __get__(self, block: "Block | None", _owner: type) -> Any:
        if block is None:
            return self.default
        if (kind := self.kind) is _INT:
            return block._words[self.word]
        if kind is _FLOAT:
            return block._floats[self.word]
        return bool(block._words[self.word]) if kind is _BOOL else block._objects[self.name]

    def __set__(self, block: "Block", value: Any) -> None:
        if self.kind is _INT or self.kind is _BOOL:
            block._words[self.word] = int(value)
        elif self.kind is _FLOAT:
            block._floats[self.word] = float(value)
        elif isinstance(self.kind, types.Array):
            if value.dtype != as_dtype(self.kind.dtype) or value.ndim != self.kind.ndim or not value.flags.c_contiguous:
                raise TypeError(f"{type(block).__name__}.{self.name} must be {self.kind}")
            strides = (value.itemsize * math.prod(value.shape[axis + 1 :]) for axis in range(value.ndim))
            record = 0, 0, value.size, value.itemsize, value.ctypes.data, *value.shape, *strides  # it has no owner
            for offset, word in enumerate(record):
                block._words[self.word + offset] = word
            block._objects[self.name] = value
        else:
            block._words[self.word] = value.address
            block._objects[self.name] = value


@dataclass_transform(kw_only_default=True)
class Block(Stateful):
    _fields: ClassVar[dict[str, _Field]] = {}
    _size: ClassVar[int] = 0
    _numba_type_: ClassVar[Any]

    def __init_subclass__(cls) -> None:
        cls._fields = dict(cls._fields)
        for name, annotation in inspect.get_annotations(cls, eval_str=True).items():
            role = next((mark for mark in getattr(annotation, "__metadata__", ()) if isinstance(mark, str)), None)
            field = _Field(name, numba_type_of(annotation), cls._size, cls.__dict__.get(name), role)
            cls._fields[name] = field
            cls._size += 5 + 2 * field.kind.ndim if isinstance(field.kind, types.Array) else 1
            setattr(cls, name, field)
        cls._numba_type_ = _BlockType(cls)

    def __init__(self, **values: Any) -> None:
        memory = np.zeros(self._size, np.int64)
        self.address: int = memory.ctypes.data
        self._words: Any = memory.data
        self._floats: Any = memory.view(np.float64).data
        self._objects: dict[str, Any] = {}
        defaults = {name: field.default for name, field in self._fields.items() if field.default is not None}
        values = defaults | values
        if wrong := values.keys() ^ self._fields.keys():
            raise TypeError(f"{type(self).__name__} lacks or does not know {sorted(wrong)}")
        for name, value in values.items():
            setattr(self, name, value)


def continuous_state(block: Block) -> dict[str, Any]:
    return {name: getattr(block, name) for name, field in block._fields.items() if field.role == CONTINUOUS}


def discrete_state(block: Block) -> dict[str, Any]:
    return {name: getattr(block, name) for name, field in block._fields.items() if field.role == DISCRETE}


def take_arrays(block: Block, state: Saved) -> None:
    """For `_make_room`: give a block's arrays the sizes that they had."""
    for name, value in discrete_state(block).items():
        if isinstance(value, np.ndarray):
            setattr(block, name, np.array(state[name], value.dtype, order="C"))


def float_fields(block: Block, names: Sequence[str]) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """Return a view of a block's memory and these fields' places in it, for code that does not know its class."""
    fields = [block._fields[name] for name in names]
    assert all(field.kind is types.float64 for field in fields)
    return block._floats.obj, np.array([field.word for field in fields], np.int64)


class _BlockType(types.Type):
    def __init__(self, block_class: type[Block]) -> None:
        self.block_class = block_class
        name = f"{block_class.__module__}.{block_class.__qualname__}"
        # Numba tells types apart by name, and a notebook may define a class of the same name again.
        super().__init__(name if name.startswith("onorbit.") else f"{name}.{uuid.uuid4().hex}")


@register_model(_BlockType)
class _BlockModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _BlockType) -> None:
        super().__init__(manager, kind, _WORD)


@infer_getattr
class _BlockAttributes(AttributeTemplate):
    key = _BlockType

    def generic_resolve(self, kind: _BlockType, name: str) -> Any:
        field = kind.block_class._fields.get(name)
        return types.int64 if name == "address" else field and field.kind


@unbox(_BlockType)
def _unbox(_kind: _BlockType, block: Any, boxing: Any) -> Any:
    address = boxing.pyapi.object_getattr_string(block, "address")
    value = boxing.pyapi.long_as_longlong(address)
    boxing.pyapi.decref(address)
    return NativeValue(value)


def _pointer(builder: Any, address: Any, word: int, target: Any = _WORD) -> Any:
    words = builder.inttoptr(address, _WORD.as_pointer())
    return builder.bitcast(builder.gep(words, [_WORD(word)]), target.as_pointer())


@lower_getattr_generic(_BlockType)
def _get(context: Any, builder: Any, kind: _BlockType, address: Any, name: str) -> Any:
    if name == "address":
        return address
    field = kind.block_class._fields[name]
    if field.kind is types.boolean:
        return cgutils.is_not_null(builder, builder.load(_pointer(builder, address, field.word)))
    return builder.load(_pointer(builder, address, field.word, context.get_value_type(field.kind)))


@lower_setattr_generic(_BlockType)
def _set(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    field = signature.args[0].block_class._fields[name]
    if field.kind not in _SCALARS.values():
        raise TypeError(f"only Python may replace {name}")
    stored = types.int64 if field.kind is types.boolean else field.kind
    value = context.cast(builder, values[1], signature.args[1], stored)
    builder.store(value, _pointer(builder, values[0], field.word, value.type))
