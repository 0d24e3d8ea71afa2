"""Gives the page's commands to a simulation, and tells who commands what. It is used in the simulation's thread."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from onorbit.base.errors import InputError
from onorbit.model.description import SCOPE
from onorbit.parts.commander import Commander
from onorbit.parts.commands import Command
from onorbit.parts.device import Device
from onorbit.parts.kind import DeviceContext
from onorbit.parts.servos.servos import MODES, Mode
from onorbit.viewer.sources.source import Commanded, Commands, Setpoint

PAGE, TRAJECTORY, OTHERS = "this page", "a trajectory", "the scenario or ROS"
_MODE_NAMES = {code: name for name, code in MODES.items()}


@dataclass(frozen=True)
class _ServoCommand:
    mode: Mode | None  # None is passive
    values: tuple[float, float, float] = (0.0, 0.0, 0.0)  # position, velocity and effort
    is_on_trajectory: bool = False
    is_braked: bool = False


@dataclass(frozen=True)
class _Hold:
    """A slider's command to a joint."""

    position: float
    count: int  # of the servo's commands, with this one
    earlier: _ServoCommand
    was_first: bool  # the earlier one is what the joint had as the run began


class Driving:
    def __init__(self, context: DeviceContext) -> None:
        self._context, self._servos = context, context.servos
        devices = context.devices.values()
        self._controllers = {each.name: each for each in devices if isinstance(each, Commander) and each._claims}

        self.movable_joints = frozenset(
            row
            for joint in context.mechanism.joints.values()
            if not self._servos.why_not_drivable(joint.coordinates[-1])
            for row in joint.coordinates
        )
        self._holds: dict[int, _Hold] = {}  # by joint
        self._first_counts = list(self._servos.command_counts)  # while a servo is at its own, it has its first command

        self._commands = commands = [(device, command) for device in devices for command in device.commands.values()]
        self._entries = [(command, entry) for _, command in commands for entry in range(len(command.names))]
        self.setpoints = [
            Setpoint(_folder(device, command), command._title, name, (lowest, highest))
            for device, command in commands
            for name, (lowest, highest) in zip(command.names, command.limits.tolist(), strict=True)
        ]
        self._given: dict[int, float] = {}  # by setpoint: the page's value, until another takes its place

    def read(self) -> Commands:
        owners = self._owners()
        return Commands(
            list(self._read_setpoints(owners)),
            {row: self._read_joint(row, owners) for row in self.movable_joints},
            {name: each.active for name, each in self._controllers.items()},
            {
                _folder(device, command): [fault.as_event(0.0).text for fault in device._faults()]
                for device, command in self._commands
            },
        )

    def switch_controller(self, name: str, is_on: bool) -> None:
        self._controllers[name].update(active=is_on)
        self._note()

    def set_setpoint(self, index: int, value: float) -> None:
        command, entry = self._entries[index]
        command.set({command.names[entry]: value})
        self._given[index] = command._values()[entry]
        self._note()

    def hold_joint(self, row: int, position: float) -> None:
        servos, owner = self._servos, self._owners().get(self._claim(row))
        if owner and not owner._yields_joints:
            raise InputError(f"'{owner.name}' drives {self._claim(row)} at every step", mend="Switch it off first.")
        if hold := self._hold(row):
            earlier, was_first = hold.earlier, hold.was_first
        else:
            earlier, was_first = self._servo_command(row), servos.command_counts[row] == self._first_counts[row]
        position = servos.nearest_position(row, position)
        with servos.commanding():
            servos.command(row, "position", position)
        self._holds[row] = _Hold(position, servos.command_counts[row], earlier, was_first)
        self._note()

    def hand_back(self, row: int) -> None:
        """A command that came during the run is not given again: its watchdog or its ROS goal may be over."""
        if not (hold := self._hold(row)):
            return
        del self._holds[row]
        if owner := self._owners().get(self._claim(row)):
            owner.update(active=False)  # so that it starts afresh from the present pose
            owner.update(active=True)
        elif hold.was_first:
            self._give(row, hold.earlier)
            self._first_counts[row] = self._servos.command_counts[row]

    def _give(self, row: int, command: _ServoCommand) -> None:
        servos = self._servos
        with servos.commanding():
            if command.mode:
                servos.command(row, command.mode, *command.values)
                servos.law.on_trajectory[row] = command.is_on_trajectory
            elif command.is_braked:
                servos.brake([row])
            else:
                servos.release(row)

    def _servo_command(self, row: int) -> _ServoCommand:
        servos, law = self._servos, self._servos.law
        values = law.position.item(row), law.velocity.item(row), law.effort.item(row)
        mode = _MODE_NAMES.get(law.mode.item(row))
        return _ServoCommand(mode, values, servos.is_on_trajectory(row), bool(servos.braked[row]))

    def _hold(self, row: int) -> _Hold | None:
        """Return it unless another command has taken its place. One from inside the loop is not counted."""
        hold, servos = self._holds.get(row), self._servos
        stands = hold and (hold.count, hold.position) == (servos.command_counts[row], servos.law.position[row])
        return hold if stands else None

    def _owners(self) -> dict[str, Commander]:
        return {claim: each for each in self._controllers.values() if each.active for claim in each._claims}

    def _claim(self, row: int) -> str:
        return f"joint '{self._context.mechanism.coordinates[row].name}'"

    def _read_joint(self, row: int, owners: Mapping[str, Commander]) -> Commanded:
        owner = owners.get(self._claim(row))
        if hold := self._hold(row):
            return Commanded(hold.position, PAGE, hand_back=_hand_back_text(hold, owner))
        if owner:
            return Commanded(None, _named(owner))
        if self._servos.is_on_trajectory(row):
            return Commanded(None, TRAJECTORY)
        return Commanded(None, "" if self._servos.is_passive(row) else OTHERS)

    def _read_setpoints(self, owners: Mapping[str, Commander]) -> Iterator[Commanded]:
        entries = (entry for _, each in self._commands for entry in zip(each._values(), each._claims, strict=True))
        for index, (value, claim) in enumerate(entries):
            if self._given.get(index) != value or claim in owners:
                self._given.pop(index, None)
            by = _named(owners[claim]) if claim in owners else PAGE if index in self._given else OTHERS * bool(value)
            yield Commanded(value, by)

    def _note(self) -> None:
        self._context.notes.add("info", "the run was driven from the viewer; its scenario alone does not repeat that")


def _named(controller: Commander) -> str:
    return f"the controller '{controller.name}'"


def _hand_back_text(hold: _Hold, owner: Commander | None) -> str:
    if owner:
        return f"hand back to '{owner.name}'"
    if not hold.was_first:
        return "leave it to the next command"
    if hold.earlier.mode:
        return f"hand back to its {'trajectory' if hold.earlier.is_on_trajectory else 'servo'}"
    return "brake it again" if hold.earlier.is_braked else "let it go"


def _folder(device: Device, command: Command) -> str:
    return f"{device.name.partition(SCOPE)[0]}: {command._title}" + f" ({command.unit})" * bool(command.unit)
