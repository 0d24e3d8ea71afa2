"""Draws charts as SVG. Users' names never reach Matplotlib: titles and legends are HTML."""

import io
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, ScalarFormatter

from onorbit.base.arrays import Array
from onorbit.base.notation import power_of_ten
from onorbit.results.report.sections import GREY, NAVY, Chart, Curve, peak_of

LARGEST = 1e100  # Matplotlib overflows on much more
MAX_GREY = 24  # curves drawn behind the coloured ones
_TIME_UNITS = (("days", 86400.0, 5), ("h", 3600.0, 5), ("min", 60.0, 60), ("s", 1.0, 0))  # name, size, from how many
_SHORT_UNITS = (("µs", 1e-6), ("ms", 1e-3))
_INK, _GRID, _PHASE = "#4b5563", "#e8ebef", "#98a2b0"
_LOG_FROM, _LOG_SPAN = 100.0, 1e6  # ratios: of peaks that call for a logarithmic axis, and of that axis at most
_LEAST_SPAN = 2e-4  # of an axis, as a share of its values, so that ticks have few digits
_MAX_PHASES = 40  # that are marked
_BELOW_MARKS = 10.0  # a spectrum begins at most so many times below its first mark


@dataclass(frozen=True)
class TimeAxis:
    span: tuple[float, float]  # s
    phase_starts: Sequence[float] = ()


def draw(chart: Chart, time: TimeAxis, is_wide: bool = False) -> bytes:
    axes = new_axes(is_wide)
    unit, size = ("", 1.0) if chart.plane or chart.frequencies is not None else time_unit(time.span[1] - time.span[0])
    grey = sorted((curve for curve in chart.curves if curve.color == GREY), key=lambda curve: -curve.peak)
    in_color = [curve for curve in chart.curves if curve.color != GREY]
    for curve in (*grey[:MAX_GREY], *in_color):
        x, y = _drawable(curve.x / size), _drawable(curve.y)
        axes.plot(x, y, color=curve.color, linewidth=0.7 if curve.color == GREY else 1.3, marker="o" * (len(x) == 1))
        if curve.bound:
            times, width = curve.bound[0] / size, _drawable(curve.bound[1])
            axes.fill_between(times, -width, width, facecolor=(curve.color, 0.08), edgecolor=(curve.color, 0.7), lw=0.7)
        if chart.plane:
            axes.plot(x[0], y[0], "o", color=curve.color, markerfacecolor="white", markersize=5)
            axes.plot(x[-1], y[-1], "o", color=curve.color, markersize=4)
    if chart.plane:
        axes.set_aspect("equal", adjustable="datalim")
        style_axes(axes, *(f"{name} (m)" for name in chart.plane))
        return svg_of(axes)
    if chart.frequencies is not None:
        _scale_spectrum(axes, chart, chart.frequencies)
        style_axes(axes, "frequency (Hz)", chart.unit)
        return svg_of(axes)
    _mark_time(axes, time, size)
    if bounds := [curve.bound[1] for curve in chart.curves if curve.bound]:
        _scale_errors(axes, np.concatenate(bounds), np.concatenate([curve.y for curve in chart.curves]))
        style_axes(axes, f"time ({unit})", chart.unit)
        return svg_of(axes)
    if chart.is_magnitude:
        _scale_magnitudes(axes, [*in_color, *grey[:1]], chart.resolution)
    style_axes(axes, f"time ({unit})", chart.unit if axes.get_yscale() == "log" else _scale_linear(axes, chart))
    return svg_of(axes)


def _scale_errors(axes: Axes, bounds: Array, errors: Array) -> None:
    """A filter starts far less sure than it ends, so beyond its usual bound the axis is logarithmic."""
    known = bounds[np.isfinite(bounds) & (bounds > 0)]
    top = min(max(peak_of(known), peak_of(errors)), LARGEST)
    if known.size and top > 10 * (usual := float(np.median(known))):
        axes.set_yscale("symlog", linthresh=10.0 ** math.ceil(math.log10(usual)), linscale=2)
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axes.set_ylim(-top, top)


def draw_close_up(times: Array, values: Array, span: tuple[float, float], unit: str) -> bytes:
    """Times count from the peak. Each point is marked, so that one sees how finely the curve is known."""
    axes, length = new_axes(), span[1] - span[0]
    name, size = next((each for each in _SHORT_UNITS if length < 2000 * each[1]), time_unit(length))
    axes.plot(times / size, _drawable(values), color=NAVY, linewidth=1.3, marker="o", markersize=1.8)
    if length > 0:
        axes.set_xlim((span[0] - 0.03 * length) / size, (span[1] + 0.03 * length) / size)
    style_axes(axes, f"time from the peak ({name})", unit)
    return svg_of(axes)


def new_axes(is_wide: bool = False) -> Axes:
    width = 11.2 if is_wide else 5.4  # inches, as are the margins
    return Figure(figsize=(width, 2.7)).add_axes((0.8 / width, 0.165, 1 - 0.96 / width, 0.77))


def time_unit(span: float) -> tuple[str, float]:
    """Return the name of the unit that suits this many seconds, and its size."""
    return next((name, size) for name, size, least in _TIME_UNITS if max(span, 0) >= size * least)


def style_axes(axes: Axes, x_label: str, y_label: str) -> None:
    axes.set_xlabel(x_label, color=_INK, fontsize=8.5)
    axes.set_ylabel(y_label, color=_INK, fontsize=8.5)
    # Fixed places spare Matplotlib from measuring every label.
    axes.xaxis.set_label_coords(0.5, -0.125)
    axes.yaxis.set_label_coords(-0.6 / (axes.bbox.width / axes.figure.dpi), 0.5)
    axes.set_title("", y=1)
    axes.grid(color=_GRID, linewidth=0.8)
    axes.set_axisbelow(True)
    axes.tick_params(length=0, pad=4, labelsize=8, labelcolor=_INK)
    axes.spines[:].set_visible(False)
    if axes.get_xscale() == "linear":
        axes.locator_params(axis="x", nbins=7)
    if axes.get_yscale() == "linear":
        axes.locator_params(axis="y", nbins=6)
    if isinstance(axes.yaxis.get_major_formatter(), ScalarFormatter):
        axes.ticklabel_format(axis="y", scilimits=(-3, 5))
    for axis in (axes.xaxis, axes.yaxis):
        axis.get_offset_text().set(color=_INK, fontsize=8)


def svg_of(axes: Axes) -> bytes:
    picture = io.BytesIO()
    assert isinstance(axes.figure, Figure)
    FigureCanvasSVG(axes.figure).print_svg(picture, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return picture.getvalue()


def _drawable(values: Array) -> Array:
    return np.where(np.abs(values) < LARGEST, values, np.nan)


def _mark_time(axes: Axes, time: TimeAxis, size: float) -> None:
    """Phases are numbered as in their table. One that is too short for its number has only its line."""
    first, last = time.span
    if last > first:
        axes.set_xlim(first / size, last / size)
    if not 1 < len(time.phase_starts) <= _MAX_PHASES:
        return
    bounds = np.clip([*time.phase_starts, last], first, last)
    for number, (start, end) in enumerate(pairwise(bounds), 1):
        if first < start < last:
            axes.axvline(start / size, color=_PHASE, linewidth=0.7, linestyle=(0, (3, 3)), zorder=1)
        if end - start > 0.02 * (last - first):
            middle, above = (start + end) / 2 / size, axes.get_xaxis_transform()
            axes.text(middle, 1.015, str(number), transform=above, color=_INK, fontsize=7, ha="center")


def _scale_magnitudes(axes: Axes, curves: Sequence[Curve], resolution: float) -> None:
    peaks = [curve.peak for curve in curves if resolution < curve.peak < LARGEST]
    peaks = [peak for peak in peaks if peak * _LOG_SPAN > max(peaks)]
    if peaks and max(peaks) > _LOG_FROM * min(peaks):
        _scale_logarithmic(axes, min(peaks) / 10, max(peaks))
    elif peaks:
        axes.set_ylim(-0.02 * max(peaks), 1.08 * max(peaks))


def _scale_logarithmic(axes: Axes, least: float, most: float) -> None:
    low, high = math.floor(math.log10(least)), math.ceil(math.log10(most * 1.2))
    axes.set_yscale("log")
    # Plain labels: typesetting powers of ten would take longer than the rest of the report.
    powers = range(high, low - 1, -1 - (high - low) // 7)
    axes.set_yticks([10.0**power for power in powers], [power_of_ten(power) for power in powers])
    axes.minorticks_off()
    axes.set_ylim(10.0**low, 10.0**high)


def _scale_spectrum(axes: Axes, chart: Chart, marks: Sequence[float]) -> None:
    """Marks are numbered as in their table. One that is too near the last number has only its line."""
    high = max(curve.x[-1] for curve in chart.curves)
    low = max(min(curve.x[0] for curve in chart.curves), min([*marks, high]) / _BELOW_MARKS)
    axes.set_xscale("log")
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    ticks = [digit * 10.0**power for power in powers for digit in ((1, 2, 5) if high < 1e3 * low else (1,))]
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    axes.set_xlim(low, high)
    top = max(peak_of(_drawable(curve.y[curve.x >= low])) for curve in chart.curves) or 1.0
    _scale_logarithmic(axes, top / _LOG_SPAN, top)
    numbered = 0.0
    for number, mark in enumerate(marks, 1):
        if low <= mark <= high:
            axes.axvline(mark, color=_PHASE, linewidth=0.7, linestyle=(0, (3, 3)), zorder=1)
            if mark > numbered * (high / low) ** 0.03:
                numbered, above = mark, axes.get_xaxis_transform()
                axes.text(mark, 1.015, str(number), transform=above, color=_INK, fontsize=7, ha="center")


def _scale_linear(axes: Axes, chart: Chart) -> str:
    """Keep noise flat and ticks short. Return the axis's label, which has any power of ten."""
    low, high = axes.get_ylim()
    middle, size = (low + high) / 2, max(abs(low), abs(high))
    half = max(high - low, _LEAST_SPAN * size, 10 * chart.resolution) / 2
    axes.set_ylim(middle - half, middle + half)
    size = max(size, half)
    power = 0 if 0.01 <= size < 1e5 else 3 * math.floor(math.log10(size) / 3)
    axes.yaxis.set_major_formatter(FuncFormatter(lambda tick, _: _tick_text(tick / 10.0**power)))
    return f"{power_of_ten(power)} {chart.unit}" if power else chart.unit


def _tick_text(value: float) -> str:
    return f"{round(value, 9) + 0.0:.7g}".replace("-", "−")
