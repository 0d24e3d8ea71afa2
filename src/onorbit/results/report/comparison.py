"""The report's section that lays a run over the variants that its scenario's `compare` names."""

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial

import numpy as np

from onorbit.base.arrays import Array
from onorbit.results.recording import Recording
from onorbit.results.report.flexure import COMPARISON_CAPTION, Vibrations, compared_charts
from onorbit.results.report.joints import EFFORT_UNITS
from onorbit.results.report.markup import Cell, Table
from onorbit.results.report.motion import EULER_ANGLES, euler_angles_suit
from onorbit.results.report.sections import Chart, Curve, Section, colored, curve_of, peak_of
from onorbit.results.report.tracks import Tracks

MAX_MODELS, MAX_JOINTS = 3, 6  # those that differ most are shown
NOTABLE = 0.01  # of the largest value of its kind: a smaller difference gets no chart

_CAPTION = "What differs most between this run and its variants. Each variant has a report in its own subfolder."


def comparison_sections(
    recording: Recording, variants: Mapping[str, Recording], tracks: Tracks, vibrations: Vibrations
) -> Iterator[Section]:
    if not variants:
        return
    own_name = name_beside(variants, recording)
    runs = {own_name: tracks} | {name: Tracks(each) for name, each in variants.items()}
    bending = {own_name: vibrations} | {name: Vibrations(each) for name, each in variants.items()}
    flexure = list(compared_charts(bending, {name: (recording.info.start_time, runs[name].end_time) for name in runs}))
    charts = colored([*_model_charts(runs), *_joint_charts(runs, recording.info.joint_units), *flexure], list(runs))
    peaks = _table("Recorded peaks", "Peak", list(runs), charts, lambda curve: curve.peak)
    finals = _table("Final values", "Final", list(runs), charts, lambda curve: float(curve.y[-1]))
    span = recording.info.start_time, max(each.end_time for each in runs.values())
    caption = _CAPTION + COMPARISON_CAPTION * bool(flexure)
    needs = "/centerOfMass/* or /joint_states, which must differ,"
    warnings = [f"{name}: {text}" for name in variants for text in bending[name].warnings()]
    yield Section("Comparison", caption, charts, peaks, needs, span, [finals], warnings)


def name_beside(variants: Collection[str], recording: Recording) -> str:
    return "as written" if recording.info.name in variants else recording.info.name


def _model_charts(runs: Mapping[str, Tracks]) -> Iterator[Chart]:
    def component(kind: str, model: str, axis: int, tracks: Tracks) -> Array | None:
        points = tracks[kind].get(model)
        return None if points is None else points[:, axis] - (0.0, points[0, axis, 1])

    models = list(next(iter(runs.values()))["position"])
    by_axis = euler_angles_suit(points for tracks in runs.values() for points in tracks["attitude"].values())
    turn, turn_axes = ("attitude", EULER_ANGLES) if by_axis else ("angle", ["from its start"])
    for kind, title, unit, axes in (
        (turn, "turn of the base", "deg", turn_axes),
        ("position", "drift of the centre of mass", "m", "xyz"),
    ):
        charts = [
            _chart(f"{model}: {title}, {name}", unit, runs, partial(component, kind, model, axis))
            for model in models
            for axis, name in enumerate(axes)
        ]
        yield from _most_different(charts, 3 * MAX_MODELS)


def _joint_charts(runs: Mapping[str, Tracks], units: Mapping[str, str]) -> Iterator[Chart]:
    def values(field: str, joint: str, tracks: Tracks) -> Array | None:
        return tracks[f"joint_{field}"][""][:, tracks.joints.index(joint)] if joint in tracks.joints else None

    joints = next(iter(runs.values())).joints
    for field, shown_units in (
        ("effort", {joint: EFFORT_UNITS[units[joint]] for joint in joints}),
        ("position", units),
    ):
        charts = [_chart(f"{name}: {field}", shown_units[name], runs, partial(values, field, name)) for name in joints]
        yield from _most_different(charts, MAX_JOINTS)


def _chart(title: str, unit: str, runs: Mapping[str, Tracks], pick: Callable[[Tracks], Array | None]) -> Chart:
    picked = {name: pick(tracks) for name, tracks in runs.items()}
    return Chart(title, unit, tuple(curve_of(name, points) for name, points in picked.items() if points is not None))


def _most_different(charts: list[Chart], count: int) -> list[Chart]:
    def difference(chart: Chart) -> float:
        first, *others = chart.curves
        return max((peak_of(np.interp(first.x, other.x, other.y) - first.y) for other in others), default=0.0)

    scale = max((curve.peak for chart in charts for curve in chart.curves), default=0.0)
    chosen = sorted(charts, key=difference, reverse=True)[:count]
    return [chart for chart in charts if chart in chosen and difference(chart) > NOTABLE * scale]


def _table(title: str, word: str, runs: list[str], charts: list[Chart], value: Callable[[Curve], float]) -> Table:
    rows: list[list[Cell]] = []
    for chart in (chart for chart in charts if chart.frequencies is None):
        values = {curve.label: value(curve) for curve in chart.curves}
        rows.append([chart.quantity, *(values.get(name, "") for name in runs)])
    return Table(title, ["Quantity", *(f"{word}, {name}" for name in runs)], rows, has_wide_cells=True)
