"""What a family of devices is given when it is set up."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from onorbit.base.errors import NOWHERE, InputError, Location
from onorbit.forces.context import ForceContext
from onorbit.parts.device import Device
from onorbit.parts.servos.joint import Joint
from onorbit.parts.servos.servos import Servos
from onorbit.physics.clock import Clock
from onorbit.physics.engine import Engine
from onorbit.physics.present import Present


@dataclass(frozen=True)
class DeviceContext(ForceContext):
    """Set-up comes before the engine starts, so components and timetable channels can be added but nothing read."""

    engine: Engine
    clock: Clock
    present: Present
    servos: Servos
    joints: Mapping[str, Joint]
    seed: int
    entries: Mapping[str, int]  # by model's name, its place in the scenario's `models`; a world's may have none
    devices: dict[str, Device] = field(default_factory=dict)
    kept: dict[type, Any] = field(default_factory=dict)  # by its type, what a family shares with later layers

    def add(self, device: Device, where: Location = NOWHERE) -> None:
        if self.devices.setdefault(device.name, device) is not device:
            raise InputError(f"there is a device named '{device.name}' already", where, "Rename one of them.")
