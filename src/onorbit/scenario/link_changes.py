"""Gives a model's links the masses and inertias of its entry's `links`."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from onorbit.base.errors import InputError, Location, list_choices
from onorbit.base.names import patterns_by_name
from onorbit.base.notes import Notes
from onorbit.model.description import Inertial, Link, Model
from onorbit.model.inertia import checked_inertial
from onorbit.parts.kind import Craft
from onorbit.scenario.keys.link import LinkKeys


def with_link_changes(craft: Craft, notes: Notes) -> Model:
    """Return the craft's model with other inertials."""
    model, changes = craft.placement.description, craft.keys.links

    def changed(link: Link, pattern: str | None) -> Link:
        is_passed_over = link.inertial.mass == 0 and pattern not in (link.name, craft.placement.scoped(link.name))
        if pattern is None or is_passed_over:
            return link
        return replace(link, inertial=_changed(link, changes[pattern], craft.where("links", pattern), notes))

    patterns = link_patterns(craft, (name for name, keys in changes.items() if keys.gives_inertial))
    return replace(model, links=tuple(changed(link, patterns.get(link.name)) for link in model.links))


def link_patterns(craft: Craft, patterns: Iterable[str]) -> dict[str, str]:
    """Return which of these entries of `links` holds for each link that has one."""
    known = [link.name for link in craft.placement.description.links]

    def unknown(name: str) -> InputError:
        return InputError(f"the model has no link '{name}'", craft.where("links", name), list_choices(name, known))

    return patterns_by_name(patterns, known, unknown, craft.name)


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
