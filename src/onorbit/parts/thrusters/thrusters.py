"""A model's propellers and rockets, as one device."""

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.block import IntRows
from onorbit.base.errors import InputError
from onorbit.base.events import ActuatorFault
from onorbit.base.kernel import Callback
from onorbit.parts.actuator_group import ActuatorGroup, SubscriberKeys
from onorbit.parts.commands import Cautions, Command, Setpoints, SideEffect, chosen_entries, one_for_each
from onorbit.parts.device import Nozzle
from onorbit.parts.kind import Craft, DeviceContext
from onorbit.parts.mounts import axis_of
from onorbit.parts.outputs import LoopOutput
from onorbit.parts.plant_share import PlantInput, PlantShare, table_input
from onorbit.parts.thrusters import propeller_law, rocket_law, valve
from onorbit.parts.thrusters.propeller_law import INERTIA, INTEGRAL_LIMIT
from onorbit.parts.thrusters.rig import RocketThruster, ThrusterRig, thruster_fault
from onorbit.parts.thrusters.rocket_law import hold_thrust
from onorbit.parts.topics import (
    NUMBERS,
    Fields,
    RosNames,
    StandIn,
    Subscription,
    Topic,
)
from onorbit.physics.probe import Probe, next_row
from onorbit.physics.samples import POSITION
from onorbit.physics.scene import Scene

RPM = 60 / math.tau  # in 1 rad/s
SETPOINTS = "cola2_msgs/msg/Setpoints"  # what Stonefish's ROS 1 package took up to version 1.2
_STAND_INS = {
    NUMBERS: StandIn(SETPOINTS, lambda message: {"data": message.setpoints}),
    SETPOINTS: StandIn(NUMBERS, lambda message: {"setpoints": message.data}),
}


@dataclass(frozen=True)
class ThrusterSample:
    """One value for each thruster."""

    time: Array
    setpoint: Array  # as commanded, whatever a fault makes of it
    speed: Array  # rad/s of a propeller
    thrust: Array  # N along its axis. A rocket's is the mean over the last step
    torque: Array  # N·m about its axis, on its link
    impulse: Array  # N·s since time 0


class ThrusterProbe(Probe):
    propellers: propeller_law.Propellers
    rockets: rocket_law.Rockets
    members: IntRows  # (row of the commands, whether it is a rocket, row of its law)

    @property
    def measure(self) -> Callback:
        return _measure


def as_thruster_sample(time: Array, rows: Array) -> ThrusterSample:
    return ThrusterSample(time, *np.split(rows, 5, axis=1))


@Callback
def _measure(scene: Scene, probe: ThrusterProbe) -> None:
    sample, count = probe.rows[next_row(scene, probe)], len(probe.members)
    for index in range(count):
        command, is_rocket, row = probe.members[index]
        if is_rocket:
            speed, thrust, torque, impulse = 0.0, probe.rockets.thrust[row], 0.0, probe.rockets.impulse[row]
        else:
            speed, thrust, torque = probe.propellers.readings[row]
            impulse = probe.propellers.impulse[row]
        sample[index] = probe.rockets.commands.setpoint[command]
        sample[count + index], sample[2 * count + index] = speed, thrust
        sample[3 * count + index], sample[4 * count + index] = torque, impulse


class Thrusters(ActuatorGroup):
    """Vectors are in the order of `names`. A command holds until the next, or until a watchdog runs out."""

    def __init__(self, craft: Craft, rig: ThrusterRig, context: DeviceContext) -> None:
        self._rig, self._context, members = rig, context, rig.members
        self._is_rocket = np.array([isinstance(member, RocketThruster) for member in members])
        make_probe = functools.partial(
            ThrusterProbe,
            width=5 * len(members),
            propellers=rig.propellers,
            rockets=rig.rockets,
            members=np.array([(m.command_row, isinstance(m, RocketThruster), m.law_row) for m in members], np.int64),
        )
        state = LoopOutput(context.clock, None, make_probe, as_thruster_sample)
        state._units = {"speed": "rad/s", "thrust": "N", "torque": "N·m", "impulse": "N·s"}
        topics = {"state": "thruster_state", "commands": "thruster_setpoints"}
        super().__init__(craft, "thrusters", [member.part.name for member in members], state, topics)
        self._cautions, limits = Cautions(self.name, context.notes), np.array([each.setpoint_range for each in members])
        setpoints = Command(
            "setpoint",
            "",
            self.names,
            limits,
            engine=context.engine,
            cautions=self._cautions,
            table=rig.commands.setpoint,
            rows=[member.command_row for member in members],
            claims=[f"thruster '{name}' of '{craft.name}'" for name in self.names],
            also=[SideEffect(rig.commands.expiry_tick, [each.watchdog_ticks for each in members], counts_ticks=True)],
            title="thruster setpoints",
            # A rocket is off for every action up to zero, so that no action means no thrust.
            action_limits=np.outer(limits[:, 1], (-1, 1)),
        )
        self.commands = {"setpoints": setpoints}

    @property
    def setpoint_limits(self) -> Array:
        """(n, 2): the lowest and the highest."""
        return self.commands["setpoints"].limits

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

    def set(self, setpoints: Setpoints) -> None:
        """Give a setpoint for each thruster, or for some by name or glob. The others then keep theirs."""
        self.commands["setpoints"].set(setpoints)

    def pulse(self, seconds: Setpoints) -> None:
        """Open each rocket fully for this long from now, whatever the step. Zero leaves a thruster as it is."""
        entries, durations = chosen_entries(seconds, self.names, f"the pulses for {self.name}")
        if (durations < 0).any() or durations[~self._is_rocket[entries]].any():
            raise InputError(f"{self.name} cannot fire these pulses", mend="Give 0 s or more, and 0 for a propeller.")
        rockets = self._rig.rockets
        for member, duration in zip((self._rig.members[entry] for entry in entries), durations, strict=True):
            if not isinstance(member, RocketThruster) or not duration:
                continue
            if duration < valve.shortest_pulse(member.part):
                self._cautions.warn(f"a pulse of '{member.part.name}' was below its minimum impulse, and was not fired")
            else:
                line = rockets.pulse_line
                open_for = line.pulses if line and line.delays[member.law_row] else rockets.valves.open_for
                open_for[member.law_row] = max(open_for[member.law_row], duration)
                self._context.engine.commanded()

    def fail(self, thruster: str, fault: Literal["stuck", "dead"], setpoint: float | None = None) -> None:
        """Make a thruster deaf to commands: dead, or stuck at `setpoint`, which is full unless given."""
        member, commands = self._rig.named(thruster), self._rig.commands
        commands.fault_setpoint[member.command_row] = member.fault_setpoint(fault, setpoint)
        commands.is_faulty[member.command_row] = True
        self._context.engine.commanded()
        self._on_fault()

    def repair(self, thruster: str) -> None:
        self._rig.commands.is_faulty[self._rig.named(thruster).command_row] = False
        self._context.engine.commanded()
        self._on_fault()

    def _faults(self) -> Iterator[ActuatorFault]:
        commands = self._rig.commands
        for subject, member in zip(self._subjects, self._rig.members, strict=True):
            if commands.is_faulty[member.command_row]:
                yield thruster_fault(subject, commands.fault_setpoint[member.command_row])

    def _planned_faults(self) -> Iterator[tuple[float, ActuatorFault]]:
        subjects = {each.command_row: name for name, each in zip(self._subjects, self._rig.members, strict=True)}
        for tick, row, setpoint in self._rig.commands.planned_faults.tolist():
            if row in subjects:
                yield tick * self._context.step, thruster_fault(subjects[row], setpoint)

    def _plant_share(self) -> PlantShare:
        """A rocket gives its mean thrust at once. A propeller's rotor has its states."""
        commands, propellers = self._rig.commands, self._rig.propellers
        states, inputs = dict[str, Array](), dict[str, PlantInput]()
        for name, member in zip(self.names, self._rig.members, strict=True):
            key, row, own = f"setpoints[{name}]", member.command_row, slice(member.law_row, member.law_row + 1)
            if isinstance(member, RocketThruster):
                write = functools.partial(hold_thrust, self._rig.rockets, member.law_row)
                if commands.is_faulty[row]:
                    write(commands.fault_setpoint[row])
                else:
                    inputs[key] = PlantInput(float(commands.setpoint[row]), write)
                continue
            inputs[key], rotor = table_input(commands.setpoint, row), propellers.rotors[member.law_row]
            if rotor[INERTIA]:
                states[f"speed[{name}]"] = propellers.speed[own]
            if rotor[INERTIA] and rotor[INTEGRAL_LIMIT]:
                states[f"integral[{name}]"] = propellers.integral[own]
        return PlantShare(states, inputs)

    def _nozzles(self) -> Iterator[Nozzle]:
        for name, member in zip(self._subjects, self._rig.members, strict=True):
            top_thrust = max(abs(member.steady_thrust(setpoint)) for setpoint in member.setpoint_range)
            yield Nozzle(name, member.body, member.part.pose, top_thrust, member.setpoint_range)

    def _topics(self, ros: RosNames) -> Iterator[Topic]:
        yield Topic(
            self._topic_names["state"],
            "stonefish_ros2/msg/ThrusterState",
            "thruster_state",
            _message_fields,
            dict.fromkeys(("setpoint", "rpm", "thrust", "torque"), [0.0] * len(self.names)),
            self._subjects,
            source=self.outputs["state"],
            as_recorded=self._with_mean_thrust,
        )

    def _subscriptions(self, ros: RosNames) -> Iterator[Subscription]:
        kind = (self._craft.keys.ros_subscriber or SubscriberKeys()).thrusters_type.replace("/", "/msg/")
        yield Subscription(self._topic_names["commands"], kind, self._take_message, _STAND_INS[kind])

    def _take_message(self, message: Any) -> None:
        """In Stonefish, air propellers beside thrusters have a topic of their own, and so may be left out."""
        values = message.data if hasattr(message, "data") else message.setpoints
        others = [name for name in self.names if name not in self._air_propellers]
        self.set(dict(zip(others, values, strict=True)) if 0 < len(others) == len(values) < len(self.names) else values)

    def _taking(self, names: Sequence[str]) -> Callable[[Any], None]:
        """Return what applies a message with a number for each of these."""

        def take(message: Any) -> None:
            self.set(dict(zip(names, one_for_each(np.atleast_1d(message.data), names, "the setpoints"), strict=True)))

        return take

    @property
    def _air_propellers(self) -> list[str]:
        return [member.part.name for member in self._rig.members if getattr(member.part, "fluid", None) == "air"]

    def _with_mean_thrust(self, earlier: ThrusterSample | None, batch: ThrusterSample) -> ThrusterSample:
        """Give each rocket its mean since the sample before, as all its pulses may fall between two samples."""
        before, row = (batch, 0) if earlier is None else (earlier, -1)
        seconds = np.diff(batch.time, prepend=before.time[row])[:, None]
        impulse = np.diff(batch.impulse, axis=0, prepend=before.impulse[[row]])
        thrust = np.divide(impulse, seconds, out=batch.thrust.copy(), where=(seconds > 0) & self._is_rocket)
        return replace(batch, thrust=thrust)


def _message_fields(batch: ThrusterSample) -> Fields:
    return {"setpoint": batch.setpoint, "rpm": RPM * batch.speed, "thrust": batch.thrust, "torque": batch.torque}
