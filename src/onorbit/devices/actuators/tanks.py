"""A model's tanks, as one device."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from onorbit.base.kernel import Callback, copy
from onorbit.devices.actuators.inputs import TopicNames
from onorbit.devices.actuators.propellant_law import Propellant
from onorbit.devices.device import Device, LoopOutput
from onorbit.model.actuators import Tank
from onorbit.physics.clock import Clock
from onorbit.physics.probe import Probe, next_row
from onorbit.physics.scene import Scene


@dataclass(frozen=True)
class TankSample:
    time: NDArray[np.float64]
    propellant: NDArray[np.float64]  # kg in each tank


class Tanks(Device):
    def __init__(
        self, name: str, declared: Sequence[Tank], rows: range, law: Propellant, topics: TopicNames, clock: Clock
    ) -> None:
        self.declared, self.names, self.topics = tuple(declared), tuple(tank.name for tank in declared), topics
        make_probe = functools.partial(_TankProbe, width=len(rows), propellant=law, first=rows.start)
        super().__init__(name, {"state": LoopOutput(clock, None, make_probe, TankSample)})


class _TankProbe(Probe):
    propellant: Propellant
    first: int

    @property
    def measure(self) -> Callback:
        return _measure


@Callback
def _measure(scene: Scene, probe: _TankProbe) -> None:
    copy(probe.propellant.state[probe.first : probe.first + probe.width], probe.rows[next_row(scene, probe)])
