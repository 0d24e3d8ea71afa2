"""Decorators for compiled code.

Compiled code allocates nothing and raises nothing: it works in arrays that Python owns, holds no lock, and
divides by zero as NumPy does. Copy arrays with `copy`, since slice assignment would allocate.
"""

import functools
import typing
from collections.abc import Callable
from typing import Any, TypeVar

import numba
from llvmlite import ir
from numba import types
from numba.core.ccallback import CFunc
from numba.extending import intrinsic

from onorbit.base.block import numba_type_of
from onorbit.base.kernel_cache import cache_for

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {"error_model": "numpy", "_nrt": False}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, on first use, and cache it."""
    dispatcher = numba.njit(nogil=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
    dispatcher._cache = cache_for(function)
    return dispatcher


def routine(function: Function) -> Function:
    """Compile a function that only other compiled code calls."""
    return numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)(function)


def fused(function: Function) -> Function:
    """A `routine` that may multiply and add in one rounding, for long sums whose last bit does not matter."""
    return numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, fastmath={"contract"}, **_OPTIONS)(function)


def inlined(function: Function) -> Function:
    """A `routine` so small that it is always merged into its callers."""
    return numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True, **_OPTIONS)(function)


def slicing(function: Function) -> Function:
    """A `routine` that returns a view of an array, which Numba allows only where it is merged before being typed."""
    return numba.njit(inline="always", **_OPTIONS)(function)


class Callback:
    """A cached C function with no result, for `call`. Its arguments are annotated as blocks or as int."""

    def __init__(self, function: Callable[..., None]) -> None:
        self.function = function
        self._compiled: list[CFunc] = []  # two threads may compile it at once, and both addresses must stay alive
        self.__doc__ = function.__doc__

    @functools.cached_property
    def address(self) -> int:
        hints = typing.get_type_hints(self.function)
        arguments = tuple(numba_type_of(hint) for name, hint in hints.items() if name != "return")
        compiled = CFunc(self.function, (arguments, types.void), {}, _OPTIONS)
        compiled._cache = cache_for(self.function)
        compiled.compile()
        self._compiled.append(compiled)
        return compiled.address


@intrinsic
def call(_typing_context: Any, address: Any, first: Any, second: Any) -> Any:
    """Call the two-argument `Callback` at `address`. A block may be given as its address."""

    def emit(_context: Any, builder: Any, _signature: Any, values: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in values[1:]])
        builder.call(builder.inttoptr(values[0], kind.as_pointer()), values[1:])

    return types.void(types.int64, first, second), emit


@inlined
def copy(source: Any, target: Any) -> None:
    """Copy a vector into the start of another."""
    for i in range(source.size):
        target[i] = source[i]


@inlined
def clear(array: Any) -> None:
    for i in range(array.size):
        array.flat[i] = 0
