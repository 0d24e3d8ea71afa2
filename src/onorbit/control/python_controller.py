"""Users' Python controllers: finding the one that a scenario names, and calling it at its rate."""

import functools
import importlib
import importlib.util
import inspect
import sys
import threading
import traceback
import uuid
from collections.abc import Callable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

from onorbit.base.errors import InputError, Location, SimulationError, list_choices

_PACKAGE_FOLDER = str(Path(__file__).parents[1])
_IMPORTING = threading.RLock()  # sys.path is shared by every simulation


def run_controller(controller: Callable[[Any], object], simulation: Any) -> None:
    try:
        controller(simulation)
    except Exception as problem:
        raise SimulationError(f"A controller failed at {simulation.time:.6g} s: {_told(problem)}") from problem


def load_controller(source: Path | str, name: str, args: Mapping[str, Any], where: Location) -> Callable[[Any], object]:
    """Return a function with `args` bound, or an instance of a class made with them. `source` is a file or module."""
    if isinstance(source, Path) and not source.is_file():
        raise InputError(f"there is no file {source}", where, "Give its path from the scenario's folder.")
    try:
        module = _import_file(source) if isinstance(source, Path) else importlib.import_module(source)
    except Exception as problem:
        raise InputError(f"{source} cannot be imported: {_told(problem)}", where) from problem
    if not callable(found := getattr(module, name, None)):
        known = [key for key, value in vars(module).items() if callable(value) and not key.startswith("_")]
        raise InputError(f"{source} has no function or class '{name}'", where, list_choices(name, known))
    try:
        controller: Any = found(**args) if inspect.isclass(found) else functools.partial(found, **args)
        inspect.signature(controller).bind("simulation")
    except Exception as problem:
        mend = "A controller is called as controller(sim), and `args` go to its function or class."
        raise InputError(f"'{name}' cannot be set up: {_told(problem)}", where, mend) from problem
    return controller


def _import_file(file: Path) -> ModuleType:
    """Run the file afresh, so that two simulations share none of its globals. It may import its neighbours."""
    spec = importlib.util.spec_from_file_location(f"{file.stem}_{uuid.uuid4().hex}", file)
    assert spec is not None
    assert spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    with _IMPORTING:
        sys.modules[spec.name] = module  # dataclasses look their module up while they are made
        sys.path.insert(0, str(file.parent))
        try:
            spec.loader.exec_module(module)
        finally:
            sys.path.remove(str(file.parent))
            del sys.modules[spec.name]
    return module


def _told(problem: Exception) -> str:
    """Word an exception in one line, with the place in the user's code."""
    libraries = (_PACKAGE_FOLDER, sys.prefix, sys.base_prefix, "<")
    frames = [
        frame for frame in traceback.extract_tb(problem.__traceback__) if not frame.filename.startswith(libraries)
    ]
    place = f" ({frames[-1].filename}:{frames[-1].lineno})" if frames else ""
    return f"{type(problem).__name__}: {problem}{place}"
