"""An ellipse whose node and perigee may turn at steady rates."""

import math
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from onorbit.orbit.constants import EARTH_RADIUS, J2, MU
from onorbit.orbit.reference import Motion, ReferenceOrbit
from onorbit.orbit.time_scales import J2000

_POLE = np.array([0.0, 0.0, 1.0])


@dataclass(frozen=True)
class KeplerOrbit(ReferenceOrbit):
    """Elements at time 0, in metres and radians. Velocity and acceleration include the turning of the ellipse."""

    semi_major_axis: float
    eccentricity: float = 0.0
    inclination: float = 0.0
    right_ascension: float = 0.0
    argument_of_perigee: float = 0.0
    mean_anomaly: float = 0.0
    node_rate: float = 0.0
    perigee_rate: float = 0.0
    epoch: datetime = J2000
    mu: float = MU

    def motion(self, times: NDArray[np.float64]) -> Motion:
        axis, e, rate = self.semi_major_axis, self.eccentricity, mean_motion(self.semi_major_axis, self.mu)
        anomaly = eccentric_anomaly(self.mean_anomaly + rate * times, e)[:, None]
        to_perigee, ahead, normal = self._axes(times)
        versine, minor_axis = 2 * np.sin(anomaly / 2) ** 2, axis * math.sqrt((1 - e) * (1 + e))
        radius = axis * (1 - e + e * versine)
        position = axis * (1 - e - versine) * to_perigee + minor_axis * np.sin(anomaly) * ahead
        velocity = rate * axis / radius * (minor_axis * np.cos(anomaly) * ahead - axis * np.sin(anomaly) * to_perigee)

        spin = self.node_rate * _POLE + self.perigee_rate * normal
        spin_rate = self.node_rate * self.perigee_rate * np.cross(_POLE, normal)
        carried = np.cross(spin, position)
        acceleration = -self.mu * position / radius**3 + np.cross(spin, 2 * velocity + carried)
        return position, velocity + carried, acceleration + np.cross(spin_rate, position)

    def _axes(self, times: NDArray[np.float64]) -> tuple[NDArray[np.float64], ...]:
        """Return the directions (n, 3) of the perigee, of a quarter turn past it, and of the ellipse's normal."""
        node = self.right_ascension + self.node_rate * times
        perigee = (self.argument_of_perigee + self.perigee_rate * times)[:, None]
        to_node = np.stack([np.cos(node), np.sin(node), np.zeros_like(node)], axis=-1)
        normal = math.cos(self.inclination) * _POLE + math.sin(self.inclination) * np.cross(to_node, _POLE)
        to_perigee = np.cos(perigee) * to_node + np.sin(perigee) * np.cross(normal, to_node)
        return to_perigee, np.cross(normal, to_perigee), normal


def mean_motion(semi_major_axis: float, mu: float = MU) -> float:
    return math.sqrt(mu / semi_major_axis**3)


def j2_rates(semi_major_axis: float, eccentricity: float, inclination: float) -> tuple[float, float]:
    """Return the secular rates (rad/s) of the node and of the perigee, to first order in J2."""
    scale = 0.75 * J2 * mean_motion(semi_major_axis) * (EARTH_RADIUS / (semi_major_axis * (1 - eccentricity**2))) ** 2
    return -2 * scale * math.cos(inclination), scale * (5 * math.cos(inclination) ** 2 - 1)


def eccentric_anomaly(mean_anomaly: NDArray[np.float64], eccentricity: float) -> NDArray[np.float64]:
    """Solve M = E − e sin E for E in [−π, π].

    The equation is convex on [0, π], so Newton's method descends from any upper bound without overshooting.
    Each value stops when it no longer descends, so it does not depend on the others in the array.
    """
    wrapped = mean_anomaly - 2 * np.pi * np.round(mean_anomaly / (2 * np.pi))
    target, e = np.abs(wrapped), eccentricity
    anomaly = np.minimum(np.minimum(target + e, target / (1 - e)), np.pi)
    while True:
        residual = (1 - e) * anomaly + e * _excess_over_sine(anomaly) - target
        lower = anomaly - residual / (1 - e + 2 * e * np.sin(anomaly / 2) ** 2)
        if not (descends := lower < anomaly).any():
            return np.copysign(anomaly, wrapped)
        anomaly = np.where(descends, lower, anomaly)


def _excess_over_sine(angle: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return x − sin x, by its series where the difference would lose digits."""
    square, series = angle**2, np.ones_like(angle)
    for power in range(15, 3, -2):
        series = 1 - series * square / (power * (power - 1))
    return np.where(angle < 0.5, series * square * angle / 6, angle - np.sin(angle))
