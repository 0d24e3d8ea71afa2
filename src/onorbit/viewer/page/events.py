"""A run's events on the page: marks on the time slider, and a list that goes to each."""

from collections.abc import Sequence
from typing import Any

from onorbit.base.events import Event, EventKind
from onorbit.viewer.page.inputs import on_input
from onorbit.viewer.sources.source import Source

# Where marks would overlap, the earlier kind is shown.
SIGNS: dict[EventKind, str] = {
    "requirement": "!",
    "fault": "×",
    "latch": "●",
    "impact": "◆",
    "phase": "►",
    "saturation": "▲",
    "eclipse": "◐",
}
MAX_OF_A_KIND = 50  # in the list
_CLOSEST = 1 / 30  # of the slider's length, between two marks
_PROMPT = "Go to…"


class Events:
    def __init__(self, gui: Any, source: Source, slider: Any) -> None:
        self._source, self._slider = source, slider
        self._choice = gui.add_dropdown("Events", [_PROMPT], visible=False)
        self._times: dict[str, float] = {}  # by option
        self._drawn: object = None
        on_input(self._choice, self._go)

    def draw(self) -> None:
        events, span = self._source.events, self._source.timeline.span
        if (state := (len(events), span)) == self._drawn:
            return
        self._drawn, times = state, listed(events)
        if times != self._times:
            self._times, self._choice.options, self._choice.visible = times, (_PROMPT, *times), True
        # viser has no public way to change a slider's marks.
        from viser._messages import GuiSliderMark

        marks = tuple(GuiSliderMark(float(each.time), SIGNS[each.kind]) for each in marked(events, span))
        if marks != self._slider._marks:
            self._slider._marks = marks

    def _go(self, option: str) -> None:
        if option in self._times:
            self._source.seek(self._times[option])
            self._choice.value = _PROMPT


def marked(events: Sequence[Event], span: tuple[float, float]) -> list[Event]:
    """Return those that the slider has room for."""
    (start, end), chosen = span, list[Event]()
    for event in sorted(events, key=lambda each: list(SIGNS).index(each.kind)):
        if start <= event.time <= end and all(abs(event.time - k.time) > _CLOSEST * (end - start) for k in chosen):
            chosen.append(event)
    return chosen


def listed(events: Sequence[Event]) -> dict[str, float]:
    """Return the times of the first of each kind, by their lines in the list."""
    counts, times = dict.fromkeys(SIGNS, 0), {}
    for event in events:
        counts[event.kind] += 1
        if counts[event.kind] <= MAX_OF_A_KIND:
            times[f"{SIGNS[event.kind]} {event.time:,.2f} s: {event.text}"] = event.time
    return times
