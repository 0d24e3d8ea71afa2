"""The report's maps of the runs over two quantities: where they succeed, and how hard they are loaded."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from html import escape
from typing import Any

import numpy as np
import pyarrow as pa

from onorbit.base.arrays import Array
from onorbit.base.errors import InputError, list_choices
from onorbit.campaign.planning.plan import SweepPlan
from onorbit.campaign.reporting.charts import MAX_POINTS, map_plot, scatter_plot, shades_html
from onorbit.campaign.reporting.columns import numbers
from onorbit.campaign.reporting.outcomes import mark_of
from onorbit.campaign.reporting.sensitivities import Factor, Response, factors, responses
from onorbit.campaign.reporting.statistics import MIN_RUNS, predictability, sensitivity
from onorbit.campaign.reporting.table import build_table
from onorbit.results.report.markup import Cell, Table, figure_html, table_html

MAX_MAPS, MAX_LOAD_MAPS = 4, 12
MAX_PAIRED = 16  # inputs, of which every pair is tried
SAME_FROM = 0.9  # the correlation at which two inputs would only draw a line
MAX_USES = 2  # of one input, in the maps that are not chosen by the sweep


def check_axes(plan: SweepPlan) -> None:
    """Refuse a name under `envelopes` that the report would not know."""
    blank = build_table(plan, {0: {"run": 0}})
    no_units = dict.fromkeys(plan.places, "")
    known = [factor.name for factor in factors(plan, blank, no_units)] + [metric.name for metric in plan.keys.metrics]
    known += [requirement["name"] for requirement in plan.scenario.get("requirements") or ()]
    for index, pair in enumerate(plan.keys.envelopes):
        for place, name in enumerate(pair):
            if name not in known:
                cause = f"there is no swept number, metric or requirement '{name}'"
                raise InputError(cause, plan.document.where(("envelopes", index, place)), list_choices(name, known))


def success_maps_html(plan: SweepPlan, table: pa.Table, inputs: Sequence[Factor]) -> str:
    """It is empty if there is nothing to draw."""
    success = numbers(table, "success").astype(bool)
    caption = "A blue dot is a run that succeeded, and a red cross one that did not."
    if plan.keys.envelopes:
        axes = dict(_output_axes(table)) | {one.name: one for one in inputs}
        pairs = [(axes[a], axes[b]) for a, b in plan.keys.envelopes if a in axes and b in axes]
    else:
        varying = [one for one in inputs if one.varies]
        pairs = list(itertools.islice(_best_pairs(varying, Response("", 1.0 * success)), MAX_MAPS))
        caption += " These are the pairs of inputs that best tell the two apart."
    if max(success.sum(), (~success).sum()) > MAX_POINTS:
        caption += f" Only the first {MAX_POINTS:,} of each are drawn."
    runs = numbers(table, "run")
    figures = "".join(
        figure_html(
            f"{up.quantity} against {across.quantity}", map_plot(across, up, runs, success), _axes_html(across, up)
        )
        for across, up in pairs
    )
    return figures and f'<p>{caption}</p><div class="charts">{figures}</div>'


def peak_loads_html(table: pa.Table, inputs: Sequence[Factor]) -> str:
    """It is empty if no requirement or metric is of a load."""
    loads = [one for one in responses(table) if f"physical.{one.output}" in table.column_names]
    loads = [one for one in loads if np.isfinite(one.values).any()]
    if not loads:
        return ""
    runs, success = numbers(table, "run"), numbers(table, "success").astype(bool)
    figures = "".join(_load_figure(load, inputs, runs, success) for load in loads[:MAX_LOAD_MAPS])
    caption = "Each load over the two inputs that best predict it. A cross is a run that did not succeed."
    caption += " A requirement has the value that came nearest to a bound, or went furthest beyond one."
    caption += f" Only the first {MAX_LOAD_MAPS} are drawn." * (len(loads) > MAX_LOAD_MAPS)
    header = ("Load", "Unit", "Median", "95th percentile", "Largest", "In run", "")
    rows = [_load_row(load, table) for load in loads]
    return f'<p>{caption}</p><div class="charts">{figures}</div>{table_html(Table("By size", header, rows))}'


def _load_row(load: Response, table: pa.Table) -> list[Cell]:
    """A component has a sign, and its largest may be negative."""
    sizes = np.abs(load.values)
    worst, name = int(np.nanargmax(sizes)), load.output.replace(".", ": ", 1)
    spread = np.nanpercentile(sizes, (50, 95, 100)).tolist()
    return [name[0].upper() + name[1:], load.unit, *spread, table["run"][worst].as_py(), mark_of(table, load.output)]


def _load_figure(load: Response, inputs: Sequence[Factor], runs: Array, success: Any) -> str:
    for across, up in _best_pairs(inputs, load):
        return figure_html(
            load.title, map_plot(across, up, runs, success, load), _axes_html(across, up) + shades_html(load)
        )
    if len(inputs) == 1:
        below = f'<div class="legend">{escape(inputs[0].label)}</div>'
        return figure_html(load.title, scatter_plot(inputs[0], load, runs, success), below)
    return ""


def _output_axes(table: pa.Table) -> Iterator[tuple[str, Factor]]:
    """A metric comes after a requirement of its name, and so wins."""
    for response in responses(table):
        if response.output:
            name = response.output.partition(".")[2]
            yield name, Factor(response.title.partition(": ")[2], response.values, unit=response.unit)


def _best_pairs(inputs: Sequence[Factor], response: Response) -> Iterator[tuple[Factor, Factor]]:
    known = response.values[np.isfinite(response.values)]
    if len(known) < MIN_RUNS or np.ptp(known) == 0:
        return

    def share(factor: Factor) -> float:
        found = sensitivity(factor.values, response.values, factor.levels is None)
        return round(found.share, 2) if found else 0.0  # so that of two equals the earlier is taken

    pairs = itertools.combinations(_distinct(sorted(inputs, key=share, reverse=True)), 2)
    scores = {pair: predictability([one.values for one in pair], response.values) for pair in pairs}
    uses: Counter[Factor] = Counter()
    for pair in sorted(scores, key=lambda pair: -scores[pair]):
        is_worth_it = not uses or scores[pair] > max(scores.values()) / 2
        if is_worth_it and all(uses[one] < MAX_USES for one in pair):
            uses.update(pair)
            yield pair


def _distinct(inputs: Sequence[Factor]) -> list[Factor]:
    """Leave out any that only repeats an earlier one, as a vector's length may its one large component."""
    kept: list[Factor] = []
    for factor in inputs:
        if len(kept) < MAX_PAIRED and not any(
            abs(np.corrcoef(factor.values, one.values)[0, 1]) > SAME_FROM for one in kept
        ):
            kept.append(factor)
    return kept


def _axes_html(across: Factor, up: Factor) -> str:
    return f'<div class="axes"><b>→</b>{escape(across.label)}<b>↑</b>{escape(up.label)}</div>'
