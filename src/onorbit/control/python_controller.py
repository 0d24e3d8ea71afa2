"""Users' Python controllers: finding the one that a scenario names, and calling it at its rate."""

import functools
import inspect
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from onorbit.base.errors import InputError, Location, SimulationError
from onorbit.base.user_code import import_source, member_of, told


def run_controller(controller: Callable[[Any], object], simulation: Any) -> None:
    try:
        controller(simulation)
    except Exception as problem:
        raise SimulationError(f"A controller failed at {simulation.time:.6g} s: {told(problem)}") from problem


def load_controller(source: Path | str, name: str, args: Mapping[str, Any], where: Location) -> Callable[[Any], object]:
    """Return a function with `args` bound, or an instance of a class made with them. `source` is a file or module."""
    found = member_of(import_source(source, where), source, name, where)
    try:
        controller: Any = found(**args) if inspect.isclass(found) else functools.partial(found, **args)
        inspect.signature(controller).bind("simulation")
    except Exception as problem:
        mend = "A controller is called as controller(sim), and `args` go to its function or class."
        raise InputError(f"'{name}' cannot be set up: {told(problem)}", where, mend) from problem
    return controller
