"""A reference that follows given points."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from onorbit.orbit.descent import impact
from onorbit.orbit.reference import Motion, OrbitEnd, OrbitStates, ReferenceOrbit
from onorbit.orbit.spline import QuinticSpline


@dataclass(frozen=True)
class Leg:
    """The stretch of a spline that a path uses. Its points may reach further."""

    start: float
    stop: float
    spline: QuinticSpline


@dataclass(frozen=True)
class Attitudes:
    """lvlh's orientation (n, 4) in eci at two or more times (n,)."""

    times: NDArray[np.float64]
    orientation: NDArray[np.float64]


class PathOrbit(ReferenceOrbit):
    """Legs in order of time, each taking over at its start. Given attitudes replace the lvlh that motion defines."""

    def __init__(self, legs: Sequence[Leg], attitudes: Attitudes | None, epoch: datetime, powered: bool) -> None:
        self.epoch, self.powered, self.stop = epoch, powered, legs[-1].stop
        self._legs, self._handovers = legs, np.array([leg.start for leg in legs[1:]])
        used = [leg.spline.times[(leg.start < leg.spline.times) & (leg.spline.times < leg.stop)] for leg in legs]
        self._knots = np.unique(np.concatenate([self._handovers, *used]))
        self._attitude = None
        if attitudes is not None:
            from scipy.spatial.transform import Rotation, RotationSpline

            self._attitude = RotationSpline(attitudes.times, Rotation.from_quat(attitudes.orientation))

    def motion(self, times: NDArray[np.float64]) -> Motion:
        owners = np.searchsorted(self._handovers, times, side="right")
        motion = np.empty((3, len(times), 3))
        for owner in np.unique(owners):
            motion[:, owners == owner] = self._legs[owner].spline.motion(times[owners == owner])
        return motion[0], motion[1], motion[2]

    def states(self, times: NDArray[np.float64]) -> OrbitStates:
        if self._attitude is None:
            return super().states(times)
        attitude = self._attitude(times)
        angular_velocity = np.sum(attitude.as_matrix() * self._attitude(times, 1)[:, None], axis=-1)
        return OrbitStates(*self.motion(times), attitude.as_quat(), angular_velocity)

    def breakpoints(self, start: float, stop: float) -> NDArray[np.float64]:
        return self._knots[np.searchsorted(self._knots, start, side="right") : np.searchsorted(self._knots, stop)]

    def end(self, start: float, stop: float) -> OrbitEnd | None:
        last_point = OrbitEnd(self.stop, "the path ended") if self.stop <= stop else None
        return impact(self, start, stop, self.stop) or last_point
