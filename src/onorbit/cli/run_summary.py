"""What `onorbit run` says at the end, and the status with which it exits."""

import shlex
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import typer

from onorbit.base.errors import InputError, SimulationError, list_names
from onorbit.base.events import Event, EventKind
from onorbit.base.verdicts import failed_names, grade_of, status_of

if TYPE_CHECKING:
    from onorbit.results.run_result import RunResult
    from onorbit.results.verification import Verification

MAX_EVENTS = 16
_MAIN_KINDS: tuple[EventKind, ...] = ("fault", "latch", "impact", "phase")  # which take no pass over the messages


def summarize(result: "RunResult") -> None:
    from onorbit.results.checkpoints import CHECKPOINT
    from onorbit.results.events import list_events
    from onorbit.results.recording import read_recording
    from onorbit.results.variants import read_variants

    variants = {}
    headline, color = _headline(result)
    speed = result.end_time / result.wall_time
    typer.secho(headline, fg=color, bold=True)
    typer.echo(f"  wall time  {result.wall_time:.2f} s, {speed:,.{0 if speed >= 10 else 2}f} × real time")
    if result.momentum_error and not result.momentum_error._is_zero:
        typer.echo(f"  momentum   corrected by {result.momentum_error}")
    for line in result.summary:
        typer.echo(f"  solver     {line}")
    with suppress(InputError):  # a full disk may have left nothing to read, and the run's own error says so
        _show_events(list_events(recording := read_recording(result.folder), _MAIN_KINDS))
        variants = read_variants(recording)
    for verdict in result.verdicts:
        word = status_of(verdict, result)
        status = typer.style(f"{word:11}", fg={"passed": "green", "failed": "red"}.get(word, "yellow"))
        typer.echo(f"  {status}{verdict}")
    if result.unfinished_phase and (result.passed or grade_of(result) == "incomplete"):
        status = typer.style("incomplete ", fg="yellow")
        typer.echo(f"  {status}{result.unfinished_phase}: the run was cut short before its `until` was met")
    for name, variant in variants.items():
        if variant.outcome and (failures := failed_names(variant.outcome)):
            typer.echo(f"  variant    {name} fails on {list_names(failures)}")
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
    if grade_of(result) == "failed":
        return f"{opening} The mission failed.", "red"
    if result.verification and result.verification.disagreements:
        return f"{opening} The result depends on the tolerance.", "red"
    if grade_of(result) == "incomplete" and (result.unfinished_phase or result.verdicts):
        return f"{opening} The mission is incomplete.", "yellow"
    passed = " The mission passed." * bool(result.verdicts)
    return (f"Completed {when}.{passed}", "green") if result.status == "completed" else (opening + passed, "yellow")


def _show_events(events: Sequence[Event]) -> None:
    ranks, seen = {}, Counter[str]()  # each kind's first comes before any kind's second
    for event in events:
        seen[event.kind] += 1
        ranks[event] = seen[event.kind], _MAIN_KINDS.index(event.kind)
    shown = sorted(events, key=ranks.__getitem__)[:MAX_EVENTS]
    for event in (event for event in events if event in shown):
        typer.echo(f"  {event.kind:11}at {event.time:,.7g} s: {event.text}")
    if len(events) > len(shown):
        typer.echo(f"  events     {len(events) - len(shown):,} more are in the report's timeline")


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
