"""Finds when a trajectory comes down."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from onorbit.orbit.geodetic import altitude
from onorbit.orbit.reference import OrbitEnd, ReferenceOrbit

GROUND = -200.0  # m: land lies up to about 100 m below the ellipsoid

_SPACING = 10.0  # s
_BATCH = 1000


def last_time_up(
    is_down: Callable[[NDArray[np.float64]], NDArray[np.bool_]], start: float, stop: float
) -> float | None:
    """Return the last time before `is_down` first holds, if that is by `stop`.

    It looks at whole multiples of 10 s, so the answer does not depend on how a run is split.
    """
    first, last = math.floor(start / _SPACING) + 1, math.ceil(stop / _SPACING)
    for batch in range(first, last + 1, _BATCH):
        times = np.arange(batch, min(batch + _BATCH, last + 1), dtype=np.float64) * _SPACING
        if (down := is_down(times)).any():
            high = float(times[down.argmax()])
            low = high - _SPACING
            for _ in range(24):
                middle = (low + high) / 2
                low, high = (low, middle) if is_down(np.array([middle]))[0] else (middle, high)
            return low if low <= stop else None
    return None


def impact(orbit: ReferenceOrbit, start: float, stop: float, last: float = math.inf) -> OrbitEnd | None:
    """Return the moment at which the orbit meets the ground. It is not defined after `last`."""
    time = last_time_up(lambda t: altitude(orbit.motion(np.minimum(t, last))[0]) < GROUND, start, min(stop, last))
    return None if time is None else OrbitEnd(time, "the orbit reached the ground")
