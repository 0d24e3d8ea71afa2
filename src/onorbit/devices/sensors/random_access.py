"""Random sequences of which any term can be had without those before it."""

import math

import numpy as np
from numpy.typing import NDArray

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_FORGOTTEN = 40.0  # correlation times after which a correlation is below rounding
_MAX_LEVELS = 62
_CHUNK = 4096  # ticks at once, to stay in the cache


def _mixed(word: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """The output function of SplitMix64."""
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


def _normal(keys: NDArray[np.uint64] | np.uint64, counters: NDArray[np.int64]) -> NDArray[np.float64]:
    """Box and Muller's transform of the two halves of a hash."""
    word = _mixed(_mixed(counters.astype(np.uint64) * _GOLDEN) ^ keys)
    radius = np.sqrt(-2 * np.log(((word >> np.uint64(24)) + 0.5) * 2.0**-40))
    normal: NDArray[np.float64] = radius * np.cos(((word & np.uint64(2**24 - 1)) + 0.5) * (math.tau * 2.0**-24))
    return normal


def normals(keys: NDArray[np.uint64], counters: NDArray[np.int64]) -> NDArray[np.float64]:
    """Return independent standard normal numbers, as (counters, keys)."""
    return _normal(keys, counters[:, None])


def drift(key: np.uint64, ticks: NDArray[np.int64], correlation_ticks: float) -> NDArray[np.float64]:
    """Return a first-order Gauss–Markov process that starts at zero and settles at unit variance.

    This is Lévy's construction. Ticks so far apart as to be independent are drawn first, and then the middle of each
    interval given its ends. A tick's value is thus a sum with one term for each halving.
    """
    scale = max(correlation_ticks, 1 / _FORGOTTEN)
    levels = min(math.ceil(math.log2(_FORGOTTEN * scale)), _MAX_LEVELS)
    widths = 1 << np.arange(levels + 1)
    spread = np.sqrt(np.tanh(widths / scale))
    values = np.empty(len(ticks))
    for start in range(0, len(ticks), _CHUNK):
        tick = ticks[start : start + _CHUNK, None]
        # The drawn tick that is nearest at each level. The last level has two, of which this is the odd one.
        node = (tick & -2 * widths) + widths
        even = (tick + widths[-1]) & -2 * widths[-1]
        terms = spread * _pull(np.abs(tick - node), widths, scale) * _normal(key, node)
        last = (even > 0) * _pull(np.abs(tick - even), widths[-1], scale) * _normal(key, even)
        values[start : start + _CHUNK] = terms.cumsum(axis=1)[:, -1] + last[:, 0]  # in one order, whatever the shape
    return values


def _pull(distance: NDArray[np.int64], width: NDArray[np.int64], scale: float) -> NDArray[np.float64]:
    """How much of a drawn tick's deviation is expected at a distance, with the ticks `width` to either side held."""
    pull: NDArray[np.float64] = np.sinh((width - distance) / scale) / np.sinh(width / scale)
    return pull
