"""The report's sections on plumes, drives, users' parts and logged signals. It knows only their names and units."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from onorbit.parts.topics import DRIVE_SIGNAL, LOGGED, PLUME_SIGNAL, SIGNAL, TANK_SIGNAL
from onorbit.results.recording import Recording
from onorbit.results.report.sections import Chart, Curve, Section, colored, curve_of, ranges_table, short_labels
from onorbit.results.report.thinning import Thinned
from onorbit.results.report.tracks import pieces_of
from onorbit.results.topic_data import RecordedTopic

MAX_CHARTS, MAX_CURVES = 24, 12  # in a section, and of one signal
_SECTIONS = {
    PLUME_SIGNAL: (
        "Plumes",
        "Model",
        "Peaks and totals since time 0. They count every pulse, which the sampled wrenches may miss.",
    ),
    DRIVE_SIGNAL: ("Drives", "Joint", "All values are at the gearbox's output, except the motor's own motion."),
    TANK_SIGNAL: ("Tanks", "Tank", "Pressure is a fraction of its initial value. Displacement is in the link's axes."),
    SIGNAL: ("Own parts", "Part", "Each state, command and output that the parts declare."),
    LOGGED: ("Logged signals", "Signal", "As the controllers logged them."),
}
_USERS = (SIGNAL, LOGGED)  # these keep their own names, and are drawn even if they are steady
_RESOLUTION = 1e-12  # in each chart's unit


def signal_sections(recording: Recording) -> Iterator[Section]:
    for quantity, (title, subject, caption) in _SECTIONS.items():
        curves = _curves(recording, quantity)
        resolution = 0.0 if quantity in _USERS else _RESOLUTION
        charts = [
            chart
            for (name, unit), own in curves.items()
            for chart in colored([Chart(name, unit, tuple(own), resolution)])
        ]
        if len(charts) > MAX_CHARTS:
            caption += f" Only the first {MAX_CHARTS} are drawn, but the table has them all."
        if charts:
            yield Section(title, caption, charts[:MAX_CHARTS], ranges_table(subject, charts))


def _curves(recording: Recording, quantity: str) -> dict[tuple[str, str], list[Curve]]:
    """By name and unit, so that several parts of one class share their charts."""
    thinned: dict[RecordedTopic, Thinned] = {
        each: Thinned() for each in recording.topics.values() if each.quantity == quantity
    }
    are_long: dict[RecordedTopic, bool] = {}  # of those that have messages
    for piece in pieces_of(recording, [quantity]):
        values = piece["data"].reshape(len(piece.time), -1)
        are_long[piece.topic] = is_long = values.shape[1] > MAX_CURVES
        thinned[piece.topic].add(piece.time, np.linalg.norm(values, axis=1, keepdims=True) if is_long else values)
    owners = short_labels({topic.subjects[0].rpartition(".")[0] for topic in thinned})
    curves = defaultdict(list)
    for topic in (topic for topic in thinned if topic in are_long):
        owner, _, name = topic.subjects[0].rpartition(".")
        label, name = (owners[owner], name) if quantity != LOGGED else (topic.subjects[0],) * 2
        columns = thinned[topic].points.swapaxes(0, 1)
        for index, points in enumerate(columns):
            if np.isfinite(points[:, 1]).any():
                title = f"size of {name}" if are_long[topic] else name
                entry = f" [{index}]"
                if quantity not in _USERS:
                    title, entry = title.replace("_", " ").capitalize(), f" {'xyz'[index]}"
                curves[title, topic.unit].append(curve_of(label + entry * (len(columns) > 1), points))
    return curves
