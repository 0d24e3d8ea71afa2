"""A model's thrusters as the rest of the package sees them: where each is in the loop, and what it can give."""

from dataclasses import dataclass
from numbers import Real

from onorbit.base.errors import NOWHERE, InputError, Location, list_choices
from onorbit.base.events import ActuatorFault
from onorbit.base.names import look_up
from onorbit.model.actuators import Propeller, Rocket
from onorbit.parts.thrusters import propeller_law
from onorbit.parts.thrusters.propeller_tables import top_speed
from onorbit.parts.thrusters.rocket_law import Rockets
from onorbit.parts.thrusters.setpoints import ThrusterCommands
from onorbit.parts.thrusters.valve import time_constant

FAULTS = ("stuck", "dead")


def thruster_fault(subject: str, setpoint: float | None) -> ActuatorFault:
    """None stands for the full setpoint."""
    stuck = "stuck at its full setpoint" if setpoint is None else f"stuck at a setpoint of {setpoint:g}"
    return ActuatorFault(subject, "thruster", "dead" if setpoint == 0 else stuck)


@dataclass(frozen=True)
class Thruster:
    part: Propeller | Rocket  # as it was declared
    body: int
    command_row: int  # in the rig's `commands`
    law_row: int  # among the rockets, or the propellers, of all models
    watchdog_ticks: float  # for which a setpoint holds; may be infinite

    @property
    def setpoint_range(self) -> tuple[float, float]:
        raise NotImplementedError

    @property
    def lag(self) -> float:
        """The time constant of its thrust, in s."""
        raise NotImplementedError

    def steady_thrust(self, setpoint: float) -> float:
        """In N along its axis, in still fluid."""
        raise NotImplementedError

    def torque_per_newton(self, sense: float) -> float:
        """Its reaction on the link, in m, while it pushes along its axis (sense 1) or against it (−1)."""
        return 0.0

    def fault_setpoint(self, fault: str, given: float | None, where: Location = NOWHERE) -> float:
        """Check a fault, and return the setpoint that it holds the thruster at."""
        lowest, highest = self.setpoint_range
        if fault not in FAULTS:
            raise InputError(f"there is no fault '{fault}'", where, list_choices(str(fault), FAULTS))
        if given is None:
            return highest if fault == "stuck" else 0.0
        if fault == "dead":
            raise InputError("a dead thruster has no setpoint", where, "Leave it out.")
        if not isinstance(given, Real) or not lowest <= given <= highest:
            mend = f"Give a setpoint from {lowest:g} to {highest:g}."
            raise InputError(f"'{self.part.name}' cannot stick at {given!r}", where, mend)
        return float(given)


@dataclass(frozen=True)
class RocketThruster(Thruster):
    part: Rocket

    @property
    def setpoint_range(self) -> tuple[float, float]:
        return 0.0, 1.0

    @property
    def lag(self) -> float:
        return time_constant(self.part)

    def steady_thrust(self, setpoint: float) -> float:
        return self.part.max_thrust * setpoint


@dataclass(frozen=True)
class PropellerThruster(Thruster):
    part: Propeller
    law: propeller_law.Propellers

    @property
    def setpoint_range(self) -> tuple[float, float]:
        return (-1.0, 1.0) if self.part.normalized else (-self.part.max_input, self.part.max_input)

    @property
    def lag(self) -> float:
        rotor = self.law.rotors[self.law_row]
        losses = rotor[propeller_law.LINEAR] + rotor[propeller_law.QUADRATIC] * top_speed(self.part) / 2
        return float(rotor[propeller_law.INERTIA] / losses) if losses > 0 else 0.0

    def steady_thrust(self, setpoint: float) -> float:
        return propeller_law.bollard_thrust(self.law, self.law_row, setpoint, top_speed(self.part))

    def torque_per_newton(self, sense: float) -> float:
        blade = self.law.blades[self.law_row]
        grip = blade[propeller_law.FORWARD if sense > 0 else propeller_law.REVERSE]
        return float(-blade[propeller_law.HAND] * blade[propeller_law.TORQUE] / grip) if grip else 0.0


@dataclass(frozen=True)
class ThrusterRig:
    model: int
    members: tuple[Thruster, ...]  # in the order of the device's `names`
    commands: ThrusterCommands  # this and the two laws are shared by all models
    propellers: propeller_law.Propellers
    rockets: Rockets

    def named(self, name: str, where: Location = NOWHERE) -> Thruster:
        return look_up(str(name), {member.part.name: member for member in self.members}, "thruster", where)
