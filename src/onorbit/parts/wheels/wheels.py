"""A model's reaction wheels, as one device."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from onorbit.base.arrays import Array
from onorbit.base.kernel import Callback
from onorbit.model.actuators import Wheel
from onorbit.parts.commands import Cautions, TopicNames, one_for_each, planned_command
from onorbit.parts.device import Device, LoopOutput
from onorbit.parts.kind import DeviceContext
from onorbit.parts.wheels.law import (
    BY_SPEED,
    BY_TORQUE,
    COMMAND,
    HELD_SIZE,
    MODE,
    TORQUE,
    WheelLaw,
    spin_in_link,
    wheel_speed,
)
from onorbit.physics.probe import Probe, next_row
from onorbit.physics.scene import Scene


@dataclass(frozen=True)
class WheelSample:
    """One value for each wheel, about its axis."""

    time: Array
    speed: Array  # rad/s, against its link
    torque: Array  # N·m on the wheel through the last step, after its limits
    momentum: Array  # N·m·s, with what its link's own spin gives it


@dataclass(frozen=True)
class WheelRig:
    """A model's wheels as the rest of the package sees them."""

    parts: tuple[Wheel, ...]  # as they were declared, in the order of the device's `names`
    rows: range  # in `law`
    law: WheelLaw  # shared by all models


class Wheels(Device):
    """Vectors are in the order of `names`. A command holds until the next."""

    def __init__(self, name: str, rig: WheelRig, topics: TopicNames, context: DeviceContext) -> None:
        self._rig, self._topics, self._engine = rig, topics, context.engine
        self.names = tuple(wheel.name for wheel in rig.parts)
        self._rows = slice(rig.rows.start, rig.rows.stop)
        self._cautions = Cautions(name, context.notes)
        make_probe = functools.partial(_WheelProbe, width=3 * len(rig.rows), wheels=rig.law, first=rig.rows.start)
        super().__init__(name, {"state": LoopOutput(context.clock, None, make_probe, _as_sample)})

    def set_torques(self, torques: ArrayLike) -> None:
        """Drive each wheel with this torque. Its link feels the opposite."""
        self._command(BY_TORQUE, "torque", torques, self._rig.law.max_torques[self._rows])

    def set_speeds(self, speeds: ArrayLike) -> None:
        """Bring each wheel to this speed as fast as its torque allows, and keep it there."""
        self._command(BY_SPEED, "speed", speeds, self._rig.law.max_speeds[self._rows])

    def _prepare(self, keys: Mapping[str, Any]) -> Callable[[], None]:
        """Check a mission phase's command, and return what gives it."""
        return planned_command(keys, {"torques": self.set_torques, "speeds": self.set_speeds}, self.names)

    def _command(self, mode: int, quantity: str, given: ArrayLike, limits: Array) -> None:
        asked = one_for_each(given, self.names, f"the {quantity}s for {self.name}")
        held = self._rig.law.held.reshape(-1, HELD_SIZE)[self._rows]
        held[:, MODE], held[:, COMMAND] = mode, np.clip(asked, -limits, limits)
        self._engine.commanded()
        self._cautions.clamped(quantity, self.names, asked, held[:, COMMAND])


class _WheelProbe(Probe):
    wheels: WheelLaw
    first: int

    @property
    def measure(self) -> Callback:
        return _measure


def _as_sample(time: Array, rows: Array) -> WheelSample:
    return WheelSample(time, *np.split(rows, 3, axis=1))


@Callback
def _measure(scene: Scene, probe: _WheelProbe) -> None:
    sample, count, wheels = probe.rows[next_row(scene, probe)], probe.width // 3, probe.wheels
    for index in range(count):
        row = probe.first + index
        sample[index] = wheel_speed(wheels, row, spin_in_link(scene.bodies, wheels.bodies[row]))
        sample[count + index], sample[2 * count + index] = wheels.held[HELD_SIZE * row + TORQUE], wheels.state[row]
