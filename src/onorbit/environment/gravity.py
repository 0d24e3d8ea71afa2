"""The gravity field, as a function of time and place: the Earth's, and the tides of the Sun and the Moon."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Literal

import numpy as np

from onorbit.base.arrays import Array
from onorbit.environment.sun import moon_position, true_sun_position
from onorbit.orbit import geodetic
from onorbit.orbit.constants import EARTH_RADIUS, J2, MU
from onorbit.orbit.frames import eci_from_earth_fixed, rotated

if TYPE_CHECKING:
    from onorbit.environment.harmonics import Harmonics

ThirdBody = Literal["sun", "moon"]

# Each one's μ in m³/s², from JPL's DE440, and its place.
THIRD_BODIES: dict[ThirdBody, tuple[float, Callable[[datetime, Array], Array]]] = {
    "sun": (1.32712440041279e20, true_sun_position),
    "moon": (4.902800118e12, moon_position),
}


@dataclass(frozen=True)
class GravityField:
    """The central term and J2 stand apart from the other harmonics, being large and cheap."""

    mu: float = MU
    radius: float = EARTH_RADIUS
    j2: float = 0.0
    harmonics: "Harmonics | None" = None
    third_bodies: tuple[ThirdBody, ...] = ()
    has_true_pole: bool = False  # or else the Earth's axis is eci's z

    def __deepcopy__(self, _memo: dict[int, object]) -> "GravityField":
        """It never changes, so copies of an orbit share it. Its harmonics could not be copied."""
        return self

    @property
    def has_fine_terms(self) -> bool:
        return self.harmonics is not None or bool(self.third_bodies)

    def at(self, epoch: datetime, times: Array) -> "FieldAtTimes":
        is_turned = self.has_true_pole and (self.j2 or self.harmonics is not None)
        axes = eci_from_earth_fixed(epoch, times) if is_turned else np.broadcast_to(np.eye(3), (len(times), 3, 3))
        return FieldAtTimes(self, axes, [THIRD_BODIES[name][1](epoch, times) for name in self.third_bodies])

    def altitude(self, position: Array, epoch: datetime, times: Array) -> Array:
        """Above the ellipsoid, whose axis is this field's."""
        own = rotated(eci_from_earth_fixed(epoch, times).mT, position) if self.has_true_pole else position
        return geodetic.altitude(own)

    @classmethod
    def from_coefficients(cls, mu: float, radius: float, given: Array, bodies: tuple[ThirdBody, ...]) -> "GravityField":
        """`given` are the fully normalised C and S, as (degree + 1, order + 1, 2)."""
        from onorbit.environment.harmonics import Harmonics

        rest = given.copy()
        j2 = -math.sqrt(5) * float(rest[2, 0, 0]) if len(rest) > 2 else 0.0
        rest[0], rest[2:3, 0] = 0.0, 0.0
        return cls(mu, radius, j2, Harmonics(mu, radius, rest) if rest.any() else None, bodies, has_true_pole=True)


@dataclass(frozen=True)
class FieldAtTimes:
    """Its methods take one position in eci for each time, and give accelerations against the Earth's centre."""

    field: GravityField
    axes: Array  # (n, 3, 3): the Earth's, in eci
    third_places: list[Array]

    def acceleration(self, position: Array) -> Array:
        main = self.main_terms(position)
        return main + self.fine_terms(position) if self.field.has_fine_terms else main

    def main_terms(self, position: Array) -> Array:
        """The central term and J2."""
        field, squared = self.field, (position * position).sum(axis=-1, keepdims=True)
        total = position * (-field.mu / (squared * np.sqrt(squared)))
        if field.j2:
            pole = self.axes[:, :, 2]
            height = (position * pole).sum(axis=-1, keepdims=True)
            scale = -1.5 * field.j2 * field.mu * field.radius**2 / squared**2.5
            total += scale * ((1 - 5 * height**2 / squared) * position + 2 * height * pole)
        return total

    def fine_terms(self, position: Array) -> Array:
        total = np.zeros_like(position)
        if self.field.harmonics is not None:
            total += rotated(self.axes, self.field.harmonics.accelerations(rotated(self.axes.mT, position)))
        for name, place in zip(self.field.third_bodies, self.third_places, strict=True):
            # Encke's form of the pull less that on the Earth, which nearly cancel.
            squared = np.vecdot(place, place)
            q = np.vecdot(position, position - 2 * place) / squared
            cube = (1 + q) * np.sqrt(1 + q)
            tide = THIRD_BODIES[name][0] / (squared * np.sqrt(squared) * cube)
            total -= tide[:, None] * (position + (q * (3 + q * (3 + q)) / (1 + cube))[:, None] * place)
        return total


NAMED_FIELDS = {"point_mass": GravityField(), "j2": GravityField(j2=J2), "none": GravityField(mu=0.0)}
