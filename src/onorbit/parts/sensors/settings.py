"""The keys from which each kind of sensor builds its settings: noise, bias and ranges."""

import math
from collections.abc import Sequence
from typing import Annotated, Any, Self, TypeVar

import numpy as np
from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, PositiveFloat, model_validator

from onorbit.base.arrays import Array
from onorbit.base.errors import list_choices
from onorbit.base.keys import KeyProblem, Keys, for_each_axis
from onorbit.base.pose import Vector

MAX_VALUE = 1e12  # keeps squares, as in a covariance, finite
MIN_STEP = 1e-20  # a finer one would round nothing, and dividing by it could overflow

Offset = Annotated[float, Field(ge=-MAX_VALUE, le=MAX_VALUE)]
Size = Annotated[float, Field(ge=0, le=MAX_VALUE)]
Step = Annotated[Size, AfterValidator(lambda step: step if step > MIN_STEP else 0.0)]  # to round to; 0 is none
SensorSettings = TypeVar("SensorSettings", bound=Keys)


def _in_radians(angle: float) -> float:
    if angle > round(math.tau, 2) + 0.005:  # 2π may be written short
        raise KeyProblem(f"{angle:g} is more than 2π", f"Give radians: {angle:g}° is {math.radians(angle):.3g}.")
    return angle


ConeAngle = Annotated[PositiveFloat, AfterValidator(_in_radians)]  # from one side to the other


class NoiseKeys(Keys):
    """SDF's <noise>, in the unit of what is measured. A bare number is `stddev`."""

    model_config = ConfigDict(json_schema_extra={"type": ["object", "number"]})

    mean: Offset = 0.0
    """Of the white noise, in the unit of the reading."""
    stddev: Size = 0.0
    """Of the white noise in each sample, whatever the rate, in the unit of the reading."""
    bias_mean: Offset = 0.0
    """Of a constant bias, which is drawn once and then given a random sign, in the unit of the reading."""
    bias_stddev: Size = 0.0
    """Of that bias, in the unit of the reading."""
    dynamic_bias_stddev: Size = 0.0
    """In the reading's unit per √s. The drift settles at this × √(correlation time / 2)."""
    dynamic_bias_correlation_time: Size = 0.0
    """Of the drift, in s."""
    precision: Step = 0.0
    """The reading is rounded to a multiple of it, in its own unit. 0 is exact."""

    @model_validator(mode="before")
    @classmethod
    def _from_number(cls, given: Any) -> Any:
        return {"stddev": given} if isinstance(given, int | float | str) and not isinstance(given, bool) else given

    @model_validator(mode="after")
    def _check_drift(self) -> Self:
        if self.dynamic_bias_stddev and not self.dynamic_bias_correlation_time:
            mend = "Give it in seconds, or remove `dynamic_bias_stddev`."
            raise KeyProblem("is missing", mend, ["dynamic_bias_correlation_time"])
        return self

    @property
    def _variance(self) -> float:
        """Of what changes from sample to sample: the white noise and the rounding."""
        return self.stddev**2 + self.precision**2 / 12


AxisNoise = Annotated[
    tuple[NoiseKeys, NoiseKeys, NoiseKeys], BeforeValidator(for_each_axis)
]  # one for all, or a list of three
NO_AXIS_NOISE = (NoiseKeys(),) * 3
AxisRange = Annotated[tuple[Size, Size, Size], BeforeValidator(for_each_axis)]  # the most that each axis can read


def saturated(readings: Array, true: Array, *ranges: Vector | None) -> Array:
    """Each range is for three columns. A value beyond its range reads as that range's end, with no noise."""
    if not any(ranges):
        return readings
    most = np.ravel([each or (np.inf,) * 3 for each in ranges])
    return np.where(np.abs(true) < most, readings, true).clip(-most, most)


def covariance(noises: Sequence[NoiseKeys]) -> list[float]:
    """Row by row, as ROS messages have it."""
    return [noise._variance * (row == column) for row, noise in enumerate(noises) for column in range(len(noises))]


def with_bias(settings: SensorSettings, bias: Any) -> SensorSettings:
    """Add the offsets of the key `bias` to the means of the noises that it names.

    `bias` maps each `<name>` of a `<name>_noise` to its offset. A bare offset is for `noise`.
    """
    named = [key.removesuffix("_noise") for key in type(settings).model_fields if key.endswith("_noise")]
    if not isinstance(bias, dict):
        if "noise" not in type(settings).model_fields:
            raise KeyProblem("does not say of what", f"Give a mapping, with some of {', '.join(named)}.")
        return settings.model_copy(update={"noise": _shifted(getattr(settings, "noise"), bias)})  # noqa: B009
    for name in bias.keys() - named:
        raise KeyProblem(f"this sensor has no `{name}_noise`", list_choices(name, named) if named else "Give a number.")
    shifted = {f"{name}_noise": _shifted(getattr(settings, f"{name}_noise"), bias[name]) for name in bias}
    return settings.model_copy(update=shifted)


def _shifted(noise: NoiseKeys | tuple[NoiseKeys, ...], offset: Any) -> Any:
    if isinstance(noise, tuple):
        return tuple(map(_shifted, noise, np.broadcast_to(offset, len(noise)).tolist()))
    if np.ndim(offset):
        raise KeyProblem("is a list, for a noise that is not by axis", "Give one number.")
    return noise.model_copy(update={"mean": noise.mean + offset})
