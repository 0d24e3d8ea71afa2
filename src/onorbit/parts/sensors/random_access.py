"""Random sequences of which any term can be had without those before it. Each is chosen by a 64-bit key."""

import math
from typing import Any

import numpy as np

from onorbit.base.kernel import inlined, kernel

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_FORGOTTEN = 40.0  # correlation times after which a correlation is below rounding
_MAX_LEVELS = 60


@inlined
def _mixed(word: Any) -> Any:
    """The output function of SplitMix64."""
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@kernel
def normal(key: np.uint64, counter: int) -> float:
    """Return a standard normal number, by Box and Muller's transform of two parts of a hash."""
    word = _mixed(_mixed(np.uint64(counter) * _GOLDEN) ^ key)
    radius = math.sqrt(-2.0 * math.log(((word >> np.uint64(24)) + 0.5) * 2.0**-40))
    return radius * math.cos(((word & np.uint64(2**24 - 1)) + 0.5) * (2.0 * math.pi * 2.0**-24))


@kernel
def drift(key: np.uint64, tick: int, correlation_ticks: float) -> float:
    """Return a first-order Gauss–Markov process that starts at zero and settles at unit variance.

    This is Lévy's construction. Two ticks so far apart as to be independent are drawn first, and then the middle of
    the interval given its ends, halving it until one end is the tick.
    """
    scale = max(correlation_ticks, 1 / _FORGOTTEN)
    width = 1 << min(math.ceil(math.log2(_FORGOTTEN * scale)), _MAX_LEVELS)
    start = tick - tick % width
    first, last = normal(key, start) if start else 0.0, normal(key, start + width)
    while start != tick:
        width //= 2
        reach = width / scale
        middle = (first + last) / (2.0 * math.cosh(reach)) + math.sqrt(math.tanh(reach)) * normal(key, start + width)
        if tick < start + width:
            last = middle
        else:
            start, first = start + width, middle
    return first
