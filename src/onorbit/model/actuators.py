"""The thrusters, wheels and servos that a model's file declares."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Actuators:
    pass
