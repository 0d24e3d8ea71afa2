"""A scenario's `environment.gravity`: its keys, and the field that they give."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, ValidatorFunctionWrapHandler, WrapValidator, model_validator

from onorbit.base.keys import KeyProblem, Keys
from onorbit.base.notes import Notes
from onorbit.documents.document import Document
from onorbit.documents.inputs import Inputs
from onorbit.environment.gravity import NAMED_FIELDS, GravityField, ThirdBody
from onorbit.environment.icgem import EGM2008, read_icgem
from onorbit.orbit.constants import MU

GRAVITY_AT = ("environment", "gravity")


class GravityKeys(Keys):
    degree: Annotated[int, Field(ge=0)] | None = None
    """Of the spherical harmonics. By default a file's highest, or else 0, which is a point mass."""
    order: Annotated[int, Field(ge=0)] | None = None
    """By default the degree. With 0 the field is zonal."""
    mu: Annotated[float, Field(gt=0)] | None = None
    """The Earth's gravitational parameter, in m³/s². By default the field's own."""
    file: str | None = None
    """A field in ICGEM's format. By default it is EGM2008, to degree 120."""
    third_bodies: tuple[ThirdBody, ...] = ()
    """Those whose tides act too."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.order and (self.degree is not None or not self.file) and self.order > (self.degree or 0):
            raise KeyProblem(f"is above the degree, which is {self.degree or 0}", "Raise `degree`.", ["order"])
        if self.mu and not 0.1 < self.mu / MU < 10:
            raise KeyProblem(f"{self.mu:g} is far from the Earth's {MU:.10g}", "Give m³/s², not km³/s².", ["mu"])
        return self


def _by_form(given: Any, handler: ValidatorFunctionWrapHandler) -> Any:
    return GravityKeys.model_validate(given) if isinstance(given, dict) else handler(given)


GravityChoice = Annotated[Literal["point_mass", "j2", "none"] | GravityKeys, WrapValidator(_by_form)]


def read_gravity(
    keys: str | GravityKeys, find_file: Callable[[], Path], document: Document, inputs: Inputs, notes: Notes
) -> GravityField:
    if isinstance(keys, str):
        return NAMED_FIELDS[keys]
    path, degree = (find_file(), keys.degree) if keys.file else (EGM2008, keys.degree or 0)

    def read() -> tuple[float, float, list[Any]]:
        mu, radius, found = read_icgem(path, degree, keys.order, document.where((*GRAVITY_AT, "degree")), notes)
        return mu, radius, found.tolist()

    mu, radius, coefficients = inputs.get(GRAVITY_AT, read) if keys.file else read()
    if keys.mu and abs(keys.mu / MU - 1) > 0.001:
        notes.add("warning", f"is not near the Earth's {MU:.10g} m³/s²", document.where((*GRAVITY_AT, "mu")))
    bodies = tuple(dict.fromkeys(keys.third_bodies))
    return GravityField.from_coefficients(keys.mu or mu, radius, np.array(coefficients), bodies)
