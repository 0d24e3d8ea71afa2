"""Reads a sweep's table for its report: the tables of outcomes, and which inputs each output depends on."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from onorbit.campaign.plan import Plan
from onorbit.campaign.statistics import Array, Sensitivity, sensitivity, success_interval
from onorbit.campaign.table import as_text
from onorbit.results.report.sections import Table

MAX_ROWS, MAX_RUNS_NAMED = 50, 12
FALSE_ALARMS = 0.05  # the chance that an output which depends on nothing is shown with some input

Cells = tuple[str | float, ...]


@dataclass(frozen=True, eq=False)
class Cause:
    name: str
    values: Array
    levels: list[str] | None = None  # what 0, 1, ... stand for, where the input is not a number


@dataclass(frozen=True, eq=False)
class Effect:
    title: str
    values: Array
    unit: str = ""
    bounds: tuple[float, ...] = ()


def percent(share: float) -> str:
    """Only all and none are shown as 100 % and 0 %."""
    return f"{100 * share:.{3 if 0 < min(share, 1 - share) < 0.001 else 1}f} %"


def numbers(table: pa.Table, name: str) -> Array:
    return np.array(table[name].to_pylist(), float)


def names_in(table: pa.Table, prefix: str, suffix: str = "") -> list[str]:
    fitting = (name for name in table.column_names if name.startswith(prefix) and name.endswith(suffix))
    return [name.removeprefix(prefix).removesuffix(suffix) for name in fitting]


def unit_and_bounds(table: pa.Table, curve: str) -> tuple[str, tuple[float, ...]]:
    if f"history.{curve}" not in table.column_names:
        return "", ()
    metadata = table.schema.field(f"history.{curve}").metadata
    return metadata[b"unit"].decode(), tuple(json.loads(metadata[b"bounds"]))


def outcome_tables(plan: Plan, table: pa.Table) -> Iterator[Table]:
    spread = ("Least", "Median", "Greatest")
    rows: list[Cells] = []
    for name in names_in(table, "requirement.", ".status"):
        statuses, curve = table[f"requirement.{name}.status"].to_pylist(), f"history.requirement.{name}"
        demand = table.schema.field(curve).metadata[b"demand"].decode() if curve in table.column_names else ""
        passed, failed = statuses.count("passed"), statuses.count("failed")
        worst = _spread(numbers(table, f"requirement.{name}.worst"))
        rows.append((name, demand, passed, failed, len(table) - passed - failed, *worst))
    yield Table(
        "Requirements and their worst values", ("Name", "Demand", "Passed", "Failed", "Untested", *spread), rows
    )
    rows = []
    for name in names_in(table, "phase.", ".duration"):
        lengths, late = (numbers(table, f"phase.{name}.{part}") for part in ("duration", "timed_out"))
        rows.append((name, int(np.isfinite(lengths).sum()), int(np.nansum(late)), *_spread(lengths)))
    yield Table("Phases and their lengths in seconds", ("Name", "Reached", "Timed out", *spread), rows)
    rows = [
        (name, unit_and_bounds(table, f"metric.{name}")[0], *_spread(numbers(table, f"metric.{name}")))
        for name in names_in(table, "metric.")
    ]
    yield Table("Metrics", ("Name", "Unit", *spread), rows)
    yield Table("Why runs did not succeed", ("Runs", "Reason", "Which"), _reasons(table)[:MAX_ROWS])
    header = ("Key", "Value", "Runs", "Succeeded", *["95 % interval"] * (plan.keys.runs is not None))
    yield Table("Success by listed value", header, [row[: len(header)] for row in _by_value(plan, table)])


def _spread(values: Array) -> Cells:
    known = values[np.isfinite(values)]
    return tuple(np.percentile(known, (0, 50, 100)).tolist()) if len(known) else ("", "", "")


def _reasons(table: pa.Table) -> list[Cells]:
    """Reasons that differ only in their numbers count as one, worded as in the first run that has it."""
    runs, wording = defaultdict[str, list[int]](list), dict[str, str]()
    for row in table.select(["run", "status", "success", "reason"]).to_pylist():
        if row["status"] == "failed":
            found = {re.sub(r"(?<!\w)-?\d[\d.e+-]*", "#", row["reason"]): row["reason"]}
        else:
            found = {text: text for text in row["reason"].splitlines() if not row["success"]}
        for kind, text in found.items():
            runs[kind].append(row["run"])
            wording.setdefault(kind, text)
    return [
        (len(which), wording[kind], ", ".join(map(str, which[:MAX_RUNS_NAMED])) + ", …" * (len(which) > MAX_RUNS_NAMED))
        for kind, which in sorted(runs.items(), key=lambda item: -len(item[1]))
    ]


def _by_value(plan: Plan, table: pa.Table) -> Iterator[Cells]:
    options = {key: values for key, values in plan.options.items() if len(values) <= MAX_ROWS}
    inputs = [plan.inputs(run) for run in table["run"].to_pylist()] if options else []
    for key, values in options.items():
        outcomes: dict[str, list[bool]] = {as_text(value): [] for value in values}
        for own, success in zip(inputs, table["success"].to_pylist(), strict=True):
            outcomes[as_text(own[key])].append(success)
        for text, found in outcomes.items():
            if found:
                interval = " to ".join(map(percent, success_interval(sum(found), len(found))))
                yield key, text, len(found), percent(sum(found) / len(found)), interval


def causes(plan: Plan, table: pa.Table) -> Iterator[Cause]:
    """Each input's columns, and for a list also how far it is from nominal, which often matters more than which way."""
    for key, nominal in plan.nominals.items():
        if (name := f"input.{key}") not in table.column_names:
            parts = [numbers(table, f"{name}.{at}") for at in names_in(table, f"{name}.") if at.isdecimal()]
            yield from (Cause(f"{key}.{index}", values) for index, values in enumerate(parts))
            if len(parts) == 4 and key.endswith("orientation") and nominal:
                cosine = np.abs(np.dot(nominal, parts)) / np.linalg.norm(parts, axis=0) / np.linalg.norm(nominal)
                yield Cause(f"{key}, angle from nominal", 2 * np.arccos(np.minimum(cosine, 1)))
            elif len(parts) > 1:
                length = np.linalg.norm(parts, axis=0)
                if np.ptp(length) > 1e-9 * length.max():
                    yield Cause(f"{key}, length", length)
                if np.shape(nominal) == (len(parts),) and np.any(nominal) and not key.endswith("velocity"):
                    yield Cause(f"{key}, distance from nominal", np.linalg.norm(np.transpose(parts) - nominal, axis=1))
        elif pa.types.is_string(table[name].type):
            levels, codes = np.unique(table[name].to_pylist(), return_inverse=True)
            yield Cause(key, codes.astype(float), levels.tolist())
        else:
            yield Cause(key, numbers(table, name))


def effects(table: pa.Table) -> Iterator[Effect]:
    yield Effect("Success", numbers(table, "success"), "1 is success")
    for name in names_in(table, "requirement.", ".worst"):
        values = numbers(table, f"requirement.{name}.worst")
        yield Effect(f"{name}: worst value", values, *unit_and_bounds(table, f"requirement.{name}"))
    for name in names_in(table, "metric."):
        yield Effect(name, numbers(table, f"metric.{name}"), *unit_and_bounds(table, f"metric.{name}"))
    if phases := names_in(table, "phase.", ".duration"):
        yield Effect("Length of the run", numbers(table, "end_time"), "s")
    if not (phases or names_in(table, "requirement.") or names_in(table, "metric.")):
        for model in names_in(table, "final.", ".mass"):
            for field, unit in (("position", "m"), ("angular_velocity", "rad/s")):
                length = np.linalg.norm([numbers(table, f"final.{model}.{field}.{axis}") for axis in "xyz"], axis=0)
                yield Effect(f"{model}: size of the final {field.replace('_', ' ')}", length, unit)


def ranked(effect: Effect, candidates: list[Cause], is_drawn: bool) -> list[tuple[Cause, Sensitivity]]:
    """Return the inputs that stand out from chance, the strongest first. A bare grid has no chance in it."""
    tried = ((cause, sensitivity(cause.values, effect.values, cause.levels is None)) for cause in candidates)
    limit = FALSE_ALARMS / max(len(candidates), 1) if is_drawn else 1.0
    kept = [(cause, found) for cause, found in tried if found and found.chance <= limit and found.share >= 0.005]
    return sorted(kept, key=lambda pair: -pair[1].share)
