"""The report's section on joints, and a closer look at their motion where that is a small part of the run."""

from collections.abc import Iterator

import numpy as np

from onorbit.results.recording import Recording
from onorbit.results.report.markup import Cell, Table
from onorbit.results.report.motion import attitude_charts
from onorbit.results.report.sections import Chart, Section, colored, curve_of, peak_of, short_labels, weightiest
from onorbit.results.report.tracks import Tracks
from onorbit.results.run_info import RunInfo

EFFORT_UNITS = {"rad": "N·m", "m": "N"}
_FIELDS = ("position", "velocity", "effort")
_RESOLUTION = 1e-12  # in the unit of each
_LEAST_TRAVEL = 1e-3  # rad or m, for a closer look
_STILL = 0.01  # of the longest travel: a joint that has moved less has not yet begun
_BRIEF, _MARGIN = 0.25, 0.15  # the motion's share of the run at most, and the share of it that is added at each end


def joint_sections(recording: Recording, tracks: Tracks) -> Iterator[Section]:
    info = recording.info
    if not info.joint_units:
        return
    caption = "Effort is what each joint's servo or brake applies."
    yield Section("Joints", caption, _charts(info, tracks), _ranges(info, tracks), needs="/joint_states")
    if span := _brief_motion(tracks):
        close = Tracks(recording, span)
        caption = f"From {span[0]:,.6g} to {span[1]:,.6g} s, enlarged. The turn counts from the start of this span."
        yield Section(
            "While the joints move", caption, [*_charts(info, close), *attitude_charts(info, close)], span=span
        )


def _charts(info: RunInfo, tracks: Tracks) -> list[Chart]:
    charts, labels = [], short_labels(tracks.joints)
    units_used = {info.joint_units[name] for name in tracks.joints}
    for unit in (unit for unit in EFFORT_UNITS if unit in units_used):
        kind = "Joint" if len(units_used) == 1 else {"rad": "Turning joints'", "m": "Sliding joints'"}[unit]
        columns = {labels[name]: column for column, name in enumerate(tracks.joints) if info.joint_units[name] == unit}
        group = []
        for field, field_unit in zip(_FIELDS, (unit, f"{unit}/s", EFFORT_UNITS[unit]), strict=True):
            points = tracks[f"joint_{field}"][""]
            curves = tuple(curve_of(label, points[:, column]) for label, column in columns.items())
            group.append(Chart(f"{kind} {field}", field_unit, curves, _RESOLUTION))
        charts += colored(group, weightiest({curve.label: np.nan_to_num(curve.change) for curve in group[0].curves}))
    return charts


def _ranges(info: RunInfo, tracks: Tracks) -> Table:
    rows: list[list[Cell]] = []
    for column, (name, label) in enumerate(short_labels(tracks.joints).items()):
        position, velocity, effort = (tracks[f"joint_{field}"][""][:, column, 1] for field in _FIELDS)
        units = f"{info.joint_units[name]}, {EFFORT_UNITS[info.joint_units[name]]}"
        *extremes, speed, load = tracks.peaks.joints.get(name, (None, None, 0.0, 0.0))
        reached = np.append(position, [each for each in extremes if each is not None])
        peaks = max(peak_of(velocity), speed), max(peak_of(effort), load)
        rows.append([label, units, reached.min(), reached.max(), position[-1], *peaks])
    return Table(
        "Ranges and peaks", ("Joint", "Units", "Lowest", "Highest", "Final", "Peak speed", "Peak effort"), rows
    )


def _brief_motion(tracks: Tracks) -> tuple[float, float] | None:
    if not tracks.joints:
        return None
    times, positions = np.moveaxis(tracks["joint_position"][""], -1, 0)
    travel = np.ptp(positions, axis=0).max()
    if not _LEAST_TRAVEL < travel < np.inf:
        return None
    has_begun, has_not_ended = (np.abs(positions - positions[end]) > _STILL * travel for end in (0, -1))
    # A long run keeps few points, so the motion reaches to the still ones on both sides.
    before, after = np.nonzero(has_begun)[0][0] - 1, np.nonzero(has_not_ended)[0][-1] + 1
    start, end, first, last = times[before].min(), times[after].max(), times[0, 0], times[-1, 0]
    if not 0 < end - start < _BRIEF * (last - first):
        return None
    margin = _MARGIN * (end - start)
    digits = 1 - int(np.floor(np.log10(margin)))
    return max(first, round(start - margin, digits)), min(last, round(end + margin, digits))
