"""Gives flat sets of points a thickness, since they have no convex hull."""

import numpy as np

from onorbit.base.arrays import Array


def thickened(points: Array, least: float) -> Array:
    """Double the points along each principal direction in which they span less than `least`."""
    centred = points - points.mean(axis=0)
    for direction in np.linalg.eigh(centred.T @ centred)[1].T:
        if np.ptp(centred @ direction) < least:
            points = np.vstack([points - direction * least / 2, points + direction * least / 2])
    return points
