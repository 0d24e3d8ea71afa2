"""Turns a wrench into thrusters' setpoints inside the step loop."""

import math

from onorbit.base.block import Discrete, FloatRows, Floats, Ints
from onorbit.base.kernel import Callback, routine
from onorbit.control.base.allocators.allocation import Allocation, allocate
from onorbit.control.base.allocators.allocator import TORQUE, Allocator
from onorbit.parts.thrusters.setpoints import ThrusterCommands
from onorbit.physics.scene import Scene

# The columns of `jets`. Its place and direction are in its link's frame.
PLACE, DIRECTION, TWIST, FULL_SETPOINT, LEAST_THRUST = 0, 3, 6, 7, 8

# What a newton that is missing costs, in newtons of thrust. Attitude comes first, since it aims every thruster.
FORCE_PENALTY, TORQUE_PENALTY = 30.0, 300.0
SLACK_COST = 5.0  # likewise, of a torque that is left to the wheels or to a free axis: more than a couple would take
NEGLIGIBLE = 1e-6  # of a thrust


class ThrusterAllocator(Allocator):
    """A jet is a rocket, or one sense of a propeller. The allocation counts torques in newtons at `lever`.

    After the jets it has six pure torques, about each axis and against each. They stand for what need not be cancelled.
    """

    next_survey: Discrete[float] = 0.0  # when its reach is next measured
    body_count: Discrete[int] = 0  # this and the next are what that was last measured for
    fault_mark: Discrete[float] = 0.0
    owed: Discrete[Floats]  # a wrench
    commands: ThrusterCommands
    rows: Ints  # of the commands, for each jet
    bodies: Ints
    jets: FloatRows
    curves: FloatRows  # steady thrust at even steps from no setpoint to the full one
    total_thrust: float
    least_full_thrust: float
    detects_faults: bool
    minded: Floats  # 1 or 0: whether the force along, and then the torque about, each axis is up to the jets
    allocation: Allocation
    lever: float = 1.0
    stuck: Floats  # scratch: the wrench of the jets that are stuck on

    def let_go(self) -> None:
        self.next_survey = self.body_count = self.owed[:] = self.fault_mark = 0
        self.commands.setpoint[self.rows] = 0.0


@routine
def given_along(allocator: ThrusterAllocator, row: int) -> float:
    """Return one row of the wrench that the allocated and the stuck jets give."""
    total = allocator.stuck[row]
    for jet in range(allocator.rows.size):
        total += allocator.allocation.thrusts[jet] * allocator.allocation.columns[jet, row]
    return total


@Callback
def drive_thrusters(scene: Scene, allocator: ThrusterAllocator) -> None:
    """What is too little for a valve is owed until it adds up. Demands that alternate cancel there, at no cost."""
    problem, owed, commands = allocator.allocation, allocator.owed, allocator.commands
    for row in range(6):
        scale = 1.0 if row < TORQUE else allocator.lever
        problem.wanted[row] = allocator.wrench[row] / scale + owed[row] - allocator.stuck[row]
        problem.penalties[row] = FORCE_PENALTY if row < TORQUE else TORQUE_PENALTY
    allocate(problem)
    allocator.falls_short, slight, left_over = (
        False,
        NEGLIGIBLE * allocator.least_full_thrust,
        problem.thrusts[allocator.rows.size :],
    )
    for row in range(6):
        missing = problem.wanted[row] + allocator.stuck[row] - given_along(allocator, row)
        slack = 0.0 if row < TORQUE else left_over[row - TORQUE] - left_over[row]
        allocator.falls_short |= allocator.minded[row] > 0.0 and abs(missing - slack) > slight
        allocator.wrench[row] -= missing * (1.0 if row < TORQUE else allocator.lever)
        owed[row] = 0.0
    for row in allocator.rows:
        commands.setpoint[row], commands.expiry_tick[row] = 0.0, math.inf
    for jet in range(allocator.rows.size):
        thrust = problem.thrusts[jet]
        if thrust < allocator.jets[jet, LEAST_THRUST]:
            for row in range(6):
                owed[row] += thrust * problem.columns[jet, row]
        elif thrust > NEGLIGIBLE * slight:
            setpoint = allocator.jets[jet, FULL_SETPOINT] * _level_for(allocator.curves[jet], thrust)
            commands.setpoint[allocator.rows[jet]] = setpoint


@routine
def _level_for(curve: Floats, thrust: float) -> float:
    for above in range(1, curve.size):
        if curve[above] >= thrust:
            return (above - (curve[above] - thrust) / (curve[above] - curve[above - 1])) / (curve.size - 1)
    return 1.0
