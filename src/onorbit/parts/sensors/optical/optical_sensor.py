"""What lidars and cameras have in common."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from onorbit.base.keys import Keys
from onorbit.parts.kind import DeviceContext
from onorbit.parts.outputs import Output
from onorbit.parts.sensors.optical.scenery import Scenery
from onorbit.parts.sensors.sensor import SensorDevice, SensorSpec
from onorbit.parts.sensors.settings import NoiseKeys
from onorbit.parts.topics import (
    Topic,
)

MAX_DISTANCE = 1e12  # m

Distance = Annotated[float, Field(ge=0, le=MAX_DISTANCE)]


class OpticalKeys(Keys):
    record: bool = True
    """Whether it is recorded. One from a model's file starts with false, as it may write a great deal."""


class OpticalSensor(SensorDevice):
    def __init__(self, spec: SensorSpec[Any], context: DeviceContext, outputs: Mapping[str, Output[Any]]) -> None:
        super().__init__(spec, outputs)
        self._scenery, self._clock = Scenery.of(context), context.clock
        if not spec.settings.record:
            unless = "unless the scenario gives it `record: true` or names its topic"
            context.notes.add("info", f"'{spec.scoped_name}' is not recorded {unless}", spec.where)

    def _disturb(
        self, distances: NDArray[np.float32], noise: NoiseKeys, near: float, far: float, step: float = 0
    ) -> None:
        """Add noise and round to `step`, in place. A reading stays within range, as in Gazebo, and a miss a miss."""
        if noise == NoiseKeys() and not step:
            return
        is_hit = distances < np.inf
        found = distances[is_hit]
        self._spec.stream.add_to_frame(noise, self._clock.time, found)
        distances[is_hit] = (np.rint(found / step) * step if step > 1e-9 else found).clip(near, far)

    def _optical_topic(
        self,
        output: str,
        name: str,
        message: str,
        quantity: str,
        values: Any,
        constants: Mapping[str, Any],
        is_wanted: bool,
    ) -> Topic:
        topic = self._topic("", f"sensor_msgs/msg/{message}", quantity, values, **constants)
        is_recorded = is_wanted and self._spec.settings.record
        return replace(topic, name=name, source=self.outputs[output], recorded_by_default=is_recorded, sensor_qos=True)


def points_along(rays: NDArray[np.float32], distances: NDArray[np.float32]) -> NDArray[np.float32]:
    return rays * np.where(distances < np.inf, distances, np.float32(np.nan))[..., None]
