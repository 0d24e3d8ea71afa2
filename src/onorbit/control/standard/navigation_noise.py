"""White noise for compiled code, as a pure function of a key and a counter."""

import hashlib
import math

import numpy as np

from onorbit.base.kernel import inlined, routine
from onorbit.base.vec import Vec

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def noise_key(seed: int, name: str) -> int:
    return int.from_bytes(hashlib.shake_128(f"{seed}\n{name}".encode(errors="replace")).digest(7), "little")


@inlined
def _scrambled(word: np.uint64) -> np.uint64:
    """SplitMix64's output function."""
    first = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    second = (first ^ (first >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return second ^ (second >> np.uint64(31))


@routine
def _normal(key: int, counter: int) -> float:
    """By Box and Muller's transform."""
    word = _scrambled(_scrambled(np.uint64(counter) * _GOLDEN) ^ np.uint64(key))
    size, phase = (float(word >> np.uint64(24)) + 0.5) / 2.0**40, float(word & np.uint64(2**24 - 1)) / 2.0**24
    return math.sqrt(-2 * math.log(size)) * math.cos(2 * math.pi * phase)


@routine
def normal_vector(key: int, counter: int, deviation: float) -> Vec:
    if deviation == 0.0:
        return Vec(0, 0, 0)
    return deviation * Vec(_normal(key, 3 * counter), _normal(key, 3 * counter + 1), _normal(key, 3 * counter + 2))
