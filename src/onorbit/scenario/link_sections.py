"""The key `links` of a model's entry, which changes masses and inertias without touching the model's file."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Annotated, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from onorbit.base.errors import InputError, Location, list_choices
from onorbit.base.notes import Notes
from onorbit.base.section import KeyProblem, Section, for_each_axis
from onorbit.model.description import Inertial, Link, Model
from onorbit.model.inertia import checked_inertial

_Positive = Annotated[float, Field(gt=0, le=1e15)]
_Number = Annotated[float, Field(ge=-1e15, le=1e15)]


class LinkSection(Section):
    mass: _Positive | None = None
    mass_scale: _Positive = 1.0
    center: tuple[_Number, _Number, _Number] | None = None  # of mass, in the link's frame
    inertia: tuple[_Number, ...] | None = None  # about the centre, in the link's axes: ixx, iyy, izz[, ixy, ixz, iyz]
    inertia_scale: Annotated[tuple[_Positive, _Positive, _Positive], BeforeValidator(for_each_axis)] = (1.0, 1.0, 1.0)

    @model_validator(mode="after")
    def _check_inertia(self) -> Self:
        if self.inertia is not None and len(self.inertia) not in (3, 6):
            mend = "Give ixx, iyy and izz, and then ixy, ixz and iyz if there are any."
            raise KeyProblem(f"has {len(self.inertia)} values", mend, ["inertia"])
        if self.inertia is not None and min(self.inertia[:3]) <= 0:
            raise KeyProblem("has a moment that is not positive", "The first three are ixx, iyy and izz.", ["inertia"])
        return self


class LinkKeys(Section):
    links: dict[str, LinkSection] = Field(default_factory=dict)


def with_link_changes(
    model: Model, changes: Mapping[str, LinkSection], where: Callable[[str], Location], notes: Notes
) -> Model:
    """Return the model with other inertials. `where` gives the place of a link's entry."""
    known = [link.name for link in model.links]
    for name in changes:
        if name not in known:
            raise InputError(f"the model has no link '{name}'", where(name), list_choices(name, known))
    links = tuple(
        replace(link, inertial=_changed(link, changes[link.name], where(link.name), notes))
        if link.name in changes
        else link
        for link in model.links
    )
    return replace(model, links=links) if changes else model


def _changed(link: Link, keys: LinkSection, where: Location, notes: Notes) -> Inertial:
    old = link.inertial
    if old.mass == 0 and (keys.mass is None or keys.inertia is None):
        raise InputError(f"link '{link.name}' has no mass in its file", where, "Give both `mass` and `inertia`.")
    mass = old.mass if keys.mass is None else keys.mass
    if keys.inertia is None:
        tensor = old.inertia * (mass / old.mass)  # the same shape at another density
    else:
        xx, yy, zz, xy, xz, yz = (*keys.inertia, 0.0, 0.0, 0.0)[:6]
        tensor = np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])
    scales = np.sqrt(np.outer(keys.inertia_scale, keys.inertia_scale)) * keys.mass_scale
    return checked_inertial(mass * keys.mass_scale, keys.center or old.center, tensor * scales, link.name, where, notes)
