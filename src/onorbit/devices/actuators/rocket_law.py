"""Rockets inside the step loop.

Before each step, every valve's openings and its lag are integrated over that step in closed form. The mean thrust then
acts through the step, so the impulse and the propellant are exact wherever a pulse's edges fall. Automatic
steps are long only while every valve is shut.
"""

import math
from collections.abc import Sequence

import numpy as np

from onorbit.base.block import FloatRows, Floats, Ints
from onorbit.base.kernel import Callback, clear, inlined
from onorbit.base.vec import Vec, cross, load, store, times
from onorbit.devices.actuators.mounts import Carriers, Mounted, axis_of, carriers_of, table
from onorbit.devices.actuators.propellant_law import Propellant
from onorbit.devices.actuators.thruster_commands import ThrusterCommands, acting_setpoint, is_faulty
from onorbit.model.actuators import Rocket
from onorbit.physics.hooks import Hook, Load
from onorbit.physics.scene import PLAN, STAGE, TICK, Scene, expect_event

STANDARD_GRAVITY = 9.80665  # m/s², by definition

# `held` has these for each rocket, then each carrier's wrench about its link's origin, then each tank's flow.
OPEN_FOR = 0  # s for which the valve is still fully open
LEVEL = 1  # of full thrust, after the lag
NEXT_CYCLE = 2  # of PWM, counted from time 0
BURNT = 3  # s of full thrust since a throttled rocket lit
THRUST = 4  # the mean over the step
IMPULSE = 5  # since time 0
VALVE_SIZE = 6

MAX_THRUST, PERIOD, SHORTEST_PULSE, LAG, STEP_DECAY, FLOW_PER_NEWTON = range(6)

EDGE_TOLERANCE = 1e-6  # of a step: an edge this near to the step's end is on it
SETTLED = 1e-12  # of full thrust


class Rockets(Load):
    commands: ThrusterCommands
    command_rows: Ints
    propellant: Propellant
    tanks: Ints  # −1 for none
    carriers: Carriers
    ratings: FloatRows
    unit_wrenches: FloatRows  # of one newton, in the link's frame
    next_tick: int = 0  # up to which the valves have been taken

    def hooks(self) -> Sequence[Hook]:
        return [Hook(TICK, _plan_step), Hook(STAGE, _push), Hook(PLAN, _expect_firing)]


def make_rockets(
    rockets: Sequence[Mounted[Rocket]],
    command_rows: Sequence[int],
    commands: ThrusterCommands,
    tanks: Sequence[int],
    propellant: Propellant,
    step: float,
) -> Rockets:
    carriers, parts = carriers_of(rockets), [rocket.part for rocket in rockets]
    wrenches = [(*axis_of(part.pose), *np.cross(part.pose.position, axis_of(part.pose))) for part in parts]
    return Rockets(
        held=np.zeros(VALVE_SIZE * len(parts) + 6 * carriers.bodies.size + propellant.state.size),
        commands=commands,
        command_rows=np.array(command_rows, np.int64),
        propellant=propellant,
        tanks=np.array(tanks, np.int64),
        carriers=carriers,
        ratings=table([_rating(part, step) for part in parts], 6),
        unit_wrenches=table(wrenches, 6),
    )


def shortest_pulse(rocket: Rocket) -> float:
    """In s. A pulse of just the minimum impulse fires, however it was rounded."""
    return rocket.min_impulse / rocket.max_thrust * (1 - 1e-12) if rocket.max_thrust else 0.0


def time_constant(rocket: Rocket) -> float:
    """In s, of the lag that reaches 90 % in the rocket's rise time."""
    return rocket.rise_time / math.log(10)


def _rating(rocket: Rocket, step: float) -> tuple[float, ...]:
    period, lag = 1 / rocket.pwm_frequency if rocket.pwm_frequency else 0.0, time_constant(rocket)
    flow = 1 / (rocket.specific_impulse * STANDARD_GRAVITY) if rocket.specific_impulse else 0.0
    return rocket.max_thrust, period, shortest_pulse(rocket), lag, math.exp(-step / lag) if lag else 0.0, flow


@Callback
def _plan_step(scene: Scene, rockets: Rockets) -> None:
    held, ratings, tanks, carriers = rockets.held, rockets.ratings, rockets.tanks, rockets.carriers
    step, per_step, left = scene.step, 1.0 / scene.step, rockets.propellant.state
    flows = held[held.size - left.size :]
    clear(flows)
    if scene.tick > rockets.next_tick:
        _skip_idle_cycles(scene, rockets)
    rockets.next_tick = scene.tick + 1
    for row in range(tanks.size):
        valve, command = held[VALVE_SIZE * row :], rockets.command_rows[row]
        setpoint, faulty = acting_setpoint(rockets.commands, command), is_faulty(rockets.commands, command)
        seconds = _seconds_of_full_thrust(valve, ratings[row], setpoint, faulty, scene.tick * step, step)
        valve[THRUST] = ratings[row, MAX_THRUST] * (seconds * per_step)
        if tanks[row] >= 0:
            flows[tanks[row]] += valve[THRUST] * ratings[row, FLOW_PER_NEWTON]
    for tank in range(left.size):
        if flows[tank] * step > left[tank]:  # its rockets share what is left
            for row in range(tanks.size):
                if tanks[row] == tank:
                    held[VALVE_SIZE * row + THRUST] *= left[tank] / (flows[tank] * step)
            flows[tank] = left[tank] * per_step
    for carrier in range(carriers.bodies.size):
        force, torque = Vec(0, 0, 0), Vec(0, 0, 0)
        for member in range(carriers.starts[carrier], carriers.starts[carrier + 1]):
            row = carriers.members[member]
            thrust, unit = held[VALVE_SIZE * row + THRUST], rockets.unit_wrenches[row]
            held[VALVE_SIZE * row + IMPULSE] += thrust * step
            force, torque = force + thrust * load(unit, 0), torque + thrust * load(unit, 3)
        store(held, VALVE_SIZE * tanks.size + 6 * carrier, force)
        store(held, VALVE_SIZE * tanks.size + 6 * carrier + 3, torque)


@inlined
def _skip_idle_cycles(scene: Scene, rockets: Rockets) -> None:
    """Those that began during a long step fired nothing, whatever the duty is now."""
    for row in range(rockets.tanks.size):
        period = rockets.ratings[row, PERIOD]
        if period:
            first = np.ceil((scene.tick - EDGE_TOLERANCE) * scene.step / period)
            rockets.held[VALVE_SIZE * row + NEXT_CYCLE] = max(rockets.held[VALVE_SIZE * row + NEXT_CYCLE], first)


@Callback
def _expect_firing(scene: Scene, rockets: Rockets) -> None:
    for row in range(rockets.tanks.size):
        valve, rating = rockets.held[VALVE_SIZE * row :], rockets.ratings[row]
        pulse = acting_setpoint(rockets.commands, rockets.command_rows[row]) * rating[PERIOD]
        if valve[THRUST] or valve[OPEN_FOR] or valve[LEVEL] or valve[BURNT]:
            expect_event(scene, scene.time)
        elif pulse > 0.0 and pulse >= rating[SHORTEST_PULSE]:
            # A tick early, so that no rounding can put the cycle's start among the idle ones.
            expect_event(scene, valve[NEXT_CYCLE] * rating[PERIOD] - scene.step)


@inlined
def _seconds_of_full_thrust(
    valve: Floats, rating: Floats, setpoint: float, faulty: bool, now: float, step: float
) -> float:
    """Take a valve through the step. With lag · L̇ = u − L, the integral of L is that of u less lag × L's change."""
    period, margin = rating[PERIOD], EDGE_TOLERANCE * step
    throttle, duty = (0.0, setpoint) if period and not faulty else (setpoint, 0.0)
    if faulty:
        valve[OPEN_FOR] = valve[BURNT] = 0.0
    elif throttle > 0.0:
        valve[BURNT] += throttle * step
    elif valve[BURNT]:  # a burn that has begun goes on to the minimum impulse
        valve[OPEN_FOR], valve[BURNT] = max(valve[OPEN_FOR], rating[SHORTEST_PULSE] - valve[BURNT]), 0.0
    if valve[OPEN_FOR] == 0.0 and (not period or valve[NEXT_CYCLE] * period - now >= step - margin):  # no edge
        before, valve[LEVEL] = valve[LEVEL], _approach(valve[LEVEL], throttle, step, rating, step)
        return max(throttle * step - rating[LAG] * (valve[LEVEL] - before), 0.0)
    level, open_for, done, opened = valve[LEVEL], valve[OPEN_FOR], 0.0, 0.0
    while done < step:
        until = valve[NEXT_CYCLE] * period - now if period else step
        if until <= done + margin:
            valve[NEXT_CYCLE] += 1.0
            if duty * period >= rating[SHORTEST_PULSE]:
                open_for = max(open_for, duty * period)
            continue
        until = until if until < step - margin else step
        full = open_for if open_for < until - done + margin else until - done
        rest = max(until - done - full, 0.0)
        open_for, opened, done = open_for - full, opened + full + throttle * rest, until
        if rating[LAG]:
            level = _approach(_approach(level, 1.0, full, rating, step), throttle, rest, rating, step)
    seconds = opened - rating[LAG] * (level - valve[LEVEL])
    valve[LEVEL], valve[OPEN_FOR] = level, open_for
    return max(seconds, 0.0)


@inlined
def _approach(level: float, target: float, seconds: float, rating: Floats, step: float) -> float:
    if seconds == 0.0 or level == target:
        return level
    gap = (level - target) * (rating[STEP_DECAY] if seconds == step else math.exp(-seconds / rating[LAG]))
    return target + gap if abs(gap) > SETTLED else target


@Callback
def _push(scene: Scene, rockets: Rockets) -> None:
    bodies, held, rates = scene.bodies, rockets.held, rockets.propellant.rate
    for carrier in range(rockets.carriers.bodies.size):
        body, at = rockets.carriers.bodies[carrier], VALVE_SIZE * rockets.tanks.size + 6 * carrier
        force = times(bodies.rotation[body], load(held, at))
        arm = load(bodies.position[body], 0) - load(bodies.center[body], 0)
        store(rockets.wrenches[body], 0, force)
        store(rockets.wrenches[body], 3, times(bodies.rotation[body], load(held, at + 3)) + cross(arm, force))
    for tank in range(rates.size):
        rates[tank] = -held[held.size - rates.size + tank]
