"""A model's magnetorquers and residual dipole: their keys, and the one device that the magnetorquers make."""

import functools
import math
import reprlib
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
from pydantic import Field

from onorbit.base.arrays import Array
from onorbit.base.errors import NOWHERE, InputError, Location
from onorbit.base.events import ActuatorFault
from onorbit.base.keys import Keys
from onorbit.base.names import look_up
from onorbit.base.pose import IDENTITY, Pose
from onorbit.parts.actuator_group import ACTUATOR_LIST, ActuatorGroup, Direction, Name
from onorbit.parts.commands import Cautions, Command, Setpoints
from onorbit.parts.kind import Craft, DeviceContext, Kind
from onorbit.parts.mounts import axis_of, bodies_of, carriers_of, mount, pointing, table
from onorbit.parts.outputs import LoopOutput
from onorbit.parts.ranges import LARGEST, SMALLEST, check_ranges
from onorbit.parts.topics import NUMBERS, RosNames, Subscription, Topic, signal_fields

if TYPE_CHECKING:
    from onorbit.parts.magnetorquers.law import Dipoles

Fault = Literal["stuck", "dead"]
_Dipole = Annotated[float, Field(ge=-LARGEST, le=LARGEST)]
Moment = tuple[_Dipole, _Dipole, _Dipole]


class MagnetorquerFaultKeys(Keys):
    type: Fault
    """A stuck magnetorquer stays at `dipole`, and a dead one is off."""
    time: Annotated[float, Field(ge=0, le=1e12)] = 0.0
    """When it fails, in s."""
    dipole: float | None = None
    """At which it sticks, in A·m². By default it is `max_dipole`."""


class MagnetorquerKeys(Keys):
    _with_synonyms = ("link",)

    name: Name
    """What samples call it."""
    link: str | None = None
    """The link that carries it. By default it is the root link."""
    axis: Direction
    """Of a positive dipole, in the link's frame."""
    max_dipole: Annotated[float, Field(ge=SMALLEST, le=LARGEST)]
    """In A·m²."""
    fault: MagnetorquerFaultKeys | None = None
    """How it fails at a set time."""


class ModelMagneticKeys(Keys):
    magnetorquers: Annotated[tuple[MagnetorquerKeys, ...], *ACTUATOR_LIST] = ()
    """Coils or rods that turn it against the Earth's magnetic field."""
    residual_dipole: Moment | dict[str, Moment] | None = None
    """In A·m², in the root link's frame. It may also be given by link. By default there is none."""


@dataclass(frozen=True)
class MagnetorquerSample:
    time: Array
    dipole: Array  # A·m², of each one along its axis, after limits and faults


@dataclass(frozen=True)
class _Magnet:
    """A magnetorquer, or a residual dipole, which is always at its `max_dipole`."""

    name: str
    link: str
    pose: Pose
    max_dipole: float
    where: Location


class Magnetorquers(ActuatorGroup):
    """Vectors are in the order of `names`, and a mapping gives some by name. A command holds until the next."""

    def __init__(self, craft: Craft, law: "Dipoles", rows: range, context: DeviceContext) -> None:
        from onorbit.parts.magnetorquers.law import DipoleProbe

        self._law, self._rows, self._engine = law, rows, context.engine
        make_probe = functools.partial(DipoleProbe, width=len(rows), law=law, first=rows.start)
        state = LoopOutput(context.clock, None, make_probe, MagnetorquerSample)
        state._units = {"dipole": "A·m²"}
        topics = {"state": "magnetorquer_states", "commands": "magnetorquer_dipoles"}
        super().__init__(craft, "magnetorquers", [each.name for each in craft.keys.magnetorquers], state, topics)
        dipoles = Command(
            "dipole",
            "A·m²",
            self.names,
            np.outer(law.max_dipoles[rows], (-1, 1)),
            engine=context.engine,
            cautions=Cautions(self.name, context.notes),
            table=law.command,
            rows=rows,
            claims=[f"the magnetorquers of '{craft.name}'"] * len(rows),
            title="magnetorquer dipoles",
        )
        self.commands = {"dipoles": dipoles}
        self._plans: dict[int, tuple[float, float]] = {}  # by row: the time and the dipole of the scenario's fault
        for index, (row, keys) in enumerate(zip(rows, craft.keys.magnetorquers, strict=True)):
            if fault := keys.fault:
                where = craft.where("magnetorquers", index, "fault", "dipole")
                time = round(fault.time / context.step) * context.step
                self._plans[row] = time, _held_dipole(fault.type, fault.dipole, keys.max_dipole, where)
                law.fault_time[row], law.fault_dipole[row] = self._plans[row]

    def set_dipoles(self, dipoles: Setpoints) -> None:
        """Give each this dipole along its axis, in A·m²."""
        self.commands["dipoles"].set(dipoles)

    def fail(self, magnetorquer: str, fault: Fault, dipole: float | None = None) -> None:
        """Make one deaf to commands: dead, or stuck at `dipole`, which is its greatest unless given."""
        law, row = self._law, self._row(magnetorquer)
        law.fault_dipole[row], law.fault_time[row] = _held_dipole(fault, dipole, law.max_dipoles[row]), -math.inf
        self._engine.commanded()
        self._on_fault()

    def repair(self, magnetorquer: str) -> None:
        """End its fault. One that is planned for later still comes."""
        law, row = self._law, self._row(magnetorquer)
        time, law.fault_dipole[row] = self._plans.get(row, (math.inf, 0.0))
        law.fault_time[row] = time if time > self._engine.scene.piece_time else math.inf
        self._engine.commanded()
        self._on_fault()

    def _faults(self) -> Iterator[ActuatorFault]:
        scene = self._engine.scene
        return (fault for time, fault in self._planned_faults() if time <= (scene.tick + scene.fraction) * scene.step)

    def _planned_faults(self) -> Iterator[tuple[float, ActuatorFault]]:
        for subject, row in zip(self._subjects, self._rows, strict=True):
            dipole = self._law.fault_dipole[row]
            state = f"stuck at {dipole:g} A·m²" if dipole else "dead"
            yield float(self._law.fault_time[row]), ActuatorFault(subject, "magnetorquer", state)

    def _row(self, name: str) -> int:
        return look_up(name, dict(zip(self.names, self._rows, strict=True)), "magnetorquer")

    def _topics(self, ros: RosNames) -> Iterator[Topic]:
        values, zeros = functools.partial(signal_fields, "dipole"), {"data": [0.0] * len(self.names)}
        name, source = self._topic_names["state"], self.outputs["state"]
        yield Topic(name, NUMBERS, "magnetorquer_states", values, zeros, self._subjects, source=source)

    def _subscriptions(self, ros: RosNames) -> Iterator[Subscription]:
        yield Subscription(self._topic_names["commands"], NUMBERS, lambda message: self.set_dipoles(message.data))


def _held_dipole(fault: str, dipole: float | None, most: float, where: Location = NOWHERE) -> float:
    usual = look_up(str(fault), {"stuck": most, "dead": 0.0}, "fault", where)
    if dipole is None:
        return usual
    if fault == "dead":
        raise InputError("a dead magnetorquer has no dipole", where, "Remove it, or make the fault `stuck`.")
    if not (isinstance(dipole, Real) and abs(dipole) <= most):
        raise InputError(f"it cannot stick at {reprlib.repr(dipole)}", where, f"Give {-most:g} to {most:g} A·m².")
    return dipole


def _magnetorquers(craft: Craft) -> list[_Magnet]:
    root, magnets = craft.placement.description.canonical_link, []
    for index, keys in enumerate(craft.keys.magnetorquers):
        pose, where = pointing(IDENTITY.position, keys.axis), craft.where("magnetorquers", index)
        magnets.append(_Magnet(keys.name, keys.link or root, pose, keys.max_dipole, where))
    check_ranges(magnets)
    return magnets


def _residual_dipoles(craft: Craft) -> list[_Magnet]:
    given, where = craft.keys.residual_dipole or {}, craft.where("residual_dipole")
    by_link = given if isinstance(given, dict) else {craft.placement.description.canonical_link: given}
    return [
        _Magnet("residual_dipole", link, pointing(IDENTITY.position, moment), size, where)
        for link, moment in by_link.items()
        if (size := math.hypot(*moment)) > SMALLEST
    ]


def _build(context: DeviceContext) -> None:
    coils, spans = mount(map(_magnetorquers, context.crafts), context)
    magnets = coils + mount(map(_residual_dipoles, context.crafts), context)[0]
    if not magnets:
        return
    from onorbit.parts.magnetorquers.law import Dipoles, follow_field

    sizes = np.array([magnet.part.max_dipole for magnet in magnets])
    law = Dipoles(
        command=np.where(np.arange(sizes.size) < len(coils), 0.0, sizes),
        fault_time=np.full(sizes.size, math.inf),
        fault_dipole=np.zeros(sizes.size),
        carriers=carriers_of(magnets),
        bodies=bodies_of(magnets),
        axes=table([axis_of(magnet.part.pose) for magnet in magnets], 3),
        max_dipoles=sizes,
        **follow_field(context, magnets[0].part.where),
    )
    context.engine.attach(law)
    for craft, rows in spans:
        context.add(Magnetorquers(craft, law, rows, context))


MAGNETORQUERS = Kind(_build, ModelMagneticKeys)
