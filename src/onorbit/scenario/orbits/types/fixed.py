"""`type: fixed`: free space, or a frozen point."""

from onorbit.base.keys import KeyProblem
from onorbit.base.pose import Pose, as_unit_quaternion, as_vector
from onorbit.orbit.constants import KILOMETRE
from onorbit.orbit.fixed import FixedOrbit
from onorbit.orbit.time_scales import J2000
from onorbit.scenario.orbits.types.keys import DatedKeys, OrbitContext
from onorbit.scenario.orbits.types.values import check_position, check_quaternion


class FixedKeys(DatedKeys):
    pos_x: float = 0.0
    """The origin's x in eci, in km. Position zero is free space."""
    pos_y: float = 0.0
    """The origin's y in eci, in km."""
    pos_z: float = 0.0
    """The origin's z in eci, in km."""
    orientation_x: float = 0.0
    """The x of lvlh's quaternion in eci."""
    orientation_y: float = 0.0
    """The y of lvlh's quaternion in eci."""
    orientation_z: float = 0.0
    """The z of lvlh's quaternion in eci."""
    orientation_w: float = 1.0
    """The w of lvlh's quaternion in eci."""

    def build(self, context: OrbitContext) -> FixedOrbit:
        position = (self.pos_x, self.pos_y, self.pos_z)
        orientation = (self.orientation_x, self.orientation_y, self.orientation_z, self.orientation_w)
        try:
            if any(position):
                check_position(position)
        except KeyProblem as problem:
            largest = max(("pos_x", "pos_y", "pos_z"), key=lambda key: abs(getattr(self, key)))
            raise context.error(largest, problem.cause, f"{problem.mend} Position zero is free space.") from None
        try:
            check_quaternion(orientation)
        except KeyProblem as problem:
            raise context.error("orientation_w", problem.cause, problem.mend) from None
        pose = Pose(as_vector([KILOMETRE * part for part in position]), as_unit_quaternion(orientation))
        return FixedOrbit(pose, self.time_start or J2000)
