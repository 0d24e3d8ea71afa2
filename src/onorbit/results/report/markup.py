"""The pieces of a report: one HTML file that needs no script and no network. A plain `str` is escaped as it goes in."""

import base64
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from importlib.resources import files

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_OPEN_ROWS = 12  # a longer table starts folded
_NARROW = "(max-width: 700px)"  # as in style.css


@dataclass(frozen=True)
class Badge:
    text: str
    kind: str  # a class of style.css, such as "completed" or "failed"


Cell = str | float | Badge


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]


def page_html(
    *,
    kind: str,
    name: str,
    started: str,
    badges: Iterable[Badge],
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
    return f"""<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<title>{escape(name)} · onorbit {kind}</title>
<style>{files(__package__).joinpath("style.css").read_text(encoding="utf-8")}{style}</style></head><body>
<header><p>onorbit {kind} · {escape(started.replace("T", " "))}</p>
<h1>{escape(name)} {" ".join(map(badge_html, badges))}</h1><nav>{links}</nav></header>
<main>{summary_html}
{sections}</main>
<footer>{escape(footer)}</footer></body></html>
"""


def badge_html(badge: Badge) -> str:
    return f'<span class="status {escape(badge.kind)}">{escape(badge.text)}</span>'


def cards_html(cards: Mapping[str, str]) -> str:
    items = (f"<div><dt>{escape(name)}</dt><dd>{escape(value)}</dd></div>" for name, value in cards.items())
    return f"<dl>{''.join(items)}</dl>"


def figure_html(title: str, svg: bytes, below_html: str = "", *, wide_svg: bytes | None = None) -> str:
    """With `wide_svg` it takes a whole row, and a narrow window shows `svg`."""
    caption = f"<figcaption>{escape(title)}</figcaption>"
    image = f'<img alt="{escape(title)}" src="{data_uri("image/svg+xml", wide_svg or svg)}">'
    if wide_svg is None:
        return f"<figure>{caption}{image}{below_html}</figure>"
    narrow = f'<source media="{_NARROW}" srcset="{data_uri("image/svg+xml", svg)}">'
    return f'<figure class="wide">{caption}<picture>{narrow}{image}</picture>{below_html}</figure>'


def legend_html(colors: Mapping[str, str]) -> str:
    keys = (f'<span><i style="background:{color}"></i>{escape(label)}</span>' for label, color in colors.items())
    return f'<div class="legend">{"".join(keys)}</div>'


def data_uri(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def table_html(table: Table) -> str:
    if not table.rows:
        return ""
    is_number = [any(not isinstance(cell, str | Badge) for cell in column) for column in zip(*table.rows, strict=True)]
    styles = [' class="number"' if number else "" for number in is_number]

    def row(tag: str, cells: Sequence[Cell]) -> str:
        parts = (f"<{tag}{style}>{_cell_html(cell)}</{tag}>" for cell, style in zip(cells, styles, strict=True))
        return f"<tr>{''.join(parts)}</tr>"

    rows = row("th", table.header) + "".join(row("td", cells) for cells in table.rows)
    summary = f"<summary>{escape(table.title)} ({len(table.rows)})</summary>"
    return f"<details{' open' if len(table.rows) <= _OPEN_ROWS else ''}>{summary}<table>{rows}</table></details>"


def number_text(value: float) -> str:
    return f"{value:.2e}" if 0 < abs(value) < 0.01 else f"{value:.5g}"


def _cell_html(cell: Cell) -> str:
    if isinstance(cell, Badge):
        return badge_html(cell)
    return escape(cell) if isinstance(cell, str) else number_text(cell)
