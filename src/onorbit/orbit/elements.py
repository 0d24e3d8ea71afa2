"""Osculating elements from a state vector."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onorbit.orbit.constants import EARTH_RADIUS, MU

# Below this, an eccentricity or the sine of an inclination is rounding, and its direction means nothing.
_NEGLIGIBLE = 1e-11


@dataclass(frozen=True)
class Elements:
    """Numbers, or arrays (n,), in metres, seconds and radians, with angles in [0, 2π).

    A circular orbit has its perigee at the node, and an equatorial one has its node on eci's x. An open orbit has a
    negative axis and period 0. A state with no angular momentum, such as a fixed point, has every element 0.
    """

    semi_major_axis: Any
    eccentricity: Any
    inclination: Any
    right_ascension: Any
    argument_of_perigee: Any
    true_anomaly: Any
    period: Any

    @property
    def perigee_altitude(self) -> Any:
        """Above the equator's radius, as is the next."""
        return self.semi_major_axis * (1 - self.eccentricity) - EARTH_RADIUS

    @property
    def apogee_altitude(self) -> Any:
        """It is infinite on an open orbit."""
        return np.where(self.eccentricity < 1, self.semi_major_axis * (1 + self.eccentricity) - EARTH_RADIUS, np.inf)[
            ()
        ]


def elements_from_state(position: NDArray[np.float64], velocity: NDArray[np.float64], mu: float = MU) -> Elements:
    """Return the elements of positions and velocities (n, 3) in eci."""
    momentum = np.cross(position, velocity)
    with np.errstate(divide="ignore", invalid="ignore"):
        normal, radial = _unit(momentum), _unit(position)
        to_perigee = np.cross(velocity, momentum) / mu - radial
        eccentricity = np.linalg.norm(to_perigee, axis=-1)
        axis = 1 / (2 / np.linalg.norm(position, axis=-1) - np.vecdot(velocity, velocity) / mu)
        tilt = np.hypot(normal[..., 0], normal[..., 1])
        node = np.where((tilt > _NEGLIGIBLE)[..., None], _unit(np.cross([0, 0, 1.0], normal)), [1.0, 0, 0])
        perigee = np.where((eccentricity > _NEGLIGIBLE)[..., None], _unit(to_perigee), node)
        values = (
            axis,
            eccentricity,
            np.arctan2(tilt, normal[..., 2]),
            _wrapped(np.arctan2(node[..., 1], node[..., 0])),
            _angle_about(normal, node, perigee),
            _angle_about(normal, perigee, radial),
            2 * np.pi * np.sqrt(axis**3 / mu),
        )
    is_orbit = np.any(momentum != 0, axis=-1)
    return Elements(*(np.where(is_orbit & np.isfinite(value), value, 0.0)[()] for value in values))


def _unit(vector: NDArray[np.float64]) -> NDArray[np.float64]:
    return vector / np.linalg.norm(vector, axis=-1, keepdims=True)


def _angle_about(axis: NDArray[np.float64], start: NDArray[np.float64], stop: NDArray[np.float64]) -> NDArray:
    return _wrapped(np.arctan2(np.vecdot(np.cross(start, stop), axis), np.vecdot(start, stop)))


def _wrapped(angle: NDArray[np.float64]) -> NDArray[np.float64]:
    """Map (−π, π] to [0, 2π), so that rounding just below zero reads 0 and not a whole turn."""
    return np.where(angle < -1e-9, angle + 2 * np.pi, np.maximum(angle, 0.0))
