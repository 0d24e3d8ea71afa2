"""`type: numerical`: osculating elements or a state vector, integrated in the scenario's gravity."""

import math

import numpy as np
from numpy.typing import NDArray

from onorbit.base.pose import Vector
from onorbit.orbit.constants import EARTH_RADIUS, KILOMETRE, MU
from onorbit.orbit.elements import elements_from_state
from onorbit.orbit.numerical import NumericalOrbit
from onorbit.orbit.time_scales import J2000
from onorbit.scenario.orbits.types.kepler import KeplerKeys
from onorbit.scenario.orbits.types.keys import DatedKeys, OrbitContext
from onorbit.scenario.orbits.types.values import Position

_RATES = ("rate_of_right_ascension", "rate_argument_of_perigee")
_ELEMENTS = [key for key in KeplerKeys.model_fields if key not in (*DatedKeys.model_fields, *_RATES)]


class NumericalKeys(KeplerKeys):
    position: Position | None = None
    """At time 0, in km in eci. With `velocity`, it takes the place of the elements."""
    velocity: Vector | None = None
    """At time 0, in km/s in eci."""

    def build(self, context: OrbitContext) -> NumericalOrbit:
        for key in _RATES:
            if getattr(self, key) and not (getattr(self, key) == "j2" and context.gravity.j2):
                text = "is not used: a numerical orbit precesses only by environment.gravity, such as j2"
                context.notes.add("warning", text, context.where(key))
        gravity, field = context.gravity, context.gravity.at
        if not gravity.mu:
            text = "with environment.gravity: none, a numerical orbit is a straight line"
            context.notes.add("warning", text, context.where("type"))
        if self.position is None and self.velocity is None:
            ellipse = self.model_copy(update=dict.fromkeys(_RATES, 0.0))._ellipse(context)
            position, velocity, _ = ellipse.motion(np.zeros(1))
            return NumericalOrbit(position[0], velocity[0], field, ellipse.epoch)
        return NumericalOrbit(*self._state_vector(context), field, self.time_start or J2000)

    def _state_vector(self, context: OrbitContext) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        if self.position is None or self.velocity is None:
            missing = "position" if self.position is None else "velocity"
            raise context.error(missing, "is missing", "Give both position (km) and velocity (km/s).")
        for key in _ELEMENTS:
            if getattr(self, key):
                raise context.error(key, "is given beside a state vector", "Give elements, or position and velocity.")
        mu = context.gravity.mu or MU
        speed, escape_speed = math.hypot(*self.velocity), math.sqrt(2 * mu / KILOMETRE**3 / math.hypot(*self.position))
        if speed >= escape_speed:
            cause = f"{speed:.6g} km/s gives an eccentricity of 1 or more"
            raise context.error("velocity", cause, f"Give km/s, not m/s, and less than {escape_speed:.4g}.")
        position, velocity = KILOMETRE * np.array([self.position, self.velocity])
        elements = elements_from_state(position, velocity, mu)
        if (perigee := elements.semi_major_axis * (1 - elements.eccentricity)) < EARTH_RADIUS:
            cause = f"puts the perigee {(EARTH_RADIUS - perigee) / KILOMETRE:.1f} km inside the Earth"
            raise context.error("velocity", cause, "Give km/s in eci, not relative to the turning Earth.")
        return position, velocity
