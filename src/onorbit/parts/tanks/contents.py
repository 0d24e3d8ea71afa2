"""The device through which one tank's pressure and slosh are read."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.block import Floats
from onorbit.base.kernel import Callback, copy
from onorbit.parts.device import Device, StateView
from onorbit.parts.names import flat_name
from onorbit.parts.outputs import LoopOutput
from onorbit.parts.plant_share import PlantShare, entries
from onorbit.parts.tanks.law import Propellant, pressure_of
from onorbit.parts.tanks.slosh import LENGTH, MASS, SHIFT, SPEED, Slosh
from onorbit.parts.topics import TANK_SIGNAL, RosNames, Topic, signal_topics
from onorbit.physics.clock import Clock
from onorbit.physics.probe import Probe, next_row
from onorbit.physics.scene import Scene

_UNITS = {"pressure": "", "slosh_mass": "kg", "length": "m", "displacement": "m", "velocity": "m/s"}


@dataclass(frozen=True)
class ContentsSample:
    time: Any
    pressure: Any  # as a share of the first
    slosh_mass: Any
    length: Any  # of the pendulum, or 0
    displacement: Any  # of the sloshing mass from its rest, in the link's axes
    velocity: Any


class Contents(Device):
    def __init__(self, scoped_name: str, tank: int, tanks: Propellant, slosh: Slosh | None, clock: Clock) -> None:
        rows = np.flatnonzero(slosh.tanks == tank).tolist() if slosh else []
        self._slosh = (slosh, rows[0]) if slosh and rows else None
        point = slosh.points[rows[0]] if slosh and rows else np.zeros(SPEED + 3)
        output = LoopOutput(clock, None, partial(_Probe, width=9, tanks=tanks, tank=tank, point=point), _as_sample)
        output._units = _UNITS
        super().__init__(flat_name(scoped_name, "tank"), {"state": output})
        self._subject, self._ros_name = scoped_name, ("", self.name)

    def _state(self) -> dict[str, StateView]:
        if self._slosh is None:
            return {}
        slosh, row = self._slosh
        return {"offset": StateView(slosh.offsets[3 * row :][:3]), "rate": StateView(slosh.rates[3 * row :][:3])}

    def _plant_share(self) -> PlantShare:
        views = self._state().items()
        return PlantShare({key: one for name, view in views for key, one in entries(name, view.values, "xyz").items()})

    def _topics(self, ros: RosNames) -> Iterator[Topic]:
        sizes = {"pressure": 0} | ({"slosh_mass": 0, "displacement": 3} if self._slosh else {})
        return signal_topics(self.outputs["state"], sizes, TANK_SIGNAL, self._subject, ros)


class _Probe(Probe):
    tanks: Propellant
    tank: int
    point: Floats

    @property
    def measure(self) -> Callback:
        return _measure


@Callback
def _measure(scene: Scene, probe: _Probe) -> None:
    row, point = probe.rows[next_row(scene, probe)], probe.point
    row[0] = pressure_of(probe.tanks, probe.tank, probe.tanks.kilograms[probe.tank])
    row[1] = point[MASS]
    row[2] = point[LENGTH]
    copy(point[SHIFT : SPEED + 3], row[3:])


def _as_sample(time: Array, rows: Array) -> ContentsSample:
    return ContentsSample(time, rows[:, 0], rows[:, 1], rows[:, 2], rows[:, 3:6], rows[:, 6:])
