"""The keys of the base controllers."""

import math
from typing import Literal, Self

from pydantic import model_validator

from onorbit.base.section import KeyProblem, Section
from onorbit.control.standard.arm.keys import AXES, Axes
from onorbit.control.standard.controller import ControllerKeys
from onorbit.control.standard.target_keys import LARGEST, Amount, Positive, TargetKeys, Triple


class DampingGainKeys(Section):
    """One that is left out keeps its value."""

    bandwidth: Positive | None = None  # rad/s
    max_torque: Positive | None = None


class AttitudeGainKeys(DampingGainKeys):
    damping_ratio: Positive | None = None
    integral: Amount | None = None  # 1/s


class FlightGainKeys(AttitudeGainKeys):
    position_bandwidth: Positive | None = None  # rad/s
    max_force: Positive | None = None


class FacingKeys(Section):
    frame: str
    axis: Triple = (1.0, 0.0, 0.0)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if math.hypot(*self.axis) < 1 / LARGEST:
            raise KeyProblem("has no direction", "Give the axis to point, as in [1, 0, 0].", ["axis"])
        return self


class BaseKeys(ControllerKeys):
    torque_from: Literal["wheels", "thrusters"] | None = None
    unloading: Amount = 0.0  # 1/s
    detects_faults: bool = True


class RateDampingKeys(BaseKeys):
    frame: str = "world"
    gains: DampingGainKeys | None = None


class PilotKeys(BaseKeys):
    link: str | None = None
    feed_forward: bool = True
    target: TargetKeys | None = None
    facing: FacingKeys | Literal[False] | None = None


class AttitudeKeys(PilotKeys):
    controlled: Axes = AXES[3:]
    gains: AttitudeGainKeys | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if set(self.controlled) & set(AXES[:3]):
            raise KeyProblem("has a position's axis", "Give rx, ry or rz, or use `type: flight`.", ["controlled"])
        return self


class FlightKeys(PilotKeys):
    point: Triple = (0.0, 0.0, 0.0)
    controlled: Axes = AXES
    gains: FlightGainKeys | None = None
