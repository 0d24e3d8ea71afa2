"""The one interface behind which every orbit source stands."""

import math
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from onorbit.orbit.lvlh import lvlh_motion
from onorbit.orbit.time_scales import J2000

Motion = tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]  # position, velocity, acceleration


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


class ReferenceOrbit:
    """The trajectory of the origin of the world and lvlh frames. Time is in seconds from `epoch`.

    A source implements `motion`, or `states` if it has an attitude of its own.
    """

    epoch: datetime = J2000  # UTC at time 0
    powered: bool = False  # True: the origin follows `acceleration` by force, and does not fall freely
    is_free_space: bool = False  # True: no gravity, atmosphere or eclipse
    is_frozen: bool = False  # True: a fixed point, which gives tidal gravity only

    def motion(self, times: NDArray[np.float64]) -> Motion:
        """Return the position, velocity and acceleration at `times`: each (n, 3), in eci and SI units."""
        raise NotImplementedError(f"{type(self).__name__} must implement motion(times) or states(times)")

    def states(self, times: NDArray[np.float64]) -> OrbitStates:
        """Return the states at `times`. The result at one time never depends on what was asked before."""
        times = np.asarray(times, dtype=float)
        position, velocity, acceleration = (np.asarray(part, dtype=float) for part in self.motion(times))
        return OrbitStates(position, velocity, acceleration, *lvlh_motion(position, velocity, velocity, acceleration))

    def _positions(self, times: NDArray[np.float64]) -> NDArray[np.float64]:
        is_plain = type(self).states is ReferenceOrbit.states
        return np.asarray(self.motion(times)[0], float) if is_plain else self.states(times).position

    def breakpoints(self, start: float, stop: float) -> NDArray[np.float64]:
        """Return the times between `start` and `stop` at which the trajectory is not smooth."""
        return np.empty(0)

    def end(self, start: float, stop: float) -> OrbitEnd | None:
        """Return the decay or the last point of the orbit, if it comes by `stop`. It had not come by `start`."""
        return None
