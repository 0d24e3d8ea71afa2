"""A curve through timed positions that also meets whichever velocities and accelerations are given."""

import numpy as np
from numpy.typing import NDArray

from onorbit.orbit.reference import Motion

# Rows give the coefficients of s³, s⁴ and s⁵ from what the start's parabola misses at the end of an interval.
_QUINTIC = np.array([[10.0, -4.0, 0.5], [-15.0, 7.0, -1.0], [6.0, -3.0, 0.5]])


class QuinticSpline:
    """Quintics between increasing times, with continuous acceleration. Rows of NaN are values not given.

    A missing derivative is that of the polynomial through the positions and velocities of the nearest points.
    """

    def __init__(
        self,
        times: NDArray[np.float64],
        position: NDArray[np.float64],
        velocity: NDArray[np.float64],
        acceleration: NDArray[np.float64],
    ) -> None:
        self.times, self._spans = times, np.diff(times)[:, None]
        estimates = _estimate_derivatives(times, position, velocity)
        velocity = np.where(np.isnan(velocity), estimates[:, 0], velocity)
        acceleration = np.where(np.isnan(acceleration), estimates[:, 1], acceleration)
        span = self._spans
        slope, bend = velocity[:-1] * span, acceleration[:-1] * span**2
        misses = [
            np.diff(position, axis=0) - slope - bend / 2,
            np.diff(velocity, axis=0) * span - bend,
            np.diff(acceleration, axis=0) * span**2,
        ]
        self._coefficients = np.concatenate([[position[:-1], slope, bend / 2], np.tensordot(_QUINTIC, misses, 1)])

    def motion(self, times: NDArray[np.float64]) -> Motion:
        piece = np.clip(np.searchsorted(self.times, times, side="right") - 1, 0, len(self._spans) - 1)
        span = self._spans[piece]
        share = (times - self.times[piece])[:, None] / span
        value = slope = bend = np.zeros((len(times), 3))
        for coefficient in self._coefficients[::-1, piece]:
            value, slope, bend = value * share + coefficient, slope * share + value, bend * share + 2 * slope
        return value, slope / span, bend / span**2


def _estimate_derivatives(
    times: NDArray[np.float64], position: NDArray[np.float64], velocity: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Return a velocity and an acceleration (n, 2, 3) at each point, from about seven neighbouring values."""
    count, has_velocity = len(times), ~np.isnan(velocity[:, 0])
    width = min(count, 3 if has_velocity.all() else 5 if has_velocity.mean() > 0.3 else 7)
    windows = np.clip(np.arange(count) - width // 2, 0, count - width)[:, None] + np.arange(width)
    reach = (times[windows[:, -1]] - times[windows[:, 0]])[:, None]
    offsets = (times[windows] - times[:, None]) / reach
    patterns = has_velocity[windows] @ (1 << np.arange(width))
    estimates = np.zeros((count, 2, 3))
    for pattern in np.unique(patterns):  # points whose neighbours give the same values are solved together
        points = np.flatnonzero(patterns == pattern)
        window, given = windows[points], has_velocity[windows[points[0]]]
        powers, at, scale = np.arange(width + given.sum()), offsets[points, :, None], reach[points, :, None]
        matrix = np.concatenate([at**powers, powers * at[:, given] ** np.maximum(powers - 1, 0)], axis=1)
        values = np.concatenate([position[window] - position[points, None], velocity[window[:, given]] * scale], axis=1)
        coefficients = np.linalg.solve(matrix, values)
        estimates[points, :1] = coefficients[:, 1:2] / scale
        if len(powers) > 2:
            estimates[points, 1:] = 2 * coefficients[:, 2:3] / scale**2
    return estimates
