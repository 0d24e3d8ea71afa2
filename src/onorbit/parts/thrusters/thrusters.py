"""A model's propellers and rockets, as one device."""

import functools
from collections.abc import Callable, Mapping
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from onorbit.base.arrays import Array
from onorbit.base.errors import InputError
from onorbit.parts.arguments import first_counted_tick
from onorbit.parts.commands import Cautions, TopicNames, one_for_each, planned_command
from onorbit.parts.device import Device, LoopOutput
from onorbit.parts.kind import DeviceContext
from onorbit.parts.mounts import axis_of
from onorbit.parts.thrusters import valve
from onorbit.parts.thrusters.probe import ThrusterProbe, as_thruster_sample
from onorbit.parts.thrusters.rig import RocketThruster, ThrusterRig
from onorbit.parts.thrusters.setpoints import COMMAND_SIZE, EXPIRY_TICK, FAULT_SETPOINT, IS_FAULTY, SETPOINT
from onorbit.physics.samples import POSITION


class Thrusters(Device):
    """Vectors are in the order of `names`. A command holds until the next, or until a watchdog runs out."""

    def __init__(self, rig: ThrusterRig, topics: TopicNames, context: DeviceContext) -> None:
        self._rig, self._topics, self._context = rig, topics, context
        members = rig.members
        self.names = tuple(member.part.name for member in members)
        self._rows = slice(members[0].command_row, members[-1].command_row + 1)
        self._is_rocket = np.array([isinstance(member, RocketThruster) for member in members])
        self._limits = np.array([member.setpoint_range for member in members])
        self._watchdog_ticks = np.array([member.watchdog_ticks for member in members])
        make_probe = functools.partial(
            ThrusterProbe,
            width=5 * len(members),
            propellers=rig.propellers,
            rockets=rig.rockets,
            members=np.array([(m.command_row, isinstance(m, RocketThruster), m.law_row) for m in members], np.int64),
        )
        name = context.mechanism.placements[rig.model].scoped("thrusters")
        super().__init__(name, {"state": LoopOutput(context.clock, None, make_probe, as_thruster_sample)})
        self._cautions = Cautions(name, context.notes)

    @property
    def setpoint_limits(self) -> Array:
        """(n, 2): the lowest and the highest."""
        return self._limits.copy()

    @property
    def thrust_limits(self) -> Array:
        """(n, 2): the steady thrusts at those setpoints. A propeller's are in still fluid, and may be falling."""
        return np.array([[member.steady_thrust(end) for end in member.setpoint_range] for member in self._rig.members])

    def wrench_matrix(self) -> Array:
        """(6, n): the force, and the torque about the model's centre of mass, of each newton of thrust.

        It is in the root link's axes and belongs to the present pose. It leaves out a propeller's reaction torque.
        """
        mechanism, bodies = self._context.mechanism, self._context.engine.scene.bodies
        center = self._context.present.sample().models[0, self._rig.model, POSITION]
        root = bodies.rotation[mechanism.links[mechanism.placements[self._rig.model].root_link].body].reshape(3, 3)
        columns = []
        for each in self._rig.members:
            rotation = bodies.rotation[each.body].reshape(3, 3)
            axis = rotation @ axis_of(each.part.pose)
            arm = bodies.position[each.body] + rotation @ each.part.pose.position - center
            columns.append([*(axis @ root), *(np.cross(arm, axis) @ root)])
        return np.array(columns).T

    def set(self, setpoints: ArrayLike) -> None:
        asked = one_for_each(setpoints, self.names, f"the setpoints for {self.name}")
        kept, commands = np.clip(asked, *self._limits.T), self._commands()[self._rows]
        commands[:, SETPOINT] = kept
        commands[:, EXPIRY_TICK] = first_counted_tick(self._context.engine.scene) + self._watchdog_ticks
        self._context.engine.commanded()
        self._cautions.clamped("setpoint", self.names, asked, kept)

    def pulse(self, seconds: ArrayLike) -> None:
        """Open each rocket fully for this long from now, whatever the step. Zero leaves a thruster as it is."""
        durations = one_for_each(seconds, self.names, f"the pulses for {self.name}")
        if (durations < 0).any() or durations[~self._is_rocket].any():
            raise InputError(f"{self.name} cannot fire these pulses", mend="Give 0 s or more, and 0 for a propeller.")
        valves = self._rig.rockets.held
        for member, duration in zip(self._rig.members, durations, strict=True):
            if not isinstance(member, RocketThruster) or not duration:
                continue
            if duration < valve.shortest_pulse(member.part):
                self._cautions.warn(f"a pulse of '{member.part.name}' was below its minimum impulse, and was not fired")
            else:
                at = valve.VALVE_SIZE * member.law_row + valve.OPEN_FOR
                valves[at] = max(valves[at], duration)
                self._context.engine.commanded()

    def fail(self, thruster: str, fault: Literal["stuck", "dead"], setpoint: float | None = None) -> None:
        """Make a thruster deaf to commands: dead, or stuck at `setpoint`, which is full unless given."""
        member = self._rig.named(thruster)
        held_at = member.fault_setpoint(fault, setpoint)
        self._commands()[member.command_row, [IS_FAULTY, FAULT_SETPOINT]] = 1, held_at
        self._context.engine.commanded()

    def repair(self, thruster: str) -> None:
        self._commands()[self._rig.named(thruster).command_row, IS_FAULTY] = 0
        self._context.engine.commanded()

    def _prepare(self, keys: Mapping[str, Any]) -> Callable[[], None]:
        """Check a mission phase's command, and return what gives it."""
        return planned_command(keys, {"setpoints": self.set}, self.names)

    def _commands(self) -> Array:
        """Return a view with a row for each thruster of every model."""
        return self._rig.commands.held.reshape(-1, COMMAND_SIZE)
