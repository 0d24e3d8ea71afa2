"""Turns a wrench into thrusters' setpoints inside the step loop.

A survey finds each jet's wrench about the stack's present centre of mass, its faults, and the most that all can give
along each axis. The linear programme of simplex.py then shares each wrench among the jets.
"""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from onorbit.base.block import Discrete, FloatRows, Floats, Ints
from onorbit.base.kernel import Callback, clear, inlined, routine
from onorbit.base.vec import cross, load, norm, store, times
from onorbit.control.base.allocators.allocator import FORCE, TORQUE, Allocator, idle_fields, least_reach
from onorbit.control.base.allocators.simplex import Allocation, allocate, empty_allocation
from onorbit.control.base.stack import Stack, in_base
from onorbit.model.actuators import Rocket
from onorbit.parts.mounts import axis_of
from onorbit.parts.thrusters.rig import Thruster
from onorbit.parts.thrusters.setpoints import ThrusterCommands, acting_setpoint
from onorbit.physics.scene import Scene

# The columns of `jets`. Its place and direction are in its link's frame.
PLACE, DIRECTION, TWIST, FULL_SETPOINT, LEAST_THRUST = 0, 3, 6, 7, 8

# What a newton that is missing costs, in newtons of thrust. Attitude comes first, since it aims every thruster.
FORCE_PENALTY, TORQUE_PENALTY = 30.0, 300.0
SLACK_COST = 5.0  # likewise, of a torque that is left to the wheels or to a free axis: more than a couple would take
NEGLIGIBLE = 1e-6  # of a thrust
LEVELS = np.linspace(0.0, 1.0, 65)  # of the full setpoint, at which a jet's thrust is tabulated
SURVEY_SECONDS = 10.0  # arms and propellant shift the centre of mass
WEAK = 0.01  # of the weakest jet: less reach than this is none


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


def lay_out_thrusters(
    members: Sequence[Thruster],
    commands: ThrusterCommands,
    stack: Stack,
    *,
    period: float,
    detects_faults: bool,
    minded: Floats,
) -> ThrusterAllocator | None:
    """`period` is the controller's, in s. Return None if no thruster gives any thrust."""
    found = [(member, jet, curve) for member in members for jet, curve in _jets(member, period) if curve[-1] > 0]
    if not found:
        return None
    owners, count = [member for member, _, _ in found], len(found)
    curves = np.array([curve for _, _, curve in found])
    allocation = empty_allocation(count + 6)
    allocation.columns[count : count + 6, TORQUE:] = [*np.eye(3), *-np.eye(3)]
    allocation.costs[count : count + 6] = SLACK_COST
    impulses = np.array([getattr(owner.part, "specific_impulse", None) for owner in owners], float)
    if not np.isnan(impulses).all():
        allocation.costs[:count] = np.nan_to_num(np.nanmin(impulses) / impulses, nan=1.0)
    return ThrusterAllocator(
        **idle_fields(stack),
        survey=survey_thrusters.address,
        drive=drive_thrusters.address,
        owed=np.zeros(6),
        commands=commands,
        rows=np.array([owner.command_row for owner in owners], np.int64),
        bodies=np.array([owner.body for owner in owners], np.int64),
        jets=np.array([jet for _, jet, _ in found]),
        curves=curves,
        total_thrust=curves[:, -1].sum(),
        least_full_thrust=curves[:, -1].min(),
        detects_faults=detects_faults,
        minded=minded,
        allocation=allocation,
        stuck=np.zeros(6),
    )


def _jets(thruster: Thruster, period: float) -> Iterator[tuple[list[float], Floats]]:
    """Yield a row of `ThrusterAllocator.jets` and a curve for each sense in which a thruster pushes."""
    part, least = thruster.part, 0.0
    if isinstance(part, Rocket):
        least = min(part.min_impulse * (part.pwm_frequency or 1 / period), part.max_thrust)
    for full in filter(None, thruster.setpoint_range):
        thrusts = np.array([thruster.steady_thrust(setpoint) for setpoint in full * LEVELS[1:]])
        sense = math.copysign(1.0, thrusts[-1])
        direction = sense * np.array(axis_of(part.pose))
        curve = np.maximum.accumulate(np.append(0.0, sense * thrusts))
        yield [*part.pose.position, *direction, thruster.torque_per_newton(sense), full, least], curve


@Callback
def survey_thrusters(scene: Scene, allocator: ThrusterAllocator) -> None:
    body_count = allocator.stack.body_count
    _place_jets(scene, allocator)
    mark = _leave_out_faults(allocator)
    is_due = scene.time >= allocator.next_survey or body_count != allocator.body_count or mark != allocator.fault_mark
    if is_due:
        allocator.next_survey = scene.time + SURVEY_SECONDS
        allocator.body_count, allocator.fault_mark = body_count, mark
        clear(allocator.allocation.limits[allocator.rows.size : allocator.rows.size + 6])
        _measure_reaches(allocator, TORQUE)
    _allow_slack(allocator)
    if is_due:
        _measure_reaches(allocator, FORCE)


@routine
def _place_jets(scene: Scene, allocator: ThrusterAllocator) -> None:
    bodies, stack, columns, lever = scene.bodies, allocator.stack, allocator.allocation.columns, 0.0
    for jet in range(allocator.rows.size):
        body, row = allocator.bodies[jet], allocator.jets[jet]
        arm = load(bodies.position[body], 0) + times(bodies.rotation[body], load(row, PLACE)) - load(stack.center, 0)
        direction = times(bodies.rotation[body], load(row, DIRECTION))
        torque = cross(arm, direction) + row[TWIST] * direction
        store(columns[jet], FORCE, in_base(scene, stack, direction))
        store(columns[jet], TORQUE, in_base(scene, stack, torque))
        lever = max(lever, norm(torque))
    allocator.lever = lever if lever > NEGLIGIBLE else 1.0
    for jet in range(allocator.rows.size):
        store(columns[jet], TORQUE, load(columns[jet], TORQUE) / allocator.lever)


@routine
def _leave_out_faults(allocator: ThrusterAllocator) -> float:
    """Fill the jets' limits and `stuck`. Return a number that changes whenever the faults do."""
    problem, mark = allocator.allocation, 0.0
    clear(allocator.stuck)
    for jet in range(allocator.rows.size):
        curve = allocator.curves[jet]
        problem.limits[jet] = curve[-1]
        if allocator.detects_faults and allocator.commands.is_faulty[allocator.rows[jet]]:
            level = max(
                acting_setpoint(allocator.commands, allocator.rows[jet]) / allocator.jets[jet, FULL_SETPOINT], 0.0
            )
            problem.limits[jet], mark = 0.0, mark + (1.0 + level) * math.sqrt(2.0 + jet)
            for row in range(6):
                allocator.stuck[row] += _thrust_at(curve, level) * problem.columns[jet, row]
    return mark


@routine
def _allow_slack(allocator: ThrusterAllocator) -> None:
    """A push may bring as much torque as the wheels can take, and any about a free axis that has no couple."""
    limits = allocator.allocation.limits[allocator.rows.size :]
    for axis in range(3):
        slack = allocator.slack[axis] / allocator.lever
        if slack == 0.0 and not allocator.minded[TORQUE + axis] and least_reach(allocator, TORQUE + axis) == math.inf:
            slack = allocator.total_thrust
        limits[axis] = limits[3 + axis] = slack


@routine
def _measure_reaches(allocator: ThrusterAllocator, half: int) -> None:
    for row in range(half, half + 3):
        for sign in (1.0, -1.0):
            reach = _reach(allocator, row, sign, True)
            if half == TORQUE and reach == 0.0 and allocator.minded[row]:  # a craft with no couples turns by pushing
                reach = _reach(allocator, row, sign, False)
            reaches = allocator.reach_along if sign > 0.0 else allocator.reach_against
            reaches[row] = reach if half == FORCE else allocator.lever * reach


@routine
def _reach(allocator: ThrusterAllocator, along: int, sign: float, minds_force: bool) -> float:
    """Return the most that the jets give along one row while they give nothing along the others."""
    problem = allocator.allocation
    for row in range(6):
        problem.wanted[row] = (sign * allocator.total_thrust if row == along else 0.0) - allocator.stuck[row]
        problem.penalties[row] = 100 * FORCE_PENALTY if minds_force or row >= TORQUE else 0.0
    problem.penalties[along] = FORCE_PENALTY
    allocate(problem)
    reach = sign * given_along(allocator, along)
    return reach if reach > WEAK * allocator.least_full_thrust else 0.0


@inlined
def _thrust_at(curve: Floats, level: float) -> float:
    place = level * (curve.size - 1)
    below = min(int(place), curve.size - 2)
    return curve[below] + (place - below) * (curve[below + 1] - curve[below])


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
    allocator.falls_short = False
    slight, left_over = NEGLIGIBLE * allocator.least_full_thrust, problem.thrusts[allocator.rows.size :]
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
