"""Every kind of sensor, by its `type`. A new kind is one file and one line here."""

import importlib

from onorbit.devices.sensors.optical.registry import RAY_SENSORS
from onorbit.devices.sensors.sensor import SensorKind

SENSORS: dict[str, str] = {
    "imu": "imu:IMU",
    "gps": "gps:GPS",
    "navsat": "gps:GPS",
    "star_tracker": "star_tracker:STAR_TRACKER",
    "force_torque": "force_torque:FORCE_TORQUE",
    "contact": "contact:CONTACT",
    "encoder": "encoder:ENCODER",
    **RAY_SENSORS,
}


def load_kind(sensor_type: str) -> SensorKind:
    module, _, name = SENSORS[sensor_type].partition(":")
    kind: SensorKind = getattr(importlib.import_module(f"{__package__}.{module}"), name)
    return kind
