"""Sets up the thrusters of all models. One component of each law serves them all."""

import functools
from collections.abc import Iterator

from onorbit.model.actuators import Propeller, Rocket
from onorbit.parts.arguments import ticks_in
from onorbit.parts.kind import Craft, DeviceContext, Kind
from onorbit.parts.mounts import Mounted, mount, table
from onorbit.parts.tanks.law import Propellant
from onorbit.parts.tanks.tanks import fill_tanks
from onorbit.parts.thrusters.declared import with_thrusters
from onorbit.parts.thrusters.keys import ModelThrusterKeys
from onorbit.parts.thrusters.propeller_tables import make_propellers
from onorbit.parts.thrusters.rig import PropellerThruster, RocketThruster, Thruster, ThrusterRig
from onorbit.parts.thrusters.rocket_law import make_rockets
from onorbit.parts.thrusters.setpoints import idle_commands
from onorbit.parts.thrusters.thrusters import Thrusters


def _build(context: DeviceContext) -> None:
    thrusters, spans = mount((craft.placement.description.actuators.thrusters for craft in context.crafts), context)
    if not thrusters:
        return
    propellant = context.kept.get(Propellant) or fill_tanks([], context.engine)
    tanks = [
        (craft.index, tank.name) for craft in context.crafts for tank in craft.placement.description.actuators.tanks
    ]
    tank_rows = {tank: row for row, tank in enumerate(tanks)}
    commands = idle_commands(len(thrusters))
    propellers: dict[int, Mounted[Propeller]] = {}
    rockets: dict[int, Mounted[Rocket]] = {}
    feeds = []
    for craft, rows in spans:
        for row in rows:
            part, body = thrusters[row].part, thrusters[row].body
            if isinstance(part, Rocket):
                rockets[row] = Mounted(part, body)
                feeds.append(-1 if part.tank is None else tank_rows[craft.index, part.tank])
            else:
                propellers[row] = Mounted(part, body)
        needs_fluid = any(row in propellers and propellers[row].part.fluid != "any" for row in rows)
        if context.environment.medium.name == "vacuum" and needs_fluid:
            text = f"the propellers of '{craft.name}' give no thrust in vacuum: set `environment.medium`"
            context.notes.add("warning", f"{text} to air or water", craft.placement.where)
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
    for craft, rows in spans:
        rig = ThrusterRig(craft.index, tuple(members[row] for row in rows), commands, propeller_law, rocket_law)
        faults.extend(_faults(craft, rig, context.step))
        context.add(Thrusters(craft, rig, context))
    commands.planned_faults = table(faults, 3)
    for component, served in ((commands, thrusters), (propeller_law, propellers), (rocket_law, rockets)):
        if served:
            context.engine.attach(component)


def _faults(craft: Craft, rig: ThrusterRig, step: float) -> Iterator[tuple[float, float, float]]:
    for number, fault in enumerate(craft.keys.faults):
        at = functools.partial(craft.where, "faults", number)
        thruster = rig.named(fault.thruster, at("thruster"))
        setpoint = thruster.fault_setpoint(fault.type, fault.setpoint, at("setpoint"))
        yield round(fault.time / step), thruster.command_row, setpoint


THRUSTERS = Kind(_build, ModelThrusterKeys, describe=with_thrusters)
