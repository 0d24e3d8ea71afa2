"""How a mission went. Recordings hold these too, so they stand apart from the physics."""

from dataclasses import dataclass
from typing import Literal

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
        seen = "missed" if self.value is None else f"worst {self.value:.4g}"
        return f"{self.name}: {self.demand}; {seen} at {self.time:.6g} s" + f" ({NOT_PHYSICAL})" * (not self.physical)


@dataclass(frozen=True)
class MomentumError:
    """The sums of all that had to be corrected, over the run and its free models."""

    linear: float  # N·s
    angular: float  # N·m·s
    center: float  # m, of the centre of mass

    def __str__(self) -> str:
        return f"{self.linear:.2g} N·s, {self.angular:.2g} N·m·s and {self.center:.2g} m of the centre of mass"
