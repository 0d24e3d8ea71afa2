"""The report's timeline: a lane for each kind of event, and the events in words."""

import itertools
import math
from collections import Counter
from collections.abc import Sequence
from html import escape

from onorbit.base.events import Event
from onorbit.results.events import KINDS
from onorbit.results.report.markup import Badge, Cell, Table, seconds_text, table_html
from onorbit.results.report.plots import time_unit

MAX_OF_A_KIND = 200
_MARKED_IN_PLOTS = ("fault", "impact", "latch", "requirement")
_TICKS = 7  # at most


def timeline_html(events: Sequence[Event], span: tuple[float, float]) -> str:
    """Phases are numbered as in the plots."""
    if not events:
        return "<p><small>The recording has no phase, fault, impact, latch, saturation or eclipse.</small></p>"
    counts: Counter[str] = Counter()
    marks: dict[str, str] = dict.fromkeys(KINDS, "")
    rows: list[list[Cell]] = []
    for event in events:
        counts[event.kind] += 1
        if (number := counts[event.kind]) <= MAX_OF_A_KIND:
            marks[event.kind] += _mark_html(event, number, span)
            kind = Badge(f"phase {number}" if event.kind == "phase" else event.kind, event.kind)
            length = "" if event.end is None else seconds_text(event.end - event.time)
            rows.append([seconds_text(event.time), kind, event.text, length])
    lanes = "".join(f'<span>{kind}</span><div class="lane">{own}</div>' for kind, own in marks.items() if own)
    cut = "".join(
        f"<p>Only the first {MAX_OF_A_KIND} of {count:,} {kind} events are shown.</p>"
        for kind, count in counts.items()
        if count > MAX_OF_A_KIND
    )
    table = table_html(Table("Events", ("At (s)", "Kind", "What happens", "Lasts (s)"), rows), open_rows=math.inf)
    figure = (
        f'<figure class="timeline"><figcaption class="wide">Timeline</figcaption>{lanes}{_axis_html(span)}</figure>'
    )
    return f'{cut}{figure}<div class="events">{table}</div>'


def _share(time: float, span: tuple[float, float]) -> float:
    return min(max((time - span[0]) / (span[1] - span[0]), 0.0), 1.0) if span[1] > span[0] else 0.0


def _mark_html(event: Event, number: int, span: tuple[float, float]) -> str:
    left = _share(event.time, span)
    style = f"left:{left:.2%}" + ("" if event.end is None else f";width:{_share(event.end, span) - left:.2%}")
    classes = event.kind + " instant" * (event.end is None)
    time = f' data-time="{float(event.time)!r}"' * (event.kind in _MARKED_IN_PLOTS)
    title = escape(f"{seconds_text(event.time)} s: {event.text}")
    text = f"<b>{number}</b> <span>{escape(event.subject)}</span>" if event.kind == "phase" else ""
    return f'<div class="{classes}" style="{style}" title="{title}"{time}>{text}</div>'


def _axis_html(span: tuple[float, float]) -> str:
    unit, size = time_unit(length := span[1] - span[0])
    ticks = [span[0] / size]
    if length > 0:
        power = 10.0 ** math.floor(math.log10(length / size / _TICKS))
        step = next(digit * power for digit in (1, 2, 5, 10) if digit * power * _TICKS >= length / size * 0.999)
        multiples = (step * each for each in itertools.count(math.ceil(span[0] / size / step)))
        ticks = list(itertools.takewhile(lambda tick: tick * size <= span[1] + 1e-9 * length, multiples))
    labels = "".join(f'<span style="left:{_share(tick * size, span):.2%}">{tick:,.10g}</span>' for tick in ticks)
    return f'<span>time ({unit})</span><div class="ticks">{labels}</div>'
