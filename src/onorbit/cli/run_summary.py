"""What `onorbit run` says at the end, and the status with which it exits."""

import shlex
from collections.abc import Sequence
from typing import TYPE_CHECKING

import typer

from onorbit.base.errors import SimulationError, list_names

if TYPE_CHECKING:
    from onorbit.results.run_result import RunResult
    from onorbit.results.verification import Verification


def summarize(result: "RunResult") -> None:
    from onorbit.results.checkpoints import CHECKPOINT

    headline, color = _headline(result)
    speed = result.end_time / result.wall_time
    typer.secho(headline, fg=color, bold=True)
    typer.echo(f"  wall time  {result.wall_time:.2f} s, {speed:,.{0 if speed >= 10 else 2}f} × real time")
    if result.momentum_error:
        typer.echo(f"  momentum   corrected by {result.momentum_error}")
    for line in result.summary:
        typer.echo(f"  solver     {line}")
    for verdict in result.verdicts:
        status = typer.style(f"{verdict.status:11}", fg="green" if verdict.status == "passed" else "red")
        typer.echo(f"  {status}{verdict}")
    if result.unfinished_phase and result.passed:
        status = typer.style("incomplete ", fg="yellow")
        typer.echo(f"  {status}{result.unfinished_phase}: the run was cut short before its `until` was met")
    if result.verification:
        _show_verification(result.verification)
    size = result.recording.stat().st_size / 1e6
    megabytes = f"{size:,.{1 if size >= 0.1 else 3}f} MB"
    typer.echo(f"  recording  {result.recording} ({result.message_count:,} messages, {megabytes})")
    typer.echo(f"  report     {result.report or 'could not be written; try `onorbit report`'}")
    typer.echo(f"  replay     onorbit view {shlex.quote(str(result.folder))}")
    if (result.folder / CHECKPOINT).exists():
        typer.echo(f"  to go on   onorbit run {shlex.quote(str(result.folder))} --resume")


def _headline(result: "RunResult") -> tuple[str, str]:
    """Return it with its colour. Only a run with nothing amiss is called completed."""
    when = f"at {result.end_time:,.10g} s"
    if result.status == "failed":
        return f"Failed {when}.", "red"
    opening = f"Ended {when}."
    if result.status != "completed":
        opening = f"{result.status.capitalize()} {when}: {result.reason.rstrip('.')}."
    if not result.passed:
        return f"{opening} The mission failed.", "red"
    if result.verification and result.verification.disagreements:
        return f"{opening} The result depends on the tolerance.", "red"
    if result.unfinished_phase:
        return f"{opening} The mission is incomplete.", "yellow"
    return (f"Completed {when}.", "green") if result.status == "completed" else (opening, "yellow")


def _show_verification(found: "Verification") -> None:
    typer.echo(f"  verify     at a tolerance of {found.tighter_tolerance:g} in place of {found.tolerance:g}")
    for name, moved in found.requirements.items():
        typer.echo(f"  moved      {name}: {'no value to compare' if moved is None else f'worst value {moved:.2g}'}")
    by_owner: dict[str, list[str]] = {}
    for name, distance in found.states.items():
        owner, _, field = name.rpartition(".")
        by_owner.setdefault(owner or "the end", []).append(f"{field} {distance:.2g} {found.units[name]}".rstrip())
    for owner, fields in by_owner.items():
        typer.echo(f"  moved      {owner}: {', '.join(fields)}")
    for line in found.disagreements:
        typer.echo(f"  {typer.style('changed    ', fg='red')}{line}")


def exit_unless_passed(results: Sequence["RunResult"]) -> None:
    for result in results:
        if result.status == "failed":
            raise SimulationError(result.reason)
    if (signal := results[-1].signal) is not None:
        raise typer.Exit(128 + signal)
    if not results[-1].passed:
        unmet = dict.fromkeys(verdict.name for verdict in results[-1].verdicts if verdict.status != "passed")
        raise SimulationError(f"The mission did not meet its requirements: {list_names(list(unmet))}.")
    if (found := results[-1].verification) and found.disagreements:
        raise SimulationError(f"The result depends on the tolerance: {found.disagreements[0].rstrip('.')}.")
