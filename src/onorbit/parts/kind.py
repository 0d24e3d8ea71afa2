"""The contract that every kind of part keeps.

A `Kind` declares its keys, what it adds to the mechanism, and how it is built. Building attaches components, which
declare their state and hooks (physics/hooks.py), and adds devices, which declare their outputs, commands and topics
(device.py). All that comes later reads those declarations, and knows no kind by name.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from onorbit.base.arrays import Array
from onorbit.base.errors import NOWHERE, InputError, Location
from onorbit.base.keys import KeyPath, Keys
from onorbit.base.notes import Notes
from onorbit.documents.document import Document
from onorbit.documents.inputs import Inputs
from onorbit.documents.validation import blaming
from onorbit.environment.surroundings import Environment
from onorbit.model.description import Joint as JointDescription
from onorbit.model.description import Model, World
from onorbit.model.resources import Resources
from onorbit.parts.device import Device
from onorbit.parts.log import Log
from onorbit.parts.servos.joint import Joint
from onorbit.parts.servos.servos import Servos
from onorbit.physics.clock import Clock
from onorbit.physics.engine import Engine
from onorbit.physics.mechanism import Mechanism
from onorbit.physics.placement import Placement
from onorbit.physics.present import Present
from onorbit.physics.timetable import TimetableWriter

Where = Callable[..., Location]  # gives the place of a key, from the parts of its path


@dataclass(frozen=True)
class Craft:
    """One placed model, with its entry in the scenario."""

    index: int  # among the mechanism's placements
    placement: Placement
    keys: Any  # those of every kind
    entry: int | None  # its place in `models`. A world's model may have none, and then its keys are the defaults
    document: Document

    @property
    def name(self) -> str:
        return self.placement.name

    @property
    def at(self) -> KeyPath:
        return ("world",) if self.entry is None else ("models", self.entry)

    def where(self, *key: str | int) -> Location:
        return self.document.where((*self.at, *key))


@dataclass(frozen=True)
class DeviceContext:
    """One simulation, as its parts see it."""

    document: Document
    keys: Any  # the scenario's
    file_at: Callable[..., Path]  # the file that a key of the scenario names
    inputs: Inputs  # through which any file is read, so that copies and snapshots need not find it again
    classes: Mapping[KeyPath, type[Any]]  # of users' own parts, by their place in the scenario
    crafts: Sequence[Craft]
    environment: Environment
    notes: Notes
    timetable: TimetableWriter
    engine: Engine
    clock: Clock
    present: Present
    servos: Servos
    joints: Mapping[str, Joint]
    log: Log
    current: Array  # the fluid's velocity in world, which the loop reads in place
    world: World | None
    world_joints: Sequence[JointDescription] = ()  # those that belong to no model
    resources: Resources = field(default_factory=Resources)  # finds a file that a model names
    devices: dict[str, Device] = field(default_factory=dict)
    kept: dict[type, Any] = field(default_factory=dict)  # by its type, what a kind leaves for later ones

    @property
    def mechanism(self) -> Mechanism:
        return self.engine.mechanism

    @property
    def step(self) -> float:
        return self.clock.step

    @property
    def seed(self) -> int:
        return int(self.keys.seed)

    @property
    def entries(self) -> list[Craft]:
        """The crafts that the scenario lists, in its order."""
        return sorted((craft for craft in self.crafts if craft.entry is not None), key=lambda craft: craft.at)

    def where(self, *key: str | int) -> Location:
        return self.document.where(key)

    def add(self, device: Device, where: Location = NOWHERE) -> None:
        if self.devices.setdefault(device.name, device) is not device:
            raise InputError(f"there is a device named '{device.name}' already", where, "Rename one of them.")

    def whole_steps(self, seconds: float, most: int, what: str, where: Location) -> int:
        """Return the nearest number of ticks to a time, and warn if that is another time."""
        if seconds > most * self.step:
            raise InputError(f"is over the limit of {most:,} steps", where, f"Give up to {most * self.step:g} s.")
        if not math.isclose((ticks := round(seconds / self.step)) * self.step, seconds, rel_tol=1e-3):
            text = f"{what} is {ticks * self.step:.6g} s, as near to {seconds:g} as whole steps come"
            self.notes.add("warning", text, where)
        return ticks

    def blaming(self, *at: str | int) -> AbstractContextManager[None]:
        return blaming(self.document, at)


@dataclass(frozen=True)
class Kind:
    """The assembly loop takes all kinds through each stage in turn: `describe`, `welds`, `build` and `start`."""

    build: Callable[[DeviceContext], None] | None = None  # it may add timetable channels, but read nothing yet
    keys: type[Keys] | None = None  # those that it adds to an entry of `models`
    describe: Callable[[Model, Craft, Notes], Model] | None = None  # changes a model before MuJoCo compiles it
    welds: Callable[[Craft], int] | None = None  # how many a craft needs: none can be added to a compiled model
    start: Callable[[DeviceContext], None] | None = None  # with the engine started, so that all can be read
