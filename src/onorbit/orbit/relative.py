"""The ways to say where a craft is against a client. Each gives its state: position, then velocity, in eci."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from onorbit.base.arrays import Array
from onorbit.base.errors import InputError
from onorbit.orbit.elements import Elements, elements_from_state
from onorbit.orbit.kepler import KeplerOrbit

MAX_NODE_SHIFT = 0.1  # rad


def oblateness(j2: float, mu: float, radius: float) -> float:
    return -1.5 * j2 * mu * radius**2


@dataclass(frozen=True)
class ClientOrbit:
    state: Array
    mu: float
    oblateness: float = 0.0  # about eci's z

    @cached_property
    def elements(self) -> Elements:
        found = elements_from_state(self.state[:3], self.state[3:], self.mu)
        if not found.period:
            raise InputError("the client is not on a closed orbit")
        return found

    @cached_property
    def axes(self) -> Array:
        """Those of its lvlh, as columns."""
        momentum = np.cross(self.state[:3], self.state[3:])
        x, z = self.state[:3] / self._radius, momentum / np.linalg.norm(momentum)
        return np.column_stack([x, np.cross(z, x), z])

    def rectilinear(self, position: ArrayLike, velocity: ArrayLike) -> Array:
        """Both are as seen from its lvlh."""
        offset = np.asarray(position, float)
        return self.state + np.append(self.axes @ offset, self.axes @ np.add(velocity, np.cross(self._spin, offset)))

    def curvilinear(self, position: ArrayLike, velocity: ArrayLike) -> Array:
        """x is the difference in radius. y and z are arcs at the client's radius, along its orbit and out of it."""
        (x, *arcs), (x_rate, *arc_rates) = np.asarray(position, float), np.asarray(velocity, float)
        radius, climb = self._radius, self.state[3:] @ self.axes[:, 0]
        along, out = angles = np.divide(arcs, radius)
        along_rate, out_rate = (arc_rates - climb * angles) / radius
        up = np.array([math.cos(along) * math.cos(out), math.sin(along) * math.cos(out), math.sin(out)])
        ahead = np.array([-math.sin(along), math.cos(along), 0.0])
        turning = along_rate * math.cos(out) * ahead + out_rate * np.cross(up, ahead)
        return self.rectilinear(
            (radius + x) * up - [radius, 0, 0], (climb + x_rate) * up + (radius + x) * turning - [climb, 0, 0]
        )

    def safety_ellipse(self, radial: float, cross_track: float, center: float, phase: float, drift: float) -> Array:
        """The periodic solution of Tschauner and Hempel's equations, in arcs. With k = 1 + e cos ν and a phase θ
        that grows as ν does: x = radial cos θ, y = (center − (1 + k) radial sin θ) / k, z = cross_track sin θ / k.
        """
        e, anomaly, rate = self.elements.eccentricity, self.elements.true_anomaly, self._spin[2]
        k, k_slope, cos, sin = 1 + e * math.cos(anomaly), -e * math.sin(anomaly), math.cos(phase), math.sin(phase)
        y, z = (center - (1 + k) * radial * sin) / k, cross_track * sin / k
        y_slope = -((1 + k) * radial * cos + k_slope * (radial * sin + y)) / k
        slopes = np.array([-radial * sin, y_slope, (cross_track * cos - k_slope * z) / k])
        position, velocity = np.split(self.curvilinear([radial * cos, y, z], rate * slopes), 2)
        # The client's own energy leaves no drift, also of the second order or from J2.
        velocity = self.with_energy_of(self.state, position, velocity)
        scale = 1 - drift / (3 * math.pi * self.elements.semi_major_axis)
        return np.append(scale * position, velocity / math.sqrt(scale))

    def relative_elements(self, lengths: ArrayLike) -> Array:
        """The quasi-nonsingular δa, δλ, δe_x, δe_y, δi_x and δi_y, each times the client's semi-major axis."""
        own = self.elements
        axis, longitude, e_x, e_y, i_x, i_y = np.divide(lengths, own.semi_major_axis)
        e, perigee, tilt, half = own.eccentricity, own.argument_of_perigee, own.inclination, own.true_anomaly / 2
        if abs(i_y) > MAX_NODE_SHIFT * math.sin(tilt):
            mend = "Leave it at 0, or give a `safety_ellipse` or a `position`."
            raise InputError("the inclination vector's y is not defined so near to an equatorial orbit", mend=mend)
        node_shift = i_y / math.sin(tilt) if i_y else 0.0
        anomaly = 2 * math.atan2(math.sqrt(1 - e) * math.sin(half), math.sqrt(1 + e) * math.cos(half))
        latitude = perigee + anomaly - e * math.sin(anomaly) + longitude - node_shift * math.cos(tilt)
        e_x, e_y = e_x + e * math.cos(perigee), e_y + e * math.sin(perigee)
        e, perigee = math.hypot(e_x, e_y), math.atan2(e_y, e_x)
        if e >= 1 or axis <= -1:
            raise InputError("these relative elements give no closed orbit", mend="Give them in m.")
        size, node = own.semi_major_axis * (1 + axis), own.right_ascension + node_shift
        orbit = KeplerOrbit(size, e, tilt + i_x, node, perigee, latitude - perigee, mu=self.mu)
        return np.append(*orbit.motion(np.zeros(1))[:2])

    def with_energy_of(self, state: Array, position: Array, velocity: Array) -> Array:
        """Scale the velocity so that a craft at `position` has the energy, and so the period, of `state`."""
        squared = state[3:] @ state[3:] + 2 * (self._potential(state[:3]) - self._potential(position))
        if squared <= 0:
            raise InputError("the relative orbit is too large for the client's", mend="Give its sizes in m.")
        return velocity * math.sqrt(squared / (velocity @ velocity))

    @property
    def _radius(self) -> float:
        return float(np.linalg.norm(self.state[:3]))

    @property
    def _spin(self) -> Array:
        """Of its lvlh, in those axes. J2 rolls the orbit's plane."""
        speed = self.state[3:] @ self.axes[:, 1]
        across = 2 * self.oblateness * self.state[2] * self.axes[2, 2] / self._radius**5
        return np.array([across / speed, 0.0, speed / self._radius])

    def _potential(self, position: Array) -> float:
        radius = float(np.linalg.norm(position))
        return float(-self.mu / radius + self.oblateness * (1 / 3 - (position[2] / radius) ** 2) / radius**3)
