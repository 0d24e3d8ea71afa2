"""All that is needed to write a force, actuator, sensor, controller or atmosphere. See docs/guides/extending.md."""

from onorbit.base.keys import KeyProblem
from onorbit.custom.bases import Actuator, Atmosphere, Controller, Force, Keys, Part, Sensor
from onorbit.custom.handles import FrameHandle, JointHandle, Signal, StateHandle
from onorbit.custom.setup import Setup
from onorbit.parts.sensors.settings import NoiseKeys as Noise

__all__ = [
    "Actuator",
    "Atmosphere",
    "Controller",
    "Force",
    "FrameHandle",
    "JointHandle",
    "KeyProblem",
    "Keys",
    "Noise",
    "Part",
    "Sensor",
    "Setup",
    "Signal",
    "StateHandle",
]
