"""A joint's encoder."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.errors import InputError
from onorbit.base.keys import Keys
from onorbit.parts.kind import DeviceContext
from onorbit.parts.outputs import LoopOutput, joint_units
from onorbit.parts.sensors.sdf_settings import SdfSensor
from onorbit.parts.sensors.sensor import SensorDevice, SensorKind, SensorSpec
from onorbit.parts.sensors.settings import NoiseKeys, Step
from onorbit.parts.servos.probes import joint_probe
from onorbit.parts.topics import (
    JOINT_STATE,
    Fields,
    RosNames,
    Topic,
    joint_constants,
)


class EncoderKeys(Keys):
    side: Literal["link", "motor"] = "link"
    """Which side of the joint's drive it is on. On the motor's it reads that shaft, which turns the faster."""
    resolution: Step = 0.0
    """One count, in rad or m. 0 is exact."""
    position_noise: NoiseKeys = NoiseKeys()
    """In rad or m, added before rounding."""
    velocity_noise: NoiseKeys = NoiseKeys()
    """In rad/s or m/s."""
    joint_name: str | None = None
    """What its messages call a joint of one axis. By default it is the name in /joint_states."""


@dataclass(frozen=True)
class EncoderSample:
    """Values are floats, or arrays for a joint with several coordinates."""

    time: float
    position: Any
    velocity: Any


class Encoder(SensorDevice):
    def __init__(self, spec: SensorSpec[EncoderKeys], context: DeviceContext) -> None:
        joint, settings = context.mechanism.joints.get(spec.joint or ""), spec.settings
        if joint is None or joint.kind in ("ball", "floating"):
            cause = f"joint '{spec.joint}' has no slide or hinge to count"
            raise InputError(cause, spec.where, "Put the encoder on a revolute or prismatic joint.")
        coordinates = [context.mechanism.coordinates[row] for row in joint.coordinates]
        self._coordinates = tuple(coordinate.name for coordinate in coordinates)
        self._gear_ratio = 1.0
        if settings.side == "motor":
            if not (drive := coordinates[0].axis.drive):
                raise InputError(f"joint '{spec.joint}' has no motor's side", spec.where, "Give it one of `drives`.")
            self._gear_ratio, (dof, at) = drive.gear_ratio, coordinates[0].driven
            coordinates = [replace(coordinates[0], dof=dof, position_index=at)]
        counted = settings.position_noise
        if settings.resolution:
            counted = counted.model_copy(update={"precision": settings.resolution})
        self._noisy = spec.stream.channels([counted] * len(coordinates) + [settings.velocity_noise] * len(coordinates))
        output = LoopOutput(context.clock, spec.rate, partial(joint_probe, coordinates), self._convert)
        output._units = joint_units("rad" if settings.side == "motor" else one.unit for one in coordinates)
        super().__init__(spec, {"joint": output})

    def _convert(self, time: Any, rows: Array) -> EncoderSample:
        count = len(self._coordinates)
        read = self._noisy(time, self._gear_ratio * rows[:, : 2 * count])
        return EncoderSample(time, *(read.T if count == 1 else np.hsplit(read, 2)))

    def _topics(self, ros: RosNames) -> Iterator[Topic]:
        joints, fields = [ros.joints[name] for name in self._coordinates], ("position", "velocity")
        if self._spec.settings.joint_name and len(joints) == 1:
            joints = [self._spec.settings.joint_name]

        def values(batch: EncoderSample) -> Fields:
            return {key: np.reshape(getattr(batch, key), (-1, len(joints))) for key in fields}

        topic = self._topic("", JOINT_STATE, "encoder", values, **joint_constants(joints, fields))
        yield replace(topic, subjects=self._coordinates)


def _from_sdf(sdf: SdfSensor) -> dict[str, Any]:
    noises = {f"{name}_noise": sdf.noise(f"encoder/{name}/noise") for name in ("position", "velocity")}
    return {
        "resolution": sdf.number("encoder/resolution"),
        "joint_name": sdf.text("encoder/onorbit:joint_name"),
        **noises,
    }


ENCODER = SensorKind(EncoderKeys, _from_sdf, Encoder, on_joint=True, has_axes=False)
