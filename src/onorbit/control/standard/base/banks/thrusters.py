"""Turns a wrench into thrusters' setpoints inside the step loop."""

import math

from onorbit.base.block import FloatRows, Floats, Ints
from onorbit.base.kernel import Callback, clear, inlined, routine
from onorbit.base.vec import cross, load, norm, store, times
from onorbit.control.standard.base.banks.allocation import Allocation, allocate
from onorbit.control.standard.base.banks.bank import AGAINST, FORCE, REACH_SIZE, TORQUE, Bank, least_reach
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
SLACK_COST = 5.0  # likewise, of a torque that is left to the wheels or to a free axis: more than a couple would take
SURVEY_SECONDS = 10.0  # arms and propellant shift the centre of mass
NEGLIGIBLE = 1e-6  # of a thrust
WEAK = 0.01  # of the weakest jet: less reach than this is none


class ThrusterBank(Bank):
    """A jet is a rocket, or one sense of a propeller. The allocation counts torques in newtons at `lever`.

    After the jets it has six pure torques, about each axis and against each. They stand for what need not be cancelled.
    """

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
        self.held[REACH_SIZE:] = 0.0
        self.commands.held.reshape(-1, COMMAND_SIZE)[self.rows, SETPOINT] = 0.0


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
    bank.falls_short, slight, left_over = False, NEGLIGIBLE * bank.least_full_thrust, problem.thrusts[bank.rows.size :]
    for row in range(6):
        missing = problem.wanted[row] + bank.stuck[row] - _given(bank, row)
        slack = 0.0 if row < TORQUE else left_over[row - TORQUE] - left_over[row]
        bank.falls_short |= bank.minded[row] > 0.0 and abs(missing - slack) > slight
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
