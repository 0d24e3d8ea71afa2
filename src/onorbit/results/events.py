"""Lists what happened in a recorded run: phases, faults, impacts, latches, saturation, eclipses and failed demands."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import get_args

import numpy as np
from ruamel.yaml import YAML

from onorbit.base.arrays import Array
from onorbit.base.events import Event, EventKind
from onorbit.base.verdicts import NOT_PHYSICAL, PhaseSpan, is_judged_early, worst_text
from onorbit.environment.sun import sun_position
from onorbit.model.description import SCOPE
from onorbit.orbit.constants import EARTH_RADIUS, KILOMETRE
from onorbit.parts.thrusters.rig import thruster_fault
from onorbit.parts.topics import STATUS_QUANTITY
from onorbit.results.event_watch import LatchChanges
from onorbit.results.recording import Recording
from onorbit.results.run_info import Outcome, RunLoads
from onorbit.results.topic_data import TopicData

KINDS: tuple[EventKind, ...] = get_args(EventKind)
_ORDER_AT_ONE_TIME = ("fault", "impact", "latch", "requirement", "phase", "saturation", "eclipse")  # causes first
_AT_LIMIT = 0.999  # of a limit. A wheel's top speed is held only to what one step's torque can do
_EMPTY = 1e-9  # kg
_BRIEF_GAP = 0.02  # of the run: spans that are closer together count as one event
# By a topic's quantity: its field that has a limit, and the words for a subject that is at it.
_LIMITED = {
    "joint_states": ("effort", "The joint {} is at its effort limit"),
    "wheel_states": ("velocity", "The wheel {} is at its top speed"),
}


def list_events(recording: Recording, kinds: Collection[EventKind] = KINDS) -> list[Event]:
    """Return the events of these kinds, in order of time.

    Saturation and eclipses come from the recorded samples, and so take a pass over the file. So do latches and
    impacts in a recording of version 0.1, which has only the faults that its scenario planned.
    """
    outcome, loads, logged = recording.outcome, recording._peaks().loads, recording._logged_events()
    needs = {
        "saturation": (STATUS_QUANTITY, "propellant", *_LIMITED),
        "eclipse": ("orbit_pose",) * (recording.info.epoch is not None),
        "latch": ("latched",) * (logged is None),
        "impact": ("hardest_contacts",) * (loads is None),
    }
    sampled = _Sampled(recording, [quantity for kind in kinds for quantity in needs.get(kind, ())])
    events = [*(logged or ()), *sampled.events(), *_impacts(loads or RunLoads())]
    events += _mission_events(outcome) if outcome else ()
    events += _planned_faults(recording) if logged is None and "fault" in kinds else ()
    return in_order(event for event in events if event.kind in kinds)


def in_order(events: Iterable[Event]) -> list[Event]:
    return sorted(events, key=lambda event: (round(event.time, 9), _ORDER_AT_ONE_TIME.index(event.kind)))


def phase_event(phase: PhaseSpan, end: float | None) -> Event:
    return Event(phase.start, "phase", phase.name, f"The phase “{phase.name}” begins.", end)


def _mission_events(outcome: Outcome) -> Iterator[Event]:
    for phase in outcome.phases:
        yield phase_event(phase, outcome.end_time if phase.end is None else phase.end)
    for one in outcome.verdicts:
        if one.status == "failed" and one.time is not None and not is_judged_early(one, outcome):
            worst = "" if one.value is None else f" Its worst value is {worst_text(one.value)}, at this time."
            yield Event(one.time, "requirement", one.name, f"“{one.name}” fails its demand: {one.demand}.{worst}")


def _impacts(loads: RunLoads) -> Iterator[Event]:
    """The hardest of all, and each pair's hardest, at the times of their peaks."""
    peaks = {(load.links, load.time): load for load in (*loads.pairs, *(impact.load for impact in loads.impacts))}
    for load in peaks.values():
        links, mark = " and ".join(load.links), f" ({NOT_PHYSICAL})" * (not load.physical)
        yield Event(load.time, "impact", links, f"The contact of {links} peaks at {load.peak:.4g} N{mark}.")


def _planned_faults(recording: Recording) -> Iterator[Event]:
    """Only thrusters could fail in version 0.1."""
    info = recording.info
    pieces = recording.pieces(name for name, topic in recording.topics.items() if topic.quantity == "thruster_state")
    end = recording.outcome.end_time if recording.outcome else max((each.time[-1] for each in pieces), default=0.0)
    for model in YAML(typ="safe").load(info.scenario).get("models", ()):
        for fault in model.get("faults", ()):
            if (time := round(fault.get("time", 0.0) / info.step) * info.step) < end:
                setpoint = 0.0 if fault["type"] == "dead" else fault.get("setpoint")
                subject = f"{model['name']}{SCOPE}{fault['thruster']}" if "name" in model else fault["thruster"]
                yield thruster_fault(subject, setpoint).as_event(max(time, info.start_time))


@dataclass
class _Span:
    start: float
    end: float
    seconds: float  # for which it held, which is less than its length where several were joined


class _Spans:
    """When something held: from flags, or to 0.1 s from a margin that is positive then. They come piece by piece."""

    def __init__(self, gap: float) -> None:
        self._gap, self._spans = gap, list[_Span]()
        self._last: tuple[float, float] | None = None  # time and margin
        self.holds_first = False

    def add(self, time: Array, margin: Array) -> None:
        if self._last is None:
            self._last, self.holds_first = (time[0], margin[0]), bool(margin[0] > 0)
        is_flag = margin.dtype == bool
        time, margin = np.append(self._last[0], time), np.append(self._last[1], margin).astype(float)
        self._last, holds = (time[-1], margin[-1]), margin > 0
        before = np.flatnonzero(np.diff(holds))
        share = margin[before] / (margin[before] - margin[before + 1])
        seconds = share * (time[before + 1] - time[before])
        changes = time[before + 1] if is_flag else np.minimum(time[before] + seconds.round(1), time[before + 1])
        edges = [*time[:1][holds[:1]].tolist(), *changes.tolist(), *time[-1:][holds[-1:]].tolist()]
        for start, end in zip(edges[::2], edges[1::2], strict=True):
            if self._spans and start - self._spans[-1].end <= self._gap:
                self._spans[-1].end, self._spans[-1].seconds = end, self._spans[-1].seconds + end - start
            else:
                self._spans.append(_Span(start, end, end - start))

    def events(self, kind: EventKind, subject: str, opening: str) -> Iterator[Event]:
        for span in self._spans:
            is_first = self.holds_first and span is self._spans[0]
            length = f"for {'the first ' * is_first}{span.seconds:,.5g} s"
            if span.seconds < 0.999 * (span.end - span.start):
                length = f"on and off, for {span.seconds:,.5g} s of the next {span.end - span.start:,.5g} s"
            elif self._last and span.end == self._last[0] and self._last[1] > 0:
                length = "throughout" if is_first else "until the end"
            yield Event(span.start, kind, subject, f"{opening} {length}.", span.end)


class _Sampled:
    """The events that the topics of these quantities show, found in one pass and bounded memory."""

    def __init__(self, recording: Recording, quantities: Collection[str]) -> None:
        self._info = info = recording.info
        length = recording.outcome.end_time - info.start_time if recording.outcome else info.duration or 0.0
        self._gap = _BRIEF_GAP * length
        self._spans: dict[tuple[EventKind, str, str], _Spans] = {}  # by kind, subject and opening words
        self._latches: dict[str, LatchChanges] = {}
        self._changes: list[Event] = []
        for piece in recording.pieces(name for name, one in recording.topics.items() if one.quantity in quantities):
            self._add(piece)

    def events(self) -> Iterator[Event]:
        yield from self._changes
        for key in sorted(self._spans):
            yield from self._spans[key].events(*key)

    def _add(self, piece: TopicData) -> None:
        quantity, subjects = piece.topic.quantity, piece.topic.subjects

        def follow(kind: EventKind, subject: str, opening: str, margin: Array) -> None:
            gap = 0.0 if kind == "eclipse" else self._gap
            self._spans.setdefault((kind, subject, opening), _Spans(gap)).add(piece.time, margin)

        if quantity == "latched":
            changes = self._latches.setdefault(subjects[0], LatchChanges(subjects[0]))
            self._changes += changes.events(piece.time, {quantity: piece["data"] > 0})
        elif quantity == "hardest_contacts":
            follow("impact", "contacts", "Shapes are in contact", np.asarray(piece["data"].any(axis=1)))
        elif quantity == "orbit_pose" and self._info.epoch:
            depth = _shadow_depth(datetime.fromisoformat(self._info.epoch), piece.time, KILOMETRE * piece["position"])
            follow("eclipse", "lvlh", "The Earth hides the Sun", depth)
        elif quantity == STATUS_QUANTITY and "saturated" in subjects:
            name, status = controller_name(piece), dict(zip(subjects, piece["values"].T, strict=True))
            opening = f"The actuators of the controller {name} are saturated"
            follow("saturation", name, opening, (status["saturated"] > 0) & (status["active"] > 0))
        elif quantity == "propellant":
            for subject, kilograms in zip(subjects, piece["data"].T, strict=True):
                follow("saturation", subject, f"The tank {subject} is empty", kilograms <= _EMPTY)
        elif quantity in _LIMITED:
            (field, opening), limits = _LIMITED[quantity], self._info._limits.get(quantity, {})
            for subject, values in zip(subjects, piece[field].T, strict=True):
                if limit := limits.get(subject):
                    follow("saturation", subject, opening.format(subject), np.abs(values) >= _AT_LIMIT * limit)


def controller_name(status: TopicData) -> str:
    return status.topic.name.removeprefix("/control/").removesuffix("/status")


def _shadow_depth(epoch: datetime, times: Array, positions: Array) -> Array:
    """Return the angle by which the Sun's centre is behind the limb of a spherical Earth. It is smooth in time."""
    to_sun = sun_position(epoch, times) - positions
    apart = np.arctan2(np.linalg.norm(np.cross(positions, to_sun), axis=-1), -np.vecdot(positions, to_sun))
    depth: Array = np.arcsin(EARTH_RADIUS / np.maximum(np.linalg.norm(positions, axis=-1), EARTH_RADIUS)) - apart
    return depth
