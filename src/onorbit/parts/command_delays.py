"""A model's `command_delay`: the time from a command to its actuator's acting on it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic import ConfigDict, NonNegativeFloat, model_validator

from onorbit.base.errors import InputError
from onorbit.base.keys import Keys
from onorbit.parts.delay_line import DelayLine, PulseLine
from onorbit.parts.kind import Craft, DeviceContext, Kind
from onorbit.parts.thrusters.rig import RocketThruster
from onorbit.physics.hooks import Component

MAX_DELAY_STEPS = 100_000


class DelayKeys(Keys):
    """In s. A bare number is `all`."""

    model_config = ConfigDict(json_schema_extra={"type": ["object", "number"]})

    all: NonNegativeFloat = 0.0
    """For each kind that is not named, in s."""
    servos: NonNegativeFloat | None = None
    """Of the joints' positions, velocities and efforts, in s."""
    thrusters: NonNegativeFloat | None = None
    """Of setpoints and pulses, in s."""
    wheels: NonNegativeFloat | None = None
    """Of torques and speeds, in s."""
    cmgs: NonNegativeFloat | None = None
    """Of gimbal rates, in s."""
    magnetorquers: NonNegativeFloat | None = None
    """Of dipoles, in s."""

    @model_validator(mode="before")
    @classmethod
    def _from_number(cls, given: Any) -> Any:
        return {"all": given} if isinstance(given, int | float | str) and not isinstance(given, bool) else given


class ModelDelayKeys(Keys):
    command_delay: DelayKeys = DelayKeys()
    """How long its actuators take to act on a command, in s: one number, or one for each kind."""


@dataclass(frozen=True)
class _Route:
    """One model's rows of a table that all models share."""

    law: Component
    table: str  # the field of the law that is commanded. The law acts on its field `delayed_<table>`
    rows: list[int]
    readers: tuple[Component, ...] = ()  # those that read the table before each step, and so must run after the line


def _routes(kind: str, craft: Craft, context: DeviceContext) -> Iterator[_Route]:
    device: Any = context.devices.get(craft.placement.scoped(kind))
    if kind == "servos":
        joints = context.mechanism.joints_by_model()[craft.name].values()
        if rows := [row for joint in joints for row in joint.coordinates]:
            yield from (_Route(context.servos.law, table, rows) for table in ("position", "velocity", "effort"))
    elif device is None:
        return
    elif kind == "thrusters":
        rig = device._rig
        yield _Route(rig.commands, "setpoint", [member.command_row for member in rig.members], (rig.rockets,))
        if rows := [member.law_row for member in rig.members if isinstance(member, RocketThruster)]:
            yield _Route(rig.rockets, "pulses", rows, (rig.rockets,))
    elif kind == "magnetorquers":
        yield _Route(device._law, "command", list(device._rows))
    else:
        law, tables = device._rig.law, ("command", "mode") if kind == "wheels" else ("command",)
        yield from (_Route(law, table, list(device._rig.rows), (law,)) for table in tables)


def _start(context: DeviceContext) -> None:
    shared: dict[tuple[Component, str], list[tuple[_Route, int]]] = {}
    for craft in context.entries:
        keys = craft.keys.command_delay
        for kind, named in keys.model_dump(exclude={"all"}).items():
            if not (seconds := keys.all if named is None else named):
                continue
            where = craft.where("command_delay", kind) if named else craft.where("command_delay")
            routes = list(_routes(kind, craft, context))
            if named and not routes:
                raise InputError(f"'{craft.name}' has no {kind}", where, "Remove this.")
            if ticks := context.whole_steps(seconds, MAX_DELAY_STEPS, "the command delay", where):
                for route in routes:
                    shared.setdefault((route.law, route.table), []).append((route, ticks))
    for delayed in shared.values():
        _attach_line(delayed, context)


def _attach_line(delayed: list[tuple[_Route, int]], context: DeviceContext) -> None:
    route, engine = delayed[0][0], context.engine
    law: Any = route.law
    table = law.valves.open_for if route.table == "pulses" else getattr(law, route.table)
    delays = np.zeros(table.size, np.int64)
    for each, ticks in delayed:
        delays[each.rows] = ticks
    line: DelayLine
    if route.table == "pulses":
        line = law.pulse_line = PulseLine(delays, table)
    else:
        line = DelayLine(table, delays)
        setattr(law, f"delayed_{route.table}", line.delayed)
    if law is context.servos.law:
        context.servos.delay_lines[route.table] = line
    line._saved_as = f"delayed {law._saved_as or 'servos'} {route.table}"
    engine.attach(line, before=next((each for each in route.readers if each in engine.components), None))


COMMAND_DELAYS = Kind(keys=ModelDelayKeys, start=_start)
