"""White navigation noise, as a pure function of a key and the tick."""

import hashlib

import numpy as np

from onorbit.base.block import Floats
from onorbit.base.kernel import routine
from onorbit.base.vec import Vec
from onorbit.control.motion import Motion, turned
from onorbit.parts.sensors.random_access import normal


def noise_key(seed: int, name: str) -> int:
    return int.from_bytes(hashlib.shake_128(f"{seed}\n{name}".encode(errors="replace")).digest(7), "little")


@routine
def with_noise(true: Motion, deviations: Floats, key: int, tick: int) -> Motion:
    """`deviations` are those of the position, the angle, the velocity and the angular velocity."""
    position = true.position + _draw(key, 4 * tick, deviations[0])
    imaginary, real = turned(true, _draw(key, 4 * tick + 1, deviations[1]))
    velocity = true.velocity + _draw(key, 4 * tick + 2, deviations[2])
    return Motion(position, imaginary, real, velocity, true.spin + _draw(key, 4 * tick + 3, deviations[3]))


@routine
def _draw(key: int, counter: int, deviation: float) -> Vec:
    if deviation == 0.0:
        return Vec(0, 0, 0)
    word, first = np.uint64(key), 3 * counter
    return deviation * Vec(normal(word, first), normal(word, first + 1), normal(word, first + 2))
