"""An orbit as a table that a `path` orbit reads back, and as a picture."""

import math
from collections.abc import Callable
from datetime import datetime
from typing import IO

import numpy as np
from numpy.typing import NDArray

from onorbit.orbit import geodetic
from onorbit.orbit.constants import KILOMETRE
from onorbit.orbit.frames import eci_from_earth_fixed, rotated
from onorbit.orbit.reference import ReferenceOrbit

HEADER = "time_s,x_km,y_km,z_km,vx_km_s,vy_km_s,vz_km_s,qx,qy,qz,qw,altitude_km"

_ROWS_AT_ONCE = 10_000
_PLOTTED_POINTS = 20_000

Altitude = Callable[[NDArray[np.float64], datetime, NDArray[np.float64]], NDArray[np.float64]]


def sample_times(duration: float, step: float) -> NDArray[np.float64]:
    """Return the multiples of `step` before `duration`, and `duration` itself."""
    count = max(math.ceil(duration / step - 1e-6), int(duration > 0))
    return np.append(np.arange(count) * step, duration)


def write_csv(orbit: ReferenceOrbit, altitude_of: Altitude, times: NDArray[np.float64], output: IO[str]) -> None:
    """Write the state in eci and lvlh's orientation. Free space has no altitude."""
    output.write(HEADER + "\n")
    for start in range(0, len(times), _ROWS_AT_ONCE):
        states = orbit.states(batch := times[start : start + _ROWS_AT_ONCE])
        altitude = altitude_of(states.position, orbit.epoch, batch) * (math.nan if orbit.is_free_space else 1.0)
        motion = np.hstack([states.position, states.velocity]) / KILOMETRE
        rows = np.column_stack([batch, motion, states.orientation, altitude / KILOMETRE])
        np.savetxt(output, rows + 0.0, fmt="%.15g", delimiter=",")  # adding zero turns −0 into 0


def write_plot(orbit: ReferenceOrbit, altitude_of: Altitude, duration: float, title: str, output: IO[bytes]) -> None:
    """Draw the position, the altitude and the ground track as a PNG."""
    from matplotlib.figure import Figure

    times = np.linspace(0.0, duration, _PLOTTED_POINTS)
    position = orbit.states(times).position
    unit, seconds = ("s", 1) if duration < 20_000 else ("h", 3600) if duration < 500_000 else ("days", 86400)
    figure = Figure(figsize=(12, 6.5), dpi=110, layout="constrained")
    figure.suptitle(f"{title}, from {orbit.epoch:%Y-%m-%d %H:%M:%S} UTC", parse_math=False)
    axes = figure.subplot_mosaic([["position", "position"], ["altitude", "track"]])
    axes["position"].plot(times / seconds, position / KILOMETRE, label=["x", "y", "z"])
    axes["position"].legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    axes["position"].set(xlabel=f"time ({unit})", ylabel="position in eci (km)")
    axes["altitude"].set(xlabel=f"time ({unit})", ylabel="altitude above WGS-84 (km)")
    axes["altitude"].ticklabel_format(useOffset=False)
    axes["track"].set(xlabel="longitude (°)", xlim=(-180, 180), xticks=range(-180, 181, 60))
    axes["track"].set(ylabel="latitude (°)", ylim=(-90, 90), yticks=range(-90, 91, 30))
    if not orbit.is_free_space:
        axes["altitude"].plot(
            times / seconds, np.round(altitude_of(position, orbit.epoch, times), 3) / KILOMETRE, color="C4"
        )
        earth_fixed = rotated(eci_from_earth_fixed(orbit.epoch, times).mT, position)
        track = np.degrees([np.arctan2(earth_fixed[:, 1], earth_fixed[:, 0]), geodetic.latitude(earth_fixed)])
        wraps = np.flatnonzero(np.abs(np.diff(track[0])) > 180) + 1
        axes["track"].plot(*np.insert(track, wraps, np.nan, axis=1), color="C4", linewidth=1)
        axes["track"].plot(*track[:, 0], "o", color="black", label="start", clip_on=False)
        axes["track"].legend(loc="lower right", bbox_to_anchor=(1, 1), frameon=False, borderaxespad=0)
    for panel in axes.values():
        panel.grid(alpha=0.3)
        panel.margins(x=0)
    figure.savefig(output, format="png")
