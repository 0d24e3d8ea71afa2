"""Draws a sweep's charts as SVG. Users' names never reach Matplotlib: titles and legends are HTML."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from onorbit.base.arrays import Array
from onorbit.campaign.reporting.sensitivities import Cause, Effect
from onorbit.results.report.plots import LARGEST, new_axes, style_axes, svg_of, time_unit
from onorbit.results.report.sections import COLORS, NAVY

MEDIAN, MOST, ALL, BAD = NAVY, "#9dbbe6", "#dde7f6", COLORS[0]
ENVELOPE_COLORS = {"all runs": ALL, "5th to 95th percentile": MOST, "median": MEDIAN, "a requirement's bound": BAD}
SHADES = LinearSegmentedColormap.from_list("loads", ["#9dbbe6", "#2f6fc4", "#e69f00", "#b3202f"])
MAX_POINTS = 1000  # of each colour in a scatter plot


def draw_envelope(times: Array, bands: Array, unit: str, bounds: Sequence[float]) -> bytes:
    axes = new_axes()
    name, size = time_unit(times[-1])
    axes.fill_between(times / size, bands[0], bands[4], color=ALL, linewidth=0.8)
    axes.fill_between(times / size, bands[1], bands[3], color=MOST, linewidth=0)
    axes.plot(times / size, bands[2], color=MEDIAN, linewidth=1.3)
    axes.margins(x=0)
    _decorate(axes, f"time ({name})", unit, bounds)
    return svg_of(axes)


def draw_scatter(cause: Cause, effect: Effect, success: NDArray[np.bool_]) -> bytes:
    axes, known = new_axes(), (np.abs(cause.values) < LARGEST) & (np.abs(effect.values) < LARGEST)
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
    return svg_of(axes)


def draw_map(across: Cause, up: Cause, success: NDArray[np.bool_], shades: Effect | None = None) -> bytes:
    """Each run at its two values. With `shades`, its colour is that output's value."""
    axes, known = new_axes(), (np.abs(across.values) < LARGEST) & (np.abs(up.values) < LARGEST)
    known &= np.abs(shades.values) < LARGEST if shades else True
    scale = ScalarMappable(Normalize(), SHADES)
    if shades:
        scale.set_array(shades.values[known])
        scale.autoscale()
    for chosen, color, marker, size in ((success & known, MEDIAN, "o", 12), (~success & known, BAD, "x", 22)):
        runs = np.flatnonzero(chosen)
        runs = runs[np.argsort(shades.values[runs])][-MAX_POINTS:] if shades else runs[:MAX_POINTS]
        colors = scale.to_rgba(shades.values[runs]) if shades and runs.size else color
        axes.scatter(across.values[runs], up.values[runs], size, colors, marker=marker, alpha=1.0 if shades else 0.7)
    style_axes(axes, "", "")
    for cause, axis in ((across, axes.xaxis), (up, axes.yaxis)):
        if cause.levels:
            axis.set_major_locator(MaxNLocator(integer=True))
    if shades:
        left, bottom, width, height = axes.get_position().bounds
        axes.set_position((left, bottom, width - 0.13, height))
        bar = axes.figure.colorbar(scale, axes.figure.add_axes((left + width - 0.11, bottom, 0.02, height)))
        bar.ax.tick_params(length=0, labelsize=8)
        bar.ax.set_title(shades.unit, fontsize=8, pad=3)
        bar.ax.spines[:].set_visible(False)
    return svg_of(axes)


def _decorate(axes: Axes, x_label: str, y_label: str, bounds: Sequence[float]) -> None:
    """A bound so far off that it would flatten the data is left out."""
    low, high = axes.get_ylim()
    for bound in bounds:
        if low - 10 * (high - low) <= bound <= high + 10 * (high - low):
            axes.axhline(bound, color=BAD, linewidth=1, linestyle="--")
    style_axes(axes, x_label, y_label)
    axes.set_axisbelow(True)
