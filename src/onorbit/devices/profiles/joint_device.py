"""An ordered set of joints, read and commanded as one device by Rock's rules."""

import math
import reprlib
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from onorbit.base.arrays import Array
from onorbit.base.errors import InputError
from onorbit.base.notes import OnorbitWarning
from onorbit.base.stateful import Saved, saved
from onorbit.devices.profiles.frame_devices import ProfileDevice
from onorbit.model.limits import MAX_MAGNITUDE
from onorbit.parts.arguments import Timeout, first_counted_tick, names_of, ticks_in
from onorbit.parts.kind import DeviceContext
from onorbit.parts.outputs import LoopOutput, joint_units
from onorbit.parts.servos.probes import joint_probe
from onorbit.parts.servos.servos import Mode
from onorbit.parts.topics import (
    BOOL,
    JOINT_STATE,
    Fields,
    RosNames,
    Subscription,
    Topic,
    device_joint_fields,
    joint_constants,
)
from onorbit.physics.clock import Timer


@dataclass(frozen=True)
class JointsSample:
    """The last axis of each array follows `names`."""

    time: Any
    names: tuple[str, ...]
    position: Array  # with its offset
    velocity: Array
    effort: Array  # what the servo applies
    invalid_command: Any  # whether the device was in INVALID_JOINT_COMMAND


@dataclass(frozen=True)
class JointSet:
    rows: tuple[int, ...]  # of the mechanism's coordinates, all drivable
    names: tuple[str, ...]  # as samples and commands have them
    offsets: tuple[float, ...]
    ignore_names: bool = False
    rate: float | None = None


class JointsDevice(ProfileDevice):
    _saved = saved(timeout="timeout", error="_error", is_invalid="_is_invalid", lapse="_lapse", driven="_driven")
    timeout = Timeout()

    def __init__(self, name: str, context: DeviceContext, joints: JointSet) -> None:
        self._context, self._joints = context, joints
        coordinates = [context.mechanism.coordinates[row] for row in joints.rows]
        self._scoped_names = tuple(coordinate.name for coordinate in coordinates)
        self._error: str | None = None
        self._is_invalid = np.zeros(1)  # the same, for the probe
        self._lapse: Timer | None = None
        self._driven: dict[int, int] = {}  # by servo row, the number of the command that this device gave it
        make_probe = partial(joint_probe, coordinates, self._is_invalid)
        super().__init__(name, {"joints": LoopOutput(context.clock, joints.rate, make_probe, self._as_samples)})
        self.outputs["joints"]._units = joint_units(coordinate.unit for coordinate in coordinates)

    @property
    def joint_names(self) -> tuple[str, ...]:
        return self._joints.names

    @property
    def state(self) -> Literal["RUNNING", "INVALID_JOINT_COMMAND"]:
        return "RUNNING" if self._error is None else "INVALID_JOINT_COMMAND"

    @property
    def error(self) -> str | None:
        """What was wrong with the command, while the state says that one was."""
        return self._error

    def command(
        self,
        *,
        position: ArrayLike | Sequence[float | None] | None = None,
        velocity: ArrayLike | Sequence[float | None] | None = None,
        effort: ArrayLike | Sequence[float | None] | None = None,
        names: Sequence[str] | None = None,
    ) -> bool:
        """Give each joint exactly one of the three, with None or NaN in the others. Tell whether it was applied.

        A command holds for `timeout` seconds. An invalid one lets the joints go, and none is taken until `reset`.
        """
        if self._error is not None:
            return False
        try:
            commands = _read_command(self.joint_names, {"position": position, "velocity": velocity, "effort": effort})
            if not self._joints.ignore_names:
                _check_names(self.joint_names, names)
        except InvalidCommand as problem:
            self._refuse(str(problem))
            return False
        clock, servos, joints = self._context.clock, self._context.servos, self._joints
        with servos.commanding():
            for row, offset, (mode, value) in zip(joints.rows, joints.offsets, commands, strict=True):
                wanted = servos.nearest_position(row, value - offset) if mode == "position" else value
                servos.command(row, mode, **{mode: wanted})
                self._driven[row] = servos.command_counts[row]
        # Added last, so that a controller that is due at the same tick renews its command first.
        self._lapse = self._lapse or clock.add_timer(Timer(self._let_go))
        self._lapse.tick = first_counted_tick(clock.engine.scene) + ticks_in(self.timeout, clock.step)
        return True

    def reset(self) -> None:
        """Leave INVALID_JOINT_COMMAND, and take commands again."""
        self._error, self._is_invalid[0] = None, False

    def _make_room(self, state: Saved) -> None:
        if state["lapse"] is not None:
            self._lapse = self._context.clock.add_timer(Timer(self._let_go))

    def _refuse(self, cause: str) -> None:
        self._error, self._is_invalid[0] = cause, True
        self._let_go()
        text = f"'{self.name}' is in INVALID_JOINT_COMMAND and takes no command until it is reset: {cause}"
        self._context.notes.add("warning", text)
        warnings.warn(text, OnorbitWarning, stacklevel=3)

    def _let_go(self) -> None:
        """Leave passive the joints that nothing else has commanded since."""
        servos, driven, self._driven = self._context.servos, self._driven, {}
        if self._lapse:
            self._lapse.tick = math.inf
        with servos.commanding():
            for row, number in driven.items():
                if servos.command_counts[row] == number and not servos.is_on_trajectory(row):
                    servos.release(row)

    def _as_samples(self, time: Array, rows: Array) -> JointsSample:
        position, velocity, effort = np.hsplit(rows[:, :-1], 3)
        return JointsSample(time, self.joint_names, position + self._joints.offsets, velocity, effort, rows[:, -1] != 0)

    def _about(self) -> str:
        return ", ".join(self.joint_names)

    def _topics(self, ros: RosNames) -> Iterator[Topic]:
        def fault(samples: JointsSample) -> Fields:
            return {"data": samples.invalid_command}

        names, joints = joint_constants(self.joint_names), self._scoped_names
        yield self._topic(
            f"{ros.prefix}/joint_states", JOINT_STATE, "device_joints", device_joint_fields, names, joints
        )
        yield self._topic(f"{ros.prefix}/invalid_command", BOOL, "device_invalid_command", fault, {}, joints)

    def _subscriptions(self, ros: RosNames) -> Iterator[Subscription]:
        yield Subscription(f"{ros.prefix}/command", JOINT_STATE, self._take_message)
        yield Subscription(f"{ros.prefix}/reset", "std_msgs/msg/Empty", lambda _: self.reset())

    def _take_message(self, message: Any) -> None:
        if not self.command(
            position=message.position, velocity=message.velocity, effort=message.effort, names=message.name
        ):
            raise InputError(f"'{self.name}' is in {self.state}: {self.error}", mend="Publish on its reset topic.")


class InvalidCommand(Exception):
    pass


def _read_command(joints: Sequence[str], fields: Mapping[Mode, Any]) -> list[tuple[Mode, float]]:
    """Return each joint's mode and value. None or an empty list leaves a field unset, and None or NaN an entry."""
    columns = {mode: _column(mode, given, len(joints)) for mode, given in fields.items() if given is not None}
    commands = []
    for index, joint in enumerate(joints):
        chosen = {mode: column[index] for mode, column in columns.items() if column and not math.isnan(column[index])}
        if len(chosen) != 1:
            found = " and ".join(chosen) or "nothing"
            raise InvalidCommand(f"'{joint}' was given {found}, but takes exactly one of position, velocity and effort")
        commands.append(chosen.popitem())
    return commands


def _check_names(joints: Sequence[str], names: Iterable[str] | None) -> None:
    given = names_of(names)
    if given != list(joints):
        found = f"names {reprlib.repr(given)}" if given else "has no names"
        raise InvalidCommand(f"the command {found}, but must name {list(joints)} unless `ignore_joint_names` is set")


def _column(mode: Mode, given: Any, count: int) -> list[float]:
    try:
        values = np.atleast_1d(np.asarray(given, dtype=float))
    except (TypeError, ValueError, OverflowError):
        raise InvalidCommand(f"the {mode} is {reprlib.repr(given)}, which is not a list of numbers") from None
    if values.shape not in ((0,), (count,)):
        size = " × ".join(map(str, values.shape))
        raise InvalidCommand(f"the {mode} has a size of {size}, but the device's is {count}")
    if (np.abs(values) > MAX_MAGNITUDE).any():
        raise InvalidCommand(f"the {mode} is infinite, or beyond {MAX_MAGNITUDE:g}")
    return values.tolist()
