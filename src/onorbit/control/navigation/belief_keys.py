"""The keys with which a controller is told what to believe in place of the truth."""

from typing import Annotated, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from onorbit.base.arrays import Array
from onorbit.base.keys import KeyProblem, Keys, as_list
from onorbit.control.values import Number, Positive, Triple

MAX_SOURCES = 8

Names = Annotated[tuple[str, ...], BeforeValidator(as_list), Field(min_length=1, max_length=MAX_SOURCES)]


def inertia_tensor(values: tuple[float, ...], key: str = "inertia") -> Array:
    if len(values) not in (3, 6):
        mend = "Give ixx, iyy and izz, and then ixy, ixz and iyz if there are any."
        raise KeyProblem(f"has {len(values)} values", mend, [key])
    xx, yy, zz, xy, xz, yz = (*values, 0.0, 0.0, 0.0)[:6]
    tensor = np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])
    if np.linalg.eigvalsh(tensor)[0] <= 1e-9 * np.trace(np.abs(tensor)):
        raise KeyProblem("has a principal moment that is not positive", "The first three are ixx, iyy and izz.", [key])
    return tensor


class AssumedKeys(Keys):
    mass: Positive
    """In kg."""
    inertia: tuple[Number, ...]
    """ixx, iyy, izz and optionally ixy, ixz, iyz, in kg·m² about the centre of mass and in the link's axes."""
    center: Triple = (0.0, 0.0, 0.0)
    """The centre of mass, in m in the link's frame. For a model, the link is its root link."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        inertia_tensor(self.inertia)
        return self
