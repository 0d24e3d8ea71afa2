"""Finds what a bank of thrusters can give as the stack now is: each jet's wrench, its faults, and their reach."""

import math

from onorbit.base.block import Floats
from onorbit.base.kernel import Callback, clear, inlined, routine
from onorbit.base.vec import cross, load, norm, store, times
from onorbit.control.standard.base.banks.allocation import allocate
from onorbit.control.standard.base.banks.bank import AGAINST, FORCE, TORQUE, least_reach
from onorbit.control.standard.base.banks.thrusters import (
    BODY_COUNT,
    DIRECTION,
    FAULT_MARK,
    FORCE_PENALTY,
    FULL_SETPOINT,
    NEGLIGIBLE,
    NEXT_SURVEY,
    PLACE,
    TWIST,
    ThrusterBank,
    given_along,
)
from onorbit.control.standard.base.stack import in_base
from onorbit.devices.actuators.thruster_commands import (
    acting_setpoint,
    is_faulty,
)
from onorbit.physics.scene import Scene

SURVEY_SECONDS = 10.0  # arms and propellant shift the centre of mass
WEAK = 0.01  # of the weakest jet: less reach than this is none


@Callback
def survey_thrusters(scene: Scene, bank: ThrusterBank) -> None:
    held, body_count = bank.held, bank.stack.body_count
    _place_jets(scene, bank)
    mark = _leave_out_faults(bank)
    is_due = scene.time >= held[NEXT_SURVEY] or body_count != held[BODY_COUNT] or mark != held[FAULT_MARK]
    if is_due:
        held[NEXT_SURVEY], held[BODY_COUNT], held[FAULT_MARK] = scene.time + SURVEY_SECONDS, body_count, mark
        clear(bank.allocation.limits[bank.rows.size : bank.rows.size + 6])
        _measure_reaches(bank, TORQUE)
    _allow_slack(bank)
    if is_due:
        _measure_reaches(bank, FORCE)


@routine
def _place_jets(scene: Scene, bank: ThrusterBank) -> None:
    bodies, stack, columns, lever = scene.bodies, bank.stack, bank.allocation.columns, 0.0
    for jet in range(bank.rows.size):
        body, row = bank.bodies[jet], bank.jets[jet]
        arm = load(bodies.position[body], 0) + times(bodies.rotation[body], load(row, PLACE)) - load(stack.center, 0)
        direction = times(bodies.rotation[body], load(row, DIRECTION))
        torque = cross(arm, direction) + row[TWIST] * direction
        store(columns[jet], FORCE, in_base(scene, stack, direction))
        store(columns[jet], TORQUE, in_base(scene, stack, torque))
        lever = max(lever, norm(torque))
    bank.lever = lever if lever > NEGLIGIBLE else 1.0
    for jet in range(bank.rows.size):
        store(columns[jet], TORQUE, load(columns[jet], TORQUE) / bank.lever)


@routine
def _leave_out_faults(bank: ThrusterBank) -> float:
    """Fill the jets' limits and `stuck`. Return a number that changes whenever the faults do."""
    problem, mark = bank.allocation, 0.0
    clear(bank.stuck)
    for jet in range(bank.rows.size):
        curve = bank.curves[jet]
        problem.limits[jet] = curve[-1]
        if bank.detects_faults and is_faulty(bank.commands, bank.rows[jet]):
            level = max(acting_setpoint(bank.commands, bank.rows[jet]) / bank.jets[jet, FULL_SETPOINT], 0.0)
            problem.limits[jet], mark = 0.0, mark + (1.0 + level) * math.sqrt(2.0 + jet)
            for row in range(6):
                bank.stuck[row] += _thrust_at(curve, level) * problem.columns[jet, row]
    return mark


@routine
def _allow_slack(bank: ThrusterBank) -> None:
    """A push may bring as much torque as the wheels can take, and any about a free axis that has no couple."""
    limits = bank.allocation.limits[bank.rows.size :]
    for axis in range(3):
        slack = bank.slack[axis] / bank.lever
        if slack == 0.0 and not bank.minded[TORQUE + axis] and least_reach(bank, TORQUE + axis) == math.inf:
            slack = bank.total_thrust
        limits[axis] = limits[3 + axis] = slack


@routine
def _measure_reaches(bank: ThrusterBank, half: int) -> None:
    for row in range(half, half + 3):
        for sign in (1.0, -1.0):
            reach = _reach(bank, row, sign, True)
            if half == TORQUE and reach == 0.0 and bank.minded[row]:  # a craft with no couples turns by pushing
                reach = _reach(bank, row, sign, False)
            bank.held[row if sign > 0.0 else AGAINST + row] = reach if half == FORCE else bank.lever * reach


@routine
def _reach(bank: ThrusterBank, along: int, sign: float, minds_force: bool) -> float:
    """Return the most that the jets give along one row while they give nothing along the others."""
    problem = bank.allocation
    for row in range(6):
        problem.wanted[row] = (sign * bank.total_thrust if row == along else 0.0) - bank.stuck[row]
        problem.penalties[row] = 100 * FORCE_PENALTY if minds_force or row >= TORQUE else 0.0
    problem.penalties[along] = FORCE_PENALTY
    allocate(problem)
    reach = sign * given_along(bank, along)
    return reach if reach > WEAK * bank.least_full_thrust else 0.0


@inlined
def _thrust_at(curve: Floats, level: float) -> float:
    place = level * (curve.size - 1)
    below = min(int(place), curve.size - 2)
    return curve[below] + (place - below) * (curve[below + 1] - curve[below])
