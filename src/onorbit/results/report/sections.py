"""Chooses the report's charts and tables from what was recorded."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from onorbit.model.description import SCOPE
from onorbit.results.report.plots import Chart, Curve
from onorbit.results.report.tracks import Tracks
from onorbit.results.run_info import RunInfo

Points = NDArray[np.float64]  # (n, 2): time and value
_EFFORT_UNITS = {"rad": "N·m", "m": "N"}


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str | float]]


@dataclass(frozen=True)
class Section:
    title: str
    caption: str
    topics: str  # what must be recorded for it
    charts: Sequence[Chart]
    table: Table | None = None


def sections(info: RunInfo, tracks: Tracks) -> Iterator[Section]:
    yield _path(info, tracks)
    yield Section(
        "Base attitude",
        "The root link against LVLH: its turn since the start, about its own axes, and its angular velocity in LVLH's.",
        "/centerOfMass/*",
        [
            *_vector_charts("Turn", "deg", ("roll", "pitch", "yaw"), tracks["attitude"]),
            *_vector_charts("Angular velocity", "deg/s", "xyz", tracks["angular_velocity"]),
        ],
    )
    if info.joint_units:
        yield _joints(info, tracks)
    if info.wrench_sources:
        yield _disturbances(info, tracks)
    yield Section(
        "Momentum",
        "Of each whole model, in world axes. Angular momentum is about the model's centre of mass.",
        "/momentum/*",
        [
            *_vector_charts("Linear momentum", "kg·m/s", "xyz", tracks["linear_momentum"]),
            *_vector_charts("Angular momentum", "kg·m²/s", "xyz", tracks["angular_momentum"]),
        ],
    )
    if info.epoch is not None:
        charts = [
            Chart(title, unit, (_curve("", points[:, 0]),))
            for kind, title, unit in (("altitude", "Altitude", "km"), ("air_density", "Air density", "kg/m³"))
            for points in tracks[kind].values()
            if points[..., 1].any()
        ]
        yield Section("Orbit", "At LVLH's origin. Altitude is above the WGS-84 ellipsoid.", "/Orbit*", charts)


def _curve(label: str, points: Points) -> Curve:
    return Curve(label, points[:, 0], points[:, 1], _peak(points))


def _peak(points: Points) -> float:
    return float(np.fmax.reduce(np.abs(points[:, 1]), initial=0.0))


def _label(info: RunInfo, scoped: str) -> str:
    return scoped.partition(SCOPE)[2] if len(info.models) == 1 else scoped


def _vector_charts(
    title: str, unit: str, axes: Sequence[str], models: Mapping[str, NDArray[np.float64]]
) -> list[Chart]:
    """One model's components share a chart. Several models share one chart for each component."""
    if len(models) <= 1:
        return [Chart(title, unit, tuple(map(_curve, axes, points.swapaxes(0, 1)))) for points in models.values()]
    # Equal weights keep each model's colour the same in every chart.
    return [
        Chart(f"{title}, {axis}", unit, tuple(Curve(name, *points[:, index].T) for name, points in models.items()))
        for index, axis in enumerate(axes)
    ]


def _path(info: RunInfo, tracks: Tracks) -> Section:
    curves = []
    for name, points in tracks["path"].items():
        # The extremes of x and those of y, each as (time, x, y), merged in order of time.
        _, x, y = np.unique(np.concatenate([points[:, 0], points[:, 1][:, [0, 2, 1]]]), axis=0).T
        curves.append(Curve(name, y, x))
    plane = [Chart("In the x-y plane, from ○ to ●", "m", tuple(curves), is_path=True)] if curves else []
    axes = "x is radially outward, y along the track and z along the orbit's normal."
    caption = f"Each model's centre of mass. {axes if info.epoch else 'In free space, LVLH is at rest.'}"
    charts = [*plane, *_vector_charts("Position", "m", "xyz", tracks["position"])]
    return Section("Path in LVLH", caption, "/centerOfMass/*", charts)


def _joints(info: RunInfo, tracks: Tracks) -> Section:
    caption, charts, rows = "Effort is what each joint's servo applies.", [], []
    fields = [points for field in ("position", "velocity", "effort") for points in tracks[f"joint_{field}"].values()]
    for unit, kind in (("rad", "Turning joints"), ("m", "Sliding joints")):
        chosen = {
            index: _label(info, name) for index, name in enumerate(tracks.joints) if info.joint_units[name] == unit
        }
        if not chosen:
            continue
        travel = {index: float(np.nan_to_num(np.ptp(fields[0][:, index, 1]))) for index in chosen}
        units = {"position": unit, "velocity": f"{unit}/s", "effort": _EFFORT_UNITS[unit]}
        for (field, field_unit), points in zip(units.items(), fields, strict=True):
            curves = tuple(
                replace(_curve(label, points[:, index]), weight=travel[index]) for index, label in chosen.items()
            )
            charts.append(Chart(f"{kind}: {field}", field_unit, curves))
        for index, label in chosen.items():
            position, peaks = fields[0][:, index, 1], [_peak(points[:, index]) for points in fields[1:]]
            rows.append([label, f"{unit}, {units['effort']}", position.min(), position.max(), position[-1], *peaks])
    header = ("Joint", "Units", "Lowest", "Highest", "Final", "Peak speed", "Peak effort")
    return Section("Joints", caption, "/joint_states", charts, Table("Ranges and peaks", header, rows))


def _disturbances(info: RunInfo, tracks: Tracks) -> Section:
    charts, header, peaks = [], ["Link"], dict[str, dict[str, float]]()
    for source in info.wrench_sources:
        links = {_label(info, link): points for link, points in tracks[source].items()}
        for index, (part, unit) in enumerate((("force", "N"), ("torque", "N·m")) if links else ()):
            title = f"{source.replace('_', ' ').capitalize()} {part}"
            curves = [_curve(link, points[:, index]) for link, points in links.items()]
            charts.append(Chart(title, unit, tuple(curves), is_magnitude=True))
            header.append(f"{title} ({unit})")
            for curve in curves:
                peaks.setdefault(curve.label, {})[header[-1]] = curve.weight
    rows = [[link, *(found.get(column, "") for column in header[1:])] for link, found in peaks.items()]
    caption = "The size of the force on each link, and of the torque about its centre of mass."
    return Section("Disturbances", caption, "each link's wrench topics", charts, Table("Peaks", header, rows))
