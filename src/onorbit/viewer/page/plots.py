"""One chart of the run so far, with a choice of what it shows."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from onorbit.base.arrays import Array
from onorbit.viewer.colors import PALETTE
from onorbit.viewer.page.charts import Chart, charts
from onorbit.viewer.timeline import CONTACTS, ORBIT, THRUST, Moment, Timeline

POINTS = 400
_PEAK_VALUES = 400_000  # of a series, that are searched for peaks at each drawing
_SMALLEST_EXPONENT = -12  # below it lies only rounding
_EARLY = 0.1  # of a run
_LEAST_CHANGE = 0.01  # in any chart's unit, to be worth a look. A joint that is held gives way by less
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_AXIS_LENGTHS = (1, 1.5, 2, 3, 5, 7, 10)  # times a power of ten
_AXIS = {"stroke": "#aab", "grid": {"stroke": "#ffffff18"}, "ticks": {"stroke": "#ffffff30"}, "labelSize": 18}
_TIME_AXIS = _AXIS | {"label": "time (s)", "size": 30, "labelSize": 34}


class Plot:
    """The time axis is always given its range. Left to itself, viser takes a rebuilt chart's for a user's zoom."""

    def __init__(self, gui: Any, timeline: Timeline, is_growing: bool) -> None:
        self._is_growing = is_growing
        self._timeline, self._charts = timeline, {chart.title: chart for chart in charts(timeline)}
        first = liveliest(timeline, list(self._charts.values())).title if self._charts else None
        self._choice = gui.add_dropdown("Plot", list(self._charts) or ["Nothing"], initial_value=first)
        self._plot = gui.add_uplot(
            (np.zeros(1), np.zeros(1)), ({}, {}), scales=self._scales(), height=260, padding=(12, 16, 0, 4)
        )
        self._title, self._unit, self._time = "", "", math.nan  # as drawn

    def draw(self, moment: Moment) -> None:
        title = self._choice.value
        if title not in self._charts or (title, moment.time) == (self._title, self._time):
            return
        chart = self._charts[title]
        times, values = plotted(self._timeline, chart, moment.time)
        values, unit = readable(values, chart.unit)
        if title != self._title:
            style = {"width": 1.5, "points": {"show": False}}
            lines = [{"label": name, "stroke": PALETTE[n], **style} for n, name in enumerate(chart.curves)]
            self._plot.series = ({"label": "time"}, *lines)
        if unit != self._unit:
            self._plot.axes = (_TIME_AXIS, _AXIS | {"label": unit})
        if (scales := self._scales()) != self._plot.scales:
            self._plot.scales = scales
        self._plot.data = (times, *np.ascontiguousarray(values.T))
        self._title, self._unit, self._time = title, unit, moment.time

    def _scales(self) -> dict[str, Any]:
        """A live run's axis grows in jumps, since each change rebuilds the chart and ends a zoom."""
        start, end = self._timeline.span
        if self._is_growing or end == start:
            decade = 10.0 ** math.floor(math.log10(max(end - start, 1.0)))
            end = start + next(each * decade for each in _AXIS_LENGTHS if each * decade >= end - start)
        return {"x": {"time": False, "range": (start, end)}}


def liveliest(timeline: Timeline, offered: Sequence[Chart]) -> Chart:
    """Return the first chart that visibly changes early in the run, or else at any time, or else the first.

    The altitude comes last, since it changes whatever the craft do.
    """
    (start, end), of_craft = timeline.span, [chart for chart in offered if chart.key != ORBIT]
    for until, candidates in ((start + _EARLY * (end - start), of_craft), (end, offered)):
        for chart in candidates:
            if np.ptp(plotted(timeline, chart, until)[1], axis=0).max() > _LEAST_CHANGE:
                return chart
    return offered[0]


def plotted(timeline: Timeline, chart: Chart, until: float) -> tuple[Array, Array]:
    """Return at most `POINTS` times and values. A force's point is its peak since the one before."""
    series = timeline.series[chart.key]
    times, rows = series.rows
    count = min(series.index(until) + 1, len(times))
    has_peaks = chart.key in (THRUST, CONTACTS)
    chosen = _spread(count, max(POINTS, _PEAK_VALUES // max(rows[0].size, 1)) if has_peaks else POINTS)
    times, values = times[chosen], chart.values(times[chosen], rows[chosen])
    ends = _spread(len(times), POINTS)
    starts = np.concatenate([[0], ends[:-1] + 1])
    highest, lowest = np.maximum.reduceat(values, starts), np.minimum.reduceat(values, starts)
    return times[ends], np.where(highest >= -lowest, highest, lowest)


def readable(values: Array, unit: str) -> tuple[Array, str]:
    """Count small values in a power of 1000, since the chart's labels have only three decimals."""
    largest = float(np.abs(values).max(initial=0.0))
    if not 10.0**_SMALLEST_EXPONENT <= largest < 0.1:
        return values, unit
    exponent = 3 * math.floor(math.log10(largest) / 3)
    return values / 10.0**exponent, f"10{str(exponent).translate(_SUPERSCRIPTS)} {unit}"


def _spread(count: int, most: int) -> Any:
    """Return evenly spaced indices below `count`, with the first and the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)
