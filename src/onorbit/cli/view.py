"""`onorbit view`, and the parts of `onorbit run` and `onorbit export` that show things."""

import math
import os
import re
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from onorbit.base.errors import InputError, Location
from onorbit.cli.inspect import SCENARIO_SUFFIXES, folder_option, pair_options
from onorbit.cli.run import scenario_path, shown_progress
from onorbit.cli.shown_warnings import shown_warnings

if TYPE_CHECKING:
    from onorbit.results.run import RunResult
    from onorbit.results.stepper import Progress
    from onorbit.simulation import Simulation
    from onorbit.viewer.sources.source import Source

_ANGLES = ("azimuth", "elevation")


def _film(text: str, metavar: str) -> Any:
    return typer.Option(help=text, metavar=metavar, rich_help_panel="Video or picture")


def _model(text: str, metavar: str) -> Any:
    return typer.Option(help=text, metavar=metavar, rich_help_panel="Model")


def view(
    what: Annotated[
        str, typer.Argument(metavar="RUN|MODEL", help="A run's folder to replay, or a model or scenario to pose.")
    ],
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="By default 8080, or the next free one.")] = None,
    follow: Annotated[str | None, typer.Option(metavar="NAME", help="The model or link to stay with.")] = None,
    frame: Annotated[str, typer.Option(metavar="lvlh|inertial|body", help="The axes to watch from.")] = "lvlh",
    speed: Annotated[float | None, typer.Option(metavar="X", help="Times real time.")] = None,
    save: Annotated[Path | None, _film("Write an .mp4, .gif, .png or .jpg, and open no page.", "FILE")] = None,
    size: Annotated[str | None, _film("In pixels, as in 1280x720.", "WxH")] = None,
    start: Annotated[float | None, _film("The first simulated time, or that of a picture.", "S")] = None,
    end: Annotated[float | None, _film("The last simulated time.", "S")] = None,
    azimuth: Annotated[float | None, _film("Of the camera: 0 is ahead on the track.", "DEG")] = None,
    elevation: Annotated[float | None, _film("Of the camera, above the horizontal.", "DEG")] = None,
    zoom: Annotated[float | None, _film("2 halves the camera's distance.", "X")] = None,
    arg: Annotated[list[str] | None, _model("A xacro argument.", "NAME=VALUE")] = None,
    package: Annotated[list[str] | None, _model("Where a package is.", "NAME=DIR")] = None,
    search_path: Annotated[list[Path] | None, _model("A folder of packages, models or meshes.", "DIR")] = None,
) -> None:
    """Replay a run or pose a model in the browser, or save a run as a video or picture."""
    from onorbit.results.run_folder import RECORDING, SCENARIO

    path = Path(os.path.expanduser(what))
    is_run = path.suffix == ".mcap" or os.path.exists(path / RECORDING)
    is_run = is_run or (
        os.path.isdir(path) and not os.path.exists(path / SCENARIO) and any(path.glob(f"*/{RECORDING}"))
    )
    path = path if is_run else scenario_path(what)
    shot: dict[str, Any] = {
        "size": size,
        "start": start,
        "end": end,
        "azimuth": azimuth,
        "elevation": elevation,
        "zoom": zoom,
    }
    is_model = not is_run and path.suffix.lower() not in SCENARIO_SUFFIXES
    _refuse(shot, save is None, "is for a video or picture", "Add --save FILE.")
    _refuse({"port": port}, save is not None, "is for the browser", "Leave out --save or --port.")
    _refuse({"save": save, "speed": speed}, not is_run, "is for a run", "Give a folder that `onorbit run` wrote.")
    _refuse(
        {"arg": arg, "package": package, "search-path": search_path}, not is_model, "is for a model", "Leave it out."
    )
    if save is not None:
        shot |= {"size": None if size is None else _size(size), "speed": speed, "axes": frame, "follow": follow}
        shot |= {name: math.radians(angle) for name, angle in shot.items() if name in _ANGLES and angle is not None}
        save_pictures(path, save.expanduser(), {name: value for name, value in shot.items() if value is not None})
        return

    from onorbit.viewer.page.server import import_viser

    import_viser()
    with shown_warnings():
        if is_run:
            from onorbit.viewer.sources.replay import Replay

            source: Source = Replay(path, speed)
        else:
            from onorbit.viewer.sources.posing import Posing, load_alone, load_still

            packages = {
                name: folder_option(Path(at), "--package")
                for name, at in pair_options(package or (), "--package").items()
            }
            folders = [folder_option(folder, "--search-path") for folder in search_path or ()]
            sim = (
                load_alone(path, pair_options(arg or (), "--arg"), packages, folders) if is_model else load_still(path)
            )
            source = Posing(sim, path.parent.name if path.stem == "scenario" else path.name)
    _serve(source, port, frame, follow)


def save_pictures(run: Path, path: Path, shot: dict[str, Any]) -> None:
    from onorbit.viewer.film import Shot, film

    with shown_warnings(), shown_progress() as progress:
        count = film(run, path, Shot(**shot), progress)
    typer.echo(f"Wrote {count:,} frame{'s' * (count != 1)} to {path}")


def export_pictures(run: Path, kind: str, out: Path | None, topics: list[str] | None) -> None:
    from onorbit.results.run_folder import find_recording

    _refuse({"topic": topics}, True, "chooses tables", "Leave it out.")
    path = (out or find_recording(run).parent).expanduser()
    save_pictures(run, path if path.suffix.lower() == f".{kind}" else path / f"replay.{kind}", {})


def run_viewed(
    sim: "Simulation", out: Path | None, duration: float | None, progress: "Progress", options: dict[str, Any]
) -> "RunResult":
    """`options` are the live options of `onorbit run`, with None or False for those not given."""
    from onorbit.viewer.live_run import run_in_view

    given = {name.replace("_", "-"): value for name, value in options.items() if value is not False}
    speed, paused = given.pop("real-time-factor", None), given.pop("paused", False)
    _refuse(given, True, "is for a run on ROS, which --view cannot join", "Replay it afterwards with `onorbit view`.")
    return run_in_view(sim, out, duration, speed=speed, paused=paused, progress=progress, announce=_announce)


def _serve(source: "Source", port: int | None, axes: str, follow: str | None) -> None:
    from onorbit.viewer.page.server import Viewer

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), Viewer(source, port, axes, follow) as viewer:
        _announce(viewer.url)
        while True:
            viewer.raise_if_failed()
            time.sleep(0.2)


def _announce(url: str) -> None:
    typer.echo(f"The view is at {url}, for this host only. Ctrl-C ends it.")
    # With no desktop, Python would start a text browser in this terminal.
    has_desktop = sys.platform != "linux" or "DISPLAY" in os.environ or "WAYLAND_DISPLAY" in os.environ
    if sys.stdout.isatty() and has_desktop:
        import threading
        import webbrowser

        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()


def _refuse(options: dict[str, Any], is_wrong: bool, cause: str, mend: str) -> None:
    for name, value in options.items():
        if is_wrong and value is not None:
            raise InputError(f"--{name} {cause}", mend=mend)


def _size(text: str) -> tuple[int, int]:
    if not (sides := re.fullmatch(r"\s*([0-9]{1,9})\s*[xX×]\s*([0-9]{1,9})\s*", text)):
        raise InputError(f"'{text}' is not a size", Location(key="--size"), "Write it as 1280x720.")
    return int(sides[1]), int(sides[2])
