"""Lets the compiled loop call a part that is plain Python, and words what went wrong in a part of either sort."""

import ctypes
from collections.abc import Callable, Iterator

import numpy as np

from onorbit.base.user_code import exception_text
from onorbit.custom.bases import Part
from onorbit.custom.handles import DONE, EVALUATE, PERIOD, RAISED, STATUS, TIME, UPDATE, NumberTable
from onorbit.custom.setup import Declarations
from onorbit.physics.engine import Engine


def evaluate(part: Part, table: NumberTable) -> None:
    table.method = EVALUATE
    part._evaluate(table.numbers.item(TIME))


def update(part: Part, table: NumberTable) -> None:
    evaluate(part, table)
    table.method = UPDATE
    part.update(table.numbers.item(TIME), table.numbers.item(PERIOD))


class Trampoline:
    """A C function that runs `method`. No exception can pass through the loop, so each is kept for later."""

    def __init__(
        self, method: Callable[[Part, NumberTable], None], part: Part, table: NumberTable, engine: Engine
    ) -> None:
        self.problem: BaseException | None = None
        calls = self._serve(method, part, table, engine)
        next(calls)
        # A generator resumes inside its `try`. A function would meet a waiting Ctrl-C before it got into one.
        self._function = ctypes.CFUNCTYPE(None)(calls.__next__)
        self.address = ctypes.cast(self._function, ctypes.c_void_p).value or 0

    def _serve(
        self, method: Callable[[Part, NumberTable], None], part: Part, table: NumberTable, engine: Engine
    ) -> Iterator[None]:
        while True:
            try:
                while True:
                    yield
                    method(part, table)
                    table.numbers[STATUS] = DONE
            except GeneratorExit:
                return
            except KeyboardInterrupt:  # the loop calls again, so that the step is whole
                engine.is_interrupted = True
            except BaseException as problem:
                self.problem, table.numbers[STATUS] = problem, RAISED


def explain(part: Part, declared: Declarations, problem: BaseException | None, in_update: bool) -> str:
    """`problem` is what plain Python raised. Compiled code tells nothing, so it is run again as plain Python."""
    numbers = declared.table.numbers
    for handle in declared.handles if numbers[STATUS] == DONE else ():
        for field, slot in handle._slots.items():
            is_output = any(named.handle is handle and named.role == "output" for named in declared.named.values())
            if slot.set_in and not is_output and not np.isfinite(numbers[handle._places(field)]).all():
                return f"it set `{field}` of {handle} to {numbers[handle._places(field)].squeeze().tolist()}"
    if problem is None:
        try:
            (update if in_update else evaluate)(part, declared.table)
        except Exception as raised:
            problem = raised
    if problem is None:
        return "its compiled code raised an exception, which plain Python does not"
    return exception_text(problem) + ". Change a copy, and assign that as a whole" * (
        in_update and "read-only" in str(problem)
    )
