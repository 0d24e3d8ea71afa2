"""`onorbit run`"""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from onorbit.base.errors import InputError, Location, SimulationError, list_choices
from onorbit.cli.shown_warnings import shown_warnings

if TYPE_CHECKING:
    from onorbit.results.run import RunResult

_LOG_SECONDS = 10  # between progress lines, where there is no terminal for a bar


def run_scenario(
    scenario: Annotated[str, typer.Argument(metavar="SCENARIO|EXAMPLE", help="A scenario file, or an example's name.")],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The run's folder. By default, a new one under ./runs.")
    ] = None,
    duration: Annotated[
        float | None, typer.Option(metavar="S", help="Simulated seconds, in place of the scenario's.")
    ] = None,
    overrides: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change a scenario key, as in orbit.inclination=51.6."),
    ] = None,
) -> None:
    """Run a scenario, and write its recording and report."""
    from onorbit.results.run import run
    from onorbit.scenario.document import parse_override
    from onorbit.simulation import load

    with shown_warnings():
        sim = load(scenario_path(scenario), overrides=dict(map(parse_override, overrides or ())))
        with _progress() as progress:
            result = run(sim, out, duration, progress=progress, check=False)
    _summarize(result, sim.summary_lines())
    if result.status == "failed":
        raise SimulationError(result.reason)
    if result.signal is not None:
        raise typer.Exit(128 + result.signal)


def scenario_path(given: str) -> Path:
    from onorbit.examples import example_names, example_path
    from onorbit.results.run_folder import SCENARIO

    path = Path(os.path.expanduser(given))
    if os.path.isfile(path / SCENARIO):
        return path / SCENARIO
    if given in example_names() and not os.path.isfile(path):
        return example_path(given)
    if not os.path.exists(path) and not path.suffix and len(path.parts) == 1:
        raise InputError("is neither a file nor an example", Location(given), list_choices(given, example_names()))
    return path


@contextmanager
def _progress() -> Iterator[Callable[[float, float], None]]:
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

        columns = ("{task.completed:,.1f} of {task.total:,.1f} s", BarColumn(), TaskProgressColumn())
        with Progress(*columns, TimeRemainingColumn(), console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task("", visible=False)
            yield lambda done, total: bar.update(task, completed=done, total=total, visible=True)
        return
    due = time.monotonic()

    def log(done: float, total: float) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _LOG_SECONDS
            typer.echo(f"Running: {done:,.1f} of {total:,.1f} s", err=True)

    yield log


def _summarize(result: "RunResult", solver_lines: list[str]) -> None:
    color = {"completed": "green", "failed": "red"}.get(result.status, "yellow")
    why = f": {result.reason.rstrip('.')}" if result.status in ("stopped", "interrupted") else ""
    speed = result.end_time / result.wall_time
    typer.secho(f"{result.status.capitalize()} at {result.end_time:,.10g} s{why}.", fg=color, bold=True)
    typer.echo(f"  wall time  {result.wall_time:.2f} s, {speed:,.{0 if speed >= 10 else 2}f} × real time")
    for line in solver_lines:
        typer.echo(f"  solver     {line}")
    size = result.recording.stat().st_size / 1e6
    typer.echo(f"  recording  {result.recording} ({result.message_count:,} messages, {size:,.1f} MB)")
    typer.echo(f"  report     {result.report or 'could not be written; try `onorbit report`'}")
