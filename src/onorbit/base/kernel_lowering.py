"""Writes the commonest statements of kernels in a few of LLVM's instructions, where Numba writes dozens.

Numba's are for any array, with reference counts, and LLVM boils them down to these. Writing and reading them takes
much of the time of compiling. Whatever is not a plain case is left to Numba.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils, lowering
from numba.core.ir import Assign, SetItem, StaticSetItem
from numba.cpython.builtins import do_minmax

_WORD = ir.IntType(64)
_SIZE, _ITEM_SIZE, _DATA, _SHAPE, _STRIDES = 2, 3, 4, 5, 6  # in Numba's record of an array
_SHORT = 150  # instructions. Merging longer routines into their callers takes LLVM long, and makes them no faster
_COMPARISONS = {max: operator.gt, min: operator.lt}
_RANGE, _RANGE_ITERATOR = types.range_state64_type, types.range_iter64_type


def _is_plain(kind: Any) -> bool:
    return isinstance(kind, types.Array) and kind.layout == "C" and isinstance(kind.dtype, types.Number)


def is_extreme(function: Any, given: Any) -> bool:
    """Whether it is `max` or `min` of several numbers, for which Numba would compile a function."""
    is_known = isinstance(function, types.Function) and function.typing_key in _COMPARISONS
    return is_known and len(given) > 1 and all(isinstance(kind, types.Integer | types.Float) for kind in given)


class KernelLowering(lowering.Lower):
    _disable_sroa_like_opt = False  # `storevar` needs a variable to be read from where it was put

    def post_lower(self) -> None:
        super().post_lower()
        is_routine = self.flags.no_cpython_wrapper and self.flags.no_cfunc_wrapper and not self.flags.forceinline
        if is_routine and sum(len(block.instructions) for block in self.function.blocks) > _SHORT:
            self.function.attributes.add("noinline")

    def storevar(self, value: Any, name: str, argidx: int | None = None) -> None:
        if name in self._singly_assigned_vars:
            self._blk_local_varmap[name] = value
        else:
            self.builder.store(value, self.getvar(name))

    def alloca_lltype(self, name: str, lltype: Any, datamodel: Any = None) -> Any:
        return cgutils.alloca_once(self.builder, lltype)

    def lower_inst(self, inst: Any) -> Any:
        if isinstance(inst, Assign):
            return self.storevar(self.lower_assign(self.typeof(inst.target.name), inst), inst.target.name)
        if isinstance(inst, SetItem | StaticSetItem):
            index = inst.index if isinstance(inst, SetItem) else inst.index_var
            kind = self.typeof(inst.target.name)
            if (indices := self._indices(kind, index)) and len(indices) == kind.ndim:
                value = self._read(inst.value, kind.dtype)
                return self.builder.store(value, self._pointer(self.loadvar(inst.target.name), kind, indices))
        return super().lower_inst(inst)

    def lower_expr(self, result: Any, expr: Any) -> Any:
        if expr.op in ("getitem", "static_getitem"):
            index, kind = expr.index if expr.op == "getitem" else expr.index_var, self.typeof(expr.value.name)
            if indices := self._indices(kind, index):
                return self._item(self.loadvar(expr.value.name), kind, indices, result)
            if _is_plain(kind) and kind.ndim == 1 and index and self.typeof(index.name) == types.slice2_type:
                return self.context.cast(self.builder, self._slice(expr.value, index), kind, result)
        elif expr.op == "getiter" and self.typeof(expr.value.name) == _RANGE:
            return self._begin_range(self.loadvar(expr.value.name))
        elif expr.op == "iternext" and self.typeof(expr.value.name) == _RANGE_ITERATOR:
            return self._next_in_range(self.loadvar(expr.value.name), result)
        elif expr.op in ("pair_first", "pair_second"):
            return self.builder.extract_value(self.loadvar(expr.value.name), int(expr.op == "pair_second"))
        return super().lower_expr(result, expr)

    def lower_binop(self, result: Any, expr: Any, operation: Any) -> Any:
        """Numba would infer the types all over again."""
        if operation in (operator.pow, operator.ipow):  # a constant exponent has code of its own
            return super().lower_binop(result, expr, operation)
        signature, typing = self.fndesc.calltypes[expr], self.context.typing_context
        operands = self._read(expr.lhs, signature.args[0]), self._read(expr.rhs, signature.args[1])
        value = self.context.get_function(typing.resolve_value_type(expr.fn), signature)(self.builder, operands)
        return self.context.cast(self.builder, value, signature.return_type, result)

    def _lower_call_normal(self, callee: Any, expr: Any, signature: Any) -> Any:
        if is_extreme(callee, signature.args):
            given = self.fold_call_args(callee, signature, expr.args, expr.vararg, expr.kws)
            return do_minmax(self.context, self.builder, signature.args, given, _COMPARISONS[callee.typing_key])
        if not isinstance(callee, types.Dispatcher) or isinstance(signature.return_type, types.Optional):
            return super()._lower_call_normal(callee, expr, signature)
        builder, convention, compiled = self.builder, self.call_conv, callee.dispatcher.overloads[signature.args]
        self.library.add_linking_library(compiled.library)
        given = self.fold_call_args(callee, signature, expr.args, expr.vararg, expr.kws)
        arguments = convention._get_arg_packer(signature.args).as_arguments(builder, given)
        returned = cgutils.alloca_once(builder, convention.get_return_type(signature.return_type).pointee)
        function = self.context.declare_function(self.module, compiled.fndesc)
        status = builder.call(function, [returned, convention._get_excinfo_argument(self.function), *arguments])
        with cgutils.if_unlikely(builder, builder.icmp_signed(">", status, status.type(0))):  # it has raised
            builder.ret(status)
        return self.context.get_returned_value(builder, signature.return_type, builder.load(returned))

    def _read(self, variable: Any, kind: Any) -> Any:
        return self.context.cast(self.builder, self.loadvar(variable.name), self.typeof(variable.name), kind)

    def _indices(self, array: Any, index: Any) -> list[tuple[Any, Any]]:
        """Return the type and value of each, or none unless whole numbers index contiguous numbers."""
        if not _is_plain(array) or index is None or self.context.enable_boundscheck:
            return []
        kind, value = self.typeof(index.name), self.loadvar(index.name)
        if isinstance(kind, types.Integer):
            return [(kind, value)]
        if isinstance(kind, types.BaseTuple) and all(isinstance(each, types.Integer) for each in kind):
            return [(each, self.builder.extract_value(value, axis)) for axis, each in enumerate(kind)]
        return []

    def _pointer(self, array: Any, kind: Any, indices: list[tuple[Any, Any]]) -> Any:
        builder, offset = self.builder, None
        for axis in range(kind.ndim):
            length = builder.extract_value(array, [_SHAPE, axis])
            offset = offset and builder.mul(offset, length)
            if axis < len(indices):
                index = self._from_the_start(*indices[axis], length)
                offset = builder.add(offset, index) if offset else index
        return builder.gep(builder.extract_value(array, _DATA), [offset])

    def _from_the_start(self, kind: Any, index: Any, length: Any) -> Any:
        builder, word = self.builder, self.context.cast(self.builder, index, kind, types.int64)
        if not kind.signed or (isinstance(kind, types.IntegerLiteral) and kind.literal_value >= 0):
            return word
        return builder.select(builder.icmp_signed("<", word, _WORD(0)), builder.add(word, length), word)

    def _item(self, array: Any, kind: Any, indices: list[tuple[Any, Any]], result: Any) -> Any:
        builder, pointer = self.builder, self._pointer(array, kind, indices)
        if len(indices) == kind.ndim:
            return self.context.cast(builder, builder.load(pointer), kind.dtype, result)
        part, size = kind.copy(ndim=kind.ndim - len(indices)), None
        view = builder.insert_value(self.context.get_constant_null(part), pointer, _DATA)
        view = builder.insert_value(view, builder.extract_value(array, _ITEM_SIZE), _ITEM_SIZE)
        for axis in range(part.ndim):
            length, stride = (builder.extract_value(array, [at, len(indices) + axis]) for at in (_SHAPE, _STRIDES))
            view = builder.insert_value(builder.insert_value(view, length, [_SHAPE, axis]), stride, [_STRIDES, axis])
            size = builder.mul(size, length) if size else length
        return self.context.cast(builder, builder.insert_value(view, size, _SIZE), part, result)

    def _slice(self, variable: Any, index: Any) -> Any:
        builder, array, bounds = self.builder, self.loadvar(variable.name), self.loadvar(index.name)
        start, length = _WORD(0), builder.extract_value(array, [_SHAPE, 0])
        ends = []
        for at in range(2):
            end = self._from_the_start(types.int64, builder.extract_value(bounds, at), length)
            end = builder.select(builder.icmp_signed(">", end, length), length, end)
            ends.append(start := builder.select(builder.icmp_signed("<", end, start), start, end))
        size, first = builder.sub(ends[1], ends[0]), builder.gep(builder.extract_value(array, _DATA), ends[:1])
        view = builder.insert_value(builder.insert_value(array, first, _DATA), size, _SIZE)
        return builder.insert_value(view, size, [_SHAPE, 0])

    def _begin_range(self, bounds: Any) -> Any:
        """Numba's iterator is a pointer to the next number, the stop and the step, and a count. These need none."""
        builder = self.builder
        builder.store(builder.extract_value(bounds, 0), following := cgutils.alloca_once(builder, _WORD))
        iterator = builder.insert_value(self.context.get_constant_null(_RANGE_ITERATOR), following, 0)
        for at in (1, 2):
            iterator = builder.insert_value(iterator, builder.extract_value(bounds, at), at)
        return iterator

    def _next_in_range(self, iterator: Any, pair: Any) -> Any:
        builder = self.builder
        following, stop, step = (builder.extract_value(iterator, at) for at in range(3))
        number, rises = builder.load(following), builder.icmp_signed(">", step, _WORD(0))
        builder.store(builder.add(number, step, flags=["nsw"]), following)
        goes_on = builder.select(rises, builder.icmp_signed("<", number, stop), builder.icmp_signed(">", number, stop))
        return builder.insert_value(builder.insert_value(self.context.get_constant_undef(pair), number, 0), goes_on, 1)
