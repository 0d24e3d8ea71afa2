"""The report's section on how well the standard controllers met their targets."""

import math
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from onorbit.results.recording import Recording
from onorbit.results.report.plots import Chart, Curve
from onorbit.results.report.sections import Section, Table
from onorbit.results.report.thinning import Thinned
from onorbit.ros.control_topics import STATUS_QUANTITY

DEGREES = 180 / math.pi
# By a status's field: the chart's title, its unit, and that unit's count in the field's.
_CHARTS = {
    "position_error": ("Distance from the goal", "m", 1.0),
    "angle_error": ("Angle from the goal", "deg", DEGREES),
    "tracking_error": ("Tracking error: position", "mm", 1000.0),
    "tracking_angle_error": ("Tracking error: angle", "deg", DEGREES),
    "base_turn": ("Base's turn in reaction to the arm", "deg", DEGREES),
    "least_singular_value": ("Least singular value", "", 1.0),
    "force": ("Force at the wrist", "N", 1.0),
    "deflection": ("Deflection", "mm", 1000.0),
    "markers_seen": ("Markers seen", "", 1.0),
    "residual": ("Residual of the marker fit", "pixels", 1.0),
}
_CAPTION = (
    "Each controller while it is active. The goal is its target, and tracking errors are from the reference that leads"
    " there. An arm is at a singularity where its least singular value is zero."
)


def control_sections(recording: Recording) -> Iterator[Section]:
    """Yield the section if any controller's status was recorded."""
    curves = _curves(recording)
    charts, rows = [], list[list[str | float]]()
    for field, (title, unit, _) in _CHARTS.items():
        if shown := [curve for curve in curves[field] if curve.weight > 0]:
            charts.append(Chart(title, unit, tuple(shown), is_magnitude=True))
        for curve in shown:
            known = curve.y[np.isfinite(curve.y)]
            rows.append([curve.label, f"{title} ({unit})" if unit else title, known.min(), known.max(), known[-1]])
    if charts:
        table = Table("Ranges", ("Controller", "Quantity", "Lowest", "Highest", "Last"), rows)
        yield Section("Control", _CAPTION, "", charts, table)


def _curves(recording: Recording) -> dict[str, list[Curve]]:
    thinned: dict[tuple[str, str], Thinned] = defaultdict(Thinned)
    if names := [name for name, topic in recording.topics.items() if topic.quantity == STATUS_QUANTITY]:
        for piece in recording.pieces(names):
            status = dict(zip(piece.topic.subjects, piece["values"].T, strict=True))
            label = piece.topic.name.removeprefix("/control/").removesuffix("/status")
            for field in status.keys() & _CHARTS.keys():
                is_shown = (status["active"] > 0) & np.isfinite(status[field])
                values = np.where(is_shown, _CHARTS[field][2] * status[field], np.nan)
                thinned[label, field].add(piece.time, values[:, None])
    curves = defaultdict(list)
    for (label, field), kept in sorted(thinned.items()):
        time, values = kept.points[:, 0].T
        curves[field].append(Curve(label, time, values, float(np.nan_to_num(values).max())))
    return curves
