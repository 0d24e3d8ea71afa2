"""Solar and geomagnetic indices by date, with the lags at which NRLMSIS wants them."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

INTERVAL = np.timedelta64(3, "h")  # each ap holds for this long
INTERVALS_PER_DAY = 8
HISTORY = 19  # intervals: the oldest ap that counts is that of 57 hours before


@dataclass(frozen=True)
class SpaceWeather:
    """Unbroken intervals from `start`, in UTC.

    A row of `indices` holds the F10.7 of the day before, its mean over the 81 days centred on this day, this day's Ap,
    the ap now and 3, 6 and 9 hours before, and its means over 12 to 33 and 36 to 57 hours before.
    """

    start: np.datetime64
    indices: NDArray[np.float64]  # (n, 9)

    @property
    def stop(self) -> np.datetime64:
        return self.start + len(self.indices) * INTERVAL

    def at(self, dates: NDArray[np.datetime64]) -> NDArray[np.float64]:
        """Return the rows for dates from `start` to `stop`, both included."""
        return self.indices[np.minimum((dates - self.start) // INTERVAL, len(self.indices) - 1)]


def lagged_indices(
    f107: NDArray[np.float64], f107a: NDArray[np.float64], daily_ap: NDArray[np.float64], ap: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Return `SpaceWeather.indices` from the values (n,) and the ap (n, 8) of successive days. NaN is not known."""
    daily = np.column_stack([np.append(np.nan, f107[:-1]), f107a, daily_ap])
    past = sliding_window_view(np.append(np.full(HISTORY, np.nan), ap), HISTORY + 1)[:, ::-1]
    means = past[:, 4:12].mean(axis=1), past[:, 12:].mean(axis=1)
    return np.column_stack([np.repeat(daily, INTERVALS_PER_DAY, axis=0), past[:, :4], *means])
