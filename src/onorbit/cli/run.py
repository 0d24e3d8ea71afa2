"""`onorbit run`"""

import math
import os
import shlex
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from onorbit.base.errors import InputError, Location, SimulationError, list_choices
from onorbit.cli.shown_warnings import shown_warnings

if TYPE_CHECKING:
    from onorbit.results.run import RunResult
    from onorbit.simulation import Simulation

_LOG_SECONDS = 10  # between progress lines, where there is no terminal for a bar


def _live(flag: str, text: str, metavar: str | None = None) -> Any:
    return typer.Option(flag, help=text, metavar=metavar, rich_help_panel="Live ROS")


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
    view: Annotated[bool, typer.Option("--view", help="Watch and drive it in the browser, in real time.")] = False,
    resume: Annotated[
        bool, typer.Option("--resume", help="Finish the run in the given folder, which you trust, from its checkpoint.")
    ] = False,
    checkpoint_every: Annotated[
        float | None, typer.Option(metavar="S|inf", help="Wall seconds between checkpoints. By default 60.")
    ] = None,
    ros2: Annotated[bool, _live("--ros2", "Put the topics on ROS 2 while it runs.")] = False,
    ros1: Annotated[bool, _live("--ros1", "Put the topics on ROS 1 while it runs.")] = False,
    transport: Annotated[
        str | None, _live("--transport", "How to reach ROS 2. By default rclpy, if it is there.", "rclpy|cyclonedds")
    ] = None,
    real_time_factor: Annotated[
        float | None, _live("--real-time-factor", "By default 1, or inf in lockstep.", "X|inf")
    ] = None,
    rate: Annotated[
        float | None, _live("--rate", "Of /clock, /joint_states and topics with none. By default 100.", "HZ")
    ] = None,
    lockstep: Annotated[
        list[str] | None, _live("--lockstep", "Wait for these inputs after each state. May be repeated.", "GLOB")
    ] = None,
    timeout: Annotated[float | None, _live("--timeout", "How long lockstep waits. By default 30.", "S")] = None,
    paused: Annotated[bool, _live("--paused", "Start paused.")] = False,
    network: Annotated[bool, _live("--network", "Let other hosts take part.")] = False,
) -> None:
    """Run a scenario, and write its recording and report."""
    from onorbit.results import checkpoints, course
    from onorbit.results.run import run
    from onorbit.scenario.document import parse_override
    from onorbit.simulation import load

    def make() -> "Simulation":
        return load(scenario_path(scenario), overrides=dict(map(parse_override, overrides or ())))

    options: dict[str, Any]
    options = {"real_time_factor": real_time_factor, "rate": rate, "lockstep": lockstep, "timeout": timeout}
    options |= {"transport": transport, "paused": paused, "network": network}
    live = options | {"ros2": ros2, "ros1": ros1} if view else _live_options(ros2, ros1, options)
    if resume and (live or overrides or out is not None or duration is not None):
        raise InputError(
            "a resumed run goes on as it began", mend="Leave out --out, --duration, --set, --view and ROS."
        )
    if live and checkpoint_every is not None:
        raise InputError("a live run has no checkpoints", mend="Leave out --checkpoint-every.")
    interval = checkpoints.DEFAULT_INTERVAL if checkpoint_every is None else checkpoint_every
    with shown_warnings(), shown_progress() as progress:
        if resume:
            results = [course.resume(scenario, progress=progress, check=False, checkpoint_every=interval)]
        elif live is None:
            results = [run(make(), out, duration, progress=progress, check=False, checkpoint_every=interval)]
        elif view:
            from onorbit.cli.view import run_viewed

            results = [run_viewed(make(), out, duration, progress, live)]
        else:
            from onorbit.live.run import run_live

            typer.echo(_about_live(live), err=True)
            results = run_live(make, out, duration, progress=progress, check=False, **live)
    for result in results:
        _summarize(result)
        typer.echo(f"  replay     onorbit view {shlex.quote(str(result.folder))}")
        if (result.folder / checkpoints.CHECKPOINT).exists():
            typer.echo(f"  to go on   onorbit run {shlex.quote(str(result.folder))} --resume")
    for result in results:
        if result.status == "failed":
            raise SimulationError(result.reason)
    if (signal := results[-1].signal) is not None:
        raise typer.Exit(128 + signal)
    if not results[-1].passed:
        raise SimulationError("The mission did not meet its requirements.")


def _live_options(ros2: bool, ros1: bool, options: dict[str, Any]) -> dict[str, Any] | None:
    """Return those that were given, as `run_live` takes them, or None for a run without ROS."""
    given = {name: value for name, value in options.items() if value is not None and value is not False}
    if ros1 and ros2:
        raise InputError("a run talks to ROS 1 or to ROS 2, not to both", mend="Leave out --ros1 or --ros2.")
    if "transport" in given and (not ros2 or given["transport"] not in ("rclpy", "cyclonedds")):
        raise InputError("--transport chooses how ROS 2 is reached", mend="Give --ros2, and rclpy or cyclonedds.")
    if "timeout" in given and "lockstep" not in given:
        raise InputError("--timeout is for lockstep", mend="Name the inputs to wait for with --lockstep.")
    if ros1 or ros2:
        return {"transport": "ros1" if ros1 else "ros2", **given}
    if given:
        raise InputError(f"--{next(iter(given)).replace('_', '-')} is for a live run", mend="Add --ros2 or --ros1.")
    return None


def _about_live(options: dict[str, Any]) -> str:
    from onorbit.live.transports.connect import choose_library

    reach = "open to other hosts" if options.get("network") else "on this host only"
    waits = " Time stands still until a node answers." if "lockstep" in options else ""
    paused = " It starts paused, until /onorbit/resume." if options.get("paused") else ""
    return f"Live through {choose_library(options['transport'])}, {reach}.{paused}{waits}"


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
def shown_progress() -> Iterator[Callable[[float, float], None]]:
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

        columns = ("{task.description}", BarColumn(), TaskProgressColumn())
        with Progress(*columns, TimeRemainingColumn(), console=Console(stderr=True), transient=True) as bar:
            task = bar.add_task("", total=None, visible=False)
            yield lambda done, total: bar.update(
                task,
                description=_so_far(done, total),
                completed=done,
                total=total if total < math.inf else None,
                visible=True,
            )
        return
    due = time.monotonic()

    def log(done: float, total: float) -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + _LOG_SECONDS
            typer.echo(f"Running: {_so_far(done, total)}", err=True)

    yield log


def _so_far(done: float, total: float) -> str:
    return f"{done:,.1f} s, until Ctrl-C" if total == math.inf else f"{done:,.1f} of {total:,.1f} s"


def _summarize(result: "RunResult") -> None:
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
    typer.echo(f"  recording  {result.recording} ({result.message_count:,} messages, {size:,.1f} MB)")
    typer.echo(f"  report     {result.report or 'could not be written; try `onorbit report`'}")
