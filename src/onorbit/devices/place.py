"""What can be read of the surroundings wherever something is."""

from collections.abc import Callable

from onorbit.base.arrays import Array
from onorbit.environment import local
from onorbit.physics.present import Present
from onorbit.physics.samples import POSITION


class Place:
    _present: Present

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

    def _position_in_world(self) -> Array | float:
        return 0.0

    def _here(self, quantity: Callable[..., Array]) -> Array:
        sample, orbit = self._present.sample(), self._present.engine.timetable.orbit
        found: Array = quantity(orbit, sample.time, sample.orbit[:, POSITION] + self._position_in_world())[0]
        return found
