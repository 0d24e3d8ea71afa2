"""The report's section on estimators: each true error, inside the 3σ that its estimator claims."""

import math
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from onorbit.parts.topics import ERRORS_QUANTITY
from onorbit.results.recording import Recording
from onorbit.results.report.markup import Cell, Table
from onorbit.results.report.sections import COLORS, Chart, Curve, Section
from onorbit.results.report.thinning import Thinned
from onorbit.results.report.tracks import pieces_of
from onorbit.results.topic_data import RecordedTopic

_DEGREES = 180 / math.pi
_ERROR_COUNT = 12  # of the pose and twist, which come first
_PARTS = {  # title, unit, and the scale from SI
    "position": ("position", "m", 1.0),
    "velocity": ("velocity", "m/s", 1.0),
    "angle": ("attitude", "deg", _DEGREES),
    "spin": ("angular velocity", "deg/s", _DEGREES),
    "ratio": ("moment of inertia over ixx", "", 1.0),
    "center": ("centre of mass", "m", 1.0),
}
_CAPTION = (
    "Each estimate minus the truth, inside its ±3σ band, while the estimator is on. Errors are in world axes, except "
    "that inertia and centre of mass are in the target's. A consistent filter keeps about 99.7 % of its errors inside "
    "the band, and their root mean square is about 1σ."
)
_HEADINGS = ("Estimator", "Error of", "Inside 3σ (%)", "Root mean square (σ)", "Last error", "Last 3σ")


def estimate_sections(recording: Recording) -> Iterator[Section]:
    thinned: dict[RecordedTopic, Thinned] = defaultdict(Thinned)
    sums: dict[RecordedTopic, np.ndarray] = {}  # by error: how many were judged, how many inside, and their squares
    last: dict[RecordedTopic, np.ndarray] = {}  # its last row that has an estimate
    for piece in pieces_of(recording, [ERRORS_QUANTITY]):
        thinned[piece.topic].add(piece.time, piece["data"])
        errors, sigmas = np.hsplit(piece["data"], 2)
        if (known := np.isfinite(errors[:, :_ERROR_COUNT]).any(axis=1)).any() or piece.topic not in last:
            last[piece.topic] = piece["data"][-1 - np.argmax(known[::-1])]
        is_judged = np.isfinite(errors) & (sigmas > 0)
        sizes = np.abs(np.divide(errors, sigmas, out=np.zeros_like(errors), where=is_judged))
        sums[piece.topic] = sums.get(piece.topic, 0) + np.sum([is_judged, is_judged & (sizes <= 3), sizes**2], axis=1)
    charts, rows = [], []
    for topic, kept in thinned.items():
        name, points = topic.name.removeprefix("/control/").removesuffix("/errors"), kept.points
        for part, (title, unit, scale) in _PARTS.items():
            columns = [at for at, subject in enumerate(topic.subjects) if subject.startswith(f"{part}.")]
            if not np.isfinite(points[:, columns, 1]).any():
                continue
            curves = []
            for at in columns:
                axis, error, sigma = topic.subjects[at][-1], points[:, at], points[:, at + len(topic.subjects)]
                bound = sigma[:, 0], 3 * scale * sigma[:, 1]
                curves.append(Curve(axis, error[:, 0], scale * error[:, 1], COLORS["xyz".index(axis)], bound))
            charts.append(Chart(f"{name}: error of the {title}", unit, tuple(curves)))
            count, inside, squares = sums[topic][:, columns].sum(axis=1)
            shares: list[Cell] = [100 * inside / count, math.sqrt(squares / count)] if count else ["", ""]
            error, sigma = (scale * np.linalg.norm(last[topic][np.add(columns, at)]) for at in (0, len(topic.subjects)))
            rows.append([name, f"{title} ({unit})" if unit else title, *shares, error, 3 * sigma])
    if charts:
        yield Section("Navigation", _CAPTION, charts, Table("Consistency", _HEADINGS, rows))
