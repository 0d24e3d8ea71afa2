"""Functions and classes as holders of state: closures, and the variables of a controller's file or of a script."""

import dis
import functools
import importlib
import sys
from dataclasses import dataclass
from types import CellType, CodeType, FunctionType
from typing import Any

_SETTINGS = ("__qualname__", "__module__", "__defaults__", "__kwdefaults__", "__dict__")

CachedFunction: type = type(functools.cache(len))


@dataclass(frozen=True)
class Variables:
    """The names outside itself that some code uses."""

    globals_used: tuple[str, ...]
    globals_assigned: frozenset[str]
    cells_assigned: frozenset[str]


@functools.lru_cache(maxsize=4096)
def variables_of(code: CodeType) -> Variables:
    used, assigned, cells = set[str](), set[str](), set[str]()
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            used.add(step.argval)
        elif step.opname in ("STORE_GLOBAL", "DELETE_GLOBAL"):
            assigned.add(step.argval)
        elif step.opname in ("STORE_DEREF", "DELETE_DEREF"):
            cells.add(step.argval)
    for inner in (variables_of(constant) for constant in code.co_consts if isinstance(constant, CodeType)):
        used.update(inner.globals_used)
        assigned |= inner.globals_assigned
        cells |= inner.cells_assigned
    return Variables(tuple(sorted(used | assigned)), frozenset(assigned), frozenset(cells))


def is_importable(named: Any) -> bool:
    """Whether another process would find this function or class by its name. Then it is no part of a simulation."""
    found = None if named.__module__ == "__main__" else sys.modules.get(named.__module__)
    for name in named.__qualname__.split("."):
        found = getattr(found, name, None)
    return found is named


def has_own_globals(function: FunctionType) -> bool:
    """Those of a script or a controller's file belong to the simulation. Those of an imported module do not."""
    name = function.__globals__.get("__name__", "")
    return name == "__main__" or getattr(sys.modules.get(name), "__dict__", None) is not function.__globals__


def used_globals(function: FunctionType) -> dict[str, Any]:
    known = function.__globals__ if has_own_globals(function) else {}
    return {name: known[name] for name in variables_of(function.__code__).globals_used if name in known}


def cell_contents(cell: CellType) -> tuple[Any, ...]:
    try:
        return (cell.cell_contents,)
    except ValueError:  # not assigned yet
        return ()


def fill_cell(cell: CellType, contents: tuple[Any, ...]) -> None:
    if contents:
        [cell.cell_contents] = contents
    elif cell_contents(cell):
        del cell.cell_contents


def reduce_cell(cell: CellType) -> tuple[Any, ...]:
    return new_cell, (), cell_contents(cell), None, None, fill_cell


def reduce_function(function: FunctionType, namespaces: dict[int, dict[str, Any]]) -> tuple[Any, ...]:
    """Return a recipe for pickle, by which functions that share cells or globals still do."""
    home = function.__globals__.get("__name__")
    if has_own_globals(function):
        names = {key: function.__globals__.get(key) for key in ("__name__", "__package__")}
        home = namespaces.setdefault(id(function.__globals__), names)
    state = used_globals(function), {name: getattr(function, name) for name in _SETTINGS}
    arguments = function.__code__, home, function.__name__, function.__closure__
    return new_function, arguments, state, None, None, fill_function


def reduce_cached(cached: Any) -> tuple[Any, ...]:
    """Its cache is taken to change no result, and starts empty."""
    return new_cached, (cached.__wrapped__, cached.cache_parameters())


def new_cached(function: FunctionType, parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


def new_cell() -> CellType:
    return CellType()


def new_function(code: CodeType, home: str | dict[str, Any], name: str, closure: Any) -> FunctionType:
    namespace = vars(importlib.import_module(home)) if isinstance(home, str) else home
    namespace.setdefault("__builtins__", __builtins__)
    return FunctionType(code, namespace, name, None, closure)


def fill_function(function: FunctionType, state: tuple[dict[str, Any], dict[str, Any]]) -> None:
    variables, settings = state
    function.__globals__.update(variables)
    for name, value in settings.items():
        setattr(function, name, value)
