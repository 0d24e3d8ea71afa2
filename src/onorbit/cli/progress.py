"""Shows how far a run has got: as a bar on a terminal, and otherwise as a line now and then."""

import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import typer

_LOG_SECONDS = 10  # between lines

_Progress = Callable[[float, float], None]  # is given the simulated seconds done, and their total


def shown_progress() -> AbstractContextManager[_Progress]:
    return _bar() if sys.stderr.isatty() else nullcontext(_log())


@contextmanager
def _bar() -> Iterator[_Progress]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

    columns = ("{task.description}", BarColumn(), TaskProgressColumn(), TimeRemainingColumn())
    # What is printed meanwhile goes above the bar, unless it is meant for a file or a pipe.
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        task = bar.add_task("", total=None, visible=False)

        def show(done: float, total: float) -> None:
            known = total if total < math.inf else None
            bar.update(task, description=_so_far(done, total), completed=done, total=known, visible=True)

        yield show


def _log() -> _Progress:
    due = time.monotonic()

    def log(done: float, total: float) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _LOG_SECONDS
            typer.echo(f"Running: {_so_far(done, total)}", err=True)

    return log


def _so_far(done: float, total: float) -> str:
    return f"{done:,.1f} s, until Ctrl-C" if total == math.inf else f"{done:,.1f} of {total:,.1f} s"
