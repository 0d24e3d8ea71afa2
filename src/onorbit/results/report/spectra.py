"""The amplitude spectrum of a vector of any length in time, in bounded memory."""

import numpy as np

from onorbit.base.arrays import Array
from onorbit.results.report.thinning import Thinned

SEGMENT = 2**15  # samples; a longer signal is the root mean square of segments that overlap by half
FEWEST = 16  # samples
_PADDING = 4  # keeps a peak between two lines within 1 % of its height
_FEWEST_CYCLES = 2  # a slower one cannot be told from the mean


class Spectrum:
    """A steady vibration along a line peaks at its amplitude, and one that comes or goes at a mean of that."""

    def __init__(self, rate: float) -> None:
        self._rate, self._recent = rate, np.empty((0, 3))
        self._fresh = 0  # of the recent samples are in no segment yet
        self._powers: Array | float = 0.0
        self._count = 0

    def add(self, values: Array) -> None:
        while len(values):
            room = (SEGMENT // 2 if self._count else SEGMENT) - self._fresh
            self._recent = np.concatenate([self._recent, values[:room]])[-SEGMENT:]
            self._fresh, values = self._fresh + len(values[:room]), values[room:]
            if self._fresh == (SEGMENT // 2 if self._count else SEGMENT):
                self._take_segment()

    def points(self) -> Array | None:
        """Return (n, 2): frequency and amplitude, thinned on a logarithmic axis. It is None if there is too little."""
        if len(self._recent) < FEWEST:
            return None
        if self._fresh:
            self._take_segment()
        kept, thinned = slice(_FEWEST_CYCLES * _PADDING, None), Thinned()
        frequencies = np.fft.rfftfreq(_PADDING * len(self._recent), 1 / self._rate)[kept, None].astype(float)
        thinned.add(np.log(frequencies[:, 0]), np.sqrt(np.asarray(self._powers) / self._count)[kept, None], frequencies)
        return thinned.points[:, 0, :0:-1]

    def _take_segment(self) -> None:
        """Hann's window is zero at the ends, where a run's first and last samples may be off the beat."""
        window = np.hanning(len(self._recent))
        varying = self._recent - np.average(self._recent, axis=0, weights=window)
        lines = np.fft.rfft(varying * window[:, None], _PADDING * len(window), axis=0) * 2 / window.sum()
        self._powers = self._powers + (np.abs(lines) ** 2).sum(axis=1)
        self._count, self._fresh = self._count + 1, 0
