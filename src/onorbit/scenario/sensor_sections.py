"""The keys of a model's `sensors` that every kind has. Each kind checks the rest, once its file's keys are known."""

import math
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, ConfigDict, Field, model_validator

from onorbit.base.section import KeyProblem, Section

MIN_RATE, MAX_RATE = 1e-6, 1e9  # Hz
UNIT_TOLERANCE = 0.02  # a quaternion typed with two digits is this near to length 1

Metres = Annotated[float, Field(ge=-1e9, le=1e9)]


class SensorSection(Section):
    model_config = ConfigDict(extra="allow")

    enabled: bool = True
    type: str | None = None
    link: str | None = None
    joint: str | None = None
    position: tuple[Metres, Metres, Metres] | None = None  # in the frame of the link or joint
    orientation: tuple[float, float, float, float] | None = None
    rate: Annotated[float, Field(ge=MIN_RATE, le=MAX_RATE)] | None = None
    topic: str | None = None
    frame_id: str | None = None

    @model_validator(mode="after")
    def _check_orientation(self) -> Self:
        if self.orientation and abs(math.hypot(*self.orientation) - 1) > UNIT_TOLERANCE:
            raise KeyProblem("is not a rotation", "Give a unit quaternion as x, y, z, w.", ["orientation"])
        return self


def _spelled_out(given: Any) -> Any:
    if given is None:
        raise KeyProblem("is empty", "Give the sensor's keys, or write false to switch it off.")
    return {"enabled": given} if isinstance(given, bool) or given in ("on", "off") else given


class SensorKeys(Section):
    sensors: Annotated[
        dict[str, Annotated[SensorSection, BeforeValidator(_spelled_out)]],
        BeforeValidator(lambda given: {} if given is None else given),
    ] = Field(default_factory=dict)
