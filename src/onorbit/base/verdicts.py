"""How a mission went. Recordings hold these too, so they stand apart from the physics."""

from dataclasses import dataclass
from typing import Literal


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

    def __str__(self) -> str:
        if self.time is None:
            return f"{self.name}: {self.demand}"
        seen = "missed" if self.value is None else f"worst {self.value:.4g}"
        return f"{self.name}: {self.demand}; {seen} at {self.time:.6g} s"


@dataclass(frozen=True)
class MomentumError:
    """The sums of all that had to be corrected, over the run and its free models."""

    linear: float  # N·s
    angular: float  # N·m·s
    center: float  # m, of the centre of mass

    def __str__(self) -> str:
        return f"{self.linear:.2g} N·s, {self.angular:.2g} N·m·s and {self.center:.2g} m of the centre of mass"
