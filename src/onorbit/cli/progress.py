"""Shows how far a run has got: as a bar on a terminal, and otherwise as a line now and then."""

import math
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import typer

_LOG_SECONDS = 10  # between lines

_ESTIMATE_SECONDS = 600  # over which the speed is averaged; a sweep's runs can end minutes apart

_Progress = Callable[[float, float], None]  # is given how much is done, and the total
_Wording = Callable[[float, float], str]  # of the same


def _seconds_so_far(done: float, total: float) -> str:
    return f"{done:,.1f} s, until Ctrl-C" if total == math.inf else f"{done:,.1f} of {total:,.1f} s"


def shown_progress(so_far: _Wording = _seconds_so_far) -> AbstractContextManager[_Progress]:
    return _bar(so_far) if sys.stderr.isatty() else nullcontext(_log(so_far))


@contextmanager
def _bar(so_far: _Wording) -> Iterator[_Progress]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

    columns = ("{task.description}", BarColumn(), TaskProgressColumn(), TimeRemainingColumn())
    with Progress(
        *columns,
        console=Console(stderr=True),
        transient=True,
        speed_estimate_period=_ESTIMATE_SECONDS,
        redirect_stdout=sys.stdout.isatty(),  # what is printed goes above the bar, unless it is for a file or pipe
    ) as bar:
        task = bar.add_task("", total=None, visible=False)

        def show(done: float, total: float) -> None:
            known = total if total < math.inf else None
            bar.update(task, description=so_far(done, total), completed=done, total=known, visible=True)

        yield show


def _log(so_far: _Wording) -> _Progress:
    due = time.monotonic()

    def log(done: float, total: float) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _LOG_SECONDS
            typer.echo(f"Running: {so_far(done, total)}", err=True)

    return log
