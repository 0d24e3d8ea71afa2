"""A joint's encoder."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onorbit.base.block import IntRows
from onorbit.base.errors import InputError
from onorbit.base.kernel import Callback
from onorbit.devices.context import DeviceContext
from onorbit.devices.device import LoopOutput
from onorbit.devices.sensors.sdf_settings import SdfSensor
from onorbit.devices.sensors.sensor import SensorDevice, SensorKind, SensorSpec
from onorbit.devices.sensors.settings import Noise, Section, Step
from onorbit.physics.probe import Probe, next_row
from onorbit.physics.scene import Scene


class EncoderSettings(Section):
    resolution: Step = 0.0  # rad or m in one count; 0 is exact
    position_noise: Noise = Noise()
    velocity_noise: Noise = Noise()


@dataclass(frozen=True)
class EncoderSample:
    """Values are floats, or arrays for a joint with several coordinates."""

    time: float
    position: Any
    velocity: Any


class JointProbe(Probe):
    coordinates: IntRows  # (position index, dof)

    @property
    def measure(self) -> Callback:
        return _measure


class Encoder(SensorDevice):
    def __init__(self, spec: SensorSpec[EncoderSettings], context: DeviceContext) -> None:
        joint, settings = context.mechanism.joints.get(spec.joint or ""), spec.settings
        if joint is None or joint.kind in ("ball", "floating"):
            cause = f"joint '{spec.joint}' has no slide or hinge to count"
            raise InputError(cause, spec.where, "Put the encoder on a revolute or prismatic joint.")
        coordinates = [context.mechanism.coordinates[row] for row in joint.coordinates]
        self.coordinates = tuple(coordinate.name for coordinate in coordinates)
        counted = settings.position_noise
        if settings.resolution:
            counted = counted.model_copy(update={"precision": settings.resolution})
        self._noisy = spec.stream.channels([counted, settings.velocity_noise] * len(coordinates))
        places = np.array([(coordinate.position_index, coordinate.dof) for coordinate in coordinates], np.int64)

        def make_probe() -> JointProbe:
            return JointProbe(width=places.size, coordinates=places)

        super().__init__(spec, {"joint": LoopOutput(context.clock, spec.rate, make_probe, self._convert)})

    def _convert(self, time: Any, rows: NDArray[np.float64]) -> EncoderSample:
        read = self._noisy(time, rows)
        return EncoderSample(time, *(read.T if len(self.coordinates) == 1 else (read[:, ::2], read[:, 1::2])))


@Callback
def _measure(scene: Scene, probe: JointProbe) -> None:
    row = probe.rows[next_row(scene, probe)]
    for index in range(len(probe.coordinates)):
        row[2 * index] = scene.dofs.position[probe.coordinates[index, 0]]
        row[2 * index + 1] = scene.dofs.velocity[probe.coordinates[index, 1]]


def _from_sdf(sdf: SdfSensor) -> dict[str, Any]:
    noises = {f"{name}_noise": sdf.noise(f"encoder/{name}/noise") for name in ("position", "velocity")}
    return {"resolution": sdf.number("encoder/resolution"), **noises}


ENCODER = SensorKind(EncoderSettings, _from_sdf, Encoder, on_joint=True)
