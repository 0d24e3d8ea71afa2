"""Draws one chart as SVG. Users' names never reach Matplotlib: titles and legends are HTML."""

import io
import math
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from numpy.typing import NDArray

# The first three are red, green and blue, as x, y and z are drawn in robotics.
_COLORS = ("#d1495b", "#2a9d6f", "#2f6fc4", "#e69f00", "#8456b8", "#19a7bd", "#8c5a3c", "#4d5563")
_ALONE, _INK, _GRID, _MUTED = "#1f3f77", "#4b5563", "#e8ebef", "#c3c9d1"
MAX_MUTED = 24  # curves drawn in grey behind the coloured ones
_LOG_FROM, _LOG_SPAN = 100.0, 1e8  # ratios: of peaks that call for a logarithmic axis, and of that axis at most
TIME_UNITS = (("days", 86400.0, 5), ("h", 3600.0, 5), ("min", 60.0, 60), ("s", 1.0, 0))  # name, size, from how many
_LARGEST = 1e100  # Matplotlib overflows on much more


@dataclass(frozen=True, eq=False)
class Curve:
    label: str
    x: NDArray[np.float64]
    y: NDArray[np.float64]
    weight: float = 0.0  # decides which of too many curves get a colour and a label


@dataclass(frozen=True)
class Chart:
    title: str
    unit: str
    curves: tuple[Curve, ...]
    is_magnitude: bool = False  # never negative, so it may be drawn on a logarithmic axis
    is_path: bool = False  # x is a distance, not time

    @property
    def ranked(self) -> tuple[dict[Curve, str], list[Curve]]:
        """The curves that get a colour, in their given order, and the others from the weightiest down."""
        by_weight = sorted(self.curves, key=lambda curve: -curve.weight)
        chosen = [curve for curve in self.curves if curve in by_weight[: len(_COLORS)]]
        return dict(zip(chosen, _COLORS if len(chosen) > 1 else [_ALONE], strict=False)), by_weight[len(_COLORS) :]


def draw(chart: Chart, is_wide: bool) -> bytes:
    width = 11.2 if is_wide else 5.4  # inches, as are the margins
    figure = Figure(figsize=(width, 2.7))
    axes = figure.add_axes((0.73 / width, 0.165, 1 - 0.87 / width, 0.77))
    coloured, others = chart.ranked
    span = max(curve.x[-1] - curve.x[0] for curve in coloured)
    unit, size = ("m", 1.0) if chart.is_path else next(each[:2] for each in TIME_UNITS if span >= each[1] * each[2])
    for curve, color in [*((curve, _MUTED) for curve in others[:MAX_MUTED]), *coloured.items()]:
        x, y = (np.where(np.abs(values) < _LARGEST, values, np.nan) for values in (curve.x / size, curve.y))
        axes.plot(x, y, color=color, linewidth=0.7 if color == _MUTED else 1.3, marker="o" * (len(x) == 1))
        if chart.is_path:
            axes.plot(x[0], y[0], "o", color=color, markerfacecolor="white", markersize=5)
            axes.plot(x[-1], y[-1], "o", color=color, markersize=4)
    if chart.is_path:
        axes.set_aspect("equal", adjustable="datalim")
    else:
        axes.margins(x=0)
    if chart.is_magnitude:
        _scale_magnitudes(axes, list(coloured))
    labels = ("y (m)", "x (m)") if chart.is_path else (f"time ({unit})", chart.unit)
    style_axes(axes, *labels)
    picture = io.BytesIO()
    FigureCanvasSVG(figure).print_svg(picture, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return picture.getvalue()


def _scale_magnitudes(axes: Axes, curves: list[Curve]) -> None:
    peaks = [curve.weight for curve in curves if 0 < curve.weight < _LARGEST]
    if peaks and max(peaks) > _LOG_FROM * min(peaks):
        low = math.floor(math.log10(max(min(peaks) / 10, max(peaks) / _LOG_SPAN)))
        high = math.ceil(math.log10(max(peaks) * 1.2))
        axes.set_yscale("log")
        # Plain labels: typesetting powers of ten would take longer than the rest of the report.
        powers = range(high, low - 1, -1 - (high - low) // 7)
        axes.set_yticks([10.0**power for power in powers], [f"1e{power}".replace("-", "−") for power in powers])
        axes.minorticks_off()
        axes.set_ylim(10.0**low, 10.0**high)
    elif peaks:
        axes.set_ylim(0, 1.08 * max(peaks))


def style_axes(axes: Axes, x_label: str, y_label: str) -> None:
    axes.set_xlabel(x_label, color=_INK, fontsize=8.5)
    axes.set_ylabel(y_label, color=_INK, fontsize=8.5)
    # Fixed places spare Matplotlib from measuring every label.
    axes.xaxis.set_label_coords(0.5, -0.125)
    axes.yaxis.set_label_coords(-0.54 / (axes.bbox.width / axes.figure.dpi), 0.5)
    axes.set_title("", y=1)
    axes.grid(color=_GRID, linewidth=0.8)
    axes.tick_params(length=0, pad=4, labelsize=8, labelcolor=_INK)
    axes.spines[:].set_visible(False)
    axes.locator_params(axis="x", nbins=7)
    if axes.get_yscale() == "linear":
        axes.locator_params(axis="y", nbins=6)
        axes.ticklabel_format(axis="y", scilimits=(-3, 5))
    for axis in (axes.xaxis, axes.yaxis):
        axis.get_offset_text().set(color=_INK, fontsize=8)
