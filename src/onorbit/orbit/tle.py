"""An orbit from a two-line element set, by SGP4."""

import math
from datetime import UTC, datetime

import numpy as np
from numpy.typing import NDArray

from onorbit.base.errors import SimulationError
from onorbit.orbit.constants import DAY, KILOMETRE
from onorbit.orbit.descent import last_time_up
from onorbit.orbit.frames import eci_from_teme, rotated
from onorbit.orbit.geodetic import altitude
from onorbit.orbit.lvlh import lvlh_motion
from onorbit.orbit.reference import OrbitEnd, OrbitStates, ReferenceOrbit
from onorbit.orbit.tle_text import ElementSet

DECAY_ALTITUDE = 80 * KILOMETRE

_SGP4_EPOCH = datetime(1949, 12, 31, tzinfo=UTC)
_STENCIL = np.array([0.0, -4.0, -2.0, 2.0, 4.0])  # s


class TleOrbit(ReferenceOrbit):
    """SGP4's position and velocity, turned from TEME into eci. It starts at the set's epoch unless given another.

    SGP4's velocity is not exactly the derivative of its position. The acceleration and lvlh's angular velocity
    are therefore differenced, so that they are the derivatives of the velocity and of the orientation.
    """

    def __init__(self, elements: ElementSet, epoch: datetime | None = None) -> None:
        from sgp4.api import WGS72, Satrec

        self.epoch = epoch or elements.epoch
        self.age = (self.epoch - elements.epoch).total_seconds()  # of the set at time 0; SGP4 counts no leap seconds
        self._elements, self._satellite = elements, Satrec()
        self._satellite.sgp4init(
            WGS72,
            "i",
            0,
            (elements.epoch - _SGP4_EPOCH).total_seconds() / DAY,
            elements.drag_term,
            0.0,
            0.0,
            elements.eccentricity,
            math.radians(elements.argument_of_perigee),
            math.radians(elements.inclination),
            math.radians(elements.mean_anomaly),
            elements.mean_motion * math.tau / 1440,
            math.radians(elements.right_ascension),
        )

    def __reduce__(self) -> tuple[type, tuple[ElementSet, datetime]]:
        """SGP4's record cannot be pickled, so a copy makes its own."""
        return type(self), (self._elements, self.epoch)

    def states(self, times: NDArray[np.float64]) -> OrbitStates:
        samples = np.add.outer(_STENCIL, times).ravel()
        failed, *teme = self._in_teme(samples)
        if failed.any():
            raise SimulationError(f"SGP4 gives no state at {samples[failed].min():.0f} s: the satellite has decayed")
        rotation = eci_from_teme(self.epoch, samples)
        position, velocity = (rotated(rotation, part).reshape(len(_STENCIL), -1, 3) for part in teme)
        position_rate, acceleration = ((8 * (f[3] - f[2]) - (f[4] - f[1])) / 24 for f in (position, velocity))
        lvlh = lvlh_motion(position[0], velocity[0], position_rate, acceleration)
        return OrbitStates(position[0], velocity[0], acceleration, *lvlh)

    def end(self, start: float, stop: float) -> OrbitEnd | None:
        time = last_time_up(self.is_down, start, stop)
        return None if time is None else OrbitEnd(time, "the satellite decayed")

    def is_down(self, times: NDArray[np.float64]) -> NDArray[np.bool_]:
        """Return where the satellite is below 80 km, or SGP4 is about to fail."""
        failed, position, _ = self._in_teme(times)
        return failed | self._in_teme(times + 2 * _STENCIL[-1])[0] | (altitude(position) < DECAY_ALTITUDE)

    def _in_teme(
        self, times: NDArray[np.float64]
    ) -> tuple[NDArray[np.bool_], NDArray[np.float64], NDArray[np.float64]]:
        satellite = self._satellite
        whole, fraction = np.full(len(times), satellite.jdsatepoch), satellite.jdsatepochF + (self.age + times) / DAY
        errors, position, velocity = satellite.sgp4_array(whole, fraction)
        return (errors != 0) | ~np.isfinite(position[:, 0]), position * KILOMETRE, velocity * KILOMETRE
