"""Gives a model's links the masses and inertias of its entry's `links`."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from onorbit.base.errors import InputError, Location, list_choices
from onorbit.base.notes import Notes
from onorbit.model.description import Inertial, Link, Model
from onorbit.model.inertia import checked_inertial
from onorbit.scenario.keys.link import LinkKeys


def with_link_changes(
    model: Model, changes: Mapping[str, LinkKeys], where: Callable[[str], Location], notes: Notes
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


def _changed(link: Link, keys: LinkKeys, where: Location, notes: Notes) -> Inertial:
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
