"""The report's section on thrusters, propellant, reaction wheels and CMGs."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from onorbit.base.arrays import Array
from onorbit.model.description import SCOPE
from onorbit.results.recording import Recording
from onorbit.results.report.sections import Chart, Curve, Section, colored, curve_of, ranges_table, short_labels
from onorbit.results.report.thinning import Thinned
from onorbit.results.report.tracks import pieces_of
from onorbit.results.topic_data import TopicData

_SUM, _IMPULSE, _THRUST, _SETPOINT, _SPEED = "Summed thrust", "Impulse", "Thrust", "Setpoint", "Propeller speed"
_SINGULARITY = "CMG singularity measure"
_CMG_CAPTION = (
    "Where the singularity measure is 0, the CMGs can give no torque about some axis. "
    "Their momentum is in the root link's axes."
)
# By a topic's quantity: the title, unit and field of each chart. The charts of a topic share their colours.
_CHARTS = {
    "thruster_state": ((_THRUST, "N", "thrust"), (_SETPOINT, "", "setpoint"), (_SPEED, "rpm", "rpm")),
    "magnetorquer_states": (("Dipole", "A·m²", "data"),),
    "propellant": (("Propellant", "kg", "data"),),
    "wheel_states": (("Wheel speed", "rad/s", "velocity"), ("Wheel torque", "N·m", "effort")),
    "cmg_singularity": ((_SINGULARITY, "", "data"),),
    "cmg_momentum": (("CMG momentum", "N·m·s", "data"),),
    "cmg_states": (
        ("Gimbal angle", "rad", "position"),
        ("Gimbal rate", "rad/s", "velocity"),
        ("Gimbal torque", "N·m", "effort"),
    ),
}
_MAX_ROCKETS = 4  # in one chart of thrust: the pulses of more hide one another
_RESOLUTION = 1e-12  # in each chart's unit


def actuator_sections(recording: Recording) -> Iterator[Section]:
    """Yield the section if any of its topics was recorded."""
    curves = _curves(recording)
    curves[_SPEED] = [curve for curve in curves[_SPEED] if curve.peak]

    def chart(title: str, unit: str) -> Chart:
        return Chart(title, unit, tuple(curves[title]), _RESOLUTION)

    groups = [[chart(title, unit) for title, unit, _ in group] for group in _CHARTS.values()]
    groups[0].append(chart(_IMPULSE, "N·s"))
    charts = [each for group in groups for each in colored(group)]
    table = ranges_table("Actuator", (each for each in charts if each.title != _SETPOINT))
    if len(curves[_THRUST]) > _MAX_ROCKETS and not curves[_SPEED]:
        charts = [*colored([chart(_SUM, "N")]), *(each for each in charts if each.title not in (_THRUST, _SETPOINT))]
    caption = "A rocket's thrust is its mean since the sample before. Impulse adds up the size of the thrust."
    captions = [caption] * bool(curves[_THRUST]) + [_CMG_CAPTION] * bool(curves[_SINGULARITY])
    if charts:
        yield Section("Actuators", " ".join(captions), charts, table)


def _curves(recording: Recording) -> dict[str, list[Curve]]:
    """Return the curves of each chart, by its title."""
    thinned: dict[tuple[str, tuple[str, ...]], Thinned] = defaultdict(Thinned)
    impulses: dict[str, _Impulse] = defaultdict(_Impulse)
    for piece in pieces_of(recording, _CHARTS):
        subjects = piece.topic.subjects
        for title, _, field in _CHARTS[piece.topic.quantity]:
            thinned[title, subjects].add(piece.time, piece[field].reshape(len(piece.time), -1))
        if piece.topic.quantity == "thruster_state":
            model = subjects[0].partition(SCOPE)[0]
            thinned[_SUM, (model,)].add(piece.time, np.abs(piece["thrust"]).sum(axis=1, keepdims=True))
            thinned[_IMPULSE, subjects].add(piece.time, impulses[piece.topic.name].through(piece))
    labels = short_labels({subject for title, subjects in thinned if title != _SUM for subject in subjects})
    curves = defaultdict(list)
    for (title, subjects), kept in thinned.items():
        for subject, points in zip(subjects, kept.points.swapaxes(0, 1), strict=True):
            curves[title].append(curve_of(labels.get(subject, subject), points))
    return curves


class _Impulse:
    """Of one topic's thrusters, carried from piece to piece."""

    def __init__(self) -> None:
        self._time: float | None = None
        self._sums: Array | float = 0.0

    def through(self, piece: TopicData) -> Array:
        seconds = np.diff(piece.time, prepend=piece.time[0] if self._time is None else self._time)
        sums: Array = self._sums + np.cumsum(np.abs(piece["thrust"]) * seconds[:, None], axis=0)
        self._time, self._sums = piece.time[-1], sums[-1]
        return sums
