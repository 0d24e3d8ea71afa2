"""Joins the actuators of a model's file, its Gazebo plugins and its entry in the scenario."""

import dataclasses
import functools
from collections.abc import Callable
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import Any

import numpy as np

from onorbit.base.errors import InputError, Location, list_choices
from onorbit.base.notes import Notes
from onorbit.base.pose import IDENTITY, Pose, Vector, as_unit_quaternion
from onorbit.importers.gazebo_thrusters import plugin_rockets
from onorbit.model import actuators as parts
from onorbit.model.actuators import Actuators, Propeller, Rocket, Tank, Wheel
from onorbit.model.description import Model
from onorbit.parts.ranges import check_ranges
from onorbit.parts.thrusters.propeller_keys import FluidDynamicsKeys, QuadraticKeys, ThrustKeys
from onorbit.scenario.keys.actuator import ModelActuatorKeys, PropellerKeys, RocketKeys

Where = Callable[..., Location]  # of a key below the model's entry

_ROTORS: dict[str, Callable[..., parts.Rotor]] = {
    "zero_order": parts.InstantRotor,
    "first_order": parts.LagRotor,
    "yoerger": parts.YoergerRotor,
    "bessa": parts.BessaRotor,
    "mechanical_pi": parts.PiRotor,
}


def with_tanks(model: Model, keys: ModelActuatorKeys, where: Where) -> Model:
    """Put the scenario's tanks in the description, where a fluid's trim finds their mass. No file declares any."""
    return replace(model, actuators=replace(model.actuators, tanks=_tanks(model, keys, where))) if keys.tanks else model


def _tanks(model: Model, keys: ModelActuatorKeys, where: Where) -> tuple[Tank, ...]:
    root = model.canonical_link
    return tuple(
        Tank(tank.name, tank.link or root, tank.propellant, tank.position, tank.radius, where("tanks", index))
        for index, tank in enumerate(keys.tanks)
    )


def gather_actuators(model: Model, keys: ModelActuatorKeys, where: Where, notes: Notes) -> Actuators:
    declared, root = model.actuators, model.canonical_link
    thrusters = [*declared.thrusters, *plugin_rockets(model.plugins, notes)]
    in_file = [thruster.name for thruster in thrusters]
    for index, entry in enumerate(keys.thrusters):
        at = functools.partial(where, "thrusters", index)
        matches = [row for row, name in enumerate(in_file) if name == entry.name or fnmatchcase(name, entry.name)]
        for row in matches:
            thrusters[row] = _changed(thrusters[row], entry, at)
        if not matches and "*" in entry.name:
            cause = f"'{entry.name}' matches no thruster of the model's file"
            raise InputError(cause, at("name"), f"A pattern changes only those. {list_choices(entry.name, in_file)}")
        if not matches:
            thrusters.append(_new_thruster(entry, root, in_file, at))
    wheels = declared.wheels + tuple(
        Wheel(
            **wheel.model_dump(exclude={"link", "axis"}),
            link=wheel.link or root,
            pose=_pointing(IDENTITY.position, wheel.axis),
            where=where("wheels", index),
        )
        for index, wheel in enumerate(keys.wheels)
    )
    fed = tuple(_fed(each, declared.tanks, notes) if isinstance(each, Rocket) else each for each in thrusters)
    gathered = replace(declared, thrusters=fed, wheels=wheels)
    check_ranges(gathered)
    return gathered


def _new_thruster(entry: RocketKeys | PropellerKeys, root: str, in_file: list[str], at: Where) -> Propeller | Rocket:
    kind = Rocket if isinstance(entry, RocketKeys) else Propeller
    given: dict[str, Any] = {"name": entry.name, "link": root, "rotor": parts.InstantRotor(), "where": at()}
    given |= _fields(entry, IDENTITY)
    fields = {field.name: field for field in dataclasses.fields(kind)}
    lacking = [name for name, field in fields.items() if name not in given and field.default is dataclasses.MISSING]
    for key in (*lacking, *["direction"] * (entry.direction is None)):
        otherwise = f" Or name a thruster of the model's file. {list_choices(entry.name, in_file)}" if in_file else ""
        raise InputError("is missing", at(key), f"Add this key.{otherwise}")
    return kind(**{name: value for name, value in given.items() if name in fields})


def _changed(thruster: Propeller | Rocket, entry: RocketKeys | PropellerKeys, at: Where) -> Propeller | Rocket:
    kind = type(thruster).__name__.lower()
    if entry.type != kind:
        raise InputError(f"'{thruster.name}' is a {kind} in the model's file", at(), f"Give `type: {kind}`.")
    return replace(thruster, **_fields(entry, thruster.pose), where=at())


def _fields(entry: RocketKeys | PropellerKeys, pose: Pose) -> dict[str, Any]:
    fields = entry.model_dump(exclude={"name", "type", "position", "direction"}, exclude_none=True)
    position = entry.position or pose.position
    fields["pose"] = _pointing(position, entry.direction) if entry.direction else replace(pose, position=position)
    if rotor := fields.get("rotor"):
        fields["rotor"] = _ROTORS[rotor.pop("type")](**rotor)
    if isinstance(entry, PropellerKeys) and entry.thrust:
        fields["thrust"] = _thrust_model(entry.thrust)
    return fields


def _thrust_model(keys: ThrustKeys) -> parts.ThrustModel:
    if not isinstance(keys, QuadraticKeys | FluidDynamicsKeys):
        return parts.TableThrust(keys.speeds, keys.thrusts)
    reverse = keys.forward if keys.reverse is None else keys.reverse
    if isinstance(keys, QuadraticKeys):
        return parts.QuadraticThrust(keys.forward, reverse, *keys.deadband)
    return parts.FluidThrust(keys.forward, reverse, keys.torque)


def _pointing(position: Vector, direction: Vector) -> Pose:
    """Return a pose whose x axis is along `direction`."""
    x, y, z = np.divide(direction, np.linalg.norm(direction))
    # The shortest turn from x or, where that is ill-conditioned, a half turn about z and the shortest from −x.
    return Pose(position, as_unit_quaternion((0, -z, y, 1 + x) if x >= 0 else (z, 0, 1 - x, y)))


def _fed(rocket: Rocket, tanks: tuple[Tank, ...], notes: Notes) -> Rocket:
    names = [tank.name for tank in tanks]
    if rocket.tank is not None:
        if rocket.tank not in names:
            cause = f"'{rocket.name}' draws on '{rocket.tank}', which is no tank of its model"
            raise InputError(cause, rocket.where, list_choices(rocket.tank, names))
        return rocket
    if len(tanks) > 1:
        mend = f"Give it a `tank`: one of {', '.join(names)}."
        raise InputError(f"'{rocket.name}' could draw on any of several tanks", rocket.where, mend)
    if rocket.specific_impulse and not tanks:
        text = "with no `tanks`, a specific_impulse does nothing: no mass is lost"
        notes.add("warning", text, Location(rocket.where.file))  # with no line, so that it is said once
    return replace(rocket, tank=names[0]) if tanks else rocket
