"""Finds what an allocator of thrusters can give as the stack now is: each jet's wrench, its faults, and their reach."""

import math

from onorbit.base.block import Floats
from onorbit.base.kernel import Callback, clear, inlined, routine
from onorbit.base.vec import cross, load, norm, store, times
from onorbit.control.base.allocators.allocation import allocate
from onorbit.control.base.allocators.allocator import FORCE, TORQUE, least_reach
from onorbit.control.base.allocators.thrusters import (
    DIRECTION,
    FORCE_PENALTY,
    FULL_SETPOINT,
    NEGLIGIBLE,
    PLACE,
    TWIST,
    ThrusterAllocator,
    given_along,
)
from onorbit.control.base.stack import in_base
from onorbit.parts.thrusters.setpoints import acting_setpoint
from onorbit.physics.scene import Scene

SURVEY_SECONDS = 10.0  # arms and propellant shift the centre of mass
WEAK = 0.01  # of the weakest jet: less reach than this is none


@Callback
def survey_thrusters(scene: Scene, allocator: ThrusterAllocator) -> None:
    body_count = allocator.stack.body_count
    _place_jets(scene, allocator)
    mark = _leave_out_faults(allocator)
    is_due = scene.time >= allocator.next_survey or body_count != allocator.body_count or mark != allocator.fault_mark
    if is_due:
        allocator.next_survey, allocator.body_count, allocator.fault_mark = (
            scene.time + SURVEY_SECONDS,
            body_count,
            mark,
        )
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
