"""The distributions that a sweep draws from.

Each turns uniform numbers into a value by a formula of its own, so draws do not change with NumPy's samplers.
"""

import itertools
import math
from collections.abc import Callable
from statistics import NormalDist
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from onorbit.base.keys import KeyProblem, Keys

Uniforms = Callable[[], float]  # each call gives a number between 0 and 1, and never either

LARGEST = 1e30
Number = Annotated[float, Field(ge=-LARGEST, le=LARGEST)]
Size = Annotated[float, Field(ge=0, le=LARGEST)]
Numbers = Number | Annotated[tuple[Number, ...], Field(min_length=1)]
Sizes = Size | Annotated[tuple[Size, ...], Field(min_length=1)]

GAUSS = NormalDist()


class DispersionKeys(Keys):
    def draw(self, uniform: Uniforms, nominal: Any) -> Any:
        """Return plain data. `nominal` is the scenario's value or None, and a misfit raises KeyProblem."""
        raise NotImplementedError


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def is_vector(value: Any) -> bool:
    return isinstance(value, list | tuple) and bool(value) and all(map(is_number, value))


def needed(nominal: Any, instead: str) -> Any:
    if not (is_number(nominal) or is_vector(nominal)):
        mend = f"Check the key's spelling, give it a value in the scenario or under `set`{instead}."
        raise KeyProblem("has no number in the scenario to vary about", mend)
    return nominal


def _each(formula: Callable[..., float], *arguments: Any) -> Any:
    """Apply a formula to numbers, or to each component where any of them is a list."""
    lengths = sorted({len(one) for one in arguments if is_vector(one)})
    if len(lengths) > 1:
        cause = f"mixes lists of {lengths[0]} and {lengths[1]} values"
        raise KeyProblem(cause, "Give one number for all of the key's components, or one for each.")
    if not lengths:
        return formula(*arguments)
    return [formula(*(one[index] if is_vector(one) else one for one in arguments)) for index in range(lengths[0])]


class _Componentwise(DispersionKeys):
    """A list's components are drawn independently."""

    mode: Literal["absolute", "offset", "relative"] = "absolute"

    def _placed(self, formula: Callable[..., float], nominal: Any, *arguments: Any) -> Any:
        if self.mode == "absolute":
            return _each(lambda _, *own: formula(*own), nominal if is_vector(nominal) else 0, *arguments)
        if self.mode == "offset":
            return _each(lambda base, *own: base + formula(*own), needed(nominal, ""), *arguments)
        if not np.any(needed(nominal, "")):
            raise KeyProblem("is zero in the scenario, so no fraction of it varies", "Use `mode: offset`.")
        return _each(lambda base, *own: base * (1 + formula(*own)), nominal, *arguments)

    def _center(self, given: Any, nominal: Any, instead: str) -> Any:
        return given if given is not None else needed(nominal, instead) if self.mode == "absolute" else 0.0


def check_order(low: Any, high: Any, key: str) -> None:
    if np.any(_each(lambda first, second: first > second, low, high)):
        raise KeyProblem("is out of order", "Put the values from lowest to highest.", [key])


class Normal(_Componentwise):
    type: Literal["normal"]
    sigma: Sizes
    mean: Numbers | None = None
    truncate: Annotated[float, Field(gt=0)] | None = None  # in sigmas

    def draw(self, uniform: Uniforms, nominal: Any) -> Any:
        tail = GAUSS.cdf(-self.truncate) if self.truncate else 0.0

        def formula(mean: float, sigma: float) -> float:
            return mean + sigma * GAUSS.inv_cdf(tail + (1 - 2 * tail) * uniform())

        return self._placed(formula, nominal, self._center(self.mean, nominal, ", or give `mean`"), self.sigma)


class Uniform(_Componentwise):
    type: Literal["uniform"]
    low: Numbers | None = None
    high: Numbers | None = None
    within: Sizes | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.low is None) == (self.high is None) == (self.within is not None):
            raise KeyProblem("has no clear range", "Give `low` and `high`, or else `within`.")
        if self.within is None:
            check_order(self.low, self.high, "high")
        return self

    def draw(self, uniform: Uniforms, nominal: Any) -> Any:
        if self.within is None:
            return self._placed(lambda low, high: low + (high - low) * uniform(), nominal, self.low, self.high)
        center = self._center(None, nominal, ", or give `low` and `high`")
        return self._placed(lambda middle, half: middle + half * (2 * uniform() - 1), nominal, center, self.within)


class Triangular(_Componentwise):
    type: Literal["triangular"]
    low: Numbers
    peak: Numbers
    high: Numbers

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_order(self.low, self.peak, "peak")
        check_order(self.peak, self.high, "high")
        return self

    def draw(self, uniform: Uniforms, nominal: Any) -> Any:
        def formula(low: float, peak: float, high: float) -> float:
            share, width = uniform(), high - low
            if share * width < peak - low:
                return low + math.sqrt(share * width * (peak - low))
            return high - math.sqrt((1 - share) * width * (high - peak))

        return self._placed(formula, nominal, self.low, self.peak, self.high)


class LogUniform(DispersionKeys):
    type: Literal["log_uniform"]
    low: Annotated[float, Field(ge=1 / LARGEST, le=LARGEST)]
    high: Number

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_order(self.low, self.high, "high")
        return self

    def draw(self, uniform: Uniforms, nominal: Any) -> Any:
        return _each(lambda _: self.low * (self.high / self.low) ** uniform(), nominal if is_vector(nominal) else 0)


class LogNormal(DispersionKeys):
    type: Literal["log_normal"]
    sigma: Annotated[float, Field(ge=0, le=20)]  # of the natural logarithm
    median: Numbers | None = None

    def draw(self, uniform: Uniforms, nominal: Any) -> Any:
        median = needed(nominal, ", or give `median`") if self.median is None else self.median
        shape = nominal if is_vector(nominal) else 0
        return _each(lambda middle, _: middle * math.exp(self.sigma * GAUSS.inv_cdf(uniform())), median, shape)


class Integer(DispersionKeys):
    type: Literal["integer"]
    low: Annotated[int, Field(ge=-(2**50), le=2**50)]
    high: Annotated[int, Field(ge=-(2**50), le=2**50)]  # included

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_order(self.low, self.high, "high")
        return self

    def draw(self, uniform: Uniforms, nominal: Any) -> Any:
        count = self.high - self.low + 1
        return _each(lambda _: self.low + int(count * uniform()), nominal if is_vector(nominal) else 0)


class Choice(DispersionKeys):
    type: Literal["choice"]
    values: Annotated[tuple[Any, ...], Field(min_length=1)]
    weights: tuple[Size, ...] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.weights is not None and (len(self.weights) != len(self.values) or not any(self.weights)):
            raise KeyProblem("do not fit the values", "Give one weight for each value, not all zero.", ["weights"])
        return self

    def draw(self, uniform: Uniforms, nominal: Any) -> Any:
        edges = list(itertools.accumulate(self.weights or [1.0] * len(self.values)))
        point = uniform() * edges[-1]
        return next(value for value, edge in zip(self.values, edges, strict=True) if point <= edge)
