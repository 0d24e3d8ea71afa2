"""The density of the air."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import ArrayLike, NDArray

from onorbit.base.arrays import Array
from onorbit.environment.space_weather import INTERVAL, SpaceWeather
from onorbit.environment.ussa76 import density_profile
from onorbit.orbit import geodetic
from onorbit.orbit.constants import KILOMETRE
from onorbit.orbit.reference import OrbitEnd
from onorbit.orbit.time_scales import as_utc


class DensityModel(ABC):
    """A model of density. Below the ellipsoid, each gives its density at the surface."""

    is_costly = False  # so that it is better interpolated along the orbit

    @abstractmethod
    def density(self, position_eci: Array, epoch: datetime, times: Array, altitude: Array | None = None) -> Array:
        """Return kg/m³ (n,) at positions (n, 3) in metres, `times` (n,) seconds after the UTC `epoch`.

        By default their `altitude` is found with the Earth's axis along eci's z.
        """

    def jumps(self, epoch: datetime) -> NDArray[np.float64]:
        """Return the rising times at which the density jumps."""
        return np.empty(0)

    def end(self, epoch: datetime) -> OrbitEnd | None:
        """Return the time after which the density is not known."""
        return None


@dataclass(frozen=True)
class ConstantDensity(DensityModel):
    """The same density at every place and time."""

    value: float  # kg/m³

    def density(self, position_eci: Array, epoch: datetime, times: Array, altitude: Array | None = None) -> Array:
        return np.full(len(times), self.value)


class Ussa76(DensityModel):
    """The U.S. Standard Atmosphere 1976: a function of altitude alone up to 1000 km, and zero above."""

    TOP = 1000 * KILOMETRE
    _SPACING = 100.0  # m

    def __init__(self) -> None:
        heights = np.arange(-1, self.TOP / self._SPACING + 3) * self._SPACING
        self._log_density = np.log(density_profile(heights / KILOMETRE))

    def density(self, position_eci: Array, epoch: datetime, times: Array, altitude: Array | None = None) -> Array:
        return self.density_at(geodetic.altitude(position_eci) if altitude is None else altitude)

    def density_at(self, altitude: ArrayLike) -> NDArray[np.float64]:
        """Return kg/m³ at altitudes in metres. A cubic B-spline of the logarithm keeps two derivatives continuous."""
        altitude = np.asarray(altitude, dtype=float)
        past, node = np.modf(np.fmin(np.fmax(altitude, 0.0), self.TOP) / self._SPACING)
        left = 1 - past
        weights = (left**3, 4 - 3 * past**2 * (1 + left), 4 - 3 * left**2 * (1 + past), past**3)
        logarithm = sum(weight * self._log_density[node.astype(int) + k] for k, weight in enumerate(weights)) / 6
        # The millimetre keeps rounding from switching the air on and off along an orbit at exactly 1000 km.
        return np.where(altitude <= self.TOP + 1e-3, np.exp(logarithm), 0.0)


class _Nrlmsis(DensityModel):
    """NRLMSIS 2.1."""

    is_costly = True
    uses_ap_history = False  # True: its storm-time mode, and not the daily Ap alone

    @abstractmethod
    def indices(self, dates: NDArray[np.datetime64]) -> NDArray[np.float64]:
        """Return rows (n, 9) like those of `SpaceWeather`."""

    def density(self, position_eci: Array, epoch: datetime, times: Array, altitude: Array | None = None) -> Array:
        import pymsis

        from onorbit.orbit.frames import eci_from_earth_fixed, rotated

        count = len(times)
        if count == 0:
            return np.empty(0)
        # pymsis drops fractions of a second. Turning the Earth by the same whole seconds keeps local time smooth.
        start = as_utc(epoch).replace(microsecond=0)
        seconds = np.floor(times + epoch.microsecond * 1e-6)
        earth_fixed = rotated(eci_from_earth_fixed(start, seconds).mT, position_eci)
        dates = np.datetime64(start.replace(tzinfo=None), "s") + seconds.astype("timedelta64[s]")
        indices = self.indices(dates)
        output = pymsis.calculate(
            dates,
            np.degrees(np.arctan2(earth_fixed[:, 1], earth_fixed[:, 0])),
            np.degrees(geodetic.latitude(earth_fixed)),
            np.maximum(geodetic.altitude(position_eci) if altitude is None else altitude, 0.0) / KILOMETRE,
            # With all three indices given, pymsis downloads nothing.
            f107s=indices[:, 0],
            f107as=indices[:, 1],
            aps=indices[:, 2:],
            version=2.1,
            geomagnetic_activity=-1 if self.uses_ap_history else 1,
        )
        return output.reshape(count, -1)[:, pymsis.Variable.MASS_DENSITY].astype(float)


@dataclass(frozen=True)
class Nrlmsis(_Nrlmsis):
    """With steady indices: the daily and 81-day mean F10.7 (solar flux units) and the daily Ap."""

    f107: float
    f107a: float
    ap: float

    def indices(self, dates: NDArray[np.datetime64]) -> NDArray[np.float64]:
        return np.tile([self.f107, self.f107a, *[self.ap] * 7], (len(dates), 1))


@dataclass(frozen=True)
class DatedNrlmsis(_Nrlmsis):
    """With the indices of each date."""

    weather: SpaceWeather
    uses_ap_history: bool = True

    def indices(self, dates: NDArray[np.datetime64]) -> NDArray[np.float64]:
        return self.weather.at(dates)

    def jumps(self, epoch: datetime) -> NDArray[np.float64]:
        dates = self.weather.start + INTERVAL * np.arange(1, len(self.weather.indices) + 1)
        return (dates - np.datetime64(as_utc(epoch).replace(tzinfo=None))) / np.timedelta64(1, "s")

    def end(self, epoch: datetime) -> OrbitEnd:
        reason = f"the space-weather file's indices ended, on {self.weather.stop.item():%Y-%m-%d at %H:%M}"
        return OrbitEnd(float(self.jumps(epoch)[-1]), reason)
