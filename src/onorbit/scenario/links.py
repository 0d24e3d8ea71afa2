"""Applies the key `links` of a model's entry: masses and inertias, contact materials, and flexure."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from pydantic import ValidationError

from onorbit.base.errors import InputError, Location, list_choices
from onorbit.base.names import patterns_by_name
from onorbit.base.notes import Notes
from onorbit.model.description import Collision, Inertial, Link, Model, Surface
from onorbit.model.inertia import checked_inertial
from onorbit.model.xml.values import are_zeros
from onorbit.parts.flexure.beams import with_beam
from onorbit.parts.flexure.keys import ModeKeys
from onorbit.parts.flexure.modal_links import with_modes
from onorbit.parts.flexure.mode_table import read_mode_table
from onorbit.parts.kind import Craft
from onorbit.scenario.keys.link import LinkKeys, MaterialKeys
from onorbit.scenario.scenario import Scenario

POISSON_RATIO = 0.3  # typical of metals
HERTZ_EXPONENT = 1.5


def with_inertials(craft: Craft, notes: Notes) -> Model:
    """Return the craft's model with other inertials."""
    model, changes = craft.placement.description, craft.keys.links

    def changed(link: Link, pattern: str | None) -> Link:
        is_passed_over = link.inertial.mass == 0 and pattern not in (link.name, craft.placement.scoped(link.name))
        if pattern is None or is_passed_over:
            return link
        return replace(link, inertial=_changed_inertial(link, changes[pattern], craft.where("links", pattern), notes))

    patterns = inertial_patterns(craft)
    return replace(model, links=tuple(changed(link, patterns.get(link.name)) for link in model.links))


def inertial_patterns(craft: Craft) -> dict[str, str]:
    """Return the entry of `links` that gives each link its mass properties, if any does."""
    return _link_patterns(craft, (name for name, keys in craft.keys.links.items() if keys.gives_inertial))


def _link_patterns(craft: Craft, patterns: Iterable[str]) -> dict[str, str]:
    """Return which of these entries of `links` holds for each link that has one."""
    known = [link.name for link in craft.placement.description.links]

    def unknown(name: str) -> InputError:
        return InputError(f"the model has no link '{name}'", craft.where("links", name), list_choices(name, known))

    return patterns_by_name(patterns, known, unknown, craft.name)


def _changed_inertial(link: Link, keys: LinkKeys, where: Location, notes: Notes) -> Inertial:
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


def with_materials(model: Model, craft: Craft, notes: Notes) -> Model:
    entries = {pattern: keys for pattern, keys in craft.keys.links.items() if keys.gives_material}
    for pattern in entries:
        _require_shapes(model, craft, pattern)
    whole = _link_patterns(craft, (pattern for pattern, keys in entries.items() if keys.contact))
    single = _link_patterns(craft, (pattern for pattern, keys in entries.items() if keys.collisions))
    links, unread, asked, answered = [], [], set(), set()
    for link in model.links:
        collisions = list(link.collisions)
        given = dict(_materials(link, craft, whole.get(link.name), single.get(link.name)))
        for index, (keys, where) in given.items():
            collisions[index] = _with_material(collisions[index], keys, where, link.name)
            if keys.from_file:
                asked.add(where)
                answered |= {where} if collisions[index].surface else set()
        unread += [one for index, each in enumerate(collisions) if index not in given for one in each.stated]
        links.append(replace(link, collisions=tuple(collisions)) if given else link)
    for where in asked - answered:
        raise InputError("the file states no contact material there", where, "Give `stiffness` or `youngs_modulus`.")
    if stated := [one for one in unread if not are_zeros(one.text)]:
        text = f"the contact {stated[0].tag} in the file counts only for `links` with `contact: {{from_file: true}}`"
        notes.add("ignored", text, stated[0].where)
    return replace(model, links=tuple(links))


def _require_shapes(model: Model, craft: Craft, pattern: str) -> None:
    named = _link_patterns(craft, [pattern])
    if not any(link.collisions for link in model.links if link.name in named):
        cause = f"'{pattern}' has no collision shape to carry a material"
        raise InputError(cause, craft.where("links", pattern), "Give the link a <collision>, or name another.")


def _materials(
    link: Link, craft: Craft, whole: str | None, single: str | None
) -> Iterator[tuple[int, tuple[MaterialKeys, Location]]]:
    """Yield each shape's number with its keys. A later one holds over an earlier."""
    if whole is not None:
        for index in range(len(link.collisions)):
            yield index, (craft.keys.links[whole].contact, craft.where("links", whole, "contact"))
    if single is None or not link.collisions:
        return
    entries = craft.keys.links[single].collisions
    names, numbers = [one.name for one in link.collisions], [str(index) for index in range(len(link.collisions))]

    def unknown(name: str) -> InputError:
        cause, where = f"link '{link.name}' has no collision '{name}'", craft.where("links", single, "collisions", name)
        return InputError(cause, where, list_choices(name, filter(None, [*names, *numbers])))

    patterns = patterns_by_name((key for key in entries if key in names or key not in numbers), names, unknown)
    for index, collision in enumerate(link.collisions):
        by_number = str(index) if str(index) in entries else None
        if (pattern := by_number or patterns.get(collision.name)) is not None:
            yield index, (entries[pattern].contact, craft.where("links", single, "collisions", pattern, "contact"))


def _with_material(collision: Collision, keys: MaterialKeys, where: Location, link: str) -> Collision:
    if keys.friction is not None:
        collision = replace(collision, friction=keys.friction)
    if keys.from_file:
        keys = _filled_from_file(keys, collision)
    if keys.youngs_modulus:
        modulus = keys.youngs_modulus / (1 - (POISSON_RATIO if keys.poisson_ratio is None else keys.poisson_ratio) ** 2)
        surface = Surface(exponent=HERTZ_EXPONENT, modulus=modulus, radius=keys.radius)
    elif keys.stiffness:
        surface = Surface(keys.stiffness, keys.exponent or 1.0)
    elif keys.restitution or keys.damping:
        cause = f"the file gives link '{link}' no contact stiffness"
        raise InputError(cause, where, "Add `stiffness` or `youngs_modulus` beside `from_file`.")
    else:
        return collision
    return replace(collision, surface=replace(surface, restitution=keys.restitution, damping=keys.damping))


def _filled_from_file(keys: MaterialKeys, collision: Collision) -> MaterialKeys:
    stated = {one.tag: one for one in collision.stated}
    wanted = [] if keys.stiffness or keys.youngs_modulus else ["stiffness"]
    if keys.restitution is None and keys.damping is None:
        # Gazebo writes a restitution of 0 into every file that it saves, and then damps by kd.
        bounces = "restitution" in stated and not are_zeros(stated["restitution"].text)
        wanted.append("restitution" if bounces or "damping" not in stated else "damping")
    for one in (stated[name] for name in wanted if name in stated):
        try:
            value = getattr(MaterialKeys.model_validate({one.tag: one.text, "from_file": True}), one.tag)
        except ValidationError as problem:
            cause = f"a contact {one.tag} of '{one.text}' is impossible: {problem.errors()[0]['msg'].lower()}"
            raise InputError(cause, one.where, f"Mend it, or give `{one.tag}` beside `from_file`.") from None
        keys = keys.model_copy(update={one.tag: value})
    return keys


def with_flexure(model: Model, craft: Craft, scenario: Scenario, notes: Notes) -> Model:
    entries = {pattern: keys for pattern, keys in craft.keys.links.items() if keys.gives_flexure}
    for name, pattern in _link_patterns(craft, entries).items():
        link = next(link for link in model.links if link.name == name)
        keys, where = entries[pattern], partial(craft.where, "links", pattern)
        if model.static or not link.inertial.mass:
            cause = f"'{craft.name}' is static" if model.static else f"link '{name}' has no mass"
            raise InputError(f"{cause}, so it cannot bend", where(), "Name another link.")
        if keys.beam:
            model = with_beam(model, link, keys.beam, where("beam"), notes)
        else:
            model = with_modes(model, link, keys.wing or _modes(craft, pattern, scenario, notes), keys.points, where)
    return model


def _modes(craft: Craft, pattern: str, scenario: Scenario, notes: Notes) -> list[tuple[ModeKeys, Location]]:
    given, at = craft.keys.links[pattern].modes, (*craft.at, "links", pattern, "modes")
    if not isinstance(given, str):
        return [(mode, scenario.where(*at, index)) for index, mode in enumerate(given)]
    path = scenario.file_at(*at)
    rows = scenario.inputs.get(("modes", path), lambda: read_mode_table(path, notes))
    return [(ModeKeys.model_validate(mode), Location(path, line)) for line, mode in rows]
