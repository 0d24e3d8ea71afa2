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
