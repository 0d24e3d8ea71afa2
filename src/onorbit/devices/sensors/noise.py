"""Noise as a pure function of the scenario's seed, the sensor's name and the tick.

Nothing is remembered from one sample to the next, so reading or recording changes nothing, and a sensor that is not
read draws no numbers.
"""

import hashlib
import math
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from onorbit.devices.sensors.random_access import drift, normals
from onorbit.devices.sensors.settings import Noise

Real = TypeVar("Real", bound=np.floating[Any])


class NoiseStream:
    def __init__(self, seed: int, name: str, step: float) -> None:
        self._seed, self._name, self._step = seed, name, step

    def part(self, name: str) -> "NoiseStream":
        """Return an independent stream, for another quantity of the same sensor."""
        return NoiseStream(self._seed, f"{self._name}\n{name}", self._step)

    def channels(self, noises: Sequence[Noise]) -> "NoisyChannels":
        """Return what adds each noise to one column of a batch."""
        return NoisyChannels(noises, self._keys(len(noises)), self._step)

    def generator(self, time: float) -> np.random.Generator:
        """Return the generator that belongs to a tick, for drawing many numbers at once."""
        return np.random.Generator(np.random.SFC64([int(self._keys(1)[0, 0]), round(time / self._step)]))

    def add_to_frame(self, noise: Noise, time: float, values: NDArray[Real]) -> None:
        """Add noise in place to an image or scan of float32 or float64. One bias is common to all its values."""
        if noise.stddev:
            white = self.generator(time).standard_normal(values.shape, np.float32)
            white *= noise.stddev
            values += white
        if offset := float(self.channels([noise]).offsets([time])[0, 0]):
            values += offset
        if noise.precision:
            values[...] = _rounded(values, noise.precision)

    def _keys(self, count: int) -> NDArray[np.uint64]:
        """Return (3, count) keys: of the white noise, the bias and the drift."""
        digest = hashlib.shake_128(f"{self._seed}\n{self._name}".encode(errors="replace")).digest(24 * count)
        return np.frombuffer(digest, "<u8").reshape(count, 3).T.astype(np.uint64, order="C")


class NoisyChannels:
    def __init__(self, noises: Sequence[Noise], keys: NDArray[np.uint64], step: float) -> None:
        self._noises, self._step = noises, step
        self._white_keys, bias_keys, self._drift_keys = keys
        self._stddev = np.array([noise.stddev for noise in noises])
        self._bias = np.array([noise.mean for noise in noises])
        if any(noise.bias_mean or noise.bias_stddev for noise in noises):
            sizes, signs = normals(bias_keys, np.arange(2))
            drawn = [noise.bias_mean + noise.bias_stddev * size for noise, size in zip(noises, sizes, strict=True)]
            self._bias += np.copysign(1.0, signs) * drawn
        self._is_silent = all(noise == Noise() for noise in noises)

    def __call__(self, time: ArrayLike, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return (n, channels) readings of true values, at n times."""
        if self._is_silent:
            return values
        noisy = values + self.offsets(time)
        if self._stddev.any():
            noisy += self._stddev * normals(self._white_keys, self._ticks(time))
        for column, noise in enumerate(self._noises):
            if noise.precision:
                noisy[:, column] = _rounded(noisy[:, column], noise.precision)
        return noisy

    def offsets(self, time: ArrayLike) -> NDArray[np.float64]:
        """Return the mean, the bias and its drift together, as (n, channels)."""
        ticks = self._ticks(time)
        offsets = np.tile(self._bias, (len(ticks), 1))
        for column, noise in enumerate(self._noises):
            if noise.dynamic_bias_stddev:
                settling = noise.dynamic_bias_correlation_time
                spread = noise.dynamic_bias_stddev * math.sqrt(settling / 2)
                offsets[:, column] += spread * drift(self._drift_keys[column], ticks, settling / self._step)
        return offsets

    def _ticks(self, time: ArrayLike) -> NDArray[np.int64]:
        ticks: NDArray[np.int64] = np.rint(np.divide(time, self._step)).astype(np.int64)
        return ticks


def _rounded(values: NDArray[Any], precision: float) -> NDArray[Any]:
    return np.rint(values / precision) * precision
