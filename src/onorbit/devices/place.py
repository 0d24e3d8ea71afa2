"""What can be read of the orbit and the surroundings of wherever something is."""

from collections.abc import Callable
from functools import partial

import numpy as np

from onorbit.base.arrays import Array
from onorbit.environment import local
from onorbit.orbit.constants import MU
from onorbit.orbit.elements import Elements, elements_from_state
from onorbit.physics.present import Present
from onorbit.physics.samples import MOTION_SIZE, POSITION, VELOCITY


class Place:
    _present: Present

    @property
    def altitude(self) -> float:
        """Above the WGS-84 ellipsoid. It is infinite in free space."""
        return self._here(partial(local.altitude, self._present.environment.gravity)).item()

    @property
    def elements(self) -> Elements:
        """Those of its own osculating orbit."""
        motion = self._present.sample().orbit[0] + self._motion_in_world()
        return elements_from_state(motion[POSITION], motion[VELOCITY], self._present.environment.gravity.mu or MU)

    @property
    def magnetic_field(self) -> Array:
        """The Earth's, by IGRF-14, in T and world axes. It is zero in free space."""
        return self._here(local.magnetic_field)

    @property
    def sun_direction(self) -> Array:
        """The unit vector to the Sun, in world axes."""
        return self._here(local.sun_direction)

    @property
    def eclipse_fraction(self) -> float:
        """The share of the Sun's disc that the Earth hides: 0 in full sunlight, and 1 in the umbra."""
        return self._here(local.eclipse_fraction).item()

    def _motion_in_world(self) -> Array:
        return np.zeros(MOTION_SIZE)

    def _here(self, quantity: Callable[..., Array]) -> Array:
        sample, orbit = self._present.sample(), self._present.engine.timetable.orbit
        found: Array = quantity(orbit, sample.time, sample.orbit[:, POSITION] + self._motion_in_world()[POSITION])[0]
        return found
