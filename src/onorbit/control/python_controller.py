"""Users' Python controllers: finding the one that a scenario names, and calling it at its rate."""

import functools
import inspect
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from onorbit.base.errors import InputError, Location, SimulationError
from onorbit.base.user_code import deferring_kind, exception_text, import_source, member_of, place_in_user_code

_PLAIN_MEND = (
    "Write a plain function or class with no `yield` or `async`, which is called at its rate. "
    "For a sequence of steps, use `phases`."
)


class ControllerExit(SystemExit):
    """A controller's `sys.exit`. Out of a plain `advance` it ends the program, as its author would expect."""

    failure: str | None = None  # unless its status is 0


@contextmanager
def exit_ends_the_run() -> Iterator[None]:
    """For whoever advances a run and then has to judge it: a controller's `sys.exit` ends only the run."""
    try:
        yield
    except ControllerExit as ending:
        if ending.failure:
            raise SimulationError(ending.failure) from ending


def run_controller(controller: Callable[[Any], object], simulation: Any) -> None:
    try:
        returned = controller(simulation)
    except Exception as problem:
        raise SimulationError(_failure(simulation, exception_text(problem))) from problem
    except SystemExit as problem:
        ending, clock = ControllerExit(problem.code), simulation._clock
        if problem.code not in (None, 0):
            ending.failure = _failure(simulation, exception_text(problem))
        elif clock.stop_reason is None:
            clock.stop_reason = f"a controller called sys.exit{place_in_user_code(problem)}"
        raise ending from problem
    if returned is not None and (code := _code_never_run(returned)):
        cause = f"it returned '{code.co_name}' ({code.co_filename}:{code.co_firstlineno}) without running it"
        raise SimulationError(_failure(simulation, f"{cause}. {_PLAIN_MEND}"))


def load_controller(source: Path | str, name: str, args: Mapping[str, Any], where: Location) -> Callable[[Any], object]:
    """Return a function with `args` bound, or an instance of a class made with them. `source` is a file or module."""
    found = member_of(import_source(source, where), source, name, where)
    try:
        controller: Any = found(**args) if inspect.isclass(found) else functools.partial(found, **args)
        inspect.signature(controller).bind("simulation")
    except (Exception, SystemExit) as problem:
        mend = "A controller is called as controller(sim), and `args` go to its function or class."
        raise InputError(f"'{name}' cannot be set up: {exception_text(problem)}", where, mend) from problem
    check_controller(controller, where)
    return controller


def check_controller(controller: object, where: Location) -> None:
    """Refuse what cannot be called, and what would do nothing if it were."""
    while isinstance(controller, functools.partial):
        controller = controller.func
    if not callable(controller):
        raise InputError(f"{controller!r} is not a controller", where, "Give a function or object that takes `sim`.")
    name = getattr(controller, "__name__", type(controller).__name__)
    if inspect.isclass(controller) and any("__call__" in vars(base) for base in controller.__mro__):
        raise InputError(f"'{name}' is a class, and would only be made anew each time", where, f"Give {name}(...).")
    if kind := deferring_kind(controller, type(controller).__call__):
        raise InputError(f"'{name}' is {kind}, so calling it would run none of its code", where, _PLAIN_MEND)


def _code_never_run(returned: object) -> Any:
    """A decorator or a lambda can hide from `check_controller` what it calls."""
    if inspect.isgenerator(returned) and inspect.getgeneratorstate(returned) == inspect.GEN_CREATED:
        return returned.gi_code
    if inspect.iscoroutine(returned) and inspect.getcoroutinestate(returned) == inspect.CORO_CREATED:
        code = returned.cr_code
        returned.close()  # or Python would warn of it too
        return code
    return returned.ag_code if inspect.isasyncgen(returned) else None


def _failure(simulation: Any, cause: str) -> str:
    return f"A controller failed at {simulation.time:.6g} s: {cause}"
