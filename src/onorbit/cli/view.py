"""`onorbit view`, and the videos and pictures of `onorbit export`."""

import math
import os
import re
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from onorbit.base.errors import InputError, Location
from onorbit.cli import page
from onorbit.cli.compile_notice import compile_notice
from onorbit.cli.inspect import folder_option, is_scenario, pair_options
from onorbit.cli.progress import shown_progress
from onorbit.cli.scenario_path import scenario_path
from onorbit.cli.shown_warnings import shown_warnings

if TYPE_CHECKING:
    from onorbit.viewer.film import Shot
    from onorbit.viewer.sources.source import Source

_WEB_PAGE = "a web page"
_RESULTS = {
    **dict.fromkeys((".html", ".htm"), _WEB_PAGE),
    **dict.fromkeys((".parquet", ".csv", ".jsonl"), "a table"),
    **dict.fromkeys((".mp4", ".gif", ".png", ".jpg"), "a video or picture"),
    ".snapshot": "a snapshot",
    ".zip": "an archive",
}


def _film(text: str, metavar: str) -> Any:
    return typer.Option(help=text, metavar=metavar, rich_help_panel="Video or picture")


def _model(text: str, metavar: str) -> Any:
    return typer.Option(help=text, metavar=metavar, rich_help_panel="Model")


def view(
    what: Annotated[
        str, typer.Argument(metavar="RUN|MODEL", help="A run's folder to replay, or a model or scenario to pose.")
    ],
    port: Annotated[int | None, typer.Option(min=0, max=65535, metavar="N", help=page.PORT_HELP)] = None,
    follow: Annotated[str | None, typer.Option(metavar="NAME", help="The model or link to stay with.")] = None,
    frame: Annotated[str, typer.Option(metavar="lvlh|inertial|body", help="The axes to watch from.")] = "lvlh",
    speed: Annotated[float | None, typer.Option(metavar="X", help="Simulated seconds per second of replay.")] = None,
    magnify: Annotated[float | None, typer.Option(metavar="X", help="Show bending so many times larger.")] = None,
    save: Annotated[Path | None, _film("Write an .mp4, .gif, .png or .jpg, and open no page.", "FILE")] = None,
    size: Annotated[str | None, _film("In pixels, as in 1280x720.", "WxH")] = None,
    start: Annotated[float | None, _film("The first simulated time, or that of a picture.", "S")] = None,
    end: Annotated[float | None, _film("The last simulated time.", "S")] = None,
    azimuth: Annotated[float | None, _film("The camera's bearing: 0 is ahead on the track.", "DEG")] = None,
    elevation: Annotated[float | None, _film("The camera's angle above the horizontal.", "DEG")] = None,
    zoom: Annotated[float | None, _film("2 halves the camera's distance.", "X")] = None,
    arg: Annotated[list[str] | None, _model("A xacro or Stonefish argument.", "NAME=VALUE")] = None,
    package: Annotated[list[str] | None, _model("Where a package is.", "NAME=DIR")] = None,
    search_path: Annotated[list[Path] | None, _model("A folder of packages, models or meshes.", "DIR")] = None,
) -> None:
    """Replay a run or pose a model in the browser, or save a run as a video or picture."""
    path = Path(os.path.expanduser(what))
    _refuse_other_results(path)
    if not (is_run := _is_run(path)):
        path = scenario_path(what)
    is_model = not is_run and not is_scenario(path)
    if save is None:
        of_film = {"size": size, "start": start, "end": end, "azimuth": azimuth, "elevation": elevation, "zoom": zoom}
        _refuse(of_film, "is for a video or picture", "Add --save FILE.")
    else:
        _refuse({"port": port}, "is for the browser", "Leave out --save or --port.")
    if not is_run:
        _refuse(
            {"save": save, "speed": speed, "magnify": magnify},
            "is for a run",
            "Give a folder that `onorbit run` wrote.",
        )
    if not is_model:
        _refuse({"arg": arg, "package": package, "search-path": search_path}, "is for a model", "Leave it out.")

    if save is not None:
        from onorbit.viewer.film import Shot

        shot = Shot(
            size=None if size is None else _size(size),
            start=start,
            end=end,
            speed=speed,
            axes=frame,
            follow=follow,
            azimuth=None if azimuth is None else math.radians(azimuth),
            elevation=None if elevation is None else math.radians(elevation),
            zoom=1.0 if zoom is None else zoom,
            magnification=1.0 if magnify is None else magnify,
        )
        _save(path, save.expanduser(), shot)
        return

    from onorbit.viewer.bending import checked_magnification
    from onorbit.viewer.sources.posing import pose_scenario
    from onorbit.viewer.sources.replay import Replay
    from onorbit.viewer.viewpoint import chosen_viewpoint

    with shown_warnings(), compile_notice(), page.opened(port) as viewer:
        if is_model:
            source = _pose_model(path, arg or [], package or [], search_path or [])
        else:
            source = Replay(path, speed) if is_run else pose_scenario(path)
        if magnify is not None:
            source.timeline.magnification = checked_magnification(magnify, source.timeline.scene)
        viewer.show(source, chosen_viewpoint(source.timeline.scene.facts, frame, follow))
        page.announce(viewer)
        page.serve_until_interrupted(viewer)


def export_pictures(run: Path, kind: str, out: Path | None, topics: list[str] | None) -> None:
    from onorbit.results.run_folder import find_recording
    from onorbit.viewer.film import Shot

    _refuse({"topic": topics}, "chooses tables", "Leave it out.")
    path = (out or find_recording(run).parent).expanduser()
    _save(run, path if path.suffix.lower() == f".{kind}" else path / f"replay.{kind}", Shot())


def _refuse_other_results(path: Path) -> None:
    """Say what to do with a file that a command wrote, which would be misread as a model or scenario."""
    from onorbit.results.run_folder import RECORDING, SWEEP_MANIFEST, how_to_watch_a_sweep

    kind = _RESULTS.get(path.suffix.lower())
    if kind is None or not os.path.isfile(path):
        return
    mends = [f"Open {path.absolute().as_uri()} in a browser."] if kind == _WEB_PAGE else []
    if os.path.isfile(path.parent / RECORDING):
        mends.append(f"`onorbit view {shlex.quote(str(path.parent))}` replays the run.")
    elif os.path.isfile(path.parent / SWEEP_MANIFEST):
        mends.append(how_to_watch_a_sweep(path.parent))
    mend = " ".join(mends) or "Give a folder that `onorbit run` wrote."
    raise InputError(f"is {kind}, not a run or a model", Location(path), mend)


def _is_run(path: Path) -> bool:
    """A folder of runs counts too, so that the reader can say which it holds."""
    from onorbit.results.run_folder import RECORDING, SCENARIO, SWEEP_MANIFEST

    if path.suffix == ".mcap" or os.path.exists(path / RECORDING):
        return True
    is_other = any(os.path.exists(path / name) for name in (SCENARIO, SWEEP_MANIFEST))
    return os.path.isdir(path) and not is_other and any(path.glob(f"*/{RECORDING}"))


def _pose_model(path: Path, args: list[str], packages: list[str], search_paths: list[Path]) -> "Source":
    from onorbit.viewer.sources.posing import pose_model

    folders = {name: folder_option(Path(at), "--package") for name, at in pair_options(packages, "--package").items()}
    searched = [folder_option(folder, "--search-path") for folder in search_paths]
    return pose_model(path, pair_options(args, "--arg"), folders, searched)


def _save(run: Path, path: Path, shot: "Shot") -> None:
    from onorbit.viewer.film import film

    with shown_warnings(), compile_notice(), shown_progress() as progress:
        count = film(run, path, shot, progress)
    typer.echo(f"Wrote {count:,} frame{'s' * (count != 1)} to {path}")


def _refuse(options: dict[str, Any], cause: str, mend: str) -> None:
    for name, value in options.items():
        if value is not None:
            raise InputError(f"--{name} {cause}", mend=mend)


def _size(text: str) -> tuple[int, int]:
    if not (sides := re.fullmatch(r"\s*([0-9]{1,9})\s*[xX×]\s*([0-9]{1,9})\s*", text)):
        raise InputError(f"'{text}' is not a size", Location(key="--size"), "Write it as 1280x720.")
    return int(sides[1]), int(sides[2])
