"""Rockets inside the step loop.

Before each step, every valve's openings and its lag are integrated over that step in closed form. The mean thrust then
acts through the step, so the impulse and the propellant are exact wherever a pulse's edges fall. Automatic
steps are long only while every valve is shut.
"""

from collections.abc import Sequence
from typing import cast

import numpy as np

from onorbit.base.block import Discrete, FloatRows, Floats, Ints
from onorbit.base.kernel import Callback, clear, inlined, kernel
from onorbit.base.vec import Vec, accumulate, cross, load, store, times, transposed_times
from onorbit.model.actuators import Rocket
from onorbit.parts.delay_line import PulseLine
from onorbit.parts.mounts import Carriers, Mounted, axis_of, bodies_of, carriers_of, table
from onorbit.parts.tanks.law import Propellant, pressure_of, propellant_center
from onorbit.parts.thrusters.setpoints import ThrusterCommands, acting_setpoint
from onorbit.parts.thrusters.valve import (
    EDGE_TOLERANCE,
    FLOW_PER_NEWTON,
    MAX_THRUST,
    PERIOD,
    RATING_SIZE,
    SHORTEST_PULSE,
    Valves,
    rating_of,
    seconds_of_full_thrust,
)
from onorbit.physics.hooks import Hook, Load
from onorbit.physics.scene import PLAN, STAGE, TICK, Scene, angular_velocity, expect_event, point_velocity


class Rockets(Load):
    _saved_as = "rockets"
    pulse_line = cast(PulseLine | None, None)  # where commands are delayed. A field would be annotated

    valves: Discrete[Valves]
    thrust: Discrete[Floats]  # the mean over the step
    impulse: Discrete[Floats]  # since time 0
    link_wrenches: Discrete[FloatRows]  # per carrier, about its link's origin and in its axes
    flows: Discrete[Floats]  # kg/s from each tank
    commands: ThrusterCommands
    command_rows: Ints
    propellant: Propellant
    tanks: Ints  # −1 for none
    carriers: Carriers
    ratings: FloatRows
    unit_wrenches: FloatRows  # of one newton, in the link's frame
    nozzles: FloatRows  # likewise
    nozzle_bodies: Ints
    pressures: Floats  # scratch, by tank
    next_tick: Discrete[int] = 0  # up to which the valves have been taken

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
    open_for, level, next_cycle, burnt, highest, thrust, impulse = np.zeros((7, len(parts)))
    return Rockets(
        valves=Valves(open_for=open_for, level=level, next_cycle=next_cycle, burnt=burnt, highest=highest),
        thrust=thrust,
        impulse=impulse,
        link_wrenches=np.zeros((carriers.bodies.size, 6)),
        flows=np.zeros(propellant.kilograms.size),
        commands=commands,
        command_rows=np.array(command_rows, np.int64),
        propellant=propellant,
        tanks=np.array(tanks, np.int64),
        carriers=carriers,
        ratings=table([rating_of(part, step) for part in parts], RATING_SIZE),
        unit_wrenches=table(wrenches, 6),
        nozzles=table([part.pose.position for part in parts], 3),
        nozzle_bodies=bodies_of(rockets),
        pressures=np.zeros(propellant.kilograms.size),
    )


def hold_thrust(rockets: Rockets, row: int, setpoint: float) -> None:
    """Have one push with its steady thrust until the next step is planned."""
    tank, carriers = rockets.tanks[row], rockets.carriers
    thrust = rockets.ratings[row, MAX_THRUST] * setpoint
    if tank >= 0:
        left = rockets.propellant.kilograms[tank]
        thrust *= _pressure_now(rockets.propellant, tank) if left > 0 else 0.0
    rockets.thrust[row] = thrust
    for carrier, wrench in enumerate(rockets.link_wrenches):
        members = carriers.members[carriers.starts[carrier] : carriers.starts[carrier + 1]]
        wrench[:] = rockets.thrust[members] @ rockets.unit_wrenches[members]


@kernel
def _pressure_now(propellant: Propellant, tank: int) -> float:
    return pressure_of(propellant, tank, propellant.kilograms[tank])


@Callback
def _plan_step(scene: Scene, rockets: Rockets) -> None:
    thrusts, ratings, tanks, carriers = rockets.thrust, rockets.ratings, rockets.tanks, rockets.carriers
    step, per_step, left, flows = scene.step, 1.0 / scene.step, rockets.propellant.kilograms, rockets.flows
    pressures = rockets.pressures
    for tank in range(left.size):  # in the middle of the step, if it flows as in the last
        pressures[tank] = pressure_of(rockets.propellant, tank, left[tank] - 0.5 * step * flows[tank])
    clear(flows)
    if scene.tick > rockets.next_tick:
        _skip_idle_cycles(scene, rockets)
    rockets.next_tick = scene.tick + 1
    for row in range(tanks.size):
        command = rockets.command_rows[row]
        setpoint, faulty = acting_setpoint(rockets.commands, command), rockets.commands.is_faulty[command] != 0
        seconds = seconds_of_full_thrust(rockets.valves, row, ratings[row], setpoint, faulty, scene.tick * step, step)
        thrusts[row] = ratings[row, MAX_THRUST] * (seconds * per_step)
        if tanks[row] >= 0:
            thrusts[row] *= pressures[tanks[row]]
            flows[tanks[row]] += thrusts[row] * ratings[row, FLOW_PER_NEWTON]
    for tank in range(left.size):
        if flows[tank] * step > left[tank]:  # its rockets share what is left
            for row in range(tanks.size):
                if tanks[row] == tank:
                    thrusts[row] *= left[tank] / (flows[tank] * step)
            flows[tank] = left[tank] * per_step
    for carrier in range(carriers.bodies.size):
        force, torque = Vec(0, 0, 0), Vec(0, 0, 0)
        for member in range(carriers.starts[carrier], carriers.starts[carrier + 1]):
            row = carriers.members[member]
            thrust, unit = thrusts[row], rockets.unit_wrenches[row]
            rockets.impulse[row] += thrust * step
            force, torque = force + thrust * load(unit, 0), torque + thrust * load(unit, 3)
        store(rockets.link_wrenches[carrier], 0, force)
        store(rockets.link_wrenches[carrier], 3, torque)


@inlined
def _skip_idle_cycles(scene: Scene, rockets: Rockets) -> None:
    """Those that began during a long step fired nothing, whatever the duty is now."""
    for row in range(rockets.tanks.size):
        period = rockets.ratings[row, PERIOD]
        if period:
            first = np.ceil((scene.tick - EDGE_TOLERANCE) * scene.step / period)
            rockets.valves.next_cycle[row] = max(rockets.valves.next_cycle[row], first)


@Callback
def _expect_firing(scene: Scene, rockets: Rockets) -> None:
    for row in range(rockets.tanks.size):
        valves, rating = rockets.valves, rockets.ratings[row]
        pulse = acting_setpoint(rockets.commands, rockets.command_rows[row]) * rating[PERIOD]
        if rockets.thrust[row] or valves.open_for[row] or valves.level[row] or valves.burnt[row]:
            expect_event(scene, scene.time)
        elif pulse > 0.0 and pulse >= rating[SHORTEST_PULSE]:
            # A tick early, so that no rounding can put the cycle's start among the idle ones.
            expect_event(scene, valves.next_cycle[row] * rating[PERIOD] - scene.step)


@Callback
def _push(scene: Scene, rockets: Rockets) -> None:
    bodies, rates = scene.bodies, rockets.propellant.kilograms_derivative
    for body in rockets.propellant.bodies:
        clear(rockets.wrenches[body])
    for carrier in range(rockets.carriers.bodies.size):
        body, wrench = rockets.carriers.bodies[carrier], rockets.link_wrenches[carrier]
        force = times(bodies.rotation[body], load(wrench, 0))
        arm = load(bodies.position[body], 0) - load(bodies.center[body], 0)
        store(rockets.wrenches[body], 0, force)
        store(rockets.wrenches[body], 3, times(bodies.rotation[body], load(wrench, 3)) + cross(arm, force))
    for tank in range(rates.size):
        rates[tank] = -rockets.flows[tank]
    tanks, outlets, first = rockets.tanks, rockets.nozzle_bodies, 0
    for stop in range(1, tanks.size + 1):
        if stop == tanks.size or tanks[stop] != tanks[first] or outlets[stop] != outlets[first]:
            if tanks[first] >= 0:
                _damp_by_jets(scene, rockets, first, stop)
            first = stop


@inlined
def _damp_by_jets(scene: Scene, rockets: Rockets, first: int, stop: int) -> None:
    """Propellant leaves with the nozzle's velocity and no spin, where a tank that only lost mass would give it its own.

    The Coriolis force of that flow is 2 ṁ times the difference in velocity, of which each end takes half. These rockets
    share a tank and a link, so their flows are summed in that link's frame.
    """
    bodies, tanks, tank = scene.bodies, rockets.propellant, rockets.tanks[first]
    source, outlet = tanks.bodies[tank], rockets.nozzle_bodies[first]
    spin, origin = angular_velocity(bodies, outlet), load(bodies.position[outlet], 0)
    own_spin = transposed_times(bodies.rotation[outlet], spin)
    flow, lever, whirl = 0.0, Vec(0, 0, 0), Vec(0, 0, 0)  # the sums of ṁ, ṁ r and ṁ r × (ω × r)
    for row in range(first, stop):
        share, nozzle = rockets.thrust[row] * rockets.ratings[row, FLOW_PER_NEWTON], load(rockets.nozzles[row], 0)
        flow = flow + share
        lever = lever + share * nozzle
        whirl = whirl + share * cross(nozzle, cross(own_spin, nozzle))
    if flow == 0.0:
        return
    arm = times(bodies.rotation[outlet], lever)
    start = load(bodies.position[source], 0) + times(bodies.rotation[source], propellant_center(tanks, tank))
    slip = point_velocity(bodies, source, start) - point_velocity(bodies, outlet, origin)
    force = flow * slip - cross(spin, arm)
    for body, point in ((source, start), (outlet, origin)):
        accumulate(rockets.wrenches[body], 0, force)
        accumulate(rockets.wrenches[body], 3, cross(point - load(bodies.center[body], 0), force))
    accumulate(rockets.wrenches[outlet], 3, cross(arm, slip) - times(bodies.rotation[outlet], whirl))
    accumulate(rockets.wrenches[source], 3, flow * tanks.gyrations[tank] * angular_velocity(bodies, source))
