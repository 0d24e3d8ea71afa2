"""A sweep's plots: envelopes over time, and each run as a point."""

from collections.abc import Iterator, Sequence
from html import escape

import numpy as np
from numpy.typing import NDArray

from onorbit.base.arrays import Array
from onorbit.campaign.reporting.sensitivities import Factor, Response
from onorbit.results.report.markup import number_text
from onorbit.results.report.plots import LARGEST, Axis, Plot, Series, time_axis
from onorbit.results.report.sections import COLORS, NAVY

MEDIAN, MOST, ALL, BAD = NAVY, "#9dbbe6", "#dde7f6", COLORS[0]
ENVELOPE_COLORS = {"all runs": ALL, "5th to 95th percentile": MOST, "median": MEDIAN, "a requirement's bound": BAD}
SHADES = ("#9dbbe6", "#2f6fc4", "#e69f00", "#b3202f")  # from the least value to the greatest
MAX_POINTS = 1000  # of each colour in a scatter plot


def envelope_plot(times: Array, bands: Array, unit: str, bounds: Sequence[float]) -> Plot:
    series = [
        Series("all runs", times, bands[4], ALL, "band", bands[0]),
        Series("5th to 95th percentile", times, bands[3], MOST, "band", bands[1]),
        Series("median", times, bands[2], MEDIAN),
    ]
    return Plot(time_axis((times[0], times[-1])), Axis(unit=unit), series, limits=bounds)


def scatter_plot(factor: Factor, response: Response, runs: Array, success: NDArray[np.bool_]) -> Plot:
    up = Axis(response.title, response.unit, is_named=False, levels=("no", "yes") if response.is_yes_or_no else None)
    return Plot(_axis(factor), up, list(_points(factor.values, response.values, runs, success)), limits=response.bounds)


def map_plot(
    across: Factor, up: Factor, runs: Array, success: NDArray[np.bool_], shades: Response | None = None
) -> Plot:
    """Each run at its two values. With `shades`, its colour is that output's value."""
    return Plot(_axis(across), _axis(up), list(_points(across.values, up.values, runs, success, shades)))


def shades_html(shades: Response) -> str:
    """The key to a map's colours."""
    low, high = (escape(f"{number_text(value)} {shades.unit}") for value in _span_of(shades))
    bar = f'<i style="background:linear-gradient(90deg,{",".join(SHADES)})"></i>'
    return f'<div class="legend shades">{low}{bar}{high}</div>'


def _axis(factor: Factor) -> Axis:
    return Axis(factor.name, factor.unit, is_named=False, levels=factor.levels)


def _span_of(shades: Response) -> tuple[float, float]:
    known = shades.values[np.abs(shades.values) < LARGEST]
    return (known.min(), known.max()) if known.size else (0.0, 0.0)


def _points(
    x: Array, y: Array, runs: Array, success: NDArray[np.bool_], shades: Response | None = None
) -> Iterator[Series]:
    known = (np.abs(x) < LARGEST) & (np.abs(y) < LARGEST) & (np.abs(shades.values) < LARGEST if shades else True)
    for succeeded in (True, False):
        rows = np.flatnonzero(known & (success == succeeded))
        rows = rows[np.argsort(shades.values[rows])][-MAX_POINTS:] if shades else rows[:MAX_POINTS]
        details = [("run", "", runs[rows]), *([(shades.title, shades.unit, shades.values[rows])] if shades else [])]
        colors = _shaded(shades.values[rows], _span_of(shades)) if shades else None
        label, color = ("Succeeded", MEDIAN) if succeeded else ("Did not succeed", BAD)
        yield Series(label, x[rows], y[rows], color, "dots" if succeeded else "crosses", colors=colors, details=details)


def _shaded(values: Array, span: tuple[float, float]) -> list[str]:
    channels = np.transpose([list(bytes.fromhex(color[1:])) for color in SHADES])
    mixed = np.transpose([np.interp(values, np.linspace(*span, len(SHADES)), each) for each in channels])
    return [f"#{bytes(color).hex()}" for color in mixed.round().astype(int).tolist()]
