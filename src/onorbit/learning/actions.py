"""Connects a vector of actions, each from −1 to 1, to one simulation's joints, thrusters, wheels and grippers."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from onorbit.base.arrays import Array
from onorbit.base.errors import InputError, Location
from onorbit.learning.keys import ActionKeys, at, matching
from onorbit.learning.loop import Wiring
from onorbit.parts.grippers.gripper import Gripper
from onorbit.parts.kind import DeviceContext
from onorbit.parts.servos import law as servo_law
from onorbit.parts.servos.joint import Joint
from onorbit.parts.servos.servos import MODES, Mode
from onorbit.parts.thrusters import setpoints as thruster_commands
from onorbit.parts.thrusters.thrusters import Thrusters
from onorbit.parts.wheels import law as wheel_law
from onorbit.parts.wheels.wheels import Wheels
from onorbit.physics.hooks import Component

Bounds = tuple[float, float]

_MODES_OF: dict[type, tuple[str, ...]] = {
    Joint: tuple(MODES),
    Thrusters: ("setpoint",),
    Wheels: ("torque", "speed"),
    Gripper: ("capture",),
}


class Actions:
    def __init__(self, context: DeviceContext, keys: Mapping[str, ActionKeys]) -> None:
        self._context = context
        self.names: list[str] = []
        self.grippers: dict[int, tuple[Gripper, str]] = {}  # by column, with its target
        self._modes: dict[int, Mode] = {}  # by joint coordinate
        self._rows: dict[Component, list[tuple[float, ...]]] = {}  # each a Wiring's places and then its terms
        kinds: dict[type, Callable[[Any, ActionKeys, Location], None]] = {
            Joint: self._add_joint,
            Thrusters: self._add_thrusters,
            Wheels: self._add_wheels,
            Gripper: self._add_gripper,
        }
        self._known = {name: one for name, one in {**context.joints, **context.devices}.items() if type(one) in kinds}
        for pattern, given in keys.items():
            where = at("actions", pattern)
            for name in matching(pattern, self._known, "joint or actuator", where, partial(self._suits, given)):
                if given.mode not in (modes := _MODES_OF[type(self._known[name])]):
                    raise InputError(f"'{name}' has no mode `{given.mode}`", where, f"Use {' or '.join(modes)}.")
                kinds[type(self._known[name])](self._known[name], given, where)
        self.take_joints()

    def wirings(self, action: Array) -> list[Wiring]:
        """Return what writes the commands that `action` then holds."""
        tables = {component: np.array(rows) for component, rows in self._rows.items()}
        return [
            Wiring(component=component, action=action, places=rows[:, :2].astype(np.int64), terms=rows[:, 2:].copy())
            for component, rows in tables.items()
        ]

    def take_joints(self) -> None:
        """Put each joint into its mode, where a trajectory, brake or another command has it."""
        servos = self._context.servos
        modes = servos.law.held[servo_law.MODE :: servo_law.COMMAND_SIZE].tolist()
        for row, mode in self._modes.items():
            if modes[row] != MODES[mode] or servos.is_on_trajectory(row):
                with servos.commanding():
                    servos.command(row, mode, self._context.engine.scene.state[servos.law.position_indices[row]])

    def _suits(self, keys: ActionKeys, name: str) -> bool:
        joint = self._context.mechanism.joints.get(name)
        is_drivable = joint is None or not self._context.servos.why_not_drivable(joint.coordinates[-1])
        return is_drivable and keys.mode in _MODES_OF[type(self._known[name])]

    def _add_joint(self, joint: Joint, keys: Any, where: Location) -> None:
        servos, mechanism = self._context.servos, self._context.mechanism
        for row in mechanism.joints[joint.name].coordinates:
            if cause := servos.why_not_drivable(row):
                raise InputError(cause, where)
            coordinate, first = mechanism.coordinates[row], servo_law.COMMAND_SIZE * row
            top = (servos.law.speed_limits if keys.mode == "velocity" else servos.law.effort_limits)[row]
            limits = (coordinate.axis.lower, coordinate.axis.upper) if keys.mode == "position" else (-top, top)
            self._connect(servos.law, first + MODES[keys.mode], coordinate.name, keys.range, limits, where)
            for other in set(MODES.values()) - {MODES[keys.mode]}:
                self._hold(servos.law, first + other, 0.0)
            self._modes[row] = keys.mode

    def _add_thrusters(self, device: Thrusters, keys: ActionKeys, where: Location) -> None:
        commands = device._rig.commands
        for thruster in device._rig.members:
            first, name = thruster_commands.COMMAND_SIZE * thruster.command_row, f"{device.name}/{thruster.part.name}"
            # A rocket is off for every action up to zero, so that no action means no thrust.
            floor, top = thruster.setpoint_range
            self._connect(commands, first + thruster_commands.SETPOINT, name, keys.range, (-top, top), where, floor)
            self._hold(commands, first + thruster_commands.EXPIRY_TICK, thruster.watchdog_ticks, per_tick=1.0)

    def _add_wheels(self, device: Wheels, keys: ActionKeys, where: Location) -> None:
        law, by_speed = device._rig.law, keys.mode == "speed"
        for row, name in zip(device._rig.rows, device.names, strict=True):
            first, top = wheel_law.HELD_SIZE * row, (law.max_speeds if by_speed else law.max_torques)[row]
            self._connect(law, first + wheel_law.COMMAND, f"{device.name}/{name}", keys.range, (-top, top), where)
            self._hold(law, first + wheel_law.MODE, wheel_law.BY_SPEED if by_speed else wheel_law.BY_TORQUE)

    def _add_gripper(self, gripper: Gripper, keys: ActionKeys, where: Location) -> None:
        if (target := keys.target or gripper.target) is None:
            raise InputError(f"'{gripper.name}' has nothing to capture", where, "Give a `target`.")
        gripper._watch(target, where)
        self.grippers[self._new_column(gripper.name, where)] = gripper, target

    def _connect(
        self,
        component: Component,
        place: int,
        name: str,
        asked: Bounds | None,
        limits: Bounds,
        where: Location,
        floor: float = -math.inf,
    ) -> None:
        low, high = asked or limits
        if not math.isfinite(high - low):
            raise InputError(f"'{name}' has no limit to scale its action by", where, "Give a `range`.")
        if low < limits[0] or high > limits[1]:
            mend = f"Keep it between {limits[0]:g} and {limits[1]:g}."
            raise InputError(f"the range is beyond the limits of '{name}'", where, mend)
        row = place, self._new_column(name, where), (high + low) / 2, (high - low) / 2, floor, 0.0
        self._rows.setdefault(component, []).append(row)

    def _hold(self, component: Component, place: int, value: float, per_tick: float = 0.0) -> None:
        self._rows[component].append((place, 0, value, 0.0, -math.inf, per_tick))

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
