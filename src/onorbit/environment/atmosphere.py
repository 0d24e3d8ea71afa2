"""The density of the air."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import ArrayLike, NDArray

from onorbit.environment.ussa76 import density_profile
from onorbit.orbit import geodetic
from onorbit.orbit.constants import KILOMETRE
from onorbit.orbit.time_scales import as_utc


class DensityModel(ABC):
    """A model of density. Below the ellipsoid, each gives its density at the surface."""

    @abstractmethod
    def density(
        self, position_eci: NDArray[np.float64], epoch: datetime, times: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        """Return kg/m³ (n,) at positions (n, 3) in metres, `times` (n,) seconds after the UTC `epoch`."""


@dataclass(frozen=True)
class ConstantDensity(DensityModel):
    """The same density at every place and time."""

    value: float  # kg/m³

    def density(
        self, position_eci: NDArray[np.float64], epoch: datetime, times: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        return np.full(len(times), self.value)


class Ussa76(DensityModel):
    """The U.S. Standard Atmosphere 1976: a function of altitude alone up to 1000 km, and zero above."""

    TOP = 1000 * KILOMETRE
    _SPACING = 100.0  # m

    def __init__(self) -> None:
        heights = np.arange(-1, self.TOP / self._SPACING + 3) * self._SPACING
        self._log_density = np.log(density_profile(heights / KILOMETRE))

    def density(
        self, position_eci: NDArray[np.float64], epoch: datetime, times: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        return self.density_at(geodetic.altitude(position_eci))

    def density_at(self, altitude: ArrayLike) -> NDArray[np.float64]:
        """Return kg/m³ at altitudes in metres. A cubic B-spline of the logarithm keeps two derivatives continuous."""
        altitude = np.asarray(altitude, dtype=float)
        past, node = np.modf(np.fmin(np.fmax(altitude, 0.0), self.TOP) / self._SPACING)
        left = 1 - past
        weights = (left**3, 4 - 3 * past**2 * (1 + left), 4 - 3 * left**2 * (1 + past), past**3)
        logarithm = sum(weight * self._log_density[node.astype(int) + k] for k, weight in enumerate(weights)) / 6
        # The millimetre keeps rounding from switching the air on and off along an orbit at exactly 1000 km.
        return np.where(altitude <= self.TOP + 1e-3, np.exp(logarithm), 0.0)


@dataclass(frozen=True)
class Nrlmsis(DensityModel):
    """NRLMSIS 2.1 with steady indices: the daily and 81-day mean F10.7 (solar flux units) and the daily Ap."""

    f107: float
    f107a: float
    ap: float

    def density(
        self, position_eci: NDArray[np.float64], epoch: datetime, times: NDArray[np.float64]
    ) -> NDArray[np.float64]:
        import pymsis

        from onorbit.orbit.frames import eci_from_earth_fixed, rotated

        count = len(times)
        if count == 0:
            return np.empty(0)
        # pymsis drops fractions of a second. Turning the Earth by the same whole seconds keeps local time smooth.
        start = as_utc(epoch).replace(microsecond=0)
        seconds = np.floor(times + epoch.microsecond * 1e-6)
        earth_fixed = rotated(eci_from_earth_fixed(start, seconds).mT, position_eci)
        output = pymsis.calculate(
            np.datetime64(start.replace(tzinfo=None), "s") + seconds.astype("timedelta64[s]"),
            np.degrees(np.arctan2(earth_fixed[:, 1], earth_fixed[:, 0])),
            np.degrees(geodetic.latitude(earth_fixed)),
            np.maximum(geodetic.altitude(position_eci), 0.0) / KILOMETRE,
            # With all three indices given, pymsis downloads nothing.
            f107s=np.full(count, self.f107),
            f107as=np.full(count, self.f107a),
            aps=np.full((count, 7), self.ap),
            version=2.1,
        )
        return output.reshape(count, -1)[:, pymsis.Variable.MASS_DENSITY].astype(float)
