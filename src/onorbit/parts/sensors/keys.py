"""The keys of a model's `sensors` that every kind has. Each kind checks the rest, once its file's keys are known."""

import math
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field

from onorbit.base.keys import KeyProblem, Keys, as_named_mapping, near_unit_length
from onorbit.base.pose import Quaternion
from onorbit.parts.sensors.settings import Offset, Size

MIN_RATE, MAX_RATE = 1e-6, 1e9  # Hz

Metres = Annotated[float, Field(ge=-1e9, le=1e9)]
Bias = Offset | tuple[Offset, Offset, Offset]

MAX_MISALIGNMENT = 0.5  # rad


def _in_order(outage: tuple[float, float]) -> tuple[float, float]:
    if outage[1] <= outage[0]:
        raise KeyProblem("does not end after it starts", "Give [start, end], in s.")
    return outage


def _small_turn(turn: tuple[float, float, float]) -> tuple[float, float, float]:
    if math.hypot(*turn) > MAX_MISALIGNMENT:
        raise KeyProblem(f"is more than {MAX_MISALIGNMENT} rad", "Give radians: 1° is 0.0175.")
    return turn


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
    hold: bool = False
    """Whether `read()` gives the last sample at its `rate`, and no fresh one. Latency and dropouts imply it."""
    latency: Size = 0.0
    """From a measurement to its arrival, in s."""
    dropout_probability: Annotated[float, Field(ge=0, lt=1)] = 0.0
    """The share of its samples that never arrive."""
    dropout_duration: Size = 0.0
    """How long each dropout lasts, in s. By default it takes one sample."""
    outages: Annotated[tuple[Annotated[tuple[Size, Size], AfterValidator(_in_order)], ...], Field(max_length=1000)] = ()
    """Pairs of a start and an end, in s, between which it measures nothing."""
    bias: Bias | dict[str, Bias] | None = None
    """An offset in the reading's unit, for each `<name>` that has a `<name>_noise`. A bare one goes with `noise`."""
    misalignment: Annotated[tuple[Offset, Offset, Offset], AfterValidator(_small_turn)] = (0.0, 0.0, 0.0)
    """How far it is truly turned from its `orientation`: a rotation vector in its own axes, in rad."""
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
