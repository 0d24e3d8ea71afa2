"""A path's points as every format delivers them, and the reading of their times."""

import math
import re
import reprlib
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from onorbit.base.errors import InputError, Location
from onorbit.base.keys import KeyProblem
from onorbit.base.text_files import MEGABYTE
from onorbit.orbit.time_scales import seconds_between
from onorbit.scenario.orbits.types.values import parse_date

MAX_FILE_BYTES = 100 * MEGABYTE
MAX_LINES = 500_000
MAX_MAGNITUDE = 1e15

POSITION, VELOCITY, ACCELERATION, ORIENTATION = slice(0, 3), slice(3, 6), slice(6, 9), slice(9, 13)

_SECONDS = re.compile(r"(.*\d[T ]\d\d:\d\d):((?:[0-5]\d|60)(?:\.\d*)?)(.*)", re.IGNORECASE)


@dataclass(frozen=True)
class Stamp:
    """Seconds after a UTC date, which keeps leap seconds and nanoseconds. With no date, seconds of the run."""

    seconds: float
    date: datetime | None = None

    def since(self, epoch: datetime) -> float:
        return self.seconds if self.date is None else seconds_between(epoch, self.date) + self.seconds


@dataclass(frozen=True)
class Points:
    """One smooth run of points. Those outside `usable` only shape the spline."""

    stamps: list[Stamp]
    values: NDArray[np.float64]  # (n, 13) in eci and SI units; NaN where not given
    where: Callable[[int], Location]
    usable: tuple[Stamp | None, Stamp | None] = (None, None)

    def times_since(self, epoch: datetime) -> NDArray[np.float64]:
        return np.array([stamp.since(epoch) for stamp in self.stamps])


def parse_stamp(text: str, where: Location) -> Stamp:
    """Read an ISO 8601 date."""
    found = _SECONDS.fullmatch(text.strip()[:100])
    try:
        return Stamp(float(found[2]), parse_date(found[1] + found[3])) if found else Stamp(0.0, parse_date(text))
    except KeyProblem as problem:
        raise InputError(problem.cause, where, problem.mend) from None


def parse_number(text: str, where: Location) -> float:
    try:
        number = float(text.replace("\u2212", "-").upper().replace("D", "E"))  # Fortran writes 1.0D3
    except ValueError:
        number = math.nan
    if not abs(number) < MAX_MAGNITUDE:
        raise InputError(f"{reprlib.repr(text)} is not a usable number", where, "Write it like 6778.137.")
    return number


def check_line_count(text: str, where: Location) -> None:
    if text.count("\n") > MAX_LINES:
        raise InputError(f"is longer than the limit of {MAX_LINES:,} lines", where, "Give fewer points.")
