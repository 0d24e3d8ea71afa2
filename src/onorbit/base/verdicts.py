"""How a mission went. Recordings hold these too, so they stand apart from the physics."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

_AT_END = " at the end"
NOT_PHYSICAL = "not physical"
WHY_NOT_PHYSICAL = (
    "the solver sets the size of a contact with no material, of a rigid latch's catch, of an ideal brake's stop and of"
    " a blow on a joint's limit, a mimic joint or a loop. Give the links a `contact` material, the latch a `stiffness`"
    " or the brake a `brake_torque`"
)


@dataclass(frozen=True)
class PhaseSpan:
    name: str
    start: float
    end: float | None = None  # None while it lasts


@dataclass(frozen=True)
class Verdict:
    name: str
    status: Literal["passed", "failed", "untested"]
    demand: str
    value: float | None = None  # the worst that was seen
    time: float | None = None  # s, when it was seen
    physical: bool = True  # False if that value is a load whose size the solver chose

    def __str__(self) -> str:
        if self.time is None:
            return f"{self.name}: {self.demand}"
        seen = "missed" if self.value is None else f"worst {worst_text(self.value)}"
        return f"{self.name}: {self.demand}; {seen} at {self.time:.6g} s" + f" ({NOT_PHYSICAL})" * (not self.physical)


def worst_text(value: float) -> str:
    """To four digits, but whole: an altitude of 400,010 m must not read as its bound of 400,000."""
    return f"{value:.0f}" if 1000 <= abs(value) < 1e9 else f"{value:.4g}"


Grade = Literal["passed", "failed", "incomplete"]


class Ended(Protocol):
    """A run's result, or its recording's outcome."""

    @property
    def status(self) -> str: ...
    @property
    def end_time(self) -> float: ...
    @property
    def passed(self) -> bool: ...
    @property
    def verdicts(self) -> Sequence[Verdict]: ...
    @property
    def unfinished_phase(self) -> str | None: ...


def grade_of(run: Ended) -> Grade:
    """Return the one verdict on a run. It is incomplete if nothing has failed, but something was left to do or test."""
    if run.status == "interrupted":
        return "failed" if failed_names(run) else "incomplete"
    if run.status == "failed" or not run.passed:
        return "failed"
    is_untested = any(verdict.status == "untested" for verdict in run.verdicts)
    return "incomplete" if run.unfinished_phase or is_untested else "passed"


def is_judged_early(verdict: Verdict, run: Ended) -> bool:
    """Whether it is a demand on the end, and was tested where the run was interrupted. It could still be met."""
    is_on_end = verdict.demand.endswith(_AT_END) or f"{_AT_END} of " in verdict.demand
    return run.status == "interrupted" and is_on_end and math.isclose(verdict.time or 0.0, run.end_time)


def status_of(verdict: Verdict, run: Ended) -> str:
    return "incomplete" if is_judged_early(verdict, run) else verdict.status


def failed_names(run: Ended) -> list[str]:
    return list(dict.fromkeys(one.name for one in run.verdicts if status_of(one, run) == "failed"))


def qualified(condition: str, phases: Collection[str], only_at_end: bool) -> str:
    """Return a requirement's demand: its condition, and when that must hold."""
    demand = condition + _AT_END * only_at_end
    return f"{demand} {'of' if only_at_end else 'during'} {', '.join(phases)}" if phases else demand


@dataclass(frozen=True)
class MomentumError:
    """The sums of all that had to be corrected, over the run and its free models."""

    linear: float  # N·s
    angular: float  # N·m·s
    center: float  # m, of the centre of mass

    @property
    def _is_zero(self) -> bool:
        """It is also for a run in which no model could be checked, so a zero must not be shown as its error."""
        return not (self.linear or self.angular or self.center)

    def __str__(self) -> str:
        return f"{self.linear:.2g} N·s, {self.angular:.2g} N·m·s and {self.center:.2g} m of the centre of mass"
