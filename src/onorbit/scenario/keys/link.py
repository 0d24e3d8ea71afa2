"""The key `links` of a model's entry, which changes masses and inertias without touching the model's file."""

from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from onorbit.base.keys import KeyProblem, Keys, for_each_axis

_Positive = Annotated[float, Field(gt=0, le=1e15)]
_Number = Annotated[float, Field(ge=-1e15, le=1e15)]


class LinkKeys(Keys):
    mass: _Positive | None = None
    """In kg. The inertia follows in proportion, unless it is given."""
    mass_scale: _Positive = 1.0
    """A factor on both the mass and the inertia."""
    center: tuple[_Number, _Number, _Number] | None = None
    """The centre of mass, in m in the link's frame."""
    inertia: tuple[_Number, ...] | None = None
    """ixx, iyy, izz and optionally ixy, ixz, iyz, in kg·m² about the centre of mass and in the link's axes."""
    inertia_scale: Annotated[tuple[_Positive, _Positive, _Positive], BeforeValidator(for_each_axis)] = (1.0, 1.0, 1.0)
    """A factor on the inertia alone: one number, or one for each axis's moment."""

    @model_validator(mode="after")
    def _check_inertia(self) -> Self:
        if self.inertia is not None and len(self.inertia) not in (3, 6):
            mend = "Give ixx, iyy and izz, and then ixy, ixz and iyz if there are any."
            raise KeyProblem(f"has {len(self.inertia)} values", mend, ["inertia"])
        if self.inertia is not None and min(self.inertia[:3]) <= 0:
            raise KeyProblem("has a moment that is not positive", "The first three are ixx, iyy and izz.", ["inertia"])
        return self
