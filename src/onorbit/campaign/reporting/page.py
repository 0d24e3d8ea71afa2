"""Lays a sweep's report out. Users' text is escaped as it goes in."""

import itertools
import json
import math
from collections.abc import Iterator, Mapping
from html import escape

import numpy as np
import pyarrow as pa

from onorbit.base.verdicts import NOT_PHYSICAL
from onorbit.campaign.folder import TABLE
from onorbit.campaign.manifest import Manifest
from onorbit.campaign.planning.plan import SweepPlan
from onorbit.campaign.reporting import charts
from onorbit.campaign.reporting.columns import history, judged_runs, names_in, not_physical, numbers, unit_and_bounds
from onorbit.campaign.reporting.failures import failures_html, value_text
from onorbit.campaign.reporting.maps import peak_loads_html, success_maps_html
from onorbit.campaign.reporting.outcomes import MAX_ROWS, grouped_reasons, outcome_tables
from onorbit.campaign.reporting.sensitivities import Factor, factors, ranked, responses
from onorbit.campaign.reporting.statistics import (
    MIN_RUNS,
    Sensitivity,
    envelope,
    interval_text,
    percent,
    success_interval,
)
from onorbit.campaign.reporting.table import as_text
from onorbit.campaign.reporting.units import input_units
from onorbit.results.report.markup import Badge, Table, cards_html, figure_html, legend_html, page_html, table_html

MAX_CHARTS, MAX_FACTORS = 32, 5

_STYLE = """
.bars td { padding: 2px 6px; } .bars td:first-child { width: 58%; overflow-wrap: anywhere; }
.bars td.number { white-space: nowrap; width: 1%; }
.bars div { height: 9px; min-width: 1px; border-radius: 2px; background: #e9edf3; }
.bars div div { background: #2f6fc4; } .bars th { padding: 2px 6px; white-space: nowrap; }
.shades { align-items: center; } .shades i { width: 140px; height: 9px; margin: 0; }
.run { margin-top: 6px; } .run .status { padding: 1px 10px; } .charts + .charts { margin-top: 12px; }
section > .legend { justify-content: start; margin-bottom: 10px; }
section > .legend span:nth-child(-n+2) i { height: 10px; }  /* the two bands */
.axes { display: grid; grid-template-columns: auto 1fr; gap: 0 10px; }
.axes { color: var(--soft); font-size: 12.5px; }
"""


def report_page(manifest: Manifest, plan: SweepPlan, table: pa.Table) -> str:
    early = (
        '<p class="reason incomplete">Runs are missing. Quick ones finish first, so these figures may be biased.</p>'
    )
    notices, judged, units = early * (len(table) < plan.keys.count), judged_runs(table), input_units(plan)
    if errors := len(table) - len(judged):
        notices += (
            f'<p class="reason failed">{errors:,} of {len(table):,} runs could not be run, and are left out of the '
            "rates, tables and sensitivities. If they are the hard cases, those figures are too good.</p>"
        )
    outcomes = "".join(map(table_html, outcome_tables(plan, table, units)))
    swept = list(factors(plan, judged, units))
    inputs = [factor for factor in swept if factor.varies]
    maps = {
        "Failed runs": failures_html(plan, table, units),
        _success_title(plan): success_maps_html(plan, judged, swept),
        "Peak loads": peak_loads_html(judged, inputs),
    }
    versions = ", ".join(f"{name} {version}" for name, version in manifest.versions.items())
    return page_html(
        kind="sweep",
        name=manifest.name,
        started=manifest.started,
        verdict=_verdict(plan, judged),
        summary_html=notices + _cards(plan, len(table), judged) + outcomes,
        sections_html={
            **{title: content for title, content in maps.items() if content},
            "Envelopes": _envelopes(table),
            "Sensitivities": _sensitivities(plan, judged, inputs),
            "Set-up": _setup(manifest, plan, table, units),
        },
        footer=f"{versions} · seed {plan.keys.seed} · every run is a row of {TABLE}",
        style=_STYLE,
    )


def _verdict(plan: SweepPlan, judged: pa.Table) -> Badge:
    """Whether a few failures are too many is the user's to judge, so they are counted."""
    if failures := judged["success"].to_pylist().count(False):
        return Badge(f"{failures:,} of {len(judged):,} failed", "failed")
    return Badge("incomplete", "incomplete") if len(judged) < plan.keys.count else Badge("passed", "passed")


def _cards(plan: SweepPlan, runs: int, judged: pa.Table) -> str:
    successes = sum(judged["success"].to_pylist())
    cards = {"Success rate": percent(successes / len(judged)) if len(judged) else "unknown"}
    if plan.is_drawn and len(judged):
        cards["95 % confidence interval"] = interval_text(success_interval(successes, len(judged)))
    cards["Runs"] = f"{runs:,}" + f" of {plan.keys.count:,}" * (runs < plan.keys.count)
    cards |= {"Succeeded": f"{successes:,}", "Mission failed": f"{len(judged) - successes:,}"}
    cards["Could not be run"] = f"{runs - len(judged):,}"
    return cards_html(cards)


def _envelopes(table: pa.Table) -> str:
    curves = [name for name in names_in(table, "history.") if name != "time"]
    judged = [name for name in curves if name.startswith(("requirement.", "metric."))]
    groups = (judged, [name for name in curves if name not in judged])
    drawn = ["".join(itertools.islice(_envelope_figures(table, names), MAX_CHARTS)) for names in groups]
    if not any(drawn):
        return "<p>No run has anything to plot.</p>"
    caption = (
        "How the runs spread over time. A band jumps where a run ends, or where a requirement starts or ceases to "
        "apply to it. A model's motion is that of its centre of mass, in LVLH."
    )
    grids = "".join(f'<div class="charts">{figures}</div>' for figures in drawn if figures)
    return f"<p>{caption}</p>{legend_html(charts.ENVELOPE_COLORS)}{grids}"


def _envelope_figures(table: pa.Table, curves: list[str]) -> Iterator[str]:
    """Those that are zero throughout are left out."""
    for name in curves:
        grid, bands = envelope(*history(table, name))
        if np.nan_to_num(bands).any():
            title = _curve_title(name) + f" ({NOT_PHYSICAL})" * bool(not_physical(table, name).any())
            yield figure_html(title, charts.envelope_plot(grid, bands, *unit_and_bounds(table, name)))


def _curve_title(name: str) -> str:
    kind, _, rest = name.partition(".")
    if kind in ("requirement", "metric"):
        return f"{kind.capitalize()}: {rest}"
    if name.endswith(".angular_speed"):
        return f"{name.removesuffix('.angular_speed')}: angular speed"
    return ": position ".join(name.rsplit(".position.", 1))


def _sensitivities(plan: SweepPlan, table: pa.Table, candidates: list[Factor]) -> str:
    if len(table) < MIN_RUNS:
        return f"<p>These need at least {MIN_RUNS} runs.</p>"
    runs, success = numbers(table, "run"), numbers(table, "success").astype(bool)
    figures, unexplained = [], []
    for response in itertools.islice(responses(table), MAX_CHARTS):
        if found := ranked(response, candidates, plan.is_drawn):
            strongest = found[0][0]
            below = f'<div class="legend">{escape(strongest.label)}</div>' + _bars(found[:MAX_FACTORS])
            figures.append(figure_html(response.title, charts.scatter_plot(strongest, response, runs, success), below))
        else:
            unexplained.append(response.title)
    caption = (
        "Each output against the input that it depends on most. A red cross is a run that did not succeed. "
        "“Explains” is the share of the variance of the output's ranks that an input accounts for by itself, and ρ is "
        "their rank correlation. Inputs that do not stand out from chance are left out."
    )
    rest = f"<p>No input stands out for: {escape('; '.join(unexplained))}.</p>" * bool(unexplained)
    return f'<p>{caption}</p>{rest}<div class="charts">{"".join(figures)}</div>'


def _success_title(plan: SweepPlan) -> str:
    has_grippers = any(model.get("grippers") for model in plan.scenario.get("models", ()))
    return "Capture envelope" if has_grippers else "Envelope of success"


def _bars(found: list[tuple[Factor, Sensitivity]]) -> str:
    rows = '<tr><th>Input</th><th colspan="2">Explains</th><th class="number">ρ</th></tr>'
    for factor, one in found:
        trend = "" if math.isnan(one.correlation) else f"{one.correlation:+.2f}".replace("-", "−")
        rows += f'<tr><td>{escape(factor.name)}</td><td><div><div style="width:{one.share:.1%}"></div></div></td>'
        rows += f'<td class="number">{100 * one.share:.0f} %</td><td class="number">{trend}</td></tr>'
    return f'<table class="bars">{rows}</table>'


def _setup(manifest: Manifest, plan: SweepPlan, table: pa.Table, units: Mapping[str, str]) -> str:
    ways = {key: f"grid of {len(values)} values" for key, values in plan.grid.items()}
    for key, dispersion in plan.dispersions.items():
        given = dispersion.model_dump(mode="json", exclude_unset=True)
        ways[key] = ", ".join((given.pop("type"), *(f"{name} {as_text(value)}" for name, value in given.items())))
    inputs = [(key, value_text(one), units[key], ways[key]) for key, one in plan.nominals.items()]
    rows = table.select(["run", "warnings"]).to_pylist()
    warnings = [(row["run"], line) for row in rows for line in (row["warnings"] or "").splitlines()]
    tables = (
        Table("Inputs", ("Key", "In the scenario", "Unit", "Swept as"), inputs),
        Table("Warnings", ("As first worded", "Which", "Runs"), grouped_reasons(warnings)[:MAX_ROWS]),
        Table("Files", ("Path", "SHA-256"), [(path, digest[:16]) for path, digest in manifest.bundle.digests.items()]),
    )
    definition = escape(json.dumps(manifest.definition, indent=2, ensure_ascii=False))
    hint = "<p>To record a run in full: <code>onorbit sweep FOLDER --rerun N</code></p>"
    return (
        hint
        + "".join(map(table_html, tables))
        + f"<details><summary>The sweep</summary><pre>{definition}</pre></details>"
    )
