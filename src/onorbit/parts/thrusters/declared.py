"""Joins the thrusters of a model's file with those of its entry in the scenario."""

import dataclasses
import functools
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

from onorbit.base.errors import InputError, Location, list_choices
from onorbit.base.names import names_matching
from onorbit.base.notes import Notes
from onorbit.base.pose import IDENTITY, Pose
from onorbit.model import actuators as parts
from onorbit.model.actuators import Propeller, QuadraticThrust, Rocket, TableThrust, Tank
from onorbit.model.description import Model
from onorbit.parts.kind import Craft, Where
from onorbit.parts.mounts import pointing
from onorbit.parts.ranges import check_ranges
from onorbit.parts.thrusters.keys import FluidDynamicsKeys, PropellerKeys, QuadraticKeys, RocketKeys, ThrustKeys
from onorbit.parts.thrusters.layouts import rockets_of
from onorbit.parts.thrusters.propeller_tables import top_speed
from onorbit.parts.thrusters.valve import shortest_pulse

_ROTORS: dict[str, Callable[..., parts.Rotor]] = {
    "zero_order": parts.InstantRotor,
    "first_order": parts.LagRotor,
    "yoerger": parts.YoergerRotor,
    "bessa": parts.BessaRotor,
    "mechanical_pi": parts.PiRotor,
}


def with_thrusters(model: Model, craft: Craft, notes: Notes) -> Model:
    thrusters = list(model.actuators.thrusters)
    for rocket in rockets_of(craft.keys.thruster_layout) if craft.keys.thruster_layout else ():
        thrusters.append(_new_thruster(rocket, model.canonical_link, [], lambda *_: craft.where("thruster_layout")))
    in_file = [thruster.name for thruster in thrusters]
    for index, entry in enumerate(craft.keys.thrusters):
        at = functools.partial(craft.where, "thrusters", index)
        matches = names_matching(entry.name, in_file, craft.name)
        for row in map(in_file.index, matches):
            thrusters[row] = _changed(thrusters[row], entry, at)
        if not matches and "*" in entry.name:
            cause = f"'{entry.name}' matches no thruster of the model's file"
            raise InputError(cause, at("name"), f"A pattern changes only those. {list_choices(entry.name, in_file)}")
        if not matches:
            thrusters.append(_new_thruster(entry, model.canonical_link, in_file, at))
    if craft.keys.faults and not thrusters:
        raise InputError(f"'{craft.name}' has no thrusters to fail", craft.where("faults"), "Give it `thrusters`.")
    fed = tuple(_fed(each, model.actuators.tanks, notes) if isinstance(each, Rocket) else each for each in thrusters)
    check_ranges(fed, _conflicts)
    return replace(model, actuators=replace(model.actuators, thrusters=fed))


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
    fields["pose"] = pointing(position, entry.direction) if entry.direction else replace(pose, position=position)
    if rotor := fields.get("rotor"):
        fields["rotor"] = _ROTORS[rotor.pop("type")](**rotor)
    if plume := fields.get("plume"):
        fields["plume"] = parts.Plume(**plume)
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


def _conflicts(part: Propeller | Rocket) -> Iterator[tuple[str, str]]:
    if isinstance(part, Rocket):
        if part.tank is not None and part.specific_impulse is None:
            yield "has a tank but no specific_impulse", "Give it, in seconds."
        if part.pwm_frequency and shortest_pulse(part) > 1 / part.pwm_frequency:
            yield "could never fire: a whole cycle gives less than its min_impulse", "Lower that, or the pwm_frequency."
    if isinstance(part, Propeller):
        thrust = part.thrust
        if top_speed(part) == math.inf:
            yield "has a rotor that nothing slows", "Give it some loss, or a max_speed."
        if isinstance(thrust, QuadraticThrust) and thrust.lower > thrust.upper:
            yield "has a dead band that ends before it begins", "Give the lower end first."
        if isinstance(thrust, TableThrust):
            if not 0 < len(thrust.speeds) == len(thrust.thrusts):
                yield f"has {len(thrust.speeds)} speeds and {len(thrust.thrusts)} thrusts", "Give them in pairs."
            if any(later <= earlier for earlier, later in pairwise(thrust.speeds)):
                yield "has a table whose speeds do not rise", "List them from the lowest up, each once."
