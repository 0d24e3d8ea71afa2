"""Sets up the thrusters and tanks of all models."""

import functools
from collections.abc import Iterator, Sequence

from onorbit.model.actuators import Propeller, Rocket
from onorbit.parts.arguments import ticks_in
from onorbit.parts.kind import DeviceContext
from onorbit.parts.mounts import Mounted, table
from onorbit.parts.tanks.law import Propellant
from onorbit.parts.tanks.tanks import Tanks, fill_tanks
from onorbit.parts.thrusters.propeller_tables import make_propellers
from onorbit.parts.thrusters.rig import PropellerThruster, RocketThruster, Thruster, ThrusterRig
from onorbit.parts.thrusters.rocket_law import make_rockets
from onorbit.parts.thrusters.setpoints import idle_commands
from onorbit.parts.thrusters.thrusters import Thrusters
from onorbit.scenario.building.actuator_robots import Robot, mount


def _set_up_tanks(robots: Sequence[Robot], context: DeviceContext) -> tuple[Propellant, dict[tuple[int, str], int]]:
    """Return the propellant, and each tank's row by its robot's index and its name."""
    tanks, spans = mount([robot.actuators.tanks for robot in robots], robots, context)
    propellant = fill_tanks(tanks, context.engine)
    if tanks:
        context.engine.attach(propellant)
    for robot, rows in spans:
        name, topics = robot.placement.scoped("tanks"), robot.topics("tanks", "propellant")
        context.add(Tanks(name, robot.actuators.tanks, rows, propellant, topics, context.clock))
    return propellant, {(robot.index, tanks[row].part.name): row for robot, rows in spans for row in rows}


def set_up_thrusters(robots: Sequence[Robot], context: DeviceContext) -> None:
    propellant, tank_rows = _set_up_tanks(robots, context)
    thrusters, spans = mount([robot.actuators.thrusters for robot in robots], robots, context)
    commands = idle_commands(len(thrusters))
    propellers: dict[int, Mounted[Propeller]] = {}
    rockets: dict[int, Mounted[Rocket]] = {}
    feeds = []
    for robot, rows in spans:
        for row in rows:
            part, body = thrusters[row].part, thrusters[row].body
            if isinstance(part, Rocket):
                rockets[row] = Mounted(part, body)
                feeds.append(-1 if part.tank is None else tank_rows[robot.index, part.tank])
            else:
                propellers[row] = Mounted(part, body)
        if context.environment.medium.name == "vacuum" and any(row in propellers for row in rows):
            text = f"the propellers of '{robot.placement.name}' give no thrust in vacuum: set `environment.medium`"
            context.notes.add("warning", f"{text} to air or water", robot.placement.where)
    propeller_law = make_propellers(list(propellers.values()), list(propellers), commands, context)
    rocket_law = make_rockets(list(rockets.values()), list(rockets), commands, feeds, propellant, context.step)
    members: dict[int, Thruster] = {}
    for law_row, (row, rocket) in enumerate(rockets.items()):
        ticks = ticks_in(rocket.part.watchdog, context.step)
        members[row] = RocketThruster(rocket.part, rocket.body, row, law_row, ticks)
    for law_row, (row, propeller) in enumerate(propellers.items()):
        ticks = ticks_in(propeller.part.watchdog, context.step)
        members[row] = PropellerThruster(propeller.part, propeller.body, row, law_row, ticks, propeller_law)
    faults: list[tuple[float, float, float]] = []
    for robot, rows in spans:
        rig = ThrusterRig(robot.index, tuple(members[row] for row in rows), commands, propeller_law, rocket_law)
        faults.extend(_faults(robot, rig, context.step))
        context.add(Thrusters(rig, robot.topics("thrusters", "thruster_state", "thruster_setpoints"), context))
    commands.planned_faults = table(faults, 3)
    for component, served in ((commands, thrusters), (propeller_law, propellers), (rocket_law, rockets)):
        if served:
            context.engine.attach(component)


def _faults(robot: Robot, rig: ThrusterRig, step: float) -> Iterator[tuple[float, float, float]]:
    for number, fault in enumerate(robot.keys.faults):
        at = functools.partial(robot.where, "faults", number)
        thruster = rig.named(fault.thruster, at("thruster"))
        setpoint = thruster.fault_setpoint(fault.type, fault.setpoint, at("setpoint"))
        yield round(fault.time / step), thruster.command_row, setpoint
