"""A user's part as compiled code sees it: `self` is the address of its numbers, and each attribute an offset."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils, errors
from numba.core.imputils import lower_cast, lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import models, overload_method, register_model

SHORT_VECTOR = 16

_WORD = ir.IntType(64)


@dataclass(frozen=True)
class Numbers:
    """A number, or an array. Offsets count 8-byte words."""

    offset: int
    shape: tuple[int, ...] = ()
    dtype: np.dtype[Any] = np.dtype(float)  # noqa: RUF009
    is_writable: bool = False
    is_elsewhere: bool = False  # the word holds the array's address
    is_copied: bool = False  # as it is read, so that it can be assigned only as a whole


@dataclass(frozen=True)
class Record:
    offset: int
    name: str
    fields: tuple[tuple[str, "Field"], ...]
    methods: tuple[tuple[str, Any], ...] = ()  # each a Numba dispatcher


Field = Numbers | Record | tuple["Field", ...] | str | None


class RecordType(types.Type):
    def __init__(self, record: Record) -> None:
        self.fields: Mapping[str, Field] = dict(record.fields)
        self.methods: Mapping[str, Any] = dict(record.methods)
        self._key = record.name, record.fields, record.methods
        super().__init__(record.name)
        for name in self.methods.keys() - _declared_methods:
            _declare_method(name)

    @property
    def key(self) -> Any:
        return self._key

    @property
    def mangling_args(self) -> tuple[str, tuple[int]]:
        """Two layouts of one name must not share a symbol."""
        return self.name, (self._code,)


_declared_methods: set[str] = set()


def _declare_method(name: str) -> None:
    @overload_method(RecordType, name, strict=False)
    def choose(self: RecordType, *arguments: Any) -> Any:
        if (method := self.methods.get(name)) is not None:
            return lambda self, *arguments: method(self, *arguments)
        raise errors.TypingError(f"{self} has no method `{name}`")

    _declared_methods.add(name)


def _type_of(field: Field) -> Any:
    match field:
        case Numbers(shape=()):
            return from_dtype(field.dtype)
        case Numbers():  # what is assigned to has no layout, so that any slice can be
            layout, is_fixed = "A" if field.is_writable else "C", field.is_copied or not field.is_writable
            return types.Array(from_dtype(field.dtype), len(field.shape), layout, readonly=is_fixed)
        case Record():
            return RecordType(field)
        case tuple():
            return types.BaseTuple.from_types([_type_of(each) for each in field])
    return types.none if field is None else types.unicode_type


@register_model(RecordType)
class _RecordModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: RecordType) -> None:
        super().__init__(manager, kind, _WORD)


@infer_getattr
class _RecordAttributes(AttributeTemplate):
    key = RecordType

    def generic_resolve(self, kind: RecordType, name: str) -> Any:
        return _type_of(kind.fields[name]) if name in kind.fields else None


def _pointer(context: Any, builder: Any, address: Any, field: Numbers) -> Any:
    place = builder.add(address, _WORD(8 * field.offset))
    if field.is_elsewhere:
        place = builder.load(builder.inttoptr(place, _WORD.as_pointer()))
    return builder.inttoptr(place, context.get_data_type(from_dtype(field.dtype)).as_pointer())


def _array(context: Any, builder: Any, kind: Any, data: Any, shape: tuple[int, ...]) -> Any:
    size = context.get_abi_sizeof(context.get_data_type(kind.dtype))
    strides = [size * int(np.prod(shape[axis + 1 :])) for axis in range(len(shape))]
    array = context.make_array(kind)(context, builder)
    lengths, steps = [*map(_WORD, shape)], [*map(_WORD, strides)]
    context.populate_array(array, data=data, shape=lengths, strides=steps, itemsize=size, meminfo=None)
    return array._getvalue()


def _load(context: Any, builder: Any, address: Any, field: Field) -> Any:
    kind = _type_of(field)
    match field:
        case Numbers(shape=()):
            return context.unpack_value(builder, kind, _pointer(context, builder, address, field))
        case Numbers():
            return _array(context, builder, kind, _pointer(context, builder, address, field), field.shape)
        case Record():
            return builder.add(address, _WORD(8 * field.offset))
        case tuple():
            return context.make_tuple(builder, kind, [_load(context, builder, address, each) for each in field])
    return context.get_dummy_value() if field is None else context.get_constant_generic(builder, kind, field)


@lower_getattr_generic(RecordType)
def _get(context: Any, builder: Any, kind: RecordType, address: Any, name: str) -> Any:
    value = _load(context, builder, address, field := kind.fields[name])
    if isinstance(field, Numbers) and field.shape and field.is_copied:
        return context.compile_internal(builder, _copy, _type_of(field)(_type_of(field)), [value])
    return value


def _copy(array: Any) -> Any:
    return array.copy()


@lower_setattr_generic(RecordType)
def _set(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    (kind, given), (address, value) = signature.args, values
    if not isinstance(field := kind.fields[name], Numbers) or not field.is_writable:
        raise errors.NumbaTypeError(f"`{name}` of a {kind} cannot be assigned in this method, compiled or not")
    if len(field.shape) == 1 and field.shape[0] <= SHORT_VECTOR:
        _assign_short(context, builder, _pointer(context, builder, address, field), field.shape[0], given, value)
    elif field.shape:
        target = _load(context, builder, address, field)
        context.compile_internal(builder, _assign, types.none(given.copy(readonly=False), given), [target, value])
    else:
        builder.store(value, _pointer(context, builder, address, field))


def _assign_short(context: Any, builder: Any, target: Any, length: int, kind: Any, value: Any) -> None:
    """All is loaded before any is stored, so the two may overlap. Numba's own way takes as long as a simple part."""
    array = context.make_array(kind)(context, builder, value)
    with cgutils.if_unlikely(builder, builder.icmp_signed("!=", array.nitems, _WORD(length))):
        context.call_conv.return_user_exc(builder, ValueError)
    items = [builder.load(cgutils.get_item_pointer(context, builder, kind, array, [_WORD(at)])) for at in range(length)]
    for at, item in enumerate(items):
        builder.store(item, builder.gep(target, [_WORD(at)]))


def _assign(target: Any, value: Any) -> None:
    if target.shape != value.shape:
        raise ValueError
    target[...] = value


@lower_cast(types.BaseTuple, types.Array)
def _tuple_as_array(context: Any, builder: Any, given: Any, kind: Any, value: Any) -> Any:
    """For `frame.force = (x, y, z)`, which allocates nothing. Type inference never asks for this cast by itself."""
    if kind.ndim != 1:
        raise errors.NumbaTypeError("a tuple can be assigned only to a vector")
    data = cgutils.alloca_once(builder, context.get_data_type(kind.dtype), len(given))
    for index, (item, its_type) in enumerate(zip(cgutils.unpack_tuple(builder, value), given, strict=True)):
        builder.store(context.cast(builder, item, its_type, kind.dtype), builder.gep(data, [_WORD(index)]))
    return _array(context, builder, kind, data, (len(given),))
