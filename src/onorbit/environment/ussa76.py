"""The density of the U.S. Standard Atmosphere 1976, integrated from the standard's own equations.

Heights are in km here, as in the standard (NOAA-S/T 76-1562), whose constants these are.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Profile = NDArray[np.float64]

_GAS_CONSTANT = 8314.32  # J/(kmol K)
_AVOGADRO = 6.022169e26  # 1/kmol
_SURFACE_GRAVITY = 9.80665  # m/s²
_RADIUS = 6356.766  # km
_AIR_WEIGHT, _NITROGEN_WEIGHT, _HYDROGEN_WEIGHT = 28.9644, 28.0134, 1.00797  # kg/kmol
_MIXED_TOP = 86.0  # km; above it the gases separate

# Geopotential heights (km) and molecular-scale temperatures (K), joined by straight lines.
_LAYER_HEIGHTS = (-10.0, 11.0, 20.0, 32.0, 47.0, 51.0, 71.0, 86.0)
_LAYER_TEMPERATURES = (353.15, 216.65, 216.65, 228.65, 270.65, 270.65, 214.65, 184.65)


@dataclass(frozen=True)
class _Gas:
    weight: float  # kg/kmol
    count_at_base: float  # 1/m³ at 86 km
    diffusion: tuple[float, float]  # a and b of D = a / n · (T / 273.15)^b
    flow: tuple[float, float, float]  # Q, U and W of v / (D + K) = Q (Z − U)² exp(−W (Z − U)³)
    low_flow: tuple[float, float, float] = (0.0, 0.0, 0.0)  # the same in u − Z, below u
    thermal_diffusion: float = 0.0


_OXYGEN = (
    _Gas(15.9994, 8.6e16, (6.986e20, 0.75), (-5.809644e-4, 56.90311, 2.706240e-5), (-3.416248e-3, 97.0, 5.008765e-4)),
    _Gas(31.9988, 3.030898e19, (4.863e20, 0.75), (1.366212e-4, 86.0, 8.333333e-5)),
)
_ARGON_AND_HELIUM = (
    _Gas(39.948, 1.351400e18, (4.487e20, 0.87), (9.434079e-5, 86.0, 8.333333e-5)),
    _Gas(4.0026, 7.5817e14, (1.7e21, 0.691), (-2.457369e-4, 86.0, 6.666667e-4), thermal_diffusion=-0.4),
)


def density_profile(heights: Profile) -> Profile:
    """Return kg/m³ at finely and evenly spaced heights, which run from below 0 to above 500 km and include 86 km."""
    base = int(np.argmin(np.abs(heights - _MIXED_TOP)))
    return np.concatenate([_mixed_density(heights[:base]), _separated_density(heights[base:])])


def _mixed_density(heights: Profile) -> Profile:
    temperature = np.interp(_RADIUS * heights / (_RADIUS + heights), _LAYER_HEIGHTS, _LAYER_TEMPERATURES)
    fall = _integral(_AIR_WEIGHT * _fall_per_weight(heights, temperature), heights)
    pressure = 101325.0 * np.exp(np.interp(0.0, heights, fall) - fall)
    return pressure * _AIR_WEIGHT / (_GAS_CONSTANT * temperature)


def _separated_density(heights: Profile) -> Profile:
    temperature = _kinetic_temperature(heights)
    fall, warming = _fall_per_weight(heights, temperature), np.gradient(np.log(temperature), heights)
    eddy = 120.0 * np.exp(1 - 400 / (400 - np.clip(heights - 95, 0, 19.999) ** 2))  # m²/s
    # The mixture's weight jumps at 100 km. A node on the jump takes half of each side.
    mixed = np.clip(0.5 + (100 - heights) / (heights[1] - heights[0]), 0, 1)

    def count_of(count_at_base: float, fall_rate: Profile) -> Profile:
        return count_at_base * temperature[0] / temperature * np.exp(-_integral(fall_rate, heights))

    count = count_of(1.129794e20, fall * (mixed * _AIR_WEIGHT + (1 - mixed) * _NITROGEN_WEIGHT))
    mass = count * _NITROGEN_WEIGHT
    for group in (_OXYGEN, _ARGON_AND_HELIUM):  # each group diffuses through the gases before it
        background, mean_weight = count, mixed * _AIR_WEIGHT + (1 - mixed) * mass / count
        for gas in group:
            diffusion = gas.diffusion[0] / background * (temperature / 273.15) ** gas.diffusion[1]
            alone = fall * gas.weight + gas.thermal_diffusion * warming
            fall_rate = (diffusion * alone + eddy * fall * mean_weight) / (diffusion + eddy) + _flow(gas, heights)
            own = count_of(gas.count_at_base, fall_rate)
            count, mass = count + own, mass + own * gas.weight

    # Hydrogen is set at 500 km. Its escape flow, which matters only lower down, changes the density by under 0.02 %.
    hydrogen = count_of(1.0, fall * _HYDROGEN_WEIGHT - 0.25 * warming)
    return (mass + _HYDROGEN_WEIGHT * 8.0e10 * hydrogen / np.interp(500.0, heights, hydrogen)) / _AVOGADRO


def _kinetic_temperature(heights: Profile) -> Profile:
    ellipse = 263.1905 - 76.3232 * np.sqrt(1 - (np.clip(heights - 91, 0, 19) / 19.9429) ** 2)
    exosphere = 1000 - 640 * np.exp(-0.01875 * (heights - 120) * (_RADIUS + 120) / (_RADIUS + heights))
    return np.select([heights < 110, heights < 120], [ellipse, 240 + 12 * (heights - 110)], exosphere)


def _fall_per_weight(heights: Profile, temperature: Profile) -> Profile:
    """Return g / (R T): the fall of ln(pressure) per km, for a gas of unit molecular weight."""
    return 1000 * _SURFACE_GRAVITY * (_RADIUS / (_RADIUS + heights)) ** 2 / (_GAS_CONSTANT * temperature)


def _flow(gas: _Gas, heights: Profile) -> Profile:
    above, below = heights - gas.flow[1], np.maximum(gas.low_flow[1] - heights, 0)
    high = gas.flow[0] * above**2 * np.exp(-gas.flow[2] * above**3)
    return high + gas.low_flow[0] * below**2 * np.exp(-gas.low_flow[2] * below**3)


def _integral(values: Profile, heights: Profile) -> Profile:
    return np.concatenate([[0.0], np.cumsum((values[1:] + values[:-1]) / 2 * np.diff(heights))])
