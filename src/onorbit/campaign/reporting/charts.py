"""Draws a sweep's charts as SVG. Users' names never reach Matplotlib: titles and legends are HTML."""

import io
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from numpy.typing import NDArray

from onorbit.campaign.reporting.sensitivities import Cause, Effect
from onorbit.campaign.reporting.statistics import Array
from onorbit.results.report.plots import TIME_UNITS, style_axes

MEDIAN, MOST, ALL, BAD = "#1f3f77", "#9dbbe6", "#dde7f6", "#d1495b"
MAX_POINTS = 1000  # of each colour in a scatter plot

_LARGEST = 1e100  # Matplotlib overflows on much more


def draw_envelope(times: Array, bands: Array, unit: str, bounds: Sequence[float]) -> bytes:
    axes = _axes()
    name, size = next(each[:2] for each in TIME_UNITS if times[-1] >= each[1] * each[2])
    axes.fill_between(times / size, bands[0], bands[4], color=ALL, linewidth=0.8)
    axes.fill_between(times / size, bands[1], bands[3], color=MOST, linewidth=0)
    axes.plot(times / size, bands[2], color=MEDIAN, linewidth=1.3)
    axes.margins(x=0)
    _decorate(axes, f"time ({name})", unit, bounds)
    return _svg(axes)


def draw_scatter(cause: Cause, effect: Effect, success: NDArray[np.bool_]) -> bytes:
    axes, known = _axes(), (np.abs(cause.values) < _LARGEST) & (np.abs(effect.values) < _LARGEST)
    for chosen, color, marker, size in ((success & known, MEDIAN, "o", 3), (~success & known, BAD, "x", 4.5)):
        x, y = cause.values[chosen][:MAX_POINTS], effect.values[chosen][:MAX_POINTS]
        axes.plot(x, y, marker, color=color, markersize=size, alpha=0.7)
    _decorate(axes, "", effect.unit, effect.bounds)
    if cause.levels:
        axes.set_xlim(-0.5, len(cause.levels) - 0.5)
        axes.locator_params(axis="x", integer=True)
    if effect.is_yes_or_no:
        axes.set_yticks([0, 1], ["no", "yes"])
        axes.set_ylim(-0.4, 1.4)
    return _svg(axes)


def _axes() -> Axes:
    return Figure(figsize=(5.4, 2.7)).add_axes((0.135, 0.165, 0.84, 0.77))


def _decorate(axes: Axes, x_label: str, y_label: str, bounds: Sequence[float]) -> None:
    """A bound so far off that it would flatten the data is left out."""
    low, high = axes.get_ylim()
    for bound in bounds:
        if low - 10 * (high - low) <= bound <= high + 10 * (high - low):
            axes.axhline(bound, color=BAD, linewidth=1, linestyle="--")
    style_axes(axes, x_label, y_label)
    axes.set_axisbelow(True)


def _svg(axes: Axes) -> bytes:
    picture = io.BytesIO()
    assert isinstance(axes.figure, Figure)
    FigureCanvasSVG(axes.figure).print_svg(picture, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return picture.getvalue()
