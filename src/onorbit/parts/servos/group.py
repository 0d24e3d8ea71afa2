"""All of a model's servos as one device, commanded by name as in Stonefish."""

import functools
import reprlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from onorbit.base.arrays import Array
from onorbit.base.errors import InputError
from onorbit.base.stateful import saved
from onorbit.model.description import SCOPE
from onorbit.parts.actuator_group import (
    ActuatorGroup,
    asked_topics,
)
from onorbit.parts.arguments import first_counted_tick, names_of, number_list, ticks_in
from onorbit.parts.commands import Cautions
from onorbit.parts.kind import Craft, DeviceContext
from onorbit.parts.outputs import LoopOutput, joint_units
from onorbit.parts.servos.probes import joint_probe
from onorbit.parts.servos.servos import Mode
from onorbit.parts.servos.stonefish import first_target, servo_rows
from onorbit.parts.topics import (
    JOINT_STATE,
    RosNames,
    Subscription,
    Topic,
    device_joint_fields,
    joint_constants,
)
from onorbit.physics.clock import Timer

_SHORT = reprlib.Repr()
_SHORT.maxstring = 120


@dataclass(frozen=True)
class ServoSample:
    time: Array
    position: Array
    velocity: Array
    effort: Array


class ServoGroup(ActuatorGroup):
    """`names` are `robot/joint`. A servo's last command holds."""

    _saved = saved(warnings="_cautions", watched_counts="_watched_counts", watchdogs="_timers")

    def __init__(self, craft: Craft, watchdogs: Mapping[int, float], context: DeviceContext) -> None:
        """`watchdogs` has the row of every servo, in order, with the ticks for which a velocity may go unrenewed."""
        self._context, self._watchdogs = context, watchdogs
        coordinates = [context.mechanism.coordinates[row] for row in watchdogs]
        self._joints = tuple(coordinate.name for coordinate in coordinates)
        state = LoopOutput(context.clock, None, functools.partial(joint_probe, coordinates), _as_sample)
        state._units = joint_units(coordinate.unit for coordinate in coordinates)
        super().__init__(craft, "servos", [joint.replace(SCOPE, "/") for joint in self._joints], state, {})
        bare = [joint.partition(SCOPE)[2] for joint in self._joints]
        self._rows = {key: row for keys in (bare, self.names) for key, row in zip(keys, watchdogs, strict=True)}
        self._cautions = Cautions(self.name, context.notes)
        self._watched_counts: dict[int, int] = {}  # of each servo's commands, when its watchdog was last set
        self._timers = {
            row: context.clock.add_timer(Timer(functools.partial(self._stop, row)))
            for row, ticks in watchdogs.items()
            if np.isfinite(ticks)
        }

    def set(self, names: Sequence[str], positions: ArrayLike = (), velocities: ArrayLike = ()) -> None:
        """Command some servos, in any order: by position if there are positions, and otherwise by velocity."""
        what = f"the setpoints for {self.name}"
        names = names_of(names)
        by_position, by_velocity = number_list(positions, what), number_list(velocities, what)
        if not names:
            raise InputError(f"{what} name no joint", mend=f"Name some of {', '.join(self.names)}.")
        if max(by_position.size, by_velocity.size) > len(names):
            raise InputError(f"{what} have more values than names", mend="Give one name for each value.")
        if not by_position.size and not by_velocity.size:
            raise InputError(f"{what} have no positions and no velocities", mend="Give one of the two.")
        mode: Mode = "position" if by_position.size else "velocity"
        values = (by_position if by_position.size else by_velocity).tolist()
        remarks = []
        if len(values) < len(names):
            remarks.append("a command had fewer values than names, and left the last joints alone")
        with self._context.servos.commanding():
            for name, value in zip(names, values, strict=False):
                if name not in self._rows:
                    remarks.append(f"there is no servo {_SHORT.repr(name)}, such as '{self.names[0]}'; the rest apply")
                elif self._command(self._rows[name], mode, value) != value:
                    remarks.append(f"a {mode} for '{name}' was out of range, and was clamped")
        for remark in remarks:
            self._cautions.warn(remark)

    def _topics(self, ros: RosNames) -> Iterator[Topic]:
        if name := self._topic_names.get("state"):
            constants, source = joint_constants(self.names), self.outputs["state"]
            yield Topic(name, JOINT_STATE, "servo_states", device_joint_fields, constants, self._joints, source=source)

    def _subscriptions(self, ros: RosNames) -> Iterator[Subscription]:
        if name := self._topic_names.get("commands"):
            yield Subscription(name, JOINT_STATE, self._take_message)

    def _take_message(self, message: Any) -> None:
        number_list(message.effort, f"the setpoints for {self.name}")
        self.set(message.name, message.position, message.velocity)

    def _command(self, row: int, mode: Mode, value: float) -> float:
        """Return the value that is kept."""
        servos = self._context.servos
        value = servos.nearest_position(row, value) if mode == "position" else servos.nearest_velocity(row, value)
        servos.command(row, mode, **{mode: value})
        if row in self._timers:
            lapse = first_counted_tick(self._context.engine.scene) + self._watchdogs[row]
            self._timers[row].tick = lapse if mode == "velocity" else np.inf
            self._watched_counts[row] = servos.command_counts[row]
        return value

    def _stop(self, row: int) -> None:
        servos = self._context.servos
        if servos.command_counts[row] == self._watched_counts[row]:
            with servos.commanding():
                servos.command(row, "velocity")


def add_servo_group(craft: Craft, context: DeviceContext) -> None:
    """A model has one if its file declares servos, or if a topic is named for them."""
    declared, servos = servo_rows(craft.placement, context), context.servos
    if not (declared or asked_topics(craft, "servos")):
        return
    with servos.commanding():
        for row, servo in declared.items():
            if servos.is_passive(row):
                servos.command(row, "position", first_target(row, servo, craft.placement, context))
    prefix = craft.placement.scoped("")
    own = (row for row, one in enumerate(context.mechanism.coordinates) if one.name.startswith(prefix))
    driven = (row for row in own if not servos.is_passive(row))
    watchdogs = {
        row: ticks_in(declared[row].watchdog if row in declared else None, context.step) for row in (*declared, *driven)
    }
    if watchdogs:
        context.add(ServoGroup(craft, watchdogs, context))


def _as_sample(time: Array, rows: Array) -> ServoSample:
    return ServoSample(time, *np.split(rows, 3, axis=1))
