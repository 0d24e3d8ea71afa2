"""The Earth's pull: a point mass, and its oblateness about eci's z."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray

from onorbit.orbit.constants import EARTH_RADIUS, J2, MU

GravityModel = Literal["point_mass", "j2", "none"]


def acceleration(position: NDArray[np.float64], j2: bool) -> NDArray[np.float64]:
    """Return g (m/s²) at positions (..., 3) in eci.

    g = −μ r / |r|³ · (1 + 3/2 J2 (Rₑ / |r|)² (k − 5 z² / |r|²)), where k is 1 for x and y, and 3 for z.
    """
    radius_squared = (position * position).sum(axis=-1, keepdims=True)
    central = position * (-MU / (radius_squared * np.sqrt(radius_squared)))
    if not j2:
        return central
    shape = np.array([1.0, 1.0, 3.0]) - 5 * position[..., 2:] ** 2 / radius_squared
    return central * (1 + 1.5 * J2 * EARTH_RADIUS**2 / radius_squared * shape)
