"""The report's section on thrusters, propellant and reaction wheels."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from onorbit.model.description import SCOPE
from onorbit.results.recording import Recording
from onorbit.results.report.plots import Chart, Curve
from onorbit.results.report.sections import Section, Table
from onorbit.results.report.thinning import Thinned

# By a topic's quantity: the field, title and unit of each chart.
_CHARTS = {
    "thruster_state": (
        ("setpoint", "Thruster setpoint", ""),
        ("thrust", "Thrust", "N"),
        ("rpm", "Propeller speed", "rpm"),
    ),
    "propellant": (("data", "Propellant", "kg"),),
    "wheel_states": (("velocity", "Wheel speed", "rad/s"), ("effort", "Wheel torque", "N·m")),
}
_CAPTION = "A rocket's thrust is its mean since the sample before."


def actuator_sections(recording: Recording) -> Iterator[Section]:
    """Yield the section if any of its topics was recorded."""
    curves = _curves(recording)
    charts, rows = [], list[list[str | float]]()
    for field, title, unit in (chart for group in _CHARTS.values() for chart in group):
        shown = [curve for curve in curves[title] if field != "rpm" or curve.y.any()]
        if shown:
            charts.append(Chart(title, unit, tuple(shown)))
        quantity = f"{title} ({unit})" if unit else title
        if field != "setpoint":
            rows += [[curve.label, quantity, curve.y.min(), curve.y.max(), curve.y[-1]] for curve in shown]
    if charts:
        table = Table("Ranges", ("Actuator", "Quantity", "Lowest", "Highest", "Final"), rows)
        yield Section("Actuators", _CAPTION if curves["Thrust"] else "Each actuator's state.", "", charts, table)


def _curves(recording: Recording) -> dict[str, list[Curve]]:
    """Return the curves of each chart, by its title."""
    thinned: dict[tuple[str, tuple[str, ...]], Thinned] = defaultdict(Thinned)
    if names := [name for name, topic in recording.topics.items() if topic.quantity in _CHARTS]:
        for piece in recording.pieces(names):
            for field, title, _ in _CHARTS[piece.topic.quantity]:
                thinned[title, piece.topic.subjects].add(piece.time, piece[field])
    curves = defaultdict(list)
    for (title, subjects), kept in thinned.items():
        for subject, points in zip(subjects, kept.points.swapaxes(0, 1), strict=True):
            label = subject.partition(SCOPE)[2] if len(recording.info.models) == 1 else subject
            time, values = points.T
            curves[title].append(Curve(label, time, values, float(np.nan_to_num(np.abs(values).max()))))
    return curves
