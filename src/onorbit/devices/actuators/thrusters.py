"""A model's propellers and rockets, as one device."""

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from onorbit.base.errors import NOWHERE, InputError, Location, list_choices
from onorbit.devices.actuators import propeller_law, rocket_law
from onorbit.devices.actuators.inputs import Cautions, TopicNames, one_for_each, planned_command
from onorbit.devices.actuators.mounts import Mounted, axis_of
from onorbit.devices.actuators.propeller_tables import top_speed
from onorbit.devices.actuators.thruster_commands import COMMAND_SIZE, EXPIRY_TICK, FAULT_SETPOINT, IS_FAULTY, SETPOINT
from onorbit.devices.actuators.thruster_probe import ThrusterProbe, as_thruster_sample
from onorbit.devices.context import DeviceContext
from onorbit.devices.device import Device, LoopOutput
from onorbit.model.actuators import Propeller, Rocket
from onorbit.physics.samples import POSITION

Array = NDArray[np.float64]
Fault = Literal["stuck", "dead"]


class Thrusters(Device):
    """Vectors are in the order of `names`. A command holds until the next, or until a watchdog runs out."""

    def __init__(
        self,
        model: int,
        mounted: Sequence[Mounted[Propeller | Rocket]],
        rows: range,
        laws: tuple[propeller_law.Propellers, rocket_law.Rockets],
        topics: TopicNames,
        context: DeviceContext,
    ) -> None:
        self._model, self._mounted, self._context, self.topics = model, mounted, context, topics
        self._rows, (self._propellers, self._rockets) = slice(rows.start, rows.stop), laws
        self.declared = tuple(each.part for each in mounted)
        self.names = tuple(part.name for part in self.declared)
        self._is_rocket = np.array([isinstance(part, Rocket) for part in self.declared])
        in_propellers, in_rockets = (np.searchsorted(law.command_rows, rows) for law in laws)
        self._law_rows = np.where(self._is_rocket, in_rockets, in_propellers)
        self._limits = np.array([setpoint_range(part) for part in self.declared])
        self._watchdog_ticks = np.array([watchdog_ticks(part.watchdog, context.step) for part in self.declared])
        make_probe = functools.partial(
            ThrusterProbe,
            width=5 * len(rows),
            propellers=self._propellers,
            rockets=self._rockets,
            members=np.column_stack([rows, self._is_rocket, self._law_rows]),
        )
        name = context.mechanism.placements[model].scoped("thrusters")
        super().__init__(name, {"state": LoopOutput(context.clock, None, make_probe, as_thruster_sample)})
        self._cautions = Cautions(name, context.notes)

    @property
    def setpoint_limits(self) -> Array:
        """(n, 2): the lowest and the highest."""
        return self._limits.copy()

    @property
    def thrust_limits(self) -> Array:
        """(n, 2): the steady thrusts at those setpoints. A propeller's are in still fluid, and may be falling."""

        def ends(part: Propeller | Rocket, row: int) -> list[float]:
            if isinstance(part, Rocket):
                return [0.0, part.max_thrust]
            top = top_speed(part)
            return [propeller_law.bollard_thrust(self._propellers, row, end, top) for end in setpoint_range(part)]

        return np.array(list(map(ends, self.declared, self._law_rows)))

    def wrench_matrix(self) -> Array:
        """(6, n): the force, and the torque about the model's centre of mass, of each newton of thrust.

        It is in the root link's axes and belongs to the present pose. It leaves out a propeller's reaction torque.
        """
        mechanism, bodies = self._context.mechanism, self._context.engine.scene.bodies
        center = self._context.present.sample().models[0, self._model, POSITION]
        root = bodies.rotation[mechanism.links[mechanism.placements[self._model].root_link].body].reshape(3, 3)
        columns = []
        for each in self._mounted:
            rotation = bodies.rotation[each.body].reshape(3, 3)
            axis = rotation @ axis_of(each.part.pose)
            arm = bodies.position[each.body] + rotation @ each.part.pose.position - center
            columns.append([*(axis @ root), *(np.cross(arm, axis) @ root)])
        return np.array(columns).T

    def set(self, setpoints: ArrayLike) -> None:
        asked = one_for_each(setpoints, self.names, f"the setpoints for {self.name}")
        kept, commands = np.clip(asked, *self._limits.T), self._commands()
        commands[:, SETPOINT], commands[:, EXPIRY_TICK] = kept, self._context.clock.tick + self._watchdog_ticks
        self._context.engine.commanded()
        self._cautions.clamped("setpoint", self.names, asked, kept)

    def pulse(self, seconds: ArrayLike) -> None:
        """Open each rocket fully for this long from now, whatever the step. Zero leaves a thruster as it is."""
        durations = one_for_each(seconds, self.names, f"the pulses for {self.name}")
        if (durations < 0).any() or durations[~self._is_rocket].any():
            raise InputError(f"{self.name} cannot fire these pulses", mend="Give 0 s or more, and 0 for a propeller.")
        for part, row, duration in zip(self.declared, self._law_rows, durations, strict=True):
            if isinstance(part, Rocket) and 0 < duration < rocket_law.shortest_pulse(part):
                self._cautions.warn(f"a pulse of '{part.name}' was below its minimum impulse, and was not fired")
            elif duration:
                at = rocket_law.VALVE_SIZE * row + rocket_law.OPEN_FOR
                self._rockets.held[at] = max(self._rockets.held[at], duration)
                self._context.engine.commanded()

    def fail(self, thruster: str, fault: Fault, setpoint: float | None = None) -> None:
        """Make a thruster deaf to commands: dead, or stuck at `setpoint`, which is full unless given."""
        index = thruster_index(self.declared, thruster)
        self._commands()[index, [IS_FAULTY, FAULT_SETPOINT]] = 1, fault_setpoint(self.declared[index], fault, setpoint)
        self._context.engine.commanded()

    def repair(self, thruster: str) -> None:
        self._commands()[thruster_index(self.declared, thruster), IS_FAULTY] = 0
        self._context.engine.commanded()

    def prepare(self, keys: Mapping[str, Any]) -> Callable[[], None]:
        """Check a mission phase's command, and return what gives it."""
        return planned_command(keys, {"setpoints": self.set}, self.names)

    def _commands(self) -> Array:
        return self._rockets.commands.held.reshape(-1, COMMAND_SIZE)[self._rows]


def setpoint_range(thruster: Propeller | Rocket) -> tuple[float, float]:
    if isinstance(thruster, Rocket):
        return 0.0, 1.0
    return (-1.0, 1.0) if thruster.normalized else (-thruster.max_input, thruster.max_input)


def watchdog_ticks(seconds: float | None, step: float) -> float:
    return max(1, round(seconds / step)) if seconds else math.inf


def thruster_index(thrusters: Sequence[Propeller | Rocket], name: str, where: Location = NOWHERE) -> int:
    names = [thruster.name for thruster in thrusters]
    if name not in names:
        raise InputError(f"there is no thruster '{name}'", where, list_choices(str(name), names))
    return names.index(name)


def fault_setpoint(thruster: Propeller | Rocket, fault: str, given: float | None, where: Location = NOWHERE) -> float:
    lowest, highest = setpoint_range(thruster)
    if fault not in ("stuck", "dead"):
        raise InputError(f"there is no fault '{fault}'", where, list_choices(str(fault), ("stuck", "dead")))
    if given is None:
        return highest if fault == "stuck" else 0.0
    if fault == "dead":
        raise InputError("a dead thruster has no setpoint", where, "Leave it out.")
    if not lowest <= given <= highest:
        mend = f"Give a setpoint from {lowest:g} to {highest:g}."
        raise InputError(f"'{thruster.name}' cannot stick at {given:g}", where, mend)
    return given
