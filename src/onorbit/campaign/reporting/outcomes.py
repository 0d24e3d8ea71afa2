"""The report's tables of how the runs came out."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np
import pyarrow as pa

from onorbit.base.arrays import Array
from onorbit.base.errors import list_names
from onorbit.base.verdicts import NOT_PHYSICAL, qualified
from onorbit.campaign.planning.plan import SweepPlan
from onorbit.campaign.reporting.columns import demand_of, judged_runs, names_in, not_physical, numbers, unit_and_bounds
from onorbit.campaign.reporting.statistics import interval_text, percent, success_interval
from onorbit.campaign.reporting.table import as_text
from onorbit.results.report.markup import Badge, Cell, Table

MAX_ROWS, MAX_RUNS_NAMED = 50, 12

Cells = tuple[Cell, ...]


def outcome_tables(plan: SweepPlan, table: pa.Table, units: Mapping[str, str]) -> Iterator[Table]:
    judged, spread = judged_runs(table), ("Least", "Median", "Greatest")
    header: tuple[str, ...] = ("Name", "Demand", "Passed", "Failed", "Untested", "Unit", *spread, "")
    yield Table("Requirements and their worst values", header, list(_requirements(plan, judged)))
    yield Table("Phases and their lengths in seconds", ("Name", "Reached", "Timed out", *spread), list(_phases(judged)))
    yield Table("Metrics", ("Name", "Unit", *spread, ""), list(_metrics(judged)))
    header = ("Reason", "Which", "Runs")
    rows = table.select(["run", "status", "reason"]).to_pylist()
    errors = [(row["run"], row["reason"]) for row in rows if row["status"] == "failed"]
    others = [(row["run"], line) for row in rows if row["status"] != "failed" for line in row["reason"].splitlines()]
    yield Table("Why runs could not be run", header, grouped_reasons(errors)[:MAX_ROWS])
    yield Table("Why missions failed or stopped early", header, grouped_reasons(others)[:MAX_ROWS])
    header = ("Key", "Value", "Succeeded", "Rate", *["95 % interval"] * plan.is_drawn)
    yield Table("Success by listed value", header, [row[: len(header)] for row in _by_value(plan, judged, units)])


def _requirements(plan: SweepPlan, table: pa.Table) -> Iterator[Cells]:
    for name in names_in(table, "requirement.", ".status"):
        statuses = table[f"requirement.{name}.status"].to_pylist()
        passed, failed = statuses.count("passed"), statuses.count("failed")
        worst, mark = _spread(numbers(table, f"requirement.{name}.worst")), mark_of(table, f"requirement.{name}")
        counts, unit = (passed, failed, len(table) - passed - failed), unit_and_bounds(table, f"requirement.{name}")[0]
        yield name, _demand(plan, table, name), *counts, unit, *worst, mark


def _demand(plan: SweepPlan, table: pa.Table, name: str) -> str:
    """The table has its condition, if that is the same in every run, and the scenario says when it must hold."""
    for index, keys in enumerate(plan.scenario.get("requirements") or ()):
        if keys["name"] == name:
            own = ("requirements", index)
            swept = [key for key, place in plan.places.items() if place[:2] == own[: len(place)]]
            if any(plan.places[key][2:3] in ((), ("during",), ("when",)) for key in swept):
                return f"as {list_names(swept)} sets it"
            condition = demand_of(table, name) or f"as {list_names(swept) or 'each run'} sets it,"
            phases = keys.get("during") or ()
            return qualified(condition, phases, keys.get("when") == "end").removesuffix(",")
    return demand_of(table, name)


def _phases(table: pa.Table) -> Iterator[Cells]:
    for name in names_in(table, "phase.", ".duration"):
        lengths, late = (numbers(table, f"phase.{name}.{part}") for part in ("duration", "timed_out"))
        yield name, int(np.isfinite(lengths).sum()), int(np.nansum(late)), *_spread(lengths)


def _metrics(table: pa.Table) -> Iterator[Cells]:
    for name in names_in(table, "metric."):
        column = f"metric.{name}"
        yield name, unit_and_bounds(table, column)[0], *_spread(numbers(table, column)), mark_of(table, column)


def mark_of(table: pa.Table, output: str) -> Cell:
    count = int(not_physical(table, output).sum())
    return Badge(f"{NOT_PHYSICAL} in {count:,} of {len(table):,}", "warning") if count else ""


def _spread(values: Array) -> Cells:
    known = values[np.isfinite(values)]
    return tuple(np.percentile(known, (0, 50, 100)).tolist()) if len(known) else ("", "", "")


def grouped_reasons(found: list[tuple[int, str]]) -> list[Cells]:
    """Reasons that differ only in their numbers count as one, worded as in the first run that has it."""
    runs, wording = defaultdict[str, dict[int, None]](dict), dict[str, str]()
    for run, text in found:
        is_named = text.startswith(("requirement ", "the phase "))  # a number there is part of a name
        kind = text if is_named else re.sub(r"(?<!\w)-?\d[\d.e+-]*", "#", text)
        runs[kind][run] = None
        wording.setdefault(kind, text)
    return [
        (wording[kind], list_names(list(which), MAX_RUNS_NAMED), len(which))
        for kind, which in sorted(runs.items(), key=lambda item: -len(item[1]))
    ]


def _by_value(plan: SweepPlan, table: pa.Table, units: Mapping[str, str]) -> Iterator[Cells]:
    options = {key: values for key, values in plan.options.items() if len(values) <= MAX_ROWS}
    inputs = [plan.inputs(run) for run in table["run"].to_pylist()] if options else []
    for key, values in options.items():
        outcomes: dict[str, list[bool]] = {as_text(value): [] for value in values}
        for own, success in zip(inputs, table["success"].to_pylist(), strict=True):
            outcomes[as_text(own[key])].append(success)
        for text, found in outcomes.items():
            if found:
                successes, runs = sum(found), len(found)
                interval = interval_text(success_interval(successes, runs))
                yield (
                    key,
                    f"{text} {units[key]}".rstrip(),
                    f"{successes:,} of {runs:,}",
                    percent(successes / runs),
                    interval,
                )
