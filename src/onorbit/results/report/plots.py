"""A plot as data, which plots.js draws in the browser with uPlot."""

import base64
import json
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from typing import Any, Literal

import numpy as np

from onorbit.base.arrays import Array

LARGEST = 1e100  # a value beyond it is not drawn
SHORT_LEVEL = 12  # characters, as in plots.js. An axis with a longer level has their numbers
_TIME_UNITS = (("days", 86400.0, 5), ("h", 3600.0, 5), ("s", 1.0, 0))  # name, size, from how many


@dataclass(frozen=True)
class Axis:
    """Values are in `unit`, and are shown so under the pointer. The ticks are in `tick_unit`, if there is one."""

    name: str = ""
    unit: str = ""
    is_named: bool = True  # whether its label has its name, as well as its unit
    span: tuple[float, float] | None = None  # by default, that of the values
    scale: Literal["linear", "log", "asinh"] = "linear"
    linear_within: float = 1.0  # of an asinh scale
    least_span: float = 0.0  # so that noise stays flat
    tick_unit: tuple[str, float] | None = None  # its name and size
    levels: Sequence[str] | None = None  # what 0, 1, ... stand for


@dataclass(frozen=True, eq=False)
class Series:
    """In a line, a marked line or a band, x rises. A path goes anywhere, and its ends are marked."""

    label: str
    x: Array
    y: Array
    color: str
    style: Literal["line", "faint", "marked", "path", "dots", "crosses", "band", "bound"] = "line"
    low: Array | None = None  # of a band or a bound, which y is the top of
    colors: Sequence[str] | None = None  # of each dot or cross
    details: Sequence[tuple[str, str, Array]] = ()  # more to show of each point: a name, a unit and the values


@dataclass(frozen=True)
class Plot:
    x: Axis
    y: Axis
    series: Sequence[Series]
    marks: Sequence[tuple[float, float]] = ()  # numbered spans of x. A dashed line marks the start of each
    limits: Sequence[float] = ()  # dashed lines at these y
    is_to_scale: bool = False  # whether a metre is as long across as up
    is_of_run: bool = False  # whether x is the run's time. Such plots show its events, and zoom together


def time_axis(span: tuple[float, float]) -> Axis:
    return Axis("time", "s", span=span, tick_unit=time_unit(span[1] - span[0]))


def time_unit(span: float) -> tuple[str, float]:
    """Return the name of the unit that suits this many seconds, and its size."""
    return next((name, size) for name, size, least in _TIME_UNITS if max(span, 0) >= size * least)


def plot_html(plot: Plot) -> str:
    arrays: dict[str, int] = {}  # curves often share their times

    def plain(thing: Any) -> Any:
        if isinstance(thing, np.ndarray):
            return arrays.setdefault(_packed(thing), len(arrays))
        return (
            thing.item() if isinstance(thing, np.generic) else {k: v for k, v in vars(thing).items() if v is not None}
        )

    keys = escape(json.dumps(plot, default=plain, ensure_ascii=False, separators=(",", ":")))
    return f'<div class="plot" role="img" data-plot="{keys}" data-arrays="{" ".join(arrays)}"></div>'


def _packed(values: Array) -> str:
    """Its first character is the bytes of each number: 4 where that keeps seven digits, and shows how they change."""
    values = np.where(np.abs(values) < LARGEST, values, np.nan).astype("<f8")
    sizes = np.abs(known := values[np.isfinite(values)])
    is_short = not known.size or (
        sizes.min(where=sizes > 0, initial=1.0) > 1e-30 and sizes.max() <= min(1e30, 100 * np.ptp(known) or np.inf)
    )
    packed = values.astype("<f4") if is_short else values
    return f"{packed.itemsize}{base64.b64encode(packed.tobytes()).decode()}"
