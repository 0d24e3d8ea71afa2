"""Finds the sensor that a controller's key names."""

from typing import TypeVar

from onorbit.base.errors import list_choices
from onorbit.base.keys import KeyProblem
from onorbit.model.description import SCOPE
from onorbit.parts.kind import DeviceContext
from onorbit.parts.sensors.sensor import SensorDevice

Sensor = TypeVar("Sensor", bound=SensorDevice)


def find_sensor(parts: DeviceContext, kind: type[Sensor], what: str, name: str, model: str) -> Sensor:
    """`name` is the device's, the sensor's scoped name, or its name within `model`."""
    sensors = [device for device in parts.devices.values() if isinstance(device, kind)]
    for sensor in sensors:
        if name == sensor.name or sensor._scoped_name in (name, f"{model}{SCOPE}{name}"):
            return sensor
    mend = list_choices(f"{model}{SCOPE}{name}", [sensor._scoped_name for sensor in sensors])
    raise KeyProblem(f"there is no {what} '{name}'", mend)
