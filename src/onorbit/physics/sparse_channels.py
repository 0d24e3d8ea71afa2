"""Asks a costly function of the timetable at few times, and interpolates wherever that is within a tolerance."""

import math
from collections.abc import Callable

import numpy as np
from numpy.polynomial.chebyshev import chebvander
from numpy.typing import ArrayLike

from onorbit.base.arrays import Array
from onorbit.orbit.reference import OrbitStates, ReferenceOrbit
from onorbit.physics.timetable import Channels

_COUNT = 20
_NODES = -np.cos(np.pi * np.arange(_COUNT) / (_COUNT - 1))  # with both ends, so that spans meet
_FIT = np.linalg.inv(chebvander(_NODES, _COUNT - 1))


def sparsely(
    function: Callable[[Array, Array], Array], orbit: ReferenceOrbit, span: float, tolerance: ArrayLike
) -> Channels:
    """`function` takes times and the reference's positions.

    Stretches of about `span` seconds are halved until the last terms of each channel's series are small enough.
    """

    def over(times: Array, count: int) -> Array:
        if len(times) <= 2 * count * _COUNT:
            return function(times, orbit._positions(times))
        edges = np.linspace(times[0], times[-1], count + 1)
        nodes = np.minimum(edges[:-1, None] + np.diff(edges)[:, None] * (_NODES + 1) / 2, times[-1]).ravel()
        found, parts = function(nodes, orbit._positions(nodes)).reshape(count, _COUNT, -1), []
        for own, values, start, stop in zip(
            np.split(times, np.searchsorted(times, edges[1:-1])), found, edges, edges[1:], strict=False
        ):
            series = _FIT @ (values - values[0])
            if (np.abs(series[-3:]) <= tolerance).all():
                parts.append(values[0] + chebvander(2 * (own - start) / (stop - start) - 1, _COUNT - 1) @ series)
            elif len(own):
                parts.append(over(own, 2))
        return np.vstack(parts)

    def channels(times: Array, _states: OrbitStates) -> Array:
        return over(times, max(1, math.ceil((times[-1] - times[0]) / span - 0.1)))

    return channels
