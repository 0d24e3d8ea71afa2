"""The parts of which a kind of sensor makes its settings."""

from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from onorbit.base.section import KeyProblem, Section, for_each_axis

__all__ = ["NO_AXIS_NOISE", "AxisNoise", "KeyProblem", "Noise", "Section", "Size", "Step"]

MAX_VALUE = 1e12  # keeps squares, as in a covariance, finite
MIN_STEP = 1e-20  # a finer one would round nothing, and dividing by it could overflow

Offset = Annotated[float, Field(ge=-MAX_VALUE, le=MAX_VALUE)]
Size = Annotated[float, Field(ge=0, le=MAX_VALUE)]
Step = Annotated[Size, AfterValidator(lambda step: step if step > MIN_STEP else 0.0)]  # to round to; 0 is none


class Noise(Section):
    """SDF's <noise>, in the unit of what is measured. A bare number is `stddev`."""

    mean: Offset = 0.0
    stddev: Size = 0.0  # of each sample, whatever the rate
    bias_mean: Offset = 0.0  # the bias is drawn once, and then given a random sign
    bias_stddev: Size = 0.0
    dynamic_bias_stddev: Size = 0.0  # per √s: the drift settles at this × √(correlation time / 2)
    dynamic_bias_correlation_time: Size = 0.0  # s
    precision: Step = 0.0  # readings are rounded to a multiple of it

    @model_validator(mode="before")
    @classmethod
    def _from_number(cls, given: Any) -> Any:
        return {"stddev": given} if isinstance(given, int | float) and not isinstance(given, bool) else given

    @model_validator(mode="after")
    def _check_drift(self) -> Self:
        if self.dynamic_bias_stddev and not self.dynamic_bias_correlation_time:
            mend = "Give it in seconds, or remove `dynamic_bias_stddev`."
            raise KeyProblem("is missing", mend, ["dynamic_bias_correlation_time"])
        return self

    @property
    def variance(self) -> float:
        """Of what changes from sample to sample: the white noise and the rounding."""
        return self.stddev**2 + self.precision**2 / 12


AxisNoise = Annotated[tuple[Noise, Noise, Noise], BeforeValidator(for_each_axis)]  # one for all, or a list of three
NO_AXIS_NOISE = (Noise(),) * 3
