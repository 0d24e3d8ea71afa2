"""Height and latitude on the WGS-84 ellipsoid, whose axis is taken to be the position's z."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from onorbit.orbit.constants import EARTH_FLATTENING, EARTH_RADIUS

_ECCENTRICITY_SQUARED = EARTH_FLATTENING * (2 - EARTH_FLATTENING)


def latitude(position: ArrayLike) -> NDArray[np.float64]:
    """Return the geodetic latitude (rad) of positions (..., 3) in metres."""
    x, y, z = np.moveaxis(np.asarray(position, dtype=float), -1, 0)
    from_axis = np.hypot(x, y)
    angle = np.arctan2(z, from_axis * (1 - _ECCENTRICITY_SQUARED))
    for _ in range(5):  # each pass divides the error by at least 1 / e² = 149
        sine = np.sin(angle)
        normal_length = EARTH_RADIUS / np.sqrt(1 - _ECCENTRICITY_SQUARED * sine**2)
        angle = np.arctan2(z + _ECCENTRICITY_SQUARED * normal_length * sine, from_axis)
    return angle


def altitude(position: ArrayLike) -> NDArray[np.float64]:
    """Return the height (m) above the ellipsoid of positions (..., 3) in metres."""
    x, y, z = np.moveaxis(np.asarray(position, dtype=float), -1, 0)
    angle = latitude(position)
    sine = np.sin(angle)
    return np.hypot(x, y) * np.cos(angle) + z * sine - EARTH_RADIUS * np.sqrt(1 - _ECCENTRICITY_SQUARED * sine**2)
