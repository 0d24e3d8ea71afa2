"""The report's section on how well the standard controllers met their targets."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from onorbit.parts.topics import STATUS_QUANTITY
from onorbit.results.events import controller_name
from onorbit.results.recording import Recording
from onorbit.results.report.sections import Chart, Curve, Section, colored, curve_of, ranges_table
from onorbit.results.report.thinning import Thinned
from onorbit.results.report.tracks import pieces_of

_DEGREES = 180 / math.pi
_RESOLUTION = 1e-9  # in each chart's unit


@dataclass(frozen=True)
class _Plotted:
    field: str  # of a status
    title: str
    unit: str = ""
    scale: float = 1.0  # from the field's unit
    beside: str = "active"  # only in a status that has this field too, since one name can mean two things


# The two of a pair are the same where the goal is a path that the reference keeps up with.
_POSITIONS = (
    _Plotted("position_error", "Distance from the goal", "m"),
    _Plotted("tracking_error", "Tracking error: position", "m"),
)
_ANGLES = (
    _Plotted("angle_error", "Angle from the goal", "deg", _DEGREES),
    _Plotted("tracking_angle_error", "Tracking error: angle", "deg", _DEGREES),
)
_PLOTTED = (
    *_POSITIONS,
    *_ANGLES,
    _Plotted("facing_error", "Angle from what it faces", "deg", _DEGREES),
    _Plotted("client_distance", "Distance from the client", "m"),
    _Plotted("passive_safety", "Closest approach if thrust ended", "m"),
    _Plotted("delta_v", "Δv of the burns", "m/s"),
    _Plotted("spin_error", "Spin still to be damped", "deg/s", _DEGREES, beside="momentum"),
    _Plotted("force", "Commanded force", "N", beside="saturated"),
    _Plotted("torque", "Commanded torque", "N·m", beside="saturated"),
    _Plotted("base_turn", "Turn that the arm would give a free base", "deg", _DEGREES),
    _Plotted("least_singular_value", "Least singular value, which is 0 at a singularity"),
    _Plotted("force", "Force at the wrist", "N", beside="deflection"),
    _Plotted("deflection", "Deflection", "m"),
    _Plotted("markers_seen", "Markers seen"),
    _Plotted("residual", "Residual of the marker fit", "pixels"),
)
_CAPTION = (
    "Each controller while it is active. Tracking errors are measured from the reference that leads to its goal. "
    "A controller that flies on estimates reports what it believes. Commanded forces and torques leave out a main "
    "engine, and take no account of an empty tank. Actuators shows what was delivered."
)


def control_sections(recording: Recording) -> Iterator[Section]:
    """Yield the section if any controller's status was recorded."""
    curves = _curves(recording)
    charts = colored(Chart(k.title, k.unit, tuple(curves[k]), _RESOLUTION, is_magnitude=True) for k in _PLOTTED)
    if charts:
        yield Section("Control", _CAPTION, charts, ranges_table("Controller", charts))


def _curves(recording: Recording) -> dict[_Plotted, list[Curve]]:
    thinned: dict[tuple[_Plotted, str], Thinned] = defaultdict(Thinned)
    for piece in pieces_of(recording, [STATUS_QUANTITY]):
        status = dict(zip(piece.topic.subjects, piece["values"].T, strict=True))
        label = controller_name(piece)
        has_run = (status["active"] > 0) & (piece.time > 0)
        for plotted in (each for each in _PLOTTED if each.field in status and each.beside in status):
            values = np.where(has_run & np.isfinite(status[plotted.field]), status[plotted.field], np.nan)
            thinned[plotted, label].add(piece.time, plotted.scale * values[:, None])
    curves = defaultdict(list)
    for (plotted, label), kept in thinned.items():
        if (curve := curve_of(label, kept.points[:, 0])).peak > _RESOLUTION:
            curves[plotted].append(curve)
    for to_goal, to_reference in (_POSITIONS, _ANGLES):
        if len(curves[to_goal]) == len(curves[to_reference]) and all(map(_same, curves[to_goal], curves[to_reference])):
            curves[to_goal] = []
    return curves


def _same(one: Curve, other: Curve) -> bool:
    return one.y.shape == other.y.shape and np.allclose(one.y, other.y, atol=_RESOLUTION, equal_nan=True)
