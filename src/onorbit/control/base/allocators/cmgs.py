"""Steers CMGs inside the step loop: finds the gimbal rates that give a torque, also at and near a singularity.

The columns of A are the rates of the cluster's momentum with each gimbal at its top rate. Along each singular direction
of A the rates are the least-squares ones, and are damped only where that direction is too weak for what is asked of it.
Null motion climbs the singularity measure with no torque. Neither gets past an elliptic singularity, at which a rotor
points against the momentum that is wanted. So the escape turns that rotor across, and the others cancel what they can.
"""

import math

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.block import Discrete, FloatRows, Floats
from onorbit.base.kernel import Callback, clear, inlined, routine
from onorbit.base.vec import Vec, dot, each_times, load, norm, store, times
from onorbit.control.base.allocators.allocator import SHORT, TORQUE, Allocator, idle_fields
from onorbit.control.base.keys import BaseKeys, SteeringKeys
from onorbit.control.base.stack import Stack, in_base
from onorbit.control.motion import unit
from onorbit.control.symmetric import add_outer_product
from onorbit.parts.cmgs.cmgs import CmgRig
from onorbit.parts.cmgs.law import WORKING, CmgLaw, axes_of, room, rotor_torque, stoppable
from onorbit.physics.mujoco_calls import mju_eig3
from onorbit.physics.scene import Scene

# Torques and singular values are in units of `scale`, and levels are shares of a gimbal's top rate.
REACH_SHARE = 0.5  # of the torque along an axis, as a root mean square over all angles: what a controller counts on
WEAK = 0.01  # a reach that is less is none
FLOOR = 1e-10  # of a squared singular value
LEAST_SWEEP = 0.05  # rad
NEAR = 0.15  # the singular value below which it may escape
LEAST_WANTED = 1e-5  # less torque than this is not worth an escape
OPPOSED = 0.1  # the least share of a rotor's momentum that must point the wrong way, for an escape to gain anything
ESCAPE_LEVEL = 0.5  # which leaves the others the speed to cancel its torque
NULL_PHASE = 0.2  # the most of the null motion's gain × `sweep`


class CmgAllocator(Allocator):
    """A survey leaves the momentum that the CMGs store in `wrench`, as its torque."""

    escaping: Discrete[int] = -1  # the CMG that is being turned across
    escape_sense: Discrete[float] = 0.0
    escape_aim: Discrete[Floats]  # the direction in which momentum was wanted
    law: CmgLaw
    first: int  # of the law's rows
    detects_faults: bool
    escapes: bool
    null_gain: float
    scale: float  # N·m: the torque of a typical gimbal at its top rate
    period: float  # s between commands
    sweep: float  # rad: twice the turn of a gimbal within the loop's delay
    # Scratch, from here on. Vectors are in the base's axes.
    spins: FloatRows  # each rotor's axis
    columns: FloatRows
    is_free: Floats  # 1 for a gimbal whose level is still to be found
    levels: Floats
    climbs: Floats  # the levels of the null motion
    gram: Floats
    squares: Floats  # of the singular values, the least last
    directions: Floats  # in columns
    quaternion: Floats

    def let_go(self) -> None:
        self.escaping, self.law.command[self.first : self.first + self.levels.size] = -1, 0.0


def response_time(rig: CmgRig, period: float) -> float:
    """Return the time from a measurement until the gimbals give the torque that a controller counts on, in s."""
    law, rows = rig.law, rig.rows
    return period + float(np.max(law.time_constants[rows] + REACH_SHARE * law.max_rates[rows] / law.brakings[rows]))


def momentum_axes(rig: CmgRig, rotations: Array) -> tuple[Array, Array]:
    """Return two directions for each CMG, which span the plane that its rotor sweeps, and its momentum with each."""
    law, rows = rig.law, rig.rows
    in_link = np.array([law.spin_axes[rows], np.cross(law.gimbal_axes[rows], law.spin_axes[rows])])
    turns = rotations[law.bodies[rows]].reshape(-1, 3, 3)
    return np.einsum("cij,pcj->pci", turns, in_link).reshape(-1, 3), np.tile(law.full_momenta[rows], 2)


def lay_out_cmgs(rig: CmgRig, stack: Stack, keys: BaseKeys, period: float) -> CmgAllocator:
    law, count, steering = rig.law, len(rig.rows), keys.steering or SteeringKeys()
    sweep = max(2 * law.max_rates[rig.rows].max() * response_time(rig, period), LEAST_SWEEP)
    return CmgAllocator(
        **idle_fields(stack),
        survey=survey_cmgs.address,
        drive=drive_cmgs.address,
        escape_aim=np.zeros(3),
        law=law,
        first=rig.rows.start,
        detects_faults=keys.detect_faults,
        escapes=steering.escape,
        null_gain=min(steering.null_motion, NULL_PHASE / sweep),
        scale=math.sqrt(np.mean((law.full_momenta * law.max_rates)[rig.rows] ** 2)),
        period=period,
        sweep=sweep,
        spins=np.zeros((count, 3)),
        columns=np.zeros((count, 3)),
        is_free=np.zeros(count),
        levels=np.zeros(count),
        climbs=np.zeros(count),
        gram=np.zeros(9),
        squares=np.zeros(3),
        directions=np.zeros(9),
        quaternion=np.zeros(4),
    )


@Callback
def survey_cmgs(scene: Scene, allocator: CmgAllocator) -> None:
    """Its reach does not follow the gimbals' angles, or a controller's gains would vanish at each singularity."""
    law, stack, stored, mean_squares = allocator.law, allocator.stack, Vec(0, 0, 0), Vec(0, 0, 0)
    for cmg in range(allocator.levels.size):
        row = allocator.first + cmg
        (gimbal, spin, transverse), rotation = axes_of(law, row), scene.bodies.rotation[law.bodies[row]]
        gimbal, spin = in_base(scene, stack, times(rotation, gimbal)), in_base(scene, stack, times(rotation, spin))
        store(allocator.spins[cmg], 0, spin)
        store(allocator.columns[cmg], 0, _strength(allocator, cmg) * in_base(scene, stack, times(rotation, transverse)))
        stored += law.rotor_momentum[row] * spin
        full = law.full_momenta[row] * law.max_rates[row]
        mean_squares += (0.5 * full * full) * (Vec(1, 1, 1) - each_times(gimbal, gimbal))
    store(allocator.wrench, TORQUE, stored)
    for index in range(3):
        reach = REACH_SHARE * math.sqrt(max(dot(mean_squares, unit(index)), 0.0))
        reach = reach if reach > WEAK * allocator.scale else 0.0
        allocator.reach_along[TORQUE + index] = allocator.reach_against[TORQUE + index] = reach


@inlined
def _strength(allocator: CmgAllocator, cmg: int) -> float:
    row = allocator.first + cmg
    return allocator.law.rotor_momentum[row] * allocator.law.max_rates[row] / allocator.scale


@Callback
def drive_cmgs(scene: Scene, allocator: CmgAllocator) -> None:
    law, torque, known = allocator.law, load(allocator.wrench, TORQUE), Vec(0, 0, 0)
    for cmg in range(allocator.levels.size):
        row = allocator.first + cmg
        allocator.is_free[cmg], allocator.levels[cmg] = 1.0, 0.0
        if allocator.detects_faults:
            known += (rotor_torque(law, row) / allocator.scale) * load(allocator.spins[cmg], 0)
            if law.fault[row] != WORKING:
                _hold(allocator, cmg, law.fault_rate[row] / law.max_rates[row])
    wanted = -torque / allocator.scale - known  # of the cluster's own momentum
    _go_on_escaping(allocator)
    _steer(allocator, wanted)
    if allocator.escapes and allocator.escaping < 0:
        _plan_escape(allocator, wanted - _given(allocator, False))
    for cmg in range(allocator.levels.size):
        law.command[allocator.first + cmg] = allocator.levels[cmg] * law.max_rates[allocator.first + cmg]
    given = (-allocator.scale) * (known + _given(allocator, True))
    store(allocator.wrench, TORQUE, given)
    allocator.falls_short = norm(given - torque) > SHORT * norm(torque) + LEAST_WANTED * allocator.scale


@routine
def _hold(allocator: CmgAllocator, cmg: int, level: float) -> None:
    allocator.is_free[cmg], allocator.levels[cmg] = 0.0, _short_of_stop(allocator, cmg, level)


@routine
def _short_of_stop(allocator: CmgAllocator, cmg: int, level: float) -> float:
    row = allocator.first + cmg
    rate = level * allocator.law.max_rates[row]
    allowed = stoppable(allocator.law, row, rate, allocator.period)
    return level if allowed == rate else allowed / allocator.law.max_rates[row]


@routine
def _given(allocator: CmgAllocator, counts_free: bool) -> Vec:
    given = Vec(0, 0, 0)
    for cmg in range(allocator.levels.size):
        if counts_free or not allocator.is_free[cmg]:
            given += allocator.levels[cmg] * load(allocator.columns[cmg], 0)
    return given


@routine
def _steer(allocator: CmgAllocator, wanted: Vec) -> None:
    """A gimbal that would run into its stop is held to what that allows, and the others take its part."""
    is_settled = False
    while not is_settled:
        _decompose(allocator)
        served = _invert(allocator, wanted - _given(allocator, False))
        if allocator.null_gain and allocator.escaping < 0 and _free_count(allocator) > 3:
            _add_null_motion(allocator, served * allocator.null_gain)
        is_settled = True
        for cmg in range(allocator.levels.size):
            if (
                allocator.is_free[cmg]
                and _short_of_stop(allocator, cmg, allocator.levels[cmg]) != allocator.levels[cmg]
            ):
                _hold(allocator, cmg, allocator.levels[cmg])
                is_settled = False


@inlined
def _free_count(allocator: CmgAllocator) -> float:
    count = 0.0
    for is_free in allocator.is_free:
        count += is_free
    return count


@routine
def _decompose(allocator: CmgAllocator) -> None:
    gram, squares = allocator.gram, allocator.squares
    clear(gram)
    for cmg in range(allocator.levels.size):
        column = _free_column(allocator, cmg)
        add_outer_product(gram, column)
    mju_eig3(squares.ctypes.data, allocator.directions.ctypes.data, allocator.quaternion.ctypes.data, gram.ctypes.data)
    for index in range(3):
        squares[index] = max(squares[index], FLOOR)


@inlined
def _free_column(allocator: CmgAllocator, cmg: int) -> Vec:
    return allocator.is_free[cmg] * load(allocator.columns[cmg], 0)


@inlined
def _direction(allocator: CmgAllocator, index: int) -> Vec:
    return Vec(allocator.directions[index], allocator.directions[3 + index], allocator.directions[6 + index])


@inlined
def _served(allocator: CmgAllocator, index: int, wanted: float) -> float:
    """Return the share that a direction gives. Gimbals must not race, nor cross the singularity between commands."""
    square = allocator.squares[index]
    return square / max(square, 2.0 * wanted * wanted, abs(wanted) * allocator.sweep)


@routine
def _invert(allocator: CmgAllocator, wanted: Vec) -> float:
    """Fill the free levels, which all ease off together at a top rate. Return the least share that is served."""
    weights, least, effort = Vec(0, 0, 0), 1.0, 1.0
    for index in range(3):
        along = dot(wanted, _direction(allocator, index))
        served = _served(allocator, index, along)
        weights += (served * along / allocator.squares[index]) * _direction(allocator, index)
        least = min(least, served)
    for cmg in range(allocator.levels.size):
        effort = max(effort, abs(dot(_free_column(allocator, cmg), weights)))
    for cmg in range(allocator.levels.size):
        if allocator.is_free[cmg]:
            allocator.levels[cmg] = dot(_free_column(allocator, cmg), weights) / effort
    return least


@routine
def _add_null_motion(allocator: CmgAllocator, gain: float) -> None:
    squares, climbs, levels = allocator.squares, allocator.climbs, allocator.levels
    measure = math.sqrt(squares[0] * squares[1] * squares[2] / ((squares[0] + squares[1] + squares[2]) / 3.0) ** 3)
    torque = Vec(0, 0, 0)
    for cmg in range(levels.size):
        column, turning = _free_column(allocator, cmg), -_strength(allocator, cmg) * load(allocator.spins[cmg], 0)
        climbs[cmg] = gain * measure * dot(turning, _divided(allocator, column))
        torque += climbs[cmg] * column
    weights, share = _divided(allocator, torque), 1.0
    for cmg in range(levels.size):
        climbs[cmg] -= dot(_free_column(allocator, cmg), weights)
        if climbs[cmg]:
            share = min(share, (math.copysign(1.0, climbs[cmg]) - levels[cmg]) / climbs[cmg])
    for cmg in range(levels.size):
        levels[cmg] += share * climbs[cmg]


@routine
def _divided(allocator: CmgAllocator, vector: Vec) -> Vec:
    """By A·Aᵀ."""
    result = Vec(0, 0, 0)
    for index in range(3):
        result += (dot(vector, _direction(allocator, index)) / allocator.squares[index]) * _direction(allocator, index)
    return result


@routine
def _plan_escape(allocator: CmgAllocator, wanted: Vec) -> None:
    """Choose the rotor that points most against what is lacking. With none the cluster is full, and not trapped."""
    along = dot(wanted, _direction(allocator, 2))
    if allocator.squares[2] > NEAR**2 or abs(along) < LEAST_WANTED or _served(allocator, 2, along) > 0.5:
        return
    law, aim, most = allocator.law, math.copysign(1.0, along) * _direction(allocator, 2), OPPOSED
    working, chosen = 0, -1
    for cmg in range(allocator.levels.size):
        row, against = allocator.first + cmg, -dot(load(allocator.spins[cmg], 0), aim)
        if _is_known_faulty(allocator, cmg):
            continue
        working += 1
        sense = math.copysign(1.0, dot(load(allocator.columns[cmg], 0), aim))
        sense = sense if room(law, row, sense) > math.pi / 2 else -sense
        if against > most and room(law, row, sense) > math.pi / 2:
            most, chosen, allocator.escape_sense = against, cmg, sense
    if working >= 3:  # fewer are always singular
        allocator.escaping = chosen
        store(allocator.escape_aim, 0, aim)


@inlined
def _is_known_faulty(allocator: CmgAllocator, cmg: int) -> bool:
    return allocator.detects_faults and allocator.law.fault[allocator.first + cmg] != WORKING


@routine
def _go_on_escaping(allocator: CmgAllocator) -> None:
    cmg = allocator.escaping
    if cmg < 0:
        return
    is_across = dot(load(allocator.spins[cmg], 0), load(allocator.escape_aim, 0)) >= 0.0
    is_stopped = room(allocator.law, allocator.first + cmg, allocator.escape_sense) < LEAST_SWEEP
    if is_across or is_stopped or _is_known_faulty(allocator, cmg):
        allocator.escaping = -1
    else:
        _hold(allocator, cmg, ESCAPE_LEVEL * allocator.escape_sense)
