"""What `onorbit run` says at the end, and the status with which it exits."""

import shlex
from collections.abc import Sequence
from typing import TYPE_CHECKING

import typer

from onorbit.base.errors import SimulationError

if TYPE_CHECKING:
    from onorbit.results.run_result import RunResult


def summarize(result: "RunResult") -> None:
    from onorbit.results.checkpoints import CHECKPOINT

    color = {"completed": "green", "failed": "red"}.get(result.status, "yellow")
    why = f": {result.reason.rstrip('.')}" if result.status in ("stopped", "interrupted") else ""
    speed = result.end_time / result.wall_time
    typer.secho(f"{result.status.capitalize()} at {result.end_time:,.10g} s{why}.", fg=color, bold=True)
    typer.echo(f"  wall time  {result.wall_time:.2f} s, {speed:,.{0 if speed >= 10 else 2}f} × real time")
    for line in result.summary:
        typer.echo(f"  solver     {line}")
    for verdict in result.verdicts:
        status = typer.style(f"{verdict.status:11}", fg="green" if verdict.status == "passed" else "red")
        typer.echo(f"  {status}{verdict}")
    size = result.recording.stat().st_size / 1e6
    megabytes = f"{size:,.{1 if size >= 0.1 else 3}f} MB"
    typer.echo(f"  recording  {result.recording} ({result.message_count:,} messages, {megabytes})")
    typer.echo(f"  report     {result.report or 'could not be written; try `onorbit report`'}")
    typer.echo(f"  replay     onorbit view {shlex.quote(str(result.folder))}")
    if (result.folder / CHECKPOINT).exists():
        typer.echo(f"  to go on   onorbit run {shlex.quote(str(result.folder))} --resume")


def exit_unless_passed(results: Sequence["RunResult"]) -> None:
    for result in results:
        if result.status == "failed":
            raise SimulationError(result.reason)
    if (signal := results[-1].signal) is not None:
        raise typer.Exit(128 + signal)
    if not results[-1].passed:
        raise SimulationError("The mission did not meet its requirements.")
