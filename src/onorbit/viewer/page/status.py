"""The lines at the top of the panel, and notes among its sliders. This is the page's only HTML, so all is escaped."""

from collections.abc import Sequence
from html import escape

import numpy as np

from onorbit.orbit.constants import KILOMETRE
from onorbit.orbit.geodetic import altitude
from onorbit.viewer.bending import magnification_text
from onorbit.viewer.sources.source import Source
from onorbit.viewer.timeline import Moment

_STYLE = "padding:0 .75em .6em;font-size:.85em;overflow-wrap:anywhere"
_TROUBLE_COLOR, _MAGNIFIED_COLOR, _NOTE_COLOR = "#ff8787", "#ffd43b", "#74c0fc"


def status_html(source: Source, moment: Moment, sunlit: float, legend: Sequence[tuple[str, str]]) -> str:
    phase = f" · {escape(moment.phase)}" if moment.phase else ""
    lines = [f"<b>{escape(source.name)}</b>{phase}", " · ".join(_facts(source, moment, sunlit))]
    lines += [_colored(color, text) for color, text in legend]
    if magnified := magnification_text(source.timeline.magnification):
        lines.append(_colored(_MAGNIFIED_COLOR, magnified))
    if source.trouble:
        lines.append(_colored(_TROUBLE_COLOR, source.trouble))
    return f'<div id="status" style="{_STYLE}">{"<br>".join(lines)}</div>'


def note_html(lines: Sequence[str]) -> str:
    text = "<br>".join(_colored(_NOTE_COLOR, line) for line in lines)
    return f'<div class="note" style="{_STYLE}">{text}</div>' if lines else ""


def _facts(source: Source, moment: Moment, sunlit: float) -> list[str]:
    facts = source.timeline.scene.facts
    if source.kind == "model":
        links = [link for link in facts.links if not facts.models[link.model].marks_lvlh]
        count = sum(not link.is_piece for link in links)
        parts = [f"{count} link{'s' * (count != 1)}", f"{sum(link.mass for link in links):,.6g} kg"]
    else:
        is_past = source.kind == "live" and moment.time < source.timeline.span[1] and not source.is_playing
        parts = ["looking back" if is_past else source.kind, f"{moment.time:,.2f} s"]
    if facts.has_earth:
        height = altitude(np.array([moment.orbit.position]))[0] / KILOMETRE
        parts += [f"{height:,.0f} km up", "sunlit" if sunlit == 1 else "in penumbra" if sunlit else "in eclipse"]
    return parts


def _colored(color: str, text: str) -> str:
    return f'<span style="color:{color}">{escape(text)}</span>'
