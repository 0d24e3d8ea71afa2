"""The reference orbit of a running simulation."""

import numpy as np

from onorbit.base.arrays import Array
from onorbit.devices.place import Place
from onorbit.physics.present import Present
from onorbit.physics.samples import ORIENTATION, POSITION, VELOCITY


class Orbit(Place):
    """The origin of the world and lvlh frames now, in eci and SI units."""

    def __init__(self, present: Present) -> None:
        self._present = present

    @property
    def position(self) -> Array:
        return self._present.sample().orbit[0, POSITION].copy()

    @property
    def velocity(self) -> Array:
        return self._present.sample().orbit[0, VELOCITY].copy()

    @property
    def orientation(self) -> Array:
        """Of lvlh in eci, as x, y, z, w."""
        orientation = self._present.sample().orbit[0, ORIENTATION]
        return orientation / np.linalg.norm(orientation)

    @property
    def air_density(self) -> float:
        sample = self._present.sample()
        return self._present.air(sample.time, self.position[None], sample.air)[1].item()
