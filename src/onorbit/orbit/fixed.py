"""A reference that stands still."""

from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from onorbit.base.pose import IDENTITY, Pose
from onorbit.orbit.reference import OrbitStates, ReferenceOrbit
from onorbit.orbit.time_scales import J2000


class FixedOrbit(ReferenceOrbit):
    """Free space at position zero, and elsewhere a frozen point with tidal gravity only. lvlh is `pose` in eci."""

    def __init__(self, pose: Pose = IDENTITY, epoch: datetime = J2000) -> None:
        self.pose, self.epoch = pose, epoch
        self.is_frozen = any(pose.position)
        self.is_free_space = not self.is_frozen

    def states(self, times: NDArray[np.float64]) -> OrbitStates:
        count = len(times)
        return OrbitStates(
            position=np.tile(self.pose.position, (count, 1)),
            velocity=np.zeros((count, 3)),
            acceleration=np.zeros((count, 3)),
            orientation=np.tile(self.pose.orientation, (count, 1)),
            angular_velocity=np.zeros((count, 3)),
        )
