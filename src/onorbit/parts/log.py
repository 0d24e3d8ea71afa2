"""The signals that users' controllers log. Each holds its value until it is logged again."""

import functools
import math
import reprlib
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from onorbit.base.arrays import Array
from onorbit.base.errors import InputError, list_names
from onorbit.base.stateful import Stateful, saved
from onorbit.parts.outputs import Output
from onorbit.parts.ros_names import topic_parts
from onorbit.physics.clock import Clock
from onorbit.physics.tap import Progress, Tap

NAME = "log"  # as requirements and metrics know it
LOG_PREFIX = "/log/"
MAX_SIGNALS, MAX_SIZE, MAX_NAME_LENGTH = 1000, 10_000, 100


@dataclass(frozen=True)
class Logged:
    time: Any
    value: Any


class Log(Stateful):
    _saved = saved(values="values", units="units", measured="_measured")

    def __init__(self, clock: Clock) -> None:
        self.clock = clock
        self.values: dict[str, Array] = {}
        self.units: dict[str, str] = {}
        self.taps: list[LogTap] = []
        self._measured: dict[str, None] = {}

    def add(self, name: str, value: ArrayLike, unit: str) -> None:
        values = _checked(name, value)
        if name not in self.values:
            if not (isinstance(name, str) and name.strip() and len(name) <= MAX_NAME_LENGTH and isinstance(unit, str)):
                mend = f"Give a name of up to {MAX_NAME_LENGTH} characters, then the value, and then any unit as text."
                raise InputError(f"{reprlib.repr(name)} cannot be logged like this", mend=mend)
            if len(self.values) == MAX_SIGNALS:
                raise InputError(f"'{name}' is past the limit of {MAX_SIGNALS:,} logged signals", mend="Log a vector.")
            for other in (other for other in self.values if log_topic(other) == log_topic(name)):
                raise InputError(f"'{name}' and '{other}' would both be {log_topic(name)}", mend="Rename one.")
            self.units[name] = unit
        elif values.shape != self.values[name].shape or unit not in ("", self.units[name]):
            mend = (
                f"Keep to the shape {self.values[name].shape} and the unit '{self.units[name]}', or use another name."
            )
            raise InputError(f"the logged signal '{name}' has changed its shape or unit", mend=mend)
        self.values[name] = values
        for tap in self.taps:
            tap._add(name, values)

    def output(self, name: str) -> "LogOutput":
        self._measured[name] = None
        return LogOutput(self, name)

    def summary_lines(self) -> list[str]:
        known = f"Logged: {list_names(list(self.values))}." if self.values else "Nothing was."
        return [
            f"'{name}' is measured, but was never logged. {known}" for name in self._measured if name not in self.values
        ]


class LogTap(Tap[Any]):
    """Keeps every value that is logged from now on, after those that hold now."""

    def __init__(self, log: Log, name: str | None = None) -> None:
        """With no name, `drain` gives a batch for each signal that has any."""
        super().__init__(log.clock, 1 / log.clock.step)
        self._log, self._name = log, name
        self._events: dict[str, list[tuple[float, Array]]] = {}
        self._held = {each: (log.clock.time, value) for each, value in log.values.items() if name in (None, each)}
        log.taps.append(self)

    def _add(self, name: str, value: Array) -> None:
        if self._name in (None, name):
            events, now = self._events.setdefault(name, []), self._clock.time
            if (held := self._held.pop(name, None)) and held[0] < now:
                events.append(held)
            events.append((now, value))

    def _batch(self, keep: bool) -> Any:
        # A value that held when the tap began counts only once time has passed with nothing logged in its place.
        for name in [name for name, (time, _) in self._held.items() if time < self._clock.time or not self.is_open]:
            self._events[name] = [self._held.pop(name)]
        batches = {name: _stacked(events) for name, events in self._events.items()}
        self._events = self._events if keep else {}
        return batches if self._name is None else batches.get(self._name, _stacked([]))

    def _finish(self, sample_now: bool) -> None:
        self._log.taps.remove(self)

    @property
    def _progress(self) -> Progress:
        return self.is_open, 0, ({name: tuple(events) for name, events in self._events.items()}, dict(self._held))

    @_progress.setter
    def _progress(self, progress: Progress) -> None:
        self.is_open, _, (events, held) = progress
        self._events, self._held = {name: list(each) for name, each in events.items()}, dict(held)
        if self.is_open != (self in self._log.taps):
            (self._log.taps.append if self.is_open else self._log.taps.remove)(self)


class LogOutput(Output[Logged]):
    """It reads NaN until its signal is first logged."""

    def __init__(self, log: Log, name: str) -> None:
        super().__init__(log.clock, None)
        self._log, self._name = log, name

    def read(self) -> Logged:
        return Logged(self._clock.time, self._log.values.get(self._name, math.nan))

    def _tap(self, rate: float) -> Tap[Logged]:
        return LogTap(self._log, self._name)


@functools.lru_cache(MAX_SIGNALS)
def log_topic(name: str) -> str:
    """A letter that ROS cannot have is spelt out, as θ is by theta."""

    def spelt(letter: str) -> str:
        is_kept = unicodedata.normalize("NFKD", letter)[0].isascii() or not letter.isalpha()
        word = unicodedata.name(letter, "").rpartition(" ")[2]
        return letter if is_kept else f" {word.title() if letter.isupper() else word.lower()} "

    return LOG_PREFIX + topic_parts(["".join(map(spelt, name))])[0]


def _stacked(events: Sequence[tuple[float, Array]]) -> Logged:
    return Logged(np.array([time for time, _ in events]), np.array([value for _, value in events]))


def _checked(name: str, value: ArrayLike) -> Array:
    try:
        values = np.array(value)
    except ValueError:  # rows of different lengths
        values = np.array(None)
    if values.dtype.kind not in "biuf" or not 0 < values.size <= MAX_SIZE:
        mend = f"Give a number, or an array of up to {MAX_SIZE:,}."
        raise InputError(f"{reprlib.repr(value)} cannot be logged as '{name}'", mend=mend)
    return values.astype(float)
