"""The pressure and impulse that plumes put on a set of links, as an output and as a model's device."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.block import Ints
from onorbit.base.kernel import Callback
from onorbit.forces.plume.load import Plumes
from onorbit.model.description import SCOPE
from onorbit.parts.device import Device
from onorbit.parts.outputs import LoopOutput
from onorbit.parts.topics import NUMBER, PLUME_SIGNAL, RosNames, Topic, signal_fields
from onorbit.physics.clock import Clock
from onorbit.physics.probe import Probe, next_row
from onorbit.physics.scene import Scene

UNITS = {"pressure": "Pa", "peak_pressure": "Pa", "impulse": "N·s"}


@dataclass(frozen=True)
class PlumeSample:
    time: Array
    pressure: Array  # the highest on any of its surfaces, within the last step
    peak_pressure: Array  # the highest since time 0
    impulse: Array  # since time 0: the integral of the force's size, summed over the links


class PlumeProbe(Probe):
    plumes: Plumes
    entries: Ints  # of its `bodies`

    @property
    def measure(self) -> Callback:
        return _measure


@Callback
def _measure(scene: Scene, probe: PlumeProbe) -> None:
    plumes, pressure, peak, impulse = probe.plumes, 0.0, 0.0, 0.0
    for entry in probe.entries:
        pressure, peak = max(pressure, plumes.pressure[entry]), max(peak, plumes.peak_pressure[entry])
        impulse += plumes.impulse[entry]
    row = probe.rows[next_row(scene, probe)]
    row[0], row[1], row[2] = pressure, peak, impulse


def impingement_on(clock: Clock, plumes: Plumes, bodies: Ints) -> LoopOutput[PlumeSample]:
    entries = np.flatnonzero(np.isin(plumes.bodies, bodies))
    output = LoopOutput(clock, None, partial(PlumeProbe, width=3, plumes=plumes, entries=entries), _as_sample)
    output._units = UNITS
    return output


def _as_sample(time: Array, rows: Array) -> PlumeSample:
    return PlumeSample(time, *rows.T)


class Impingement(Device):
    """What all plumes, its own too, do to one model."""

    def __init__(self, model: str, output: LoopOutput[PlumeSample]) -> None:
        super().__init__(f"{model}{SCOPE}plume", {"state": output})
        self._model, self._ros_name = model, ("", f"{model}/plume")

    def _topics(self, ros: RosNames) -> Iterator[Topic]:
        for field in ("peak_pressure", "impulse"):
            yield Topic(
                f"{ros.prefix}/{field}",
                NUMBER,
                PLUME_SIGNAL,
                partial(signal_fields, field),
                subjects=(f"{self._model}.{field}",),
                source=self.outputs["state"],
                unit=UNITS[field],
            )
