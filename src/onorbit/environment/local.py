"""The altitude, the magnetic field and the Sun as users read them, at times (n,) and positions (n, 3) in eci."""

import numpy as np

from onorbit.base.arrays import Array
from onorbit.environment.gravity import GravityField
from onorbit.environment.sun import sun_position, sunlit_fraction
from onorbit.orbit.reference import ReferenceOrbit


def altitude(field: GravityField, orbit: ReferenceOrbit, times: Array, positions: Array) -> Array:
    return np.full_like(times, np.inf) if orbit.is_free_space else field.altitude(positions, orbit.epoch, times)


def magnetic_field(orbit: ReferenceOrbit, times: Array, positions: Array) -> Array:
    from onorbit.environment.igrf import field_in_eci

    return np.zeros_like(positions) if orbit.is_free_space else field_in_eci(orbit.epoch, times, positions)


def sun_direction(orbit: ReferenceOrbit, times: Array, positions: Array) -> Array:
    sight = sun_position(orbit.epoch, times) - positions
    direction: Array = sight / np.linalg.norm(sight, axis=-1, keepdims=True)
    return direction


def eclipse_fraction(orbit: ReferenceOrbit, times: Array, positions: Array) -> Array:
    if orbit.is_free_space:
        return np.zeros_like(times)
    return 1 - sunlit_fraction(positions, sun_position(orbit.epoch, times))
