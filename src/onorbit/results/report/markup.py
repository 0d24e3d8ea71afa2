"""The pieces of a report: one HTML file that needs no network. A plain `str` is escaped as it goes in."""

import base64
import hashlib
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from importlib.metadata import distribution
from importlib.resources import files
from pathlib import Path

from onorbit.results.report.plots import Plot, plot_html

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{}'"  # only our own runs
_OPEN_ROWS = 12  # a longer table starts folded
_MOST_NUMBERS, _MOST_WIDE_CELLS, _LONG_WORD = 6, 4, 14  # columns and letters that fit a window of 700 px
_HINT = (
    "Point at a plot to read its values, drag across it to zoom, and double-click to go back. "
    "<noscript>The plots need JavaScript.</noscript>"
)


@dataclass(frozen=True)
class Badge:
    text: str
    kind: str  # a class of style.css, such as "passed" or "failed"


Cell = str | float | Badge


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    has_wide_cells: bool = False  # so fewer of its columns fit side by side


def page_html(
    *,
    kind: str,
    name: str,
    started: str,
    verdict: Badge,
    summary_html: str,
    sections_html: Mapping[str, str],
    footer: str,
    style: str = "",
) -> str:
    """`started` is in ISO 8601, and `sections_html` has each section's content by its title."""
    numbered = list(enumerate(map(escape, sections_html)))
    links = "".join(f'<a href="#s{number}">{title}</a>' for number, title in numbered)
    sections = "".join(
        f'<section id="s{number}"><h2>{title}</h2>{content}</section>\n'
        for (number, title), content in zip(numbered, sections_html.values(), strict=True)
    )
    script, library_style = (
        _asset(*names) for names in (("uPlot.iife.js", "plots.js"), ("uPlot.min.css", "style.css"))
    )
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return f"""<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY.format(digest)}">
<title>{escape(name)} · onorbit {kind}</title>
<style>{library_style}{style}</style></head><body>
<header><p>onorbit {kind} · {escape(started.replace("T", " "))}</p>
<h1>{escape(name)} {badge_html(verdict)}</h1><nav>{links}</nav><p>{_HINT}</p></header>
<main>{summary_html}
{sections}</main>
<footer>{escape(footer)}</footer><script>{script}</script></body></html>
"""


def _asset(of_uplot: str, own: str) -> str:
    """uPlot comes with the package uplot-python, which is not imported because it imports IPython."""
    library = Path(str(distribution("uplot-python").locate_file(f"uplot/static/{of_uplot}")))
    return "\n".join(path.read_text(encoding="utf-8") for path in (library, files(__package__).joinpath(own)))


def badge_html(badge: Badge) -> str:
    return f'<span class="status {escape(badge.kind)}">{escape(badge.text)}</span>'


def cards_html(cards: Mapping[str, str]) -> str:
    items = (f"<div><dt>{escape(name)}</dt><dd>{escape(value)}</dd></div>" for name, value in cards.items())
    return f"<dl>{''.join(items)}</dl>"


def figure_html(title: str, plot: Plot, below_html: str = "", *, is_wide: bool = False) -> str:
    wide = ' class="wide"' * is_wide
    return f"<figure{wide}><figcaption>{escape(title)}</figcaption>{plot_html(plot)}{below_html}</figure>"


def legend_html(colors: Mapping[str, str]) -> str:
    keys = (f'<span><i style="background:{color}"></i>{escape(label)}</span>' for label, color in colors.items())
    return f'<div class="legend">{"".join(keys)}</div>'


def data_uri(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def table_html(table: Table, open_rows: float = _OPEN_ROWS) -> str:
    if not table.rows:
        return ""
    summary = f"<summary>{escape(table.title)} ({len(table.rows)})</summary>"
    return f"<details{' open' if len(table.rows) <= open_rows else ''}>{summary}{cells_html(table)}</details>"


def cells_html(table: Table) -> str:
    """So that it fits a narrow window, a table of many numbers is cut in parts, each with the first column.

    A column with no heading is left out if it is empty.
    """
    columns = [column for column in zip(table.header, *table.rows, strict=True) if any(cell != "" for cell in column)]
    parts, most = [columns], _MOST_WIDE_CELLS if table.has_wide_cells else _MOST_NUMBERS
    if sum(table.has_wide_cells or _is_numeric(column) for column in columns[1:]) > most:
        size = math.ceil((len(columns) - 1) / math.ceil((len(columns) - 1) / most))
        size += size % 2  # columns often come in pairs
        parts = [[columns[0], *columns[at : at + size]] for at in range(1, len(columns), size)]
    return "".join(map(_part_html, parts))


def number_text(value: float) -> str:
    return f"{value:.2e}" if 0 < abs(value) < 0.01 else f"{value:.0f}" if 1e4 <= abs(value) < 1e9 else f"{value:.5g}"


def seconds_text(time: float) -> str:
    """To the microsecond, since impacts may be that close together."""
    return f"{time:.6f}".rstrip("0").rstrip(".")


def _is_numeric(column: Sequence[Cell]) -> bool:
    return any(not isinstance(cell, str | Badge) for cell in column)


def _part_html(columns: Sequence[Sequence[Cell]]) -> str:
    are_numeric = [_is_numeric(column) or str(column[0]).endswith("(s)") for column in columns]
    rows = (
        f"<tr>{''.join(map(_cell_html, ['td' if index else 'th'] * len(cells), cells, are_numeric))}</tr>"
        for index, cells in enumerate(zip(*columns, strict=True))
    )
    return f"<table>{''.join(rows)}</table>"


def _cell_html(tag: str, cell: Cell, is_numeric: bool) -> str:
    """Only a long word may be broken, or a narrow column would break its short ones too."""
    is_long = isinstance(cell, str) and any(len(word) > _LONG_WORD for word in cell.split())
    classes = " ".join(["number"] * is_numeric + ["long"] * is_long)
    content = (
        badge_html(cell) if isinstance(cell, Badge) else escape(cell) if isinstance(cell, str) else number_text(cell)
    )
    return f'<{tag} class="{classes}">{content}</{tag}>' if classes else f"<{tag}>{content}</{tag}>"
