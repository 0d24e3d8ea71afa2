"""Lays the report out as one HTML file that needs no script and no network. All text is escaped here."""

import base64
import os
from collections.abc import Iterable, Sequence
from html import escape
from importlib.resources import files
from pathlib import Path

from onorbit.base.errors import InputError, Location
from onorbit.results.commands import COMMAND
from onorbit.results.recording import Recording, read_recording
from onorbit.results.report.actuators import actuator_sections
from onorbit.results.report.comparison import comparison_sections
from onorbit.results.report.control import control_sections
from onorbit.results.report.mission import mission_tables
from onorbit.results.report.optical import Strip, strips
from onorbit.results.report.plots import MAX_MUTED, Chart, draw
from onorbit.results.report.sections import Section, Table, sections
from onorbit.results.report.tracks import Tracks
from onorbit.results.run_folder import REPORT, replacing

_OPEN_ROWS = 12  # a longer table starts folded
_NO_OUTCOME = "The run was killed, or was still going when this was written."
POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def write_report(folder_or_file: str | os.PathLike[str], out: str | os.PathLike[str] | None = None) -> Path:
    """Write the report, by default beside the recording, and return its path."""
    recording = read_recording(folder_or_file)
    path = recording.path.with_name(REPORT) if out is None else Path(out).expanduser()
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError("is not the name of an HTML file", Location(path), "Give a name that ends in .html.")
    page = _page(recording, Tracks(recording))
    with replacing(path) as temporary:
        temporary.write_text(page, encoding="utf-8")
    return path


def _page(recording: Recording, tracks: Tracks) -> str:
    info, outcome = recording.info, recording.outcome
    parts, pictures = (
        [
            *comparison_sections(recording, tracks),
            *sections(info, tracks),
            *control_sections(recording),
            *actuator_sections(recording),
        ],
        strips(recording),
    )
    status, reason = (outcome.status, outcome.reason) if outcome else ("unfinished", _NO_OUTCOME)
    titles = [*(part.title for part in parts), "Set-up"]
    mission = "".join(map(table_html, mission_tables(outcome))) if outcome else ""
    unmet = ' <span class="status failed">requirements not met</span>' if outcome and not outcome.passed else ""
    versions = ", ".join(f"{name} {version}" for name, version in info.versions.items())
    return f"""<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<title>{escape(info.name)} · onorbit report</title>
<style>{files(__package__).joinpath("style.css").read_text(encoding="utf-8")}</style></head><body>
<header><p>onorbit report · {escape(info.started.replace("T", " "))}</p>
<h1>{escape(info.name)} <span class="status {status}">{status}</span>{unmet}</h1>
<nav>{'<a href="#optical">Cameras and lidars</a>' * bool(pictures)}
{"".join(f'<a href="#s{number}">{title}</a>' for number, title in enumerate(titles))}</nav></header>
<main>{f'<p class="reason {status}">{escape(reason[:1].upper() + reason[1:])}</p>' if reason else ""}
{_figures(recording, tracks)}{mission}{_notes(recording)}{_pictures(pictures)}
{"".join(_section(number, part) for number, part in enumerate(parts))}
<section id="s{len(parts)}"><h2>Set-up</h2>{"".join(map(table_html, _setup_tables(recording)))}
<details><summary>Resolved scenario</summary><pre>{escape(info.scenario)}</pre></details></section></main>
<footer>{escape(versions)} · seed {info.seed}</footer></body></html>
"""


def _figures(recording: Recording, tracks: Tracks) -> str:
    info, outcome = recording.info, recording.outcome
    simulated = (outcome.end_time if outcome else tracks.end_time) - info.start_time
    figures = {"Simulated": f"{simulated:,.10g} s"}
    if info.duration is not None and simulated < info.duration - info.step:
        figures["Simulated"] += f" of {info.duration:,.10g}"
    figures["Step"] = f"{info.step * 1000:g} ms"
    if outcome and outcome.wall_time > 0:
        speed = simulated / outcome.wall_time
        figures["Speed"] = f"{speed:,.{0 if speed >= 10 else 2}f} × real time"
    if info.epoch is None:
        figures["Orbit"] = "free space"
    else:
        for points in tracks["altitude"].values():
            extremes = dict.fromkeys(f"{height:,.0f}" for height in (points[..., 1].min(), points[..., 1].max()))
            figures["Altitude"] = f"{' to '.join(extremes)} km"
        figures["Epoch (UTC)"] = info.epoch[:16].replace("T", " ")
    figures["Mass"] = f"{sum(model.mass for model in info.models):,.5g} kg"
    cards = "".join(f"<div><dt>{name}</dt><dd>{escape(value)}</dd></div>" for name, value in figures.items())
    return f"<dl>{cards}</dl>"


def _notes(recording: Recording) -> str:
    outcome = recording.outcome
    later = (*outcome.notes, *(("solver", line) for line in outcome.summary)) if outcome else ()
    notes = sorted((*recording.info.notes, *later), key=lambda note: note[0] not in ("repaired", "warning"))
    items = "".join(
        f'<li><span class="tag {kind}">{kind}</span><span>{escape(text)}</span></li>' for kind, text in notes
    )
    return f'<details open><summary>Notes ({len(notes)})</summary><ul class="notes">{items}</ul></details>' * bool(
        notes
    )


def _pictures(shown: Sequence[Strip]) -> str:
    def figure(strip: Strip) -> str:
        frames = "".join(
            f'<div><img alt="{escape(strip.topic)} at {frame.caption}"'
            f' src="data:image/jpeg;base64,{base64.b64encode(frame.jpeg).decode()}">{frame.caption}</div>'
            for frame in strip.frames
        )
        title = f"<figcaption>{escape(strip.topic)} <small>{strip.caption}</small></figcaption>"
        return f'<figure class="wide">{title}<div class="frames">{frames}</div></figure>'

    heading = "<h2>Cameras and lidars</h2><p>Frames and scans, spread over the run.</p>"
    figures = "".join(map(figure, shown))
    return f'<section id="optical">{heading}<div class="charts">{figures}</div></section>' * bool(shown)


def _section(number: int, section: Section) -> str:
    caption = section.caption if section.charts else f"Nothing to plot. It needs {section.topics} in the recording."
    # Charts go two to a row, and the first of an odd number has a row to itself.
    is_odd = len(section.charts) % 2 == 1
    charts = "".join(_chart(chart, is_odd and index == 0) for index, chart in enumerate(section.charts))
    table = table_html(section.table) if section.table else ""
    heading = f"<h2>{section.title}</h2><p>{escape(caption)}</p>"
    return f'<section id="s{number}">{heading}<div class="charts">{charts}</div>{table}</section>\n'


def _chart(chart: Chart, is_wide: bool) -> str:
    coloured, others = chart.ranked
    keys = [
        f'<span><i style="background:{color}"></i>{escape(curve.label)}</span>'
        for curve, color in coloured.items()
        if curve.label
    ]
    if others:
        drawn = f"{MAX_MUTED} of " if len(others) > MAX_MUTED else ""
        keys.append(f"<span><i></i>{drawn}{len(others)} others</span>")
    title, source = escape(chart.title), base64.b64encode(draw(chart, is_wide)).decode()
    picture = f'<img alt="{title}" src="data:image/svg+xml;base64,{source}">'
    content = f'<figcaption>{title}</figcaption>{picture}<div class="legend">{"".join(keys)}</div>'
    return f'<figure class="wide">{content}</figure>' if is_wide else f"<figure>{content}</figure>"


def _setup_tables(recording: Recording) -> Iterable[Table]:
    models = [(model.name, model.mass, model.links, model.joints) for model in recording.info.models]
    yield Table("Models", ("Model", "Mass (kg)", "Links", "Moving joints"), models)
    topics = [
        (topic.name, topic.type, topic.rate or ("as received" if topic.quantity == COMMAND else "once"))
        for topic in recording.topics.values()
    ]
    yield Table("Recorded topics", ("Topic", "Type", "Rate (Hz)"), topics)


def table_html(table: Table) -> str:
    if not table.rows:
        return ""
    is_number = [any(not isinstance(cell, str) for cell in column) for column in zip(*table.rows, strict=True)]

    def row(tag: str, cells: Sequence[str | float]) -> str:
        texts = (escape(cell) if isinstance(cell, str) else _number(cell) for cell in cells)
        styles = (' class="number"' * number for number in is_number)
        return f"<tr>{''.join(f'<{tag}{style}>{text}</{tag}>' for text, style in zip(texts, styles, strict=True))}</tr>"

    rows = row("th", table.header) + "".join(row("td", cells) for cells in table.rows)
    summary = f"<summary>{table.title} ({len(table.rows)})</summary>"
    return f"<details{' open' * (len(table.rows) <= _OPEN_ROWS)}>{summary}<table>{rows}</table></details>"


def _number(value: float) -> str:
    return f"{value:.2e}" if 0 < abs(value) < 0.01 else f"{value:.5g}"
