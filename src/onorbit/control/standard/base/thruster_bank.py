"""Turns a wrench into thrusters' setpoints inside the step loop."""

import math

from onorbit.base.block import FloatRows, Floats, Ints
from onorbit.base.kernel import Callback, clear, inlined, routine
from onorbit.base.vec import cross, load, norm, store, times
from onorbit.control.standard.base.allocation import Allocation, allocate
from onorbit.control.standard.base.bank import AGAINST, REACH_SIZE, TORQUE, Bank
from onorbit.control.standard.base.stack import in_base
from onorbit.devices.actuators.thruster_commands import (
    COMMAND_SIZE,
    EXPIRY_TICK,
    SETPOINT,
    ThrusterCommands,
    acting_setpoint,
    is_faulty,
)
from onorbit.physics.scene import Scene

# `held`, after the reach: when that is next measured, what it was measured for, and the wrench that is still owed.
NEXT_SURVEY, BODY_COUNT, FAULT_MARK, OWED = range(REACH_SIZE, REACH_SIZE + 4)
HELD_SIZE = OWED + 6

# The columns of `jets`. Its place and direction are in its link's frame.
PLACE, DIRECTION, TWIST, FULL_SETPOINT, LEAST_THRUST = 0, 3, 6, 7, 8

# What a newton that is missing costs, in newtons of thrust. Attitude comes first, since it aims every thruster.
FORCE_PENALTY, TORQUE_PENALTY = 30.0, 300.0
SURVEY_SECONDS = 10.0  # arms and propellant shift the centre of mass
NEGLIGIBLE = 1e-6  # of a thrust
WEAK = 0.01  # of the weakest jet: less reach than this is none


class ThrusterBank(Bank):
    """A jet is a rocket, or one sense of a propeller. The allocation counts torques in newtons at `lever`."""

    commands: ThrusterCommands
    rows: Ints  # of the commands, for each jet
    bodies: Ints
    jets: FloatRows
    curves: FloatRows  # steady thrust at even steps from no setpoint to the full one
    total_thrust: float
    least_full_thrust: float
    detects_faults: bool
    allocation: Allocation
    lever: float = 1.0
    stuck: Floats  # scratch: the wrench of the jets that are stuck on


@Callback
def survey_thrusters(scene: Scene, bank: ThrusterBank) -> None:
    bodies, stack, problem, lever = scene.bodies, bank.stack, bank.allocation, 0.0
    for jet in range(bank.rows.size):
        body, row = bank.bodies[jet], bank.jets[jet]
        arm = load(bodies.position[body], 0) + times(bodies.rotation[body], load(row, PLACE)) - load(stack.center, 0)
        direction = times(bodies.rotation[body], load(row, DIRECTION))
        torque = cross(arm, direction) + row[TWIST] * direction
        store(problem.columns[jet], 0, in_base(scene, stack, direction))
        store(problem.columns[jet], TORQUE, in_base(scene, stack, torque))
        lever = max(lever, norm(torque))
    bank.lever, mark = lever if lever > NEGLIGIBLE else 1.0, 0.0
    clear(bank.stuck)
    for jet in range(bank.rows.size):
        column, curve = problem.columns[jet], bank.curves[jet]
        store(column, TORQUE, load(column, TORQUE) / bank.lever)
        problem.limits[jet] = curve[-1]
        if bank.detects_faults and is_faulty(bank.commands, bank.rows[jet]):
            level = max(acting_setpoint(bank.commands, bank.rows[jet]) / bank.jets[jet, FULL_SETPOINT], 0.0)
            problem.limits[jet], mark = 0.0, mark + (1.0 + level) * math.sqrt(2.0 + jet)
            for row in range(6):
                bank.stuck[row] += _thrust_at(curve, level) * column[row]
    held = bank.held
    if scene.time >= held[NEXT_SURVEY] or stack.body_count != held[BODY_COUNT] or mark != held[FAULT_MARK]:
        held[NEXT_SURVEY], held[BODY_COUNT], held[FAULT_MARK] = scene.time + SURVEY_SECONDS, stack.body_count, mark
        for index in range(REACH_SIZE):
            row, sign = index % AGAINST, 1.0 if index < AGAINST else -1.0
            reach = _reach(bank, row, sign, True)
            if row >= TORQUE:  # a craft with no couples turns by pushing
                reach = bank.lever * (reach if reach > 0.0 else _reach(bank, row, sign, False))
            held[index] = reach


@routine
def _reach(bank: ThrusterBank, along: int, sign: float, minds_force: bool) -> float:
    """Return the most that the jets give along one row while they give nothing along the others."""
    problem = bank.allocation
    for row in range(6):
        problem.wanted[row] = (sign * bank.total_thrust if row == along else 0.0) - bank.stuck[row]
        problem.penalties[row] = 100 * FORCE_PENALTY if minds_force or row >= TORQUE else 0.0
    problem.penalties[along] = FORCE_PENALTY
    allocate(problem)
    reach = sign * _given(bank, along)
    return reach if reach > WEAK * bank.least_full_thrust else 0.0


@routine
def _given(bank: ThrusterBank, row: int) -> float:
    total = bank.stuck[row]
    for jet in range(bank.rows.size):
        total += bank.allocation.thrusts[jet] * bank.allocation.columns[jet, row]
    return total


@Callback
def drive_thrusters(scene: Scene, bank: ThrusterBank) -> None:
    """What is too little for a valve is owed until it adds up. Demands that alternate cancel there, at no cost."""
    problem, owed, commands = bank.allocation, bank.held[OWED:], bank.commands.held
    for row in range(6):
        scale = 1.0 if row < TORQUE else bank.lever
        problem.wanted[row] = bank.wrench[row] / scale + owed[row] - bank.stuck[row]
        problem.penalties[row] = FORCE_PENALTY if row < TORQUE else TORQUE_PENALTY
    allocate(problem)
    bank.falls_short, slight = False, NEGLIGIBLE * bank.least_full_thrust
    for row in range(6):
        missing = problem.wanted[row] + bank.stuck[row] - _given(bank, row)
        bank.falls_short |= abs(missing) > slight
        bank.wrench[row] -= missing * (1.0 if row < TORQUE else bank.lever)
        owed[row] = 0.0
    for row in bank.rows:
        commands[COMMAND_SIZE * row + SETPOINT], commands[COMMAND_SIZE * row + EXPIRY_TICK] = 0.0, math.inf
    for jet in range(bank.rows.size):
        thrust = problem.thrusts[jet]
        if thrust < bank.jets[jet, LEAST_THRUST]:
            for row in range(6):
                owed[row] += thrust * problem.columns[jet, row]
        elif thrust > NEGLIGIBLE * slight:
            setpoint = bank.jets[jet, FULL_SETPOINT] * _level_for(bank.curves[jet], thrust)
            commands[COMMAND_SIZE * bank.rows[jet] + SETPOINT] = setpoint


@inlined
def _thrust_at(curve: Floats, level: float) -> float:
    place = level * (curve.size - 1)
    below = min(int(place), curve.size - 2)
    return curve[below] + (place - below) * (curve[below + 1] - curve[below])


@routine
def _level_for(curve: Floats, thrust: float) -> float:
    for above in range(1, curve.size):
        if curve[above] >= thrust:
            return (above - (curve[above] - thrust) / (curve[above] - curve[above - 1])) / (curve.size - 1)
    return 1.0
