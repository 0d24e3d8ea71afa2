"""Keeps a bounded number of points of curves of any length, and never drops a peak."""

import math

import numpy as np

from onorbit.base.arrays import Array

BUCKETS = 1600  # at most; at least half as many, which is about a wide plot's width in pixels


class Thinned:
    """Curves that share their times. In each bucket of time, each keeps its lowest and its highest point."""

    def __init__(self) -> None:
        self._parts: list[Array] = []
        self._held = 0

    def add(self, time: Array, values: Array, *carried: Array) -> None:
        """Add `values` (n, curves) at later times. A point that is kept keeps its entries of `carried` too."""
        self._parts.append(np.stack(np.broadcast_arrays(time[:, None], values, *carried), axis=-1))
        self._held += len(time)
        if self._held > 4 * BUCKETS:
            self._held = len(self.points)

    @property
    def points(self) -> Array:
        """(points, curves, 2 or more): time, value and what is carried. The first and the last point are there."""
        if len(self._parts) > 1 or len(self._parts[0]) > 2 * BUCKETS + 4:
            self._parts = [_thin(np.concatenate(self._parts))]
        return self._parts[0]


def _thin(points: Array) -> Array:
    time, values = points[:, 0, 0], points[..., 1]
    if len(points) <= 2 * BUCKETS + 4 or time[-1] <= time[0]:
        return points
    # Widths are powers of two, so that a row's points, though at different times, share a bucket ever after.
    width = 2.0 ** math.ceil(math.log2((time[-1] - time[0]) / BUCKETS))
    _, starts, buckets = np.unique(time // width, return_index=True, return_inverse=True)
    rows = np.arange(len(points))[:, None]
    extremes = [
        np.maximum.reduceat(
            np.where(values == extreme.reduceat(values, starts)[buckets], rows, starts[buckets, None]), starts
        )
        for extreme in (np.fmin, np.fmax)
    ]
    kept = np.sort(np.concatenate(extremes), axis=0)
    return np.concatenate([points[:1], np.take_along_axis(points, kept[..., None], axis=0), points[-1:]])
