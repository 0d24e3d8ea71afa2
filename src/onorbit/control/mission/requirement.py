"""Watches a condition at every step, and keeps the moment at which it came nearest to failing."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np

from onorbit.base.verdicts import Verdict
from onorbit.control.mission.measure import Condition
from onorbit.devices.device import LoopOutput
from onorbit.physics.clock import Clock
from onorbit.physics.tap import Tap


class Requirement:
    def __init__(self, name: str, condition: Condition, phases: Collection[str], only_at_end: bool) -> None:
        """With no `phases` it holds throughout. `only_at_end` judges the last moment of each phase, or of the run."""
        self._name, self._condition, self._phases, self._only_at_end = name, condition, phases, only_at_end
        self._applies = False
        self._tap: Tap[Any] | None = None
        self._worst = (math.inf, math.nan, math.nan)  # margin, value, time

    def enter(self, phase: str | None, clock: Clock) -> None:
        """Start or stop watching, as the mission goes into a phase."""
        applies = not self._phases or phase in self._phases
        if self._only_at_end and self._applies and self._phases:
            self._worst = min(self._worst, self._now())
        elif not self._only_at_end and applies and self._tap is None:
            output = self._condition.measure.output
            self._tap = output.tap(1 / clock.step if isinstance(output, LoopOutput) else None)
        elif not applies and self._tap is not None:
            self._tap.close()
            self.gather()
            self._tap = None
        self._applies = applies

    def gather(self) -> None:
        if self._tap is not None and len((batch := self._tap.drain()).time):
            values = self._condition.measure.value(batch)
            margins = self._condition.margin(values)
            index = np.argmin(margins)
            if margins[index] < self._worst[0]:
                self._worst = float(margins[index]), float(values[index]), float(batch.time[index])

    def verdict(self) -> Verdict:
        self.gather()
        margin, value, time = min(self._worst, self._now()) if self._only_at_end and self._applies else self._worst
        demand = f"{self._condition}{' at the end' * self._only_at_end}"
        demand += f" {'of' if self._only_at_end else 'during'} {', '.join(self._phases)}" if self._phases else ""
        if math.isnan(time):
            return Verdict(self._name, "untested", demand)
        return Verdict(
            self._name, "passed" if margin >= 0 else "failed", demand, None if math.isnan(value) else value, time
        )

    def _now(self) -> tuple[float, float, float]:
        sample = self._condition.measure.output.read()
        value = self._condition.measure.value(sample)
        return float(self._condition.margin(value)), float(value), float(sample.time)
