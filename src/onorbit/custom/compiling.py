"""Compiles a user's part with Numba, together with the methods and plain functions that it calls.

Nothing goes to the disk cache, so no edit can be missed. Within a process, code is used again only if all that went
into it is the same: the functions, the globals that they read, and the shapes of the attributes. The attributes'
values are not compiled in, so the runs of a sweep share one compilation.
"""

import inspect
import re
import sys
from collections.abc import Hashable, Iterator
from dataclasses import is_dataclass
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.core.ccallback import CFunc
from numba.core.dispatcher import Dispatcher
from pydantic import BaseModel

from onorbit.base.errors import InputError, Location
from onorbit.custom.bases import Part
from onorbit.custom.handles import DONE, EVALUATE, PERIOD, RAISED, STATUS, TIME, UPDATE, Handle, NumberTable
from onorbit.custom.records import Field, Numbers, Record, RecordType

MAX_ITEMS = 200  # in a list or tuple that compiled code reads
MAX_DEPTH = 8

_LIBRARIES = {*sys.stdlib_module_names, "numba", "numpy", "scipy"} - {"__main__"}  # Numba knows these, or nothing does
_OPTIONS = {"error_model": "numpy", "boundscheck": True}
_compiled: dict[Hashable, CFunc] = {}


class Compiled:
    """The C functions of one part. Keep it, since they read the arrays that it holds."""

    def __init__(self, part: Part, table: NumberTable) -> None:
        self._table, self._kept = table, list[Any]()
        self._methods: dict[str, FunctionType] = {}
        self.names: set[str] = set()  # all the attributes and globals that its code mentions
        self._prints: dict[FunctionType, Hashable] = {}
        pending = ["_evaluate", UPDATE]
        while pending:  # a method may be called from any function that is given `self`
            method = _as_method(inspect.getattr_static(part, name := pending.pop(), None))
            if method and name not in self._methods:
                self._methods[name] = method
                self._fingerprint(method, ())
                pending += self.names - self._methods.keys()
        attributes = {
            name: inspect.getattr_static(part, name, ...) for name in sorted(self.names - self._methods.keys())
        }
        self._kind, self._attributes = type(part), self._packed(attributes, 0)

    def address(self, method: str) -> int:
        """Return that of `evaluate`, or of `evaluate` followed by `update`."""
        fields = {each: self._fields(each) for each in (EVALUATE, method)}
        key = (method, *fields.values(), *sorted((name, self._prints[each]) for name, each in self._methods.items()))
        if key not in _compiled:
            twins: dict[FunctionType, Dispatcher] = {}
            methods = tuple((name, _twin(each, (), twins)) for name, each in self._methods.items())
            views = [(each, Record(0, self._kind.__name__, own, methods)) for each, own in fields.items()]
            header = [
                (name, Numbers(at, is_writable=True))
                for name, at in (("status", STATUS), ("time", TIME), ("period", PERIOD))
            ]
            call = RecordType(Record(0, "Call", (*header, *views)))
            try:
                _compiled[key] = numba.cfunc(numba.void(call, numba.int64))(
                    _evaluate if method == EVALUATE else _update
                )
            except Exception as problem:  # Numba raises many sorts
                raise _refusal(problem) from problem
        return int(_compiled[key].address)

    def _fields(self, method: str) -> tuple[tuple[str, Field], ...]:
        def seen(field: Any) -> Any:
            if isinstance(field, Handle):
                slots = field._slots.items()
                own = tuple(
                    (name, Numbers(at, shape, is_writable=set_in == method, is_copied=set_in == method == UPDATE))
                    for name, (at, shape, set_in) in slots
                )
                return Record(field._start, type(field).__name__, own)
            if isinstance(field, dict):
                return Record(0, "Keys", tuple((name, seen(each)) for name, each in field.items()))
            return tuple(map(seen, field)) if isinstance(field, list) else field

        return tuple((name, seen(field)) for name, field in self._attributes.items())

    def _packed(self, attributes: dict[str, Any], depth: int) -> dict[str, Any]:
        """Leave out what compiled code cannot hold. If it is used, Numba says that it is unknown."""
        found = {name: self._pack(value, depth + 1) for name, value in attributes.items() if name in self.names}
        return {name: field for name, field in found.items() if field is not ...}

    def _pack(self, value: Any, depth: int) -> Any:
        if isinstance(value, Handle | str | None):
            return value
        if (
            isinstance(value, float | int | np.generic | np.ndarray)
            and (array := np.array(value, order="C")).dtype.kind in "biufc"
        ):
            at, is_elsewhere = self._table.take(1), array.ndim > 0 or array.itemsize > 8
            self._kept.append(array)
            word = self._table.numbers[at : at + 1]
            word.view(np.int64 if is_elsewhere else array.dtype)[0] = array.ctypes.data if is_elsewhere else array
            return Numbers(at, array.shape, array.dtype, is_elsewhere=is_elsewhere)
        if depth < MAX_DEPTH and isinstance(value, tuple | list) and len(value) <= MAX_ITEMS:
            items = [self._pack(each, depth + 1) for each in value]
            return ... if any(each is ... for each in items) else items
        if depth < MAX_DEPTH and (isinstance(value, BaseModel) or is_dataclass(type(value))):
            return self._packed({name: getattr(value, name) for name in sorted(self.names & _fields_of(value))}, depth)
        return ...

    def _fingerprint(self, value: Any, names: tuple[str, ...], depth: int = 0) -> Hashable:
        """Return what is equal only for things that compile alike. `names` are those that may be read from a module."""
        if function := _as_function(value):
            if function not in self._prints:
                self._prints[function] = function.__qualname__  # while it is worked out, for one that calls itself
                self.names.update(own := tuple(_names(function.__code__)))
                used = (*_globals(function, own).values(), *_cells(function), function.__defaults__)
                self._prints[function] = function.__code__, *(self._fingerprint(each, own) for each in used)
            return self._prints[function]
        if _is_own_module(value) and depth < MAX_DEPTH:
            return tuple((name, self._fingerprint(each, names, depth + 1)) for name, each in _members(value, names))
        if isinstance(value, np.ndarray):
            return value.shape, value.dtype, value.tobytes()
        if isinstance(value, tuple):
            return type(value), *(self._fingerprint(each, names, depth) for each in value)
        if isinstance(value, float | int | complex | np.generic):
            return repr(value)
        return value if isinstance(value, Hashable) else object()


def _evaluate(call: Any, _unused: int) -> None:
    call.status = RAISED
    try:
        call.evaluate._evaluate(call.time)
        call.status = DONE
    except Exception:
        pass


def _update(call: Any, _unused: int) -> None:
    call.status = RAISED
    try:
        call.evaluate._evaluate(call.time)
        call.update.update(call.time, call.period)
        call.status = DONE
    except Exception:
        pass


def _twin(value: Any, names: tuple[str, ...], twins: dict[FunctionType, Dispatcher], depth: int = 0) -> Any:
    """Return a compiled copy of a user's function, or a module of such copies. Anything else is left as it is."""
    if function := _as_function(value):
        if function not in twins:
            own, scope = tuple(_names(function.__code__)), {"__name__": function.__module__}
            cells = tuple(CellType() for _ in _cells(function))
            copy = FunctionType(function.__code__, scope, function.__name__, function.__defaults__, cells)
            twins[function] = numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)(copy)
            scope |= {name: _twin(each, own, twins) for name, each in _globals(function, own).items()}
            for cell, content in zip(cells, _cells(function), strict=True):
                cell.cell_contents = _twin(content, own, twins)
        return twins[function]
    if not _is_own_module(value) or depth == MAX_DEPTH:
        return value
    module = ModuleType(value.__name__)
    vars(module).update((name, _twin(each, names, twins, depth + 1)) for name, each in _members(value, names))
    return module


def _as_method(member: Any) -> FunctionType | None:
    if isinstance(member, staticmethod):
        function = member.__func__
        return _as_function(lambda _self, *arguments: function(*arguments))
    if (method := _as_function(member)) and "super" in method.__code__.co_names:
        where = Location(method.__code__.co_filename, method.__code__.co_firstlineno)
        raise InputError("`super()` cannot be compiled", where, "Call a method that has a name of its own.")
    return method


def _as_function(value: Any) -> FunctionType | None:
    """One that the user has compiled already is compiled again, since Numba's copy may be stale."""
    function = value.py_func if isinstance(value, Dispatcher) else value
    return function if isinstance(function, FunctionType) and _is_own(function.__module__) else None


def _is_own(module: str | None) -> bool:
    return (module or "").partition(".")[0] not in _LIBRARIES


def _is_own_module(value: Any) -> bool:
    return isinstance(value, ModuleType) and _is_own(value.__name__)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        yield from _names(inner) if isinstance(inner, CodeType) else ()


def _globals(function: FunctionType, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: function.__globals__[name] for name in names if name in function.__globals__}


def _cells(function: FunctionType) -> list[Any]:
    return [cell.cell_contents for cell in function.__closure__ or ()]


def _members(module: ModuleType, names: tuple[str, ...]) -> list[tuple[str, Any]]:
    return [(name, vars(module)[name]) for name in names if name in vars(module)]


def _fields_of(record: Any) -> set[str]:
    return set(type(record).model_fields if isinstance(record, BaseModel) else record.__dataclass_fields__)


def _refusal(problem: Exception) -> InputError:
    """Numba's message nests one error in another, over pages. The innermost names the user's line."""
    text = re.sub(r"\x1b\[[\d;]*m", "", str(problem))
    found = re.findall(r'File "(.+?)", line (\d+)|During: .* at (.+) \((\d+)\)', text)
    places = [
        Location(file + other, int(line + also)) for file, line, other, also in found if not _is_ours(file + other)
    ]
    last = re.split(r"Failed in nopython mode pipeline.*\n", text)[-1]
    cause = " ".join(re.split(r"\n\s*(?:File |During: |There are \d+ cand)", last)[0].split())[:400]
    mend = "Numba knows only a part of Python and NumPy. Change that line, or set `compiled: false`."
    return InputError(f"it cannot be compiled: {cause}", places[0] if places else Location(), mend)


def _is_ours(file: str) -> bool:
    return re.search(r"(^|[/\\])(numba|onorbit[/\\]custom)[/\\]", file) is not None
