"""Random directions, points in a ball or a disc, and orientations."""

import math
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from onorbit.base.keys import KeyProblem, for_each_axis
from onorbit.base.pose import Pose, as_unit_quaternion
from onorbit.campaign.planning.dispersions import (
    GAUSS,
    DispersionKeys,
    Number,
    Size,
    Uniforms,
    check_order,
    is_vector,
    needed,
)

Angle = Annotated[float, Field(ge=0, le=math.pi + 1e-4)]  # π may be rounded up


def _components(nominal: Any, count: int, instead: str) -> list[float]:
    if not is_vector(needed(nominal, instead)) or len(nominal) != count:
        raise KeyProblem(f"is not a list of {count} numbers in the scenario", "Choose another `type`.")
    return list(nominal)


def _basis(axis: Any) -> tuple[Any, Any]:
    """Return the unit vector along `axis`, and one at right angles to it."""
    along = np.divide(axis, math.hypot(*axis))
    first = np.cross(along, np.eye(3)[np.argmin(np.abs(along))])
    return along, first / math.hypot(*first)


def _unit_vector(uniform: Uniforms, axis: Any = (0.0, 0.0, 1.0), half_angle: float = math.pi) -> Any:
    """Evenly over the cap around `axis`: by Archimedes, its height is uniform."""
    along, first = _basis(axis)
    tilt, turn = 2 * math.asin(math.sqrt(uniform()) * math.sin(half_angle / 2)), 2 * math.pi * uniform()
    return math.cos(tilt) * along + math.sin(tilt) * (math.cos(turn) * first + math.sin(turn) * np.cross(along, first))


class Direction(DispersionKeys):
    type: Literal["direction"]
    length: Annotated[tuple[Size, Size], BeforeValidator(lambda v: v if isinstance(v, list) else [v, v])] | None = None
    within: Angle | None = None  # of `axis`; None is the whole sphere
    axis: tuple[Number, Number, Number] | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.axis is not None and self.within is None:
            raise KeyProblem("needs `within`", "Give the cone's half angle, or remove it.", ["axis"])
        return self

    def draw(self, uniform: Uniforms, nominal: Any) -> Any:
        low, high = self.length or [math.hypot(*_components(nominal, 3, ", or give `length`"))] * 2
        if self.length is None and high == 0:
            raise KeyProblem("is zero in the scenario, so it has no length to keep", "Give `length`.")
        length = low + (high - low) * uniform()
        if self.within is None:
            return (length * _unit_vector(uniform)).tolist()
        if not any(axis := self.axis or _components(nominal, 3, ", or give `axis`")):
            raise KeyProblem("has no direction for the cone to lie around", "Give an `axis` that is not zero.")
        return (length * _unit_vector(uniform, axis, self.within)).tolist()


class Ball(DispersionKeys):
    type: Literal["ball"]
    radius: Size

    def draw(self, uniform: Uniforms, nominal: Any) -> Any:
        return (_components(nominal, 3, "") + self.radius * uniform() ** (1 / 3) * _unit_vector(uniform)).tolist()


class Disc(DispersionKeys):
    type: Literal["disc"]
    radius: Size
    axis: tuple[Number, Number, Number]  # at right angles to the disc
    along: tuple[Number, Number] | None = None  # the range of the component along the axis, in place of the nominal

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not any(self.axis):
            raise KeyProblem("has no direction", "Give a vector that is not zero.", ["axis"])
        if self.along:
            check_order(*self.along, "along")
        return self

    def draw(self, uniform: Uniforms, nominal: Any) -> Any:
        (axis, first), center = _basis(self.axis), np.array(_components(nominal, 3, ""), float)
        radius, turn = self.radius * math.sqrt(uniform()), 2 * math.pi * uniform()
        if self.along:
            center += (self.along[0] + (self.along[1] - self.along[0]) * uniform() - center @ axis) * axis
        return (center + radius * (math.cos(turn) * first + math.sin(turn) * np.cross(axis, first))).tolist()


class Orientation(DispersionKeys):
    type: Literal["orientation"]
    within: Angle | None = None
    sigma: Angle | None = None  # about each axis
    about_each_axis: Annotated[tuple[Angle, Angle, Angle], BeforeValidator(for_each_axis)] | None = None  # at most

    @model_validator(mode="after")
    def _check(self) -> Self:
        given = [key for key in ("within", "sigma", "about_each_axis") if getattr(self, key) is not None]
        if len(given) > 1:
            raise KeyProblem(f"cannot go with `{given[0]}`", "Keep one.", [given[1]])
        return self

    def draw(self, uniform: Uniforms, nominal: Any) -> Any:
        if self.sigma is not None:
            vector = np.array([GAUSS.inv_cdf(uniform()) for _ in range(3)])
            angle, axis = self.sigma * math.hypot(*vector), vector / math.hypot(*vector)
        elif self.about_each_axis is not None:
            vector = np.array([most * (2 * uniform() - 1) for most in self.about_each_axis])
            angle, axis = math.hypot(*vector), vector / (math.hypot(*vector) or 1.0)
        else:
            angle, axis = _even_angle(uniform, math.pi if self.within is None else self.within), _unit_vector(uniform)
        turn = as_unit_quaternion([*(math.sin(angle / 2) * axis), math.cos(angle / 2)])
        if self.sigma is None and self.within is None and self.about_each_axis is None:
            return list(turn)
        start = Pose(orientation=as_unit_quaternion(_components(nominal, 4, "")))
        return list((start @ Pose(orientation=turn)).orientation)


def _even_angle(uniform: Uniforms, largest: float) -> float:
    """Orientations that are spread evenly have angles whose density goes as sin²(θ/2). A third or more are kept."""
    while True:
        angle = largest * uniform()
        if uniform() * math.sin(largest / 2) ** 2 <= math.sin(angle / 2) ** 2:
            return angle
