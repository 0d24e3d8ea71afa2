"""What a section of the report holds, before it is drawn."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from onorbit.base.arrays import Array
from onorbit.model.description import SCOPE
from onorbit.results.report.markup import Cell, Table

# The first three are red, green and blue, as x, y and z are drawn in robotics.
COLORS = ("#d1495b", "#2a9d6f", "#2f6fc4", "#e69f00", "#8456b8", "#19a7bd", "#8c5a3c", "#4d5563")
NAVY, GREY = "#1f3f77", "#c3c9d1"  # of a curve that is alone, and of those for which no colour is left


@dataclass(frozen=True, eq=False)
class Curve:
    label: str
    x: Array
    y: Array
    color: str = NAVY
    bound: tuple[Array, Array] | None = None  # times, and the half-width of a band round zero that it should keep to
    times: Array | None = None  # of a path's points

    @property
    def peak(self) -> float:
        return peak_of(self.y)

    @property
    def change(self) -> float:
        """From its lowest to its highest. It is NaN if any value is."""
        return float(np.ptp(self.y))


@dataclass(frozen=True)
class Chart:
    title: str
    unit: str
    curves: tuple[Curve, ...]
    resolution: float = 0.0  # smaller changes are rounding or the integrator's error
    is_magnitude: bool = False  # never negative, so it may be drawn on a logarithmic axis
    plane: tuple[str, str] | None = None  # of a path: what runs across and up. Otherwise x is time
    frequencies: tuple[float, ...] | None = None  # of a spectrum: those to mark, in Hz

    @property
    def quantity(self) -> str:
        return f"{self.title} ({self.unit})" if self.unit else self.title

    @property
    def change(self) -> float:
        across = [np.ptp(curve.x) for curve in self.curves] if self.plane else []
        return float(np.max([*across, *(curve.change for curve in self.curves)]))

    @property
    def is_steady(self) -> bool:
        """Whether a plot would show only flat lines, or noise blown up to look like motion."""
        return len(self.curves[0].x) > 1 and self.change < self.resolution

    def denoised(self, value: float) -> float:
        return 0.0 if abs(value) < self.resolution else value


@dataclass(frozen=True)
class Section:
    title: str
    caption: str
    charts: Sequence[Chart]
    table: Table | None = None
    needs: str = ""  # the topics without which it has no charts
    span: tuple[float, float] | None = None  # of time, if it is not the whole run's
    more_tables: Sequence[Table] = ()
    warnings: Sequence[str] = ()


def peak_of(values: Array) -> float:
    return float(np.fmax.reduce(np.abs(values), initial=0.0))


def curve_of(label: str, points: Array) -> Curve:
    """`points` is (n, 2): time and value."""
    return Curve(label, points[:, 0], points[:, 1])


def colored(charts: Iterable[Chart], order: Sequence[str] | None = None) -> list[Chart]:
    """Give each label one colour in all the charts. The colours go to `order`, by default the largest curves."""
    charts = [chart for chart in charts if chart.curves]
    shares: dict[str, float] = {}  # of each chart's peak, summed
    for chart in charts:
        top = max(curve.peak for curve in chart.curves)
        for curve in chart.curves:
            share = curve.peak / top if chart.resolution < top < np.inf else 0.0
            shares[curve.label] = shares.get(curve.label, 0.0) + share
    if order is None:
        order = weightiest(shares)
    colors = dict(zip(order, COLORS if len(order) > 1 else [NAVY], strict=False))
    return [
        replace(chart, curves=tuple(replace(curve, color=colors.get(curve.label, GREY)) for curve in chart.curves))
        for chart in charts
    ]


def ranges_table(subject: str, charts: Iterable[Chart]) -> Table:
    """`subject` is what a curve's label names. Gaps in a curve are passed over."""
    rows: list[list[Cell]] = []
    for chart in charts:
        for curve in chart.curves:
            if len(known := curve.y[np.isfinite(curve.y)]):
                values = map(chart.denoised, (known.min(), known.max(), known[-1]))
                rows.append([curve.label, chart.quantity, *values])
    return Table("Ranges", (subject, "Quantity", "Lowest", "Highest", "Last"), rows)


def weightiest(weights: Mapping[str, float]) -> list[str]:
    """Return as many labels as there are colours, in their given order."""
    chosen = sorted(weights, key=lambda label: -weights[label])[: len(COLORS)]
    return [label for label in weights if label in chosen]


def short_labels(scoped: Collection[str]) -> dict[str, str]:
    """Leave out the model, where all the names have the same. A world's own joint has none."""
    is_shared = len({name.partition(SCOPE)[0] for name in scoped}) == 1
    return {name: (is_shared and name.partition(SCOPE)[2]) or name for name in scoped}
