"""Chooses how a section's chart is plotted: its scales, and which of its curves are drawn."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from onorbit.base.arrays import Array
from onorbit.results.report.plots import LARGEST, Axis, Plot, Series, time_axis
from onorbit.results.report.sections import GREY, Chart, Curve, peak_of

MAX_GREY = 24  # curves drawn behind the coloured ones
_LOG_FROM, _LOG_SPAN = 100.0, 1e6  # ratios: of peaks that call for a logarithmic axis, and of that axis at most
_MAX_PHASES = 40  # that are marked
_BELOW_MARKS = 10.0  # a spectrum begins at most so many times below its first mark


@dataclass(frozen=True)
class TimeAxis:
    span: tuple[float, float]  # s
    phases: Sequence[tuple[float, float]] = ()  # from and to


def plot_of(chart: Chart, time: TimeAxis) -> Plot:
    grey = sorted((curve for curve in chart.curves if curve.color == GREY), key=lambda curve: -curve.peak)
    in_color = [curve for curve in chart.curves if curve.color != GREY]
    series = [each for curve in (*grey[:MAX_GREY], *in_color) for each in _series(curve, bool(chart.plane))]
    if chart.plane:
        across, up = (Axis(name, "m", least_span=10 * chart.resolution) for name in chart.plane)
        return Plot(across, up, series, is_to_scale=True)
    up = Axis(unit=chart.unit, least_span=10 * chart.resolution)
    if chart.frequencies is not None:
        return _spectrum(chart, chart.frequencies, up, series)
    if bounds := [curve.bound[1] for curve in chart.curves if curve.bound]:
        up = _for_errors(up, np.concatenate(bounds), np.concatenate([curve.y for curve in chart.curves]))
    elif chart.is_magnitude:
        up = _for_magnitudes(up, [*in_color, *grey[:1]], chart.resolution)
    return Plot(
        time_axis(time.span), up, series, time.phases if 1 < len(time.phases) <= _MAX_PHASES else (), is_of_run=True
    )


def _series(curve: Curve, is_path: bool) -> Iterator[Series]:
    """Thinning repeats a point that is both the lowest and the highest of its span."""
    if curve.bound:
        times, width = curve.bound
        yield Series(f"3σ of {curve.label}", times, width, curve.color, "bound", -width)
    if is_path:
        details = [] if curve.times is None else [("time", "s", curve.times)]
        yield Series(curve.label, curve.x, curve.y, curve.color, "path", details=details)
    else:
        is_new = np.append(True, (np.diff(curve.x) != 0) | (np.diff(curve.y) != 0))
        yield Series(
            curve.label, curve.x[is_new], curve.y[is_new], curve.color, "faint" if curve.color == GREY else "line"
        )


def _for_errors(axis: Axis, bounds: Array, errors: Array) -> Axis:
    """A filter starts far less sure than it ends, so beyond its usual bound the axis is logarithmic."""
    known = bounds[np.isfinite(bounds) & (bounds > 0)]
    top = min(max(peak_of(known), peak_of(errors)), LARGEST)
    if known.size and top > 10 * (usual := float(np.median(known))):
        return replace(axis, scale="asinh", linear_within=10.0 ** math.floor(math.log10(usual)), span=(-top, top))
    return axis


def _for_magnitudes(axis: Axis, curves: Sequence[Curve], resolution: float) -> Axis:
    peaks = [curve.peak for curve in curves if resolution < curve.peak < LARGEST]
    peaks = [peak for peak in peaks if peak * _LOG_SPAN > max(peaks)]
    if peaks and max(peaks) > _LOG_FROM * min(peaks):
        return _logarithmic(axis, min(peaks) / 10, max(peaks))
    return replace(axis, span=(-0.02 * max(peaks), 1.08 * max(peaks))) if peaks else axis


def _logarithmic(axis: Axis, least: float, most: float) -> Axis:
    low, high = math.floor(math.log10(least)), math.ceil(math.log10(most * 1.2))
    return replace(axis, scale="log", span=(10.0**low, 10.0**high))


def _spectrum(chart: Chart, marks: Sequence[float], up: Axis, series: Sequence[Series]) -> Plot:
    high = max(curve.x[-1] for curve in chart.curves)
    low = max(min(curve.x[0] for curve in chart.curves), min([*marks, high]) / _BELOW_MARKS)
    top = max(peak_of(curve.y[(curve.x >= low) & (curve.y < LARGEST)]) for curve in chart.curves) or 1.0
    across = Axis("frequency", "Hz", span=(low, high), scale="log")
    return Plot(across, _logarithmic(up, top / _LOG_SPAN, top), series, [(mark, mark) for mark in marks])
