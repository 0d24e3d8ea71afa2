"""The one interface behind which every orbit source stands."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class OrbitStates:
    """A reference trajectory at n times, in eci and SI units."""

    position: NDArray[np.float64]  # (n, 3)
    velocity: NDArray[np.float64]  # (n, 3)
    acceleration: NDArray[np.float64]  # (n, 3)
    orientation: NDArray[np.float64]  # (n, 4): lvlh in eci
    angular_velocity: NDArray[np.float64]  # (n, 3): of lvlh, in eci's axes


@dataclass(frozen=True)
class OrbitEnd:
    """The last time at which an orbit is defined, and why."""

    time: float = math.inf
    reason: str = ""


class ReferenceOrbit(ABC):
    """The trajectory of the origin of the world and lvlh frames. Time is in seconds from `epoch`."""

    epoch: datetime  # UTC at time 0
    powered: bool = False  # True: the origin follows `acceleration` by force, and does not fall freely
    is_free_space: bool = False  # True: no gravity, atmosphere or eclipse
    is_frozen: bool = False  # True: a fixed point, which gives tidal gravity only

    @abstractmethod
    def states(self, times: NDArray[np.float64]) -> OrbitStates:
        """Return the states at `times`. The result at one time never depends on what was asked before."""

    def breakpoints(self, start: float, stop: float) -> NDArray[np.float64]:
        """Return the times between `start` and `stop` at which the trajectory is not smooth."""
        return np.empty(0)

    def end(self, start: float, stop: float) -> OrbitEnd | None:
        """Return the decay or the last point of the orbit, if it comes by `stop`. It had not come by `start`."""
        return None
