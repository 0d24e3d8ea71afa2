"""`onorbit orbit`: an orbit's ephemeris and plot, with no robot."""

import io
import itertools
import math
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from onorbit.base.errors import InputError, Location
from onorbit.cli.new_file import write_new_file
from onorbit.cli.scenario_path import scenario_path

if TYPE_CHECKING:
    from onorbit.orbit.reference import ReferenceOrbit

MAX_ROWS = 1_000_000
MAX_DURATION = 366 * 86400.0  # s


def show_orbit(
    given: Annotated[
        str, typer.Argument(metavar="FILE", help="A scenario or example, or a launch, orbit, CSV, OEM or TLE file.")
    ],
    duration: Annotated[
        float | None,
        typer.Option(metavar="S", help="Seconds to cover. By default, the scenario's, the whole path, or one period."),
    ] = None,
    step: Annotated[
        float | None, typer.Option(metavar="S", help="Seconds between rows. By default, for 100 to 1000 rows.")
    ] = None,
    overrides: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Change a key, as in orbit.inclination=51.6."),
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="PNG", help="The plot's file. By default, a new one in this folder.")
    ] = None,
    no_plot: Annotated[bool, typer.Option("--no-plot", help="Print the ephemeris only.")] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the plot's file if it exists.")] = False,
) -> None:
    """Print an orbit's ephemeris as CSV, and plot it."""
    from onorbit.base.notes import Notes
    from onorbit.cli.lone_orbit import read_orbit_alone
    from onorbit.documents.document import parse_override
    from onorbit.orbit.ephemeris import sample_times, write_csv, write_plot

    file, notes = scenario_path(given), Notes()
    orbit, scenario_duration, field = read_orbit_alone(file, dict(map(parse_override, overrides or ())), notes)
    for note in notes:
        typer.echo(f"{'warning' if note.is_warning else 'note'}: {note}", err=True)
    if duration is None:
        duration = scenario_duration or min(_natural_duration(orbit), MAX_DURATION)
    if not 0 < duration <= MAX_DURATION:
        raise InputError(f"{duration:g} s is out of range", Location(key="--duration"), "Give above 0, up to a year.")
    if end := orbit.end(0.0, duration):
        typer.echo(f"note: {end.reason} at {end.time:.10g} s", err=True)
        duration = end.time
    if step is None:
        step = 10.0 ** math.ceil(math.log10(max(duration, 1e-3) / 1000))
    if not (0 < step < math.inf and duration / step <= MAX_ROWS):
        mend = f"Give at least {duration / MAX_ROWS:.3g}, for the limit of {MAX_ROWS:,} rows."
        raise InputError(f"{step:g} s is out of range", Location(key="--step"), mend)
    if not no_plot:
        target = plot.expanduser() if plot else _default_plot(Path(given).stem or file.stem, overwrite)
        if target.suffix.lower() != ".png":
            raise InputError("the plot is a PNG", Location(target), "End its name with .png.")
        write_plot(orbit, field.altitude, duration, Path(given).name or file.name, picture := io.BytesIO())
        write_new_file(target, picture.getvalue(), overwrite, "--plot")
        typer.echo(f"plot: {target}", err=True)
    typer.echo(f"time 0: {orbit.epoch.isoformat()}", err=True)
    write_csv(orbit, field.altitude, sample_times(duration, step), sys.stdout)


def _natural_duration(orbit: "ReferenceOrbit") -> float:
    import numpy as np

    from onorbit.orbit.elements import elements_from_state
    from onorbit.orbit.path import PathOrbit

    if isinstance(orbit, PathOrbit):
        return orbit.stop
    start = orbit.states(np.zeros(1))
    return float(elements_from_state(start.position, start.velocity).period[0]) or 100.0


def _default_plot(stem: str, overwrite: bool) -> Path:
    names = (Path(f"{stem}{f'-{count}' if count > 1 else ''}.png") for count in itertools.count(1))
    return next(name for name in names if overwrite or not os.path.lexists(name))
