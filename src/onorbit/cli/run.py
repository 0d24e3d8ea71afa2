"""`onorbit run`"""

import gc
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from onorbit.base.collector import collector_paused
from onorbit.base.errors import InputError
from onorbit.cli import page
from onorbit.cli.compile_notice import compile_notice
from onorbit.cli.progress import shown_progress
from onorbit.cli.run_summary import exit_unless_passed, summarize
from onorbit.cli.scenario_path import scenario_path
from onorbit.cli.shown_warnings import shown_warnings

if TYPE_CHECKING:
    from onorbit.live.settings import Settings
    from onorbit.simulation import Simulation


def _live(flag: str, text: str, metavar: str | None = None, **limits: Any) -> Any:
    return typer.Option(flag, help=text, metavar=metavar, rich_help_panel="Live, in the browser or on ROS", **limits)


def _ros(flag: str, text: str, metavar: str | None = None) -> Any:
    return typer.Option(flag, help=text, metavar=metavar, rich_help_panel="On ROS")


# The options that `onorbit node` has too.
Out = Annotated[Path | None, typer.Option(metavar="DIR", help="The run's folder. By default, a new one under ./runs.")]
Duration = Annotated[float | None, typer.Option(metavar="S", help="Simulated seconds, in place of the scenario's.")]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a key, as in orbit.inclination=51.6. May be repeated."),
]
RealTimeFactor = Annotated[
    float | None,
    _live("--real-time-factor", "Simulated seconds per second. By default 1, or inf in lockstep.", "X|inf"),
]
Paused = Annotated[bool, _live("--paused", "Start paused.")]
Transport = Annotated[
    str | None, _ros("--transport", "How to reach ROS 2. By default rclpy, if it is there.", "rclpy|cyclonedds")
]
Rate = Annotated[
    float | None, _ros("--rate", "How often to publish topics with no rate of their own. By default 100.", "HZ")
]
Lockstep = Annotated[
    list[str] | None,
    _ros("--lockstep", "After each state, wait for a message on these topics. May be repeated.", "GLOB"),
]
Timeout = Annotated[float | None, _ros("--timeout", "How long lockstep waits. By default 30.", "S")]
Network = Annotated[bool, _ros("--network", "Let other hosts take part in ROS.")]


def run_scenario(
    scenario: Annotated[
        str,
        typer.Argument(
            metavar="SCENARIO",
            help="A scenario or ROS 1 launch file, a project's or run's folder, or an example's name.",
        ),
    ],
    out: Out = None,
    duration: Duration = None,
    overrides: Overrides = None,
    verify: Annotated[
        bool, typer.Option("--verify", help="Run again at a 100 times tighter tolerance, and say what moved.")
    ] = False,
    resume: Annotated[
        bool, typer.Option("--resume", help="Finish the run in the given folder, which you trust, from its checkpoint.")
    ] = False,
    checkpoint_every: Annotated[
        float | None, typer.Option(metavar="S|inf", help="Wall seconds between checkpoints. By default 60.")
    ] = None,
    view: Annotated[bool, _live("--view", "Watch and drive it in the browser.")] = False,
    ros2: Annotated[bool, _live("--ros2", "Put the topics on ROS 2 while it runs.")] = False,
    ros1: Annotated[bool, _live("--ros1", "Put the topics on ROS 1 while it runs.")] = False,
    real_time_factor: RealTimeFactor = None,
    paused: Paused = False,
    port: Annotated[int | None, _live("--port", page.PORT_HELP, "N", min=0, max=65535)] = None,
    transport: Transport = None,
    rate: Rate = None,
    lockstep: Lockstep = None,
    timeout: Timeout = None,
    network: Network = False,
) -> None:
    """Run a scenario, and write its recording and report."""
    with collector_paused():
        from onorbit.documents.document import parse_override
        from onorbit.results import checkpoints
        from onorbit.results import execution as course
        from onorbit.results.run import checked_duration
        from onorbit.results.tighter_run import tighter_twin
        from onorbit.simulation import load
    gc.freeze()  # or the collector would go through all those modules again, and several times at the exit

    def make() -> "Simulation":
        return load(scenario_path(scenario), overrides=dict(map(parse_override, overrides or ())))

    pacing = {"real_time_factor": real_time_factor, "paused": paused}
    on_ros = {"transport": transport, "rate": rate, "lockstep": lockstep, "timeout": timeout, "network": network}
    live = live_settings(view, ros2, ros1, pacing, on_ros)
    if port is not None and not view:
        raise InputError("--port is for the browser", mend="Add --view.")
    if resume and (live or verify or overrides or out is not None or duration is not None):
        raise InputError(
            "a resumed run goes on as it began", mend="Leave out --out, --duration, --set, --verify, --view and ROS."
        )
    if live and verify:
        raise InputError("a live run cannot be repeated, and so not verified", mend="Leave out --verify.")
    if live and checkpoint_every is not None:
        raise InputError("a live run has no checkpoints", mend="Leave out --checkpoint-every.")
    interval = checkpoints.DEFAULT_INTERVAL if checkpoint_every is None else checkpoint_every
    with shown_warnings(), compile_notice(), page.opened(port) if view else nullcontext() as viewer:
        with shown_progress() as progress:
            if live:
                from onorbit.live.run import record_live

                _describe_ros(live)
                watch = page.watch_with(viewer) if viewer else None
                results = record_live(make, out, duration, live, progress=progress, watch=watch)
            elif resume:
                results = [course.resume(scenario, progress=progress, check=False, checkpoint_every=interval)]
            else:
                seconds = checked_duration(sim := make(), duration)
                tighter = tighter_twin(sim, is_as_loaded=True) if verify else None
                execution = course.Execution(True, progress, interval)
                results = [execution.start(sim, out and out.expanduser(), seconds, tighter)]
        for result in results:
            summarize(result)
        if viewer and results[-1].signal is None:
            page.stay_as_replay(viewer, results[-1])
    exit_unless_passed(results)


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None and value is not False}


def live_settings(
    view: bool, ros2: bool, ros1: bool, pacing: dict[str, Any], on_ros: dict[str, Any]
) -> "Settings | None":
    """Return None for a run that is not live."""
    pacing, on_ros = _given(pacing), _given(on_ros)
    if ros1 and ros2:
        raise InputError("a run talks to ROS 1 or to ROS 2, not to both", mend="Leave out --ros1 or --ros2.")
    if "transport" in on_ros and (not ros2 or on_ros["transport"] not in ("rclpy", "cyclonedds")):
        raise InputError("--transport chooses how ROS 2 is reached", mend="Give --ros2, and rclpy or cyclonedds.")
    if "timeout" in on_ros and "lockstep" not in on_ros:
        raise InputError("--timeout is for lockstep", mend="Name the inputs to wait for with --lockstep.")
    if ros1 or ros2:
        on_ros = {"transport": "ros1" if ros1 else "ros2", **on_ros}
    elif on_ros:
        raise InputError(f"{_first_flag(on_ros)} is for a run on ROS", mend="Add --ros2 or --ros1.")
    elif not view:
        if pacing:
            raise InputError(f"{_first_flag(pacing)} is for a live run", mend="Add --view, --ros2 or --ros1.")
        return None

    from onorbit.live.settings import Settings

    return Settings(**pacing, **on_ros)


def _first_flag(options: dict[str, Any]) -> str:
    return f"--{next(iter(options)).replace('_', '-')}"


def _describe_ros(settings: "Settings") -> None:
    from onorbit.live.transports.connect import choose_library

    if settings.transport:
        reach = "open to other hosts" if settings.network else "on this host only"
        paused = " It starts paused, until /onorbit/resume." if settings.paused else ""
        waits = " Time stands still until a node answers." if settings.lockstep else ""
        typer.echo(f"Live through {choose_library(settings.transport)}, {reach}.{paused}{waits}", err=True)
