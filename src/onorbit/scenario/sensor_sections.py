"""The keys of a model's `sensors` that every kind has. Each kind checks the rest, once its file's keys are known."""

from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict, Field

from onorbit.base.pose import Quaternion
from onorbit.base.section import KeyProblem, Section, near_unit_length

MIN_RATE, MAX_RATE = 1e-6, 1e9  # Hz

Metres = Annotated[float, Field(ge=-1e9, le=1e9)]


class SensorSection(Section):
    model_config = ConfigDict(extra="allow")

    enabled: bool = True
    type: str | None = None
    link: str | None = None
    joint: str | None = None
    position: tuple[Metres, Metres, Metres] | None = None  # in the frame of the link or joint
    orientation: Annotated[Quaternion, near_unit_length(1.02)] | None = None  # two digits are enough
    rate: Annotated[float, Field(ge=MIN_RATE, le=MAX_RATE)] | None = None
    topic: str | None = None
    frame_id: str | None = None


def _spelled_out(given: Any) -> Any:
    if given is None:
        raise KeyProblem("is empty", "Give the sensor's keys, or write false to switch it off.")
    return {"enabled": given} if isinstance(given, bool) or given in ("on", "off") else given


class SensorKeys(Section):
    sensors: Annotated[
        dict[str, Annotated[SensorSection, BeforeValidator(_spelled_out)]],
        BeforeValidator(lambda given: {} if given is None else given),
    ] = Field(default_factory=dict)
