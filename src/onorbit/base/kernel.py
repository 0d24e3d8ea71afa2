"""Decorators for compiled code.

Compiled code allocates nothing and raises nothing: it works in arrays that Python owns, holds no lock, and
divides by zero as NumPy does. Copy arrays with `copy`, since slice assignment would allocate.
"""

import functools
import typing
from collections.abc import Callable
from typing import Any, TypeVar

from llvmlite import ir
from numba import types
from numba.core.caching import NullCache
from numba.core.ccallback import CFunc
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher
from numba.extending import intrinsic

from onorbit.base.block import numba_type_of
from onorbit.base.kernel_cache import KernelCache, cache_for, is_ours
from onorbit.base.kernel_compiler import KernelCompiler, RoutineDispatcher

Function = TypeVar("Function", bound=Callable[..., Any])

# Left unsaid, `fastmath` and `forceinline` would be those of whichever caller was compiled first, and `debug` would
# come from the environment.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "fastmath": False, "debug": False}
_CALLED_DIRECTLY = {"nopython": True, "no_cfunc_wrapper": True, "forceinline": False, **_OPTIONS}


def _compiler(function: Callable[..., Any]) -> Any:
    """Users' code may print, recurse or hold closures, which only Numba's own compiler allows."""
    return KernelCompiler if is_ours(function) else Compiler


class _KernelDispatcher(CPUDispatcher):
    """Its cache and its twin are made on first use, since most kernels of a process have none."""

    @functools.cached_property
    def _twin(self) -> Any:
        """Compiled code that calls a kernel gets the same function as a routine."""
        return routine(self.py_func)

    @property
    def _numba_type_(self) -> Any:
        return self._twin._numba_type_

    def compile(self, signature: Any) -> Any:
        if isinstance(self._cache, NullCache):
            self._cache: Any = cache_for(self.py_func)
        return super().compile(signature)


class _Routine:
    """Stands for Numba's dispatcher, which is slow to make and is needed only for compiling."""

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        self.py_func, self.targetoptions = function, options

    @functools.cached_property
    def _dispatcher(self) -> Any:
        return RoutineDispatcher(self.py_func, {}, self.targetoptions, KernelCompiler)

    @property
    def _numba_type_(self) -> Any:
        return types.Dispatcher(self._dispatcher)


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, on first use, and cache it."""
    kind = _KernelDispatcher if is_ours(function) else CPUDispatcher
    return kind(function, {}, {"nogil": True, **_CALLED_DIRECTLY}, _compiler(function))


def routine(function: Function, **options: Any) -> Function:
    """Compile a function that only other compiled code calls."""
    options = {"no_cpython_wrapper": True, **_CALLED_DIRECTLY, **options}
    made: Any = _Routine(function, options) if is_ours(function) else CPUDispatcher(function, {}, options)
    return made


def fused(function: Function) -> Function:
    """A `routine` that may multiply and add in one rounding, for long sums whose last bit does not matter."""
    return routine(function, fastmath={"contract"})


def inlined(function: Function) -> Function:
    """A `routine` so small that it is always merged into its callers."""
    return routine(function, forceinline=True)


def slicing(function: Function) -> Function:
    """A `routine` that returns a view of an array, which Numba allows only where it is merged before being typed."""
    return routine(function, inline="always", no_cpython_wrapper=False)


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
        compiled = CFunc(self.function, (arguments, types.void), {}, _OPTIONS, _compiler(self.function))
        compiled._cache = self._cache
        compiled.compile()
        self._compiled.append(compiled)
        return compiled.address

    @property
    def awaits_cache(self) -> bool:
        """Whether it is yet to be compiled, and another process could find it by name and store it."""
        is_named = "<" not in self.function.__qualname__
        return not self._compiled and is_named and isinstance(self._cache, KernelCache) and self._cache.is_vacant

    @functools.cached_property
    def _cache(self) -> Any:
        return cache_for(self.function)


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
