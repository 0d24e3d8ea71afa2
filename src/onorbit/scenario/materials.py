"""Gives a model's collision shapes the contact materials of its entry's `links`."""

from collections.abc import Iterator
from dataclasses import replace

from pydantic import ValidationError

from onorbit.base.errors import InputError, Location, list_choices
from onorbit.base.names import patterns_by_name
from onorbit.base.notes import Notes
from onorbit.model.description import Collision, Link, Model, Surface
from onorbit.model.xml.values import are_zeros
from onorbit.parts.kind import Craft
from onorbit.scenario.keys.link import MaterialKeys
from onorbit.scenario.link_changes import link_patterns

POISSON_RATIO = 0.3
HERTZ_EXPONENT = 1.5


def with_materials(model: Model, craft: Craft, notes: Notes) -> Model:
    entries = {pattern: keys for pattern, keys in craft.keys.links.items() if keys.gives_material}
    for pattern in entries:
        _require_shapes(model, craft, pattern)
    whole = link_patterns(craft, (pattern for pattern, keys in entries.items() if keys.contact))
    single = link_patterns(craft, (pattern for pattern, keys in entries.items() if keys.collisions))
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
    named = link_patterns(craft, [pattern])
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
    names = list(dict.fromkeys(name for index, one in enumerate(link.collisions) for name in (one.name, str(index))))

    def unknown(name: str) -> InputError:
        cause, where = f"link '{link.name}' has no collision '{name}'", craft.where("links", single, "collisions", name)
        return InputError(cause, where, list_choices(name, filter(None, names)))

    patterns = patterns_by_name(entries, names, unknown)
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
