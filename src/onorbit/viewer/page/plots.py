"""One chart of the run so far, with a choice of what it shows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from onorbit.orbit.constants import KILOMETRE
from onorbit.orbit.geodetic import altitude
from onorbit.physics.samples import ORIENTATION, POSITION
from onorbit.viewer.page.marks import PALETTE, load_label
from onorbit.viewer.timeline import CONTACTS, JOINTS, LINKS, ORBIT, THRUST, Array, Timeline, rotated

POINTS = 400
_INK = {"stroke": "#aab", "grid": {"stroke": "#ffffff18"}, "ticks": {"stroke": "#ffffff30"}}


@dataclass(frozen=True)
class Chart:
    title: str
    curves: list[str]
    key: str  # of the series that it is drawn from
    values: Callable[[Array, Array], Array]  # (n, curves), of n times and that series' rows at them


def charts(timeline: Timeline) -> Iterator[Chart]:
    facts, series = timeline.scene.facts, timeline.series

    def in_groups(title: str, key: str, names: list[str]) -> Iterator[Chart]:
        for first in range(0, len(names) if key in series else 0, len(PALETTE)):
            part = slice(first, min(first + len(PALETTE), len(names)))
            span = f", {part.start + 1} to {part.stop}" if len(names) > len(PALETTE) else ""
            yield Chart(title + span, [name.partition("::")[2] for name in names[part]], key, partial(_columns, part))

    yield from in_groups("Joints (rad or m)", JOINTS, [joint.name for joint in facts.joints])
    for model in [model for model in facts.models if not model.marks_lvlh][:32]:
        yield Chart(f"{model.name}: position in LVLH (m)", [*"xyz"], LINKS, partial(_position, timeline, model.root))
        yield Chart(f"{model.name}: turn in LVLH (°)", [*"xyz"], LINKS, partial(_turn, timeline, model.root))
    yield from in_groups("Thrust (N)", THRUST, [thruster.name for thruster in facts.thrusters])
    for source in timeline.sources:
        yield Chart(f"{load_label(source)}: largest on a link", ["force (N)", "torque (N·m)"], source, _largest)
    if CONTACTS in series:
        yield Chart("Hardest contact (N)", ["force"], CONTACTS, lambda times, rows: _largest(times, rows)[:, 1:])
    if facts.has_earth:
        yield Chart("Altitude (km)", ["altitude"], ORBIT, lambda _, rows: altitude(rows[:, :3])[:, None] / KILOMETRE)


class Plot:
    def __init__(self, gui: Any, timeline: Timeline) -> None:
        self._timeline, self._charts = timeline, {chart.title: chart for chart in charts(timeline)}
        self._choice = gui.add_dropdown("Plot", list(self._charts) or ["Nothing"])
        self._plot = gui.add_uplot(
            (np.zeros(1), np.zeros(1)),
            ({}, {}),
            scales={"x": {"time": False}},
            axes=(_INK, _INK),
            height=240,
            padding=(12, 12, 0, 0),
        )
        self._drawn: tuple[str, float] = ("", 0.0)

    def draw(self, time: float) -> None:
        if (title := self._choice.value) not in self._charts or self._drawn == (title, time):
            return
        chart, series = self._charts[title], self._timeline.series[self._charts[title].key]
        (times, rows), count = series.rows, series.index(time) + 1
        chosen = np.unique(np.linspace(0, min(count, len(times)) - 1, POINTS).astype(int))
        if title != self._drawn[0]:
            curves = zip(chart.curves, PALETTE, strict=False)
            lines = [
                {"label": name, "stroke": color, "width": 1.5, "points": {"show": False}} for name, color in curves
            ]
            self._plot.series = ({"label": "time (s)"}, *lines)
        self._plot.data = (times[chosen], *np.ascontiguousarray(chart.values(times[chosen], rows[chosen]).T))
        self._drawn = title, time


def _columns(part: slice, times: Array, rows: Array) -> Array:
    return rows[:, part]


def _largest(times: Array, rows: Array) -> Array:
    return np.linalg.norm(rows.reshape(len(rows), -1, 2, 3), axis=-1).max(axis=1, initial=0.0)


def _lvlh(timeline: Timeline, times: Array) -> Array:
    if ORBIT not in timeline.series:
        return np.array([0.0, 0.0, 0.0, 1.0])
    return timeline.series[ORBIT].blended(times)[:, ORIENTATION]


def _position(timeline: Timeline, link: int, times: Array, rows: Array) -> Array:
    return rotated(_lvlh(timeline, times) * (-1, -1, -1, 1), rows[:, link, POSITION])


def _turn(timeline: Timeline, link: int, times: Array, rows: Array) -> Array:
    """The rotation vector from the first attitude, in lvlh's axes."""
    from scipy.spatial.transform import Rotation

    attitudes = Rotation.from_quat(_lvlh(timeline, times)).inv() * Rotation.from_quat(rows[:, link, ORIENTATION])
    return (attitudes * attitudes[0].inv()).as_rotvec(degrees=True)
