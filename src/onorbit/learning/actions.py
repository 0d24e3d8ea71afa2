"""Connects a vector of actions, each from −1 to 1, to one simulation's joints and its devices' commands."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from onorbit.base.arrays import Array
from onorbit.base.errors import InputError, Location, list_choices
from onorbit.learning.keys import ActionKeys, at, matching
from onorbit.parts.commands import Command
from onorbit.parts.device import Switch
from onorbit.parts.kind import DeviceContext
from onorbit.parts.servos.servos import MODES, Mode
from onorbit.parts.wiring import Wire


class Actions:
    def __init__(self, context: DeviceContext, keys: Mapping[str, Sequence[ActionKeys]]) -> None:
        self._context = context
        self.names: list[str] = []
        self.switches: dict[int, Switch] = {}  # by column
        self.wires: list[Wire] = []
        self._commands: list[Command] = []
        self._modes: dict[str, Collection[str]] = dict.fromkeys(context.joints, MODES)
        for name, device in context.devices.items():
            if modes := [*(command._quantity for command in device.commands.values()), *device._switches]:
                self._modes[name] = modes
        for pattern, given in ((pattern, given) for pattern, several in keys.items() for given in several):
            where = at("actions", pattern)
            for name in matching(pattern, self._modes, "joint or actuator", where, partial(self._suits, given)):
                self._add(name, given, where)
        self.take_over()

    def take_over(self) -> None:
        """Take each joint from any trajectory, brake or other command that has it."""
        for command in self._commands:
            command._take_over()

    def _suits(self, keys: ActionKeys, name: str) -> bool:
        joint = self._context.mechanism.joints.get(name)
        is_drivable = joint is None or not self._context.servos.why_not_drivable(joint.coordinates[-1])
        return is_drivable and keys.mode in self._modes[name]

    def _add(self, name: str, keys: ActionKeys, where: Location) -> None:
        if keys.mode not in self._modes[name]:
            raise InputError(f"'{name}' has no mode `{keys.mode}`", where, list_choices(keys.mode, self._modes[name]))
        device = self._context.devices.get(name)
        is_switch = device is not None and keys.mode in device._switches
        if getattr(keys, unused := "range" if is_switch else "target"):
            cause = f"means nothing to the mode `{keys.mode}`"
            raise InputError(cause, replace(where, key=f"{where.key}.{unused}"), "Remove it.")
        if device is None:
            try:
                command = self._context.joints[name]._as_command(cast(Mode, keys.mode), self._context.notes)
            except InputError as problem:
                raise InputError(problem.cause, where, problem.mend) from None
            self._connect(command, "", keys, where)
        elif is_switch:
            self.switches[self._new_column(name, where)] = device._as_switch(keys.mode, keys.target, where)
        else:
            [command] = (each for each in device.commands.values() if each._quantity == keys.mode)
            self._connect(command, f"{name}/", keys, where)

    def _connect(self, command: Command, prefix: str, keys: ActionKeys, where: Location) -> None:
        self._commands.append(command)
        for entry, limits in enumerate(command._action_limits.tolist()):
            name, (low, high) = prefix + command.names[entry], keys.range or limits
            if not math.isfinite(high - low):
                raise InputError(f"'{name}' has no limit to scale its action by", where, "Give a `range`.")
            if low < limits[0] or high > limits[1]:
                mend = f"Keep it between {limits[0]:g} and {limits[1]:g}."
                raise InputError(f"the range is beyond the limits of '{name}'", where, mend)
            self.wires += command._wires(entry, self._new_column(name, where), (high + low) / 2, (high - low) / 2)

    def _new_column(self, name: str, where: Location) -> int:
        if name in self.names:
            raise InputError(f"'{name}' has an action already", where, "Name each joint or actuator once.")
        self.names.append(name)
        return len(self.names) - 1


def checked_actions(given: ArrayLike, shape: Any) -> Array:
    try:
        actions = np.asarray(given, float)
    except (TypeError, ValueError):
        raise InputError("the action is not an array of numbers", mend=f"Give one of the shape {shape}.") from None
    if actions.shape != shape:
        raise InputError(f"the action has the shape {actions.shape}", mend=f"Give one of the shape {shape}.")
    if not np.isfinite(actions).all():
        raise InputError("the action includes NaN or infinity", mend="Give numbers from −1 to 1.")
    return actions
