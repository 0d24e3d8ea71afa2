"""Watches a condition at every substep, and keeps the moment at which it came nearest to failing."""

import math
from collections.abc import Collection
from typing import Any, Literal

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.notes import Notes
from onorbit.base.stateful import Saved, Stateful, saved
from onorbit.base.verdicts import Verdict, qualified
from onorbit.control.mission.measure import Condition
from onorbit.parts.commands import Cautions
from onorbit.physics.integrator import CONSTRAINED_STEP
from onorbit.physics.tap import Tap

Moment = tuple[float, float, float]  # margin, value, time


class Requirement(Stateful):
    _saved = saved(applies="_applies", worst="_worst_so_far", physical="_is_physical", tap="_tap", warnings="_cautions")

    def __init__(
        self, name: str, condition: Condition, phases: Collection[str], only_at_end: bool, notes: Notes
    ) -> None:
        """With no `phases` it holds throughout. `only_at_end` judges the last moment of each phase, or of the run."""
        self._name, self._condition, self._phases, self._only_at_end = name, condition, phases, only_at_end
        self._applies, self._cautions = False, Cautions(f"the requirement '{name}'", notes)
        self._tap: Tap[Any] | None = None
        self._worst: Moment | None = None
        self._is_physical = True  # of the worst value
        self._notes = notes

    def enter(self, phase: str | None) -> None:
        """Start or stop watching, as the mission goes into a phase."""
        applies = not self._phases or phase in self._phases
        if self._only_at_end and self._applies and self._phases:
            self._worst, self._is_physical = self._worse(*self._now())
        elif not self._only_at_end and applies and self._tap is None:
            self._open_tap()
        elif not applies and self._tap is not None:
            self._tap.close()
            self.gather()
            self._tap = None
        self._applies = applies

    def gather(self) -> None:
        if self._tap is not None and len((batch := self._tap.drain()).time):
            values = np.broadcast_to(self._condition.measure.value(batch), batch.time.shape)  # it may be a constant
            margins = self._condition.margin(values)
            index = np.argmin(margins)
            moment = float(margins[index]), float(values[index]), float(batch.time[index])
            self._worst, self._is_physical = self._worse(moment, bool(self._check_physical(batch)[index]))
            if self._worst[0] >= 0 and (time := _dip_between(batch.time, margins)) is not None:
                self._cautions.warn(f"it may have been broken between two steps, just after {time:g} s. Shorten `step`")

    def verdict(self) -> Verdict:
        self.gather()
        is_judged_now = self._only_at_end and self._applies
        worst, is_physical = self._worse(*self._now()) if is_judged_now else (self._worst, self._is_physical)
        demand = qualified(str(self._condition), self._phases, self._only_at_end)
        if worst is None:
            return Verdict(self._name, "untested", demand)
        margin, value, time = worst
        status: Literal["passed", "failed"] = "passed" if margin >= 0 else "failed"
        return Verdict(self._name, status, demand, None if math.isnan(value) else value, time, is_physical)

    @property
    def is_of_load(self) -> bool:
        return self._condition.measure.is_load

    @property
    def _worst_so_far(self) -> Moment | None:
        self.gather()
        return self._worst

    @_worst_so_far.setter
    def _worst_so_far(self, worst: Moment | None) -> None:
        self._worst = worst

    def _make_room(self, state: Saved) -> None:
        assert isinstance(state, dict)
        state.setdefault("physical", True)  # an older snapshot lacks it
        if state["tap"] is not None:
            self._open_tap()

    def _open_tap(self) -> None:
        self._tap = self._condition.measure.output._finest_tap()

    def _worse(self, moment: Moment, is_physical: bool) -> tuple[Moment, bool]:
        if self._worst is None or moment[0] < self._worst[0]:
            return moment, is_physical
        return self._worst, self._is_physical

    def _now(self) -> tuple[Moment, bool]:
        sample = self._condition.measure.output.read()
        value = self._condition.measure.value(sample)
        moment = float(self._condition.margin(value)), float(value), float(sample.time)
        return moment, bool(self._check_physical(sample))

    def _check_physical(self, sample: Any) -> Any:
        return self._condition.measure.check_physical(sample, self._cautions.device, self._notes)


def _dip_between(times: Array, margins: Array) -> float | None:
    """Smooth motion needs few substeps. Return the first time after which the slopes to both sides meet below zero."""
    times, first = np.unique(times, return_index=True)
    margins, gaps = margins[first], np.diff(times)
    with np.errstate(invalid="ignore"):
        slopes = np.diff(margins) / gaps
        steepest = np.maximum(-slopes[:-2], slopes[2:])
        dips = (slopes[:-2] < 0) & (slopes[2:] > 0) & (margins[1:-2] + margins[2:-1] < steepest * gaps[1:-1])
    found = times[1:-2][dips & (gaps[1:-1] > 1.5 * CONSTRAINED_STEP)]
    return float(found[0]) if found.size else None
