"""The report's list of the runs that did not succeed, each with its inputs."""

from collections.abc import Mapping
from html import escape
from typing import Any

import pyarrow as pa

from onorbit.campaign.folder import TABLE
from onorbit.campaign.planning.dispersions import is_vector
from onorbit.campaign.planning.plan import SweepPlan
from onorbit.campaign.reporting.table import as_text
from onorbit.results.report.markup import Badge, Table, badge_html, cells_html

MAX_LISTED, MAX_TEXT = 1000, 200  # runs, and characters of a value
_OPEN_RUNS = 3


def failures_html(plan: SweepPlan, table: pa.Table, units: Mapping[str, str]) -> str:
    """Return "" if every run succeeded."""
    rows = [
        row for row in table.select(["run", "status", "success", "reason", "seed"]).to_pylist() if not row["success"]
    ]
    if not rows:
        return ""
    caption = f"Open a run for its inputs, to six digits. {TABLE} has them in full."
    caption += f" Only the first {MAX_LISTED:,} of {len(rows):,} runs are listed." * (len(rows) > MAX_LISTED)
    runs = "".join(_run_html(plan, row, units, len(rows) <= _OPEN_RUNS) for row in rows[:MAX_LISTED])
    return f"<p>{caption} To record one: <code>onorbit sweep FOLDER --rerun N</code></p>{runs}"


def value_text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.6g}"
    if is_vector(value):
        return f"[{', '.join(map(value_text, value))}]"
    return "" if value is None else as_text(value)[:MAX_TEXT]


def _run_html(plan: SweepPlan, row: dict[str, Any], units: Mapping[str, str], is_open: bool) -> str:
    nominals = plan.nominals
    inputs = [
        (key, value_text(one), value_text(nominals[key]), units[key]) for key, one in plan.inputs(row["run"]).items()
    ]
    inputs += [("seed", value_text(row["seed"]), value_text(plan.scenario_seed), "")] * ("seed" not in nominals)
    badge = Badge("could not be run", "warning") if row["status"] == "failed" else Badge("failed", "failed")
    reason = escape("; ".join(row["reason"].splitlines()))
    cells = cells_html(Table("", ("Input", "In this run", "In the scenario", "Unit"), inputs))
    summary = f"<summary>Run {row['run']}{badge_html(badge)} <small>{reason}</small></summary>"
    return f'<details class="run"{" open" * is_open}>{summary}{cells}</details>'
