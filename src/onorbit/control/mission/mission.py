"""Takes a run through its phases, and judges it by its requirements."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from onorbit.base.stateful import Saved, Stateful, fill_absent, saved
from onorbit.base.verdicts import PhaseSpan, Verdict
from onorbit.control.mission.measure import Condition
from onorbit.control.mission.requirement import Requirement
from onorbit.physics.clock import Clock, Timer

CHECK_RATE = 10.0  # Hz, of a phase's conditions
GATHER_TICKS = 4096  # between looks at what the requirements have sampled


@dataclass(frozen=True)
class Phase:
    """It ends once its conditions have held for `settle` and it has lasted `duration`; with neither, never."""

    name: str
    actions: Sequence[Callable[[], object]]
    until: Sequence[Condition]
    settle: float
    duration: float | None
    timeout: float | None
    on_timeout: int | None  # the phase to go to; None stops the run
    abort_if: Sequence[Condition]  # any one of them
    on_abort: int | None  # likewise


class Mission(Stateful):
    _saved = saved(
        starts="_starts",
        timeouts="_timeouts",
        aborts="_aborts",
        holding_since="_holding_since",
        end="_end",
        is_complete="_is_complete",
        requirements="_requirements",
        timers="_timers",
    )

    def __init__(
        self, clock: Clock, phases: Sequence[Phase], requirements: Sequence[Requirement], duration: float | None
    ) -> None:
        self._duration = math.inf if duration is None else duration
        self._clock, self._phases, self._requirements = clock, phases, requirements
        self._starts: list[tuple[int, int]] = []  # (phase, tick)
        self._timeouts: dict[int, float] = {}  # when each phase first timed out
        self._aborts: dict[int, tuple[float, int]] = {}  # when each was first aborted, and by which condition
        self._holding_since = math.inf  # tick
        self._end: float | None = None
        self._is_complete = False
        self._switch = Timer(self._check)
        timers = Timer(lambda: self._enter(0), 0), self._switch, Timer(self._gather, GATHER_TICKS, GATHER_TICKS)
        self._timers = [clock.add_timer(timer) for timer in timers if phases or requirements]

    @property
    def phase(self) -> str | None:
        """The present phase's name. The first begins with the first step."""
        return self._phases[self._starts[-1][0]].name if self._starts else None

    @property
    def history(self) -> tuple[PhaseSpan, ...]:
        starts = [tick * self._clock.step for _, tick in self._starts]
        names = [self._phases[index].name for index, _ in self._starts]
        return tuple(map(PhaseSpan, names, starts, [*starts[1:], self._end]))

    @property
    def verdicts(self) -> tuple[Verdict, ...]:
        """One for each requirement as things stand, and then one for each phase that has failed."""
        late = (
            Verdict(self._phases[index].name, "failed", f"over within {self._phases[index].timeout:g} s", None, time)
            for index, time in self._timeouts.items()
        )
        aborted = (
            Verdict(self._phases[index].name, "failed", f"no abort at {self._phases[index].abort_if[by]}", None, time)
            for index, (time, by) in self._aborts.items()
        )
        found = [*self._requirement_verdicts, *late, *aborted]
        if self._is_over and (phase := self._unfinished()):
            demand = f"{' and '.join(map(str, phase.until))} before the run ends"
            found.append(Verdict(phase.name, "failed", demand, None, self._clock.time))
        return tuple(found)

    @property
    def unfinished_phase(self) -> str | None:
        """The first phase, from the present one on, whose `until` has yet to be met."""
        return phase.name if (phase := self._unfinished()) else None

    @property
    def is_complete(self) -> bool:
        """Whether the last phase has come to its end, and not by timing out or an abort."""
        return self._is_complete

    @property
    def passed(self) -> bool:
        """Whether nothing has failed. Once the run is over or has had its full time, what is still untested has."""
        return all(one.status == "passed" or (one.status == "untested" and not self._is_over) for one in self.verdicts)

    @property
    def _is_over(self) -> bool:
        clock = self._clock
        has_had_its_time = clock.time >= self._duration - 0.500001 * clock.step  # a run rounds to whole steps
        return has_had_its_time or clock.stop_reason is not None or clock.tick >= clock.engine.last_tick

    @property
    def _requirement_verdicts(self) -> tuple[Verdict, ...]:
        return tuple(requirement.verdict() for requirement in self._requirements)

    @property
    def _timed_out_phases(self) -> set[str]:
        return {self._phases[index].name for index in self._timeouts}

    @property
    def _aborted_phases(self) -> set[str]:
        return {self._phases[index].name for index in self._aborts}

    def _make_room(self, state: Saved) -> None:
        fill_absent(state, aborts={})

    def _is_last(self, index: int) -> bool:
        """A mission that goes well does not run on into a phase that is there for its aborts."""
        return index + 1 in (len(self._phases), *(phase.on_abort for phase in self._phases[: index + 1]))

    def _unfinished(self) -> Phase | None:
        if self._end is not None:
            return None
        present = self._starts[-1][0] if self._starts else None
        for index, phase in enumerate(self._phases[present:], present or 0):
            # The present one is looked at again, since the run may end between two of its checks.
            if phase.until and not (index == present and not self._clock.engine.failure and self._is_met(phase)):
                return phase
            if self._is_last(index) or (not phase.until and phase.duration is None):  # only a failure leads on
                break
        return None

    def _is_met(self, phase: Phase) -> bool:
        now = self._clock.tick
        has_settled = now - min(self._holding_since, now) >= self._ticks(phase.settle)
        return has_settled and all(condition.holds_now() for condition in phase.until)

    def _enter(self, index: int) -> None:
        phase = self._phases[index] if self._phases else None
        for requirement in self._requirements:
            requirement.enter(phase.name if phase else None)
        if phase is None:
            return
        self._starts.append((index, self._clock.tick))
        self._holding_since = math.inf
        for action in phase.actions:
            action()
        self._schedule(phase)

    def _check(self) -> None:
        (index, start), now = self._starts[-1], self._clock.tick
        phase = self._phases[index]
        holds = all(condition.holds_now() for condition in phase.until)
        self._holding_since = min(self._holding_since, now) if holds else math.inf
        has_settled = now - self._holding_since >= self._ticks(phase.settle)
        has_lasted = now - start >= self._ticks(phase.duration or 0)
        if causes := [number for number, condition in enumerate(phase.abort_if) if condition.holds_now()]:
            self._aborts.setdefault(index, (self._clock.time, causes[0]))
            self._go_to(phase.on_abort, f"the phase {phase.name} was aborted")
        elif (phase.until or phase.duration is not None) and has_settled and has_lasted:
            self._is_complete = self._is_last(index)
            self._go_to(None if self._is_complete else index + 1, f"the last phase, {phase.name}, is over")
        elif phase.timeout is not None and now - start >= self._ticks(phase.timeout):
            self._timeouts.setdefault(index, self._clock.time)
            self._go_to(phase.on_timeout, f"the phase {phase.name} timed out")
        else:
            self._schedule(phase)

    def _go_to(self, index: int | None, reason_to_stop: str) -> None:
        if index is not None:
            self._enter(index)
        else:
            self._end, self._clock.stop_reason, self._switch.tick = self._clock.time, reason_to_stop, math.inf

    def _schedule(self, phase: Phase) -> None:
        start, now = self._starts[-1][1], self._clock.tick
        due = [start + max(1, self._ticks(span)) for span in (phase.duration, phase.timeout) if span is not None]
        due += [now + self._clock.period(CHECK_RATE)] if phase.until or phase.abort_if else []
        self._switch.tick = min((tick for tick in due if tick > now), default=math.inf)

    def _ticks(self, seconds: float) -> int:
        return round(seconds / self._clock.step)

    def _update_notes(self) -> None:
        for requirement in self._requirements:
            if requirement.is_of_load:  # it may have read one that is not physical
                requirement.gather()

    def _gather(self) -> None:
        for requirement in self._requirements:
            requirement.gather()
