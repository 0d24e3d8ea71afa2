"""Advances the engine, and comes back to Python only when something there is due."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from onorbit.base.errors import NOWHERE, InputError, Location
from onorbit.base.stateful import Stateful, saved
from onorbit.physics.engine import ON_TICK, Engine

RESPONSE_SECONDS = 0.05  # of wall time between returns to Python, where Ctrl-C is noticed
MIN_RATE = 1e-9  # Hz
ENDLESS_TICKS = 2.0**62
MAX_SLICE_TICKS = 2**14  # long steps may give way to fixed ones at any time, and Ctrl-C must still be heard


class Watcher(Protocol):
    """Something that gathers samples, and so limits how far the loop may run at once."""

    is_open: bool

    def _catch_up(self) -> int:
        """Deal with the present tick, and return how many more may pass before the next call."""


@dataclass(eq=False)
class Timer(Stateful):
    """Calls `action` before the step that starts at `tick`. Set `tick` to set it again."""

    _saved = saved(tick="tick", period="period", place="place")

    action: Callable[[], object]
    tick: float = math.inf
    period: float = math.inf  # ticks until it goes off again
    place: int | None = None  # among the clock's, once it has been added


class Clock(Stateful):
    _saved = saved(stop_reason="stop_reason", spare_steps="_spare_steps")

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.stop_reason: str | None = None  # set by a timer to end the run
        self.is_advancing = False
        self.watchers: list[Watcher] = []
        self.timers: list[Timer] = []
        self._spare_steps = 0.0
        self._slice_ticks = 1

    @property
    def tick(self) -> int:
        return self.engine.scene.tick

    @property
    def step(self) -> float:
        return self.engine.scene.step

    @property
    def time(self) -> float:
        return (self.tick + self.engine.scene.fraction) * self.step

    def period(self, rate: float, where: Location = NOWHERE) -> int:
        """Return the whole number of ticks that comes nearest to a rate in Hz."""
        if not MIN_RATE < rate < math.inf:
            raise InputError(f"{rate} is not a rate", where, "Give a positive number, in Hz.")
        return max(1, round(1 / (rate * self.step)))

    def refuse_faster_than_steps(self, rate: float, where: Location = NOWHERE) -> None:
        """For what must not quietly run slower than it was asked to, as `period` would have it."""
        if rate * self.step > 1 + 1e-9:
            cause = f"{rate:g} Hz is more than once per step of {self.step:g} s"
            raise InputError(cause, where, f"Lower the rate, or set `step: {1 / rate:g}`.")

    def add_timer(self, timer: Timer) -> Timer:
        """Timers that are due together go off in the order in which they were added."""
        timer.place = len(self.timers)
        self.timers.append(timer)
        return timer

    def add_watcher(self, watcher: Watcher) -> None:
        self.watchers.append(watcher)

    def needs_python_before(self, tick: int) -> bool:
        """Whether anything stands in the way of the compiled loop's taking fixed steps up to `tick` by itself."""
        if self.watchers or self.stop_reason or self.engine.needs_python_before(tick):
            return True
        return bool(self.timers) and min(timer.tick for timer in self.timers) < tick

    def advance(self, seconds: float) -> None:
        if not 0 <= seconds < math.inf:
            raise InputError(f"cannot advance by {seconds} s", mend="Give a finite time that is not negative.")
        if self.is_advancing:
            raise InputError("a controller cannot advance the simulation that calls it")
        stop = self._stop_after(seconds)
        self.is_advancing = True
        try:
            leeway = self._serve_watchers()
            while self._now() < min(stop, (self.engine.last_tick, 0.0)) and self.stop_reason is None:
                tick, has_fired = self.tick, False
                for timer in self.timers:
                    if timer.tick <= tick:
                        self._fire(timer)
                        has_fired = True
                if self.stop_reason is not None:
                    break
                self._run_slice(stop, self._serve_watchers() if has_fired else leeway)  # a timer may open a tap
                leeway = self._serve_watchers()
        finally:
            self.is_advancing = False

    def _now(self) -> tuple[int, float]:
        return self.tick, self.engine.scene.fraction

    def _stop_after(self, seconds: float) -> tuple[int, float]:
        """Return a tick and a fraction. Fixed steps stop at the nearest tick, and carry the remainder."""
        steps = self._spare_steps + self.engine.scene.fraction + min(seconds / self.step, ENDLESS_TICKS)
        whole = math.floor(steps + 0.5)
        if not self.engine.long_steps:
            self._spare_steps = steps - whole
        elif abs(steps - whole) > ON_TICK:
            return self.tick + math.floor(steps), steps % 1
        return self.tick + whole, 0.0

    def _fire(self, timer: Timer) -> None:
        due = timer.tick
        timer.action()
        if timer.tick == due:
            timer.tick = due + timer.period

    def _serve_watchers(self) -> float:
        """Return how many ticks may pass before one of them is due."""
        if not self.watchers:
            return math.inf
        self.watchers = [watcher for watcher in self.watchers if watcher.is_open]
        return min([watcher._catch_up() for watcher in self.watchers], default=math.inf)

    def _run_slice(self, stop: tuple[int, float], leeway: float) -> None:
        first = self.tick
        due = max(first + 1, min([timer.tick for timer in self.timers], default=math.inf))
        tick, fraction = min(stop, (int(min(due, first + leeway, first + self._slice_ticks)), 0.0))
        ticks, began = tick - first, time.perf_counter()
        self.engine.run_towards(tick, fraction, due)
        if time.perf_counter() - began > RESPONSE_SECONDS:
            self._slice_ticks = max(1, ticks // 2)
        elif ticks == self._slice_ticks:
            self._slice_ticks = min(2 * ticks, MAX_SLICE_TICKS)
