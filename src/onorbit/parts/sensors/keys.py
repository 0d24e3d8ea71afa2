"""The keys of a model's `sensors` that every kind has. Each kind checks the rest, once its file's keys are known."""

from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict, Field

from onorbit.base.keys import KeyProblem, Keys, as_named_mapping, near_unit_length
from onorbit.base.pose import Quaternion

MIN_RATE, MAX_RATE = 1e-6, 1e9  # Hz

Metres = Annotated[float, Field(ge=-1e9, le=1e9)]


class SensorKeys(Keys):
    model_config = ConfigDict(extra="allow")

    enabled: bool = True
    """False leaves the sensor out."""
    type: str | None = None
    """Its kind. It is needed to add a sensor that the model's file lacks."""
    link: str | None = None
    """The link that carries it. By default it is the file's, or else the canonical link."""
    joint: str | None = None
    """The joint that it is in, in place of a link."""
    position: tuple[Metres, Metres, Metres] | None = None
    """In m, in the frame of the link or joint. By default it is the file's, or else the origin."""
    orientation: Annotated[Quaternion, near_unit_length(1.02)] | None = None
    """As x, y, z, w, in the frame of the link or joint. By default it is the file's, or else no turn."""
    rate: Annotated[float, Field(ge=MIN_RATE, le=MAX_RATE)] | None = None
    """In Hz. By default it is the file's, or else the usual one of its kind, or else the recording's."""
    topic: str | None = None
    """By default it is the file's, or else /<model>/<name>."""
    frame_id: str | None = None
    """Of its messages. By default it is the file's, or else the sensor's name."""


def _spelled_out(given: Any) -> Any:
    if given is None:
        raise KeyProblem("is empty", "Give the sensor's keys, or write false to switch it off.")
    return {"enabled": given} if isinstance(given, bool) or given in ("on", "off") else given


class ModelSensorKeys(Keys):
    sensors: Annotated[
        dict[str, Annotated[SensorKeys, BeforeValidator(_spelled_out, json_schema_input_type=SensorKeys | bool)]],
        BeforeValidator(as_named_mapping),
    ] = Field(default_factory=dict)
    """Sensors to add, or changes to those of the model's file, by name or glob. False switches one off."""
