"""The report's section on loads: their peaks, and a close-up of each of the hardest impacts."""

from collections.abc import Sequence
from html import escape

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.verdicts import NOT_PHYSICAL, WHY_NOT_PHYSICAL
from onorbit.results.report.markup import (
    Badge,
    Cell,
    Table,
    badge_html,
    figure_html,
    number_text,
    seconds_text,
    table_html,
)
from onorbit.results.report.plots import Axis, Plot, Series, time_unit
from onorbit.results.report.sections import NAVY
from onorbit.results.run_info import Impact, LoadPeak, PairLoad, RunLoads, RunPeaks

NOT_PHYSICAL_BADGE = Badge(NOT_PHYSICAL, "warning")

_SIDES = 4.0  # a close-up reaches this many widths of its peak, at half height, to each side
_SHORT_UNITS = (("µs", 1e-6), ("ms", 1e-3))
_CONTACT_HEADER = ("Peak force (N)", "At (s)", "Impulse (N·s)", "")


def loads_html(peaks: RunPeaks) -> str:
    """It is empty if nothing bore a load."""
    loads = peaks.loads or RunLoads()
    tables = [_pairs_table(loads), _links_table(peaks), _devices_table(loads), _joints_table(loads)]
    if not any(table.rows for table in tables):
        return ""
    caption = "The peaks over all substeps."
    caption += " A contact force is the sum of the magnitudes at all its points." * bool(peaks.contacts or loads.pairs)
    if any(NOT_PHYSICAL_BADGE in row for table in tables for row in table.rows):
        caption += f" Some are {NOT_PHYSICAL}: {WHY_NOT_PHYSICAL}."
    if loads.has_more_pairs:
        caption += f" Only the first {len(loads.pairs)} pairs of links that touched were followed."
    if loads.impact_count > len(loads.impacts):
        caption += f" Only the {len(loads.impacts)} hardest of {loads.impact_count:,} impacts are drawn."
    figures = "".join(map(_impact_html, loads.impacts))
    return f'<p>{escape(caption)}</p><div class="charts">{figures}</div>{"".join(map(table_html, tables))}'


def physical_mark(is_physical: bool) -> Cell:
    return "" if is_physical else NOT_PHYSICAL_BADGE


def _pairs_table(loads: RunLoads) -> Table:
    rows: list[list[Cell]] = [
        [" and ".join(pair.links), pair.peak, seconds_text(pair.time), pair.impulse, physical_mark(pair.physical)]
        for pair in sorted(loads.pairs, key=lambda pair: -pair.peak)
    ]
    return Table("Contacts between links", ("Links", *_CONTACT_HEADER), rows)


def _links_table(peaks: RunPeaks) -> Table:
    """It has the links whose sums the pairs do not give. A recording with no pairs is from before materials."""
    pairs, has_all = (peaks.loads.pairs, not peaks.loads.has_more_pairs) if peaks.loads else ((), False)
    rows: list[list[Cell]] = []
    for link, (force, time, impulse) in peaks.contacts.items():
        own = [pair for pair in pairs if link in pair.links]
        if len(own) > 1 or not has_all:
            rows.append([link, force, seconds_text(time), impulse, physical_mark(_are_physical(own))])
    return Table("All contacts of a link together", ("Link", *_CONTACT_HEADER), rows)


def _are_physical(pairs: Sequence[PairLoad]) -> bool:
    return bool(pairs) and all(pair.physical for pair in pairs)


def _devices_table(loads: RunLoads) -> Table:
    rows = [[one.subject, one.field.replace("_", " "), one.unit, *_cells(one)] for one in loads.devices if one.peak]
    return Table("Devices, as they measure", ("Device", "Load", "Unit", "Peak", "At (s)", ""), rows)


def _joints_table(loads: RunLoads) -> Table:
    both = zip(loads.joints[::2], loads.joints[1::2], strict=True)
    rows = [[force.subject, *_cells(force), *_cells(torque)] for force, torque in both if force.peak or torque.peak]
    header = ("Joint", "Peak force (N)", "At (s)", "", "Peak torque (N·m)", "At (s)", "")
    return Table("Joints, about their origins", header, rows)


def _cells(load: LoadPeak) -> list[Cell]:
    return [load.peak, seconds_text(load.time) if load.peak else "", physical_mark(load.physical)]


def _impact_html(impact: Impact) -> str:
    load, times, forces = impact.load, np.array(impact.times), np.array(impact.forces)
    start, end = _span_of_peak(times, forces)
    length = f"{'over' if forces[-1] == 0 else 'still pressing after'} {times[-1] - times[0]:.3g} s"
    about = f"{number_text(load.peak)} N at {seconds_text(load.time)} s, and {number_text(load.impulse)} N·s {length}"
    mark = "" if load.physical else badge_html(NOT_PHYSICAL_BADGE)
    plot = _close_up(times - load.time, forces, start - load.time, end - load.time)
    return figure_html(" and ".join(load.links), plot, f'<div class="legend">{about}{mark}</div>')


def _close_up(times: Array, forces: Array, start: float, end: float) -> Plot:
    """Each point is marked, so that one sees how finely the curve is known."""
    length = end - start
    unit = next((each for each in _SHORT_UNITS if length < 2000 * each[1]), time_unit(length))
    across = Axis("time from the peak", "s", span=(start - 0.03 * length, end + 0.03 * length), tick_unit=unit)
    return Plot(across, Axis(unit="N"), [Series("force", times, forces, NAVY, "marked")])


def _span_of_peak(times: Array, forces: Array) -> tuple[float, float]:
    """A knock that turns into a long push would be too thin to see on the scale of the whole."""
    top, half = int(np.argmax(forces)), forces.max() / 2

    def crossing(outward: slice) -> float:
        own_times, own = times[outward], forces[outward]
        if not (below := np.flatnonzero(own < half)).size:
            return float(own_times[-1])
        return float(np.interp(half, own[[below[0], below[0] - 1]], own_times[[below[0], below[0] - 1]]))

    rise, fall = crossing(slice(top, None, -1)), crossing(slice(top, None))
    return max(times[0], rise - _SIDES * (fall - rise)), min(times[-1], fall + _SIDES * (fall - rise))
