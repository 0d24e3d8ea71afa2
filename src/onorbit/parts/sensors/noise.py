"""Noise as a pure function of the scenario's seed, the sensor's name and the tick.

Nothing is remembered from one sample to the next, so reading or recording changes nothing, and a sensor that is not
read draws no numbers.
"""

import hashlib
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Any, TypeVar

import numpy as np
from numba import types
from numpy.typing import ArrayLike, NDArray

from onorbit.base.arrays import Array
from onorbit.base.block import Block, FloatRows, Floats
from onorbit.base.kernel import kernel
from onorbit.parts.sensors.random_access import drift, normal
from onorbit.parts.sensors.settings import NoiseKeys

Real = TypeVar("Real", bound=np.floating[Any])


class NoiseStream:
    def __init__(self, seed: int, name: str, step: float) -> None:
        self._seed, self._name, self._step = seed, name, step
        self._salt = np.zeros(1, np.uint64)  # shared with its parts and channels
        self._muted = np.zeros(1, bool)  # likewise

    @property
    def is_muted(self) -> bool:
        return bool(self._muted[0])

    @contextmanager
    def muted(self) -> Iterator[None]:
        """Meanwhile its channels add no noise and do not round, except in compiled code."""
        self._muted[0] = True
        try:
            yield
        finally:
            self._muted[0] = False

    def reseed(self, salt: int) -> None:
        """Give this stream, its parts and its channels other numbers. Zero gives the scenario's own."""
        self._salt[0] = salt

    def part(self, name: str) -> "NoiseStream":
        """Return an independent stream, for another quantity of the same sensor."""
        part = NoiseStream(self._seed, f"{self._name}\n{name}", self._step)
        part._salt, part._muted = self._salt, self._muted
        return part

    def channels(self, noises: Sequence[NoiseKeys]) -> "NoisyChannels":
        """Return what adds each noise to one column of a batch."""
        settings, keys = np.array([[value for _, value in noise] for noise in noises], float), self._keys(len(noises))
        settings = settings.reshape(len(noises), len(NoiseKeys.model_fields))
        channels = NoisyChannels(
            settings=settings, keys=keys, salt=self._salt, step=self._step, is_silent=not settings.any()
        )
        channels.muted = self._muted
        return channels

    def generator(self, time: float) -> np.random.Generator:
        """Return the generator that belongs to a tick, for drawing many numbers at once."""
        key = int(self._keys(1)[0, 0] ^ self._salt[0])
        return np.random.Generator(np.random.SFC64([key, round(time / self._step)]))

    def add_to_frame(self, noise: NoiseKeys, time: float, values: NDArray[Real]) -> None:
        """Add noise in place to an image or scan of float32 or float64. One bias is common to all its values."""
        if noise.stddev:
            white = self.generator(time).standard_normal(values.shape, np.float32)
            white *= noise.stddev
            values += white
        common = self.channels([noise.model_copy(update={"stddev": 0.0, "precision": 0.0})])
        if offset := float(common([time], np.zeros((1, 1)))[0, 0]):
            values += offset
        if noise.precision:
            values[...] = np.rint(values / noise.precision) * noise.precision

    def _keys(self, count: int) -> NDArray[np.uint64]:
        """Return (count, 3) keys: of the white noise, the bias and the drift."""
        digest = hashlib.shake_128(f"{self._seed}\n{self._name}".encode(errors="replace")).digest(24 * count)
        return np.frombuffer(digest, "<u8").reshape(count, 3).astype(np.uint64)


class NoisyChannels(Block):
    muted = np.zeros(1, bool)  # its stream's

    settings: FloatRows  # a row is the fields of `NoiseKeys`, in their order
    keys: Annotated[NDArray[np.uint64], types.uint64[:, ::1]]
    salt: Annotated[NDArray[np.uint64], types.uint64[::1]]
    step: float
    is_silent: bool

    def __call__(self, time: ArrayLike, values: Array) -> Array:
        """Return (n, channels) readings of true values, at n times."""
        if self.is_silent or self.muted[0]:
            return values
        readings = np.array(values, order="C")
        add_noise(self, np.array(time, float), readings)
        return readings


@kernel
def add_noise(noise: NoisyChannels, times: Floats, readings: FloatRows) -> None:
    settings, keys, salt, step = noise.settings, noise.keys, noise.salt[0], noise.step
    for column in range(len(settings)):
        mean, stddev, bias_mean, bias_stddev, wander, settling, precision = settings[column]
        white_key, bias_key, drift_key = keys[column, 0] ^ salt, keys[column, 1] ^ salt, keys[column, 2] ^ salt
        bias = mean + math.copysign(1.0, normal(bias_key, 1)) * (bias_mean + bias_stddev * normal(bias_key, 0))
        for row in range(times.size):
            tick, reading = round(times[row] / step), readings[row, column] + bias
            if stddev:
                reading += stddev * normal(white_key, tick)
            if wander:
                reading += wander * math.sqrt(settling / 2) * drift(drift_key, tick, settling / step)
            readings[row, column] = np.rint(reading / precision) * precision if precision else reading
