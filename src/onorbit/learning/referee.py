"""Judges an episode by the scenario's mission."""

from typing import NamedTuple

from onorbit.control.mission.mission import Mission
from onorbit.parts.kind import DeviceContext


class Ruling(NamedTuple):
    phases_completed: int  # since the last ruling
    succeeded: bool
    failed: bool


class Referee:
    def __init__(self, mission: Mission, context: DeviceContext, task_has_goal: bool) -> None:
        """Where the task has a goal of its own, merely keeping to the requirements is no success."""
        self._mission, self._clock, self._task_has_goal = mission, context.clock, task_has_goal
        self._phases, self._requirements = context.keys.phases, context.keys.requirements
        self.has_mission = bool(self._phases or self._requirements)
        self._phases_counted = 0

    def restart(self) -> None:
        self._phases_counted = 0

    def rule(self, is_out_of_time: bool) -> Ruling:
        mission = self._mission
        failed = mission._timed_out_phases | mission._aborted_phases
        completed = sum(span.end is not None and span.name not in failed for span in mission.history)
        fresh, self._phases_counted = max(0, completed - self._phases_counted), completed
        if self._clock.stop_reason:  # the phases are over
            has_passed = mission.passed and mission.is_complete
            return Ruling(fresh, has_passed, not has_passed)
        if is_out_of_time and not self._phases:
            return Ruling(fresh, mission.passed and not self._task_has_goal, not mission.passed)
        judged = zip(mission._requirement_verdicts, self._requirements, strict=True)
        return Ruling(fresh, False, any(verdict.status == "failed" and keys.when != "end" for verdict, keys in judged))
