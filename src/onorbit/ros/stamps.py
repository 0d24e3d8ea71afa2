"""Converts between seconds and ROS's times and durations."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

NANOSECONDS = 1_000_000_000  # in a second
LAST_STAMP = 2**31 - 1  # s: what a ROS time can hold


def nanoseconds(seconds: NDArray[np.float64]) -> NDArray[np.int64]:
    return np.rint(seconds * NANOSECONDS).astype(np.int64)


def as_stamp(seconds: float) -> dict[str, int]:
    """Return the content of a Time or Duration, or of the nearest that one can hold."""
    seconds = min(max(seconds, -LAST_STAMP), LAST_STAMP)
    return dict(zip(("sec", "nanosec"), divmod(round(seconds * NANOSECONDS), NANOSECONDS), strict=True))


def seconds_of(time: Any) -> float:
    return float(time.sec + time.nanosec / NANOSECONDS)
