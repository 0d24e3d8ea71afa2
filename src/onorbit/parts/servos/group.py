"""All of a model's servos as one device, commanded by name as in Stonefish."""

import functools
import reprlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from onorbit.base.arrays import Array
from onorbit.base.errors import InputError
from onorbit.model.description import SCOPE
from onorbit.parts.arguments import first_counted_tick, names_of, number_list
from onorbit.parts.commands import Cautions, TopicNames
from onorbit.parts.device import Device, LoopOutput
from onorbit.parts.kind import DeviceContext
from onorbit.parts.servos.joint_probe import joint_probe
from onorbit.parts.servos.servos import Mode
from onorbit.physics.clock import Timer

_SHORT = reprlib.Repr()
_SHORT.maxstring = 120


@dataclass(frozen=True)
class ServoSample:
    time: Array
    position: Array
    velocity: Array
    effort: Array


class ServoGroup(Device):
    """`names` are `robot/joint`. A servo's last command holds."""

    def __init__(self, name: str, watchdogs: Mapping[int, float], topics: TopicNames, context: DeviceContext) -> None:
        """`watchdogs` has the row of every servo, in order, with the ticks for which a velocity may go unrenewed."""
        self._context, self._watchdogs, self._topics = context, watchdogs, topics
        coordinates = [context.mechanism.coordinates[row] for row in watchdogs]
        self._joints = tuple(coordinate.name for coordinate in coordinates)
        self.names = tuple(joint.replace(SCOPE, "/") for joint in self._joints)
        bare = [joint.partition(SCOPE)[2] for joint in self._joints]
        self._rows = {key: row for keys in (bare, self.names) for key, row in zip(keys, watchdogs, strict=True)}
        self._cautions = Cautions(name, context.notes)
        self._watched_counts: dict[int, int] = {}  # of each servo's commands, when its watchdog was last set
        self._timers = {
            row: context.clock.add_timer(Timer(functools.partial(self._stop, row)))
            for row, ticks in watchdogs.items()
            if np.isfinite(ticks)
        }
        make_probe = functools.partial(joint_probe, coordinates)
        super().__init__(name, {"state": LoopOutput(context.clock, None, make_probe, _as_sample)})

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


def _as_sample(time: Array, rows: Array) -> ServoSample:
    return ServoSample(time, *np.split(rows, 3, axis=1))
