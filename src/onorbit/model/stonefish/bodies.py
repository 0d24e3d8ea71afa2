"""A dynamic body or a robot's link: one solid, or a compound of them."""

from dataclasses import dataclass, replace

import numpy as np

from onorbit.base.errors import InputError
from onorbit.base.pose import IDENTITY, Pose, Vector, as_vector
from onorbit.model.description import Collision, Link, Visual, WettedPart
from onorbit.model.inertia import combined
from onorbit.model.shapes import Sphere
from onorbit.model.stonefish.geometry import SOLIDS, Geometry, Library, read_geometry
from onorbit.model.stonefish.mass import Matter, matter_of, read_inertial
from onorbit.model.stonefish.node import Node


@dataclass(frozen=True)
class _Effects:
    """Which of a fluid's effects a body has."""

    buoyancy: bool
    drag: bool
    added_mass: bool


_MODES = {
    "submerged": _Effects(True, True, True),
    "floating": _Effects(True, True, False),
    "aerodynamic": _Effects(False, True, False),
    "surface": _Effects(False, False, False),
    "disabled": _Effects(False, False, False),
}
_ONE_LITRE = Sphere((0.75e-3 / np.pi) ** (1 / 3))


def physics_mode(body: Node) -> str:
    return body.choice("physics", _MODES, "submerged")


def read_body(body: Node, library: Library) -> Link:
    effects, collides = _effects(body, _MODES["submerged"]), body.flag("collisions", True)
    if body.choice("type", (*SOLIDS, "compound")) != "compound":
        parts = [(body, IDENTITY)]
    elif external := body.all("external_part"):
        parts = [(part, part.child("compound_transform").pose) for part in (*external, *body.all("internal_part"))]
    else:
        raise InputError(f"the compound '{body.name}' has no <external_part>", body.where, "Give it at least one.")
    inertials, visuals, collisions, wetted = [], list[Visual](), list[Collision](), []
    for part, link_from_part in parts:
        geometry = read_geometry(part, part.choice("type", SOLIDS), link_from_part, library)
        matter, part_from_shape = _matter(part, geometry), link_from_part.inverse() @ geometry.pose
        inertials.append((read_inertial(part, matter, part_from_shape, library.materials), link_from_part))
        is_outside, own_effects = part.tag != "internal_part", _effects(part, effects)
        if is_outside or part.flag("always_visible", False):
            visuals += geometry.visuals
        if part.flag("collisions", True) and collides and is_outside:
            collisions += geometry.collisions
        if not is_outside:
            own_effects = replace(own_effects, drag=False, added_mass=False)
        wetted += _wetted(part, geometry, matter, part_from_shape, own_effects)
    if not any(inertial.mass for inertial, _ in inertials):
        mend = "Give it a closed mesh or a wall <thickness>, of a material with a density, or else a <mass>."
        raise InputError(f"'{body.name}' has no mass", body.where, mend)
    inertial = combined(inertials)
    return Link(body.name, IDENTITY, inertial, tuple(visuals), tuple(collisions), False, body.where, tuple(wetted))


def _effects(body: Node, allowed: _Effects) -> _Effects:
    own = _MODES[physics_mode(body)]
    buoyancy = body.flag("buoyant", True) and own.buoyancy and allowed.buoyancy
    return _Effects(buoyancy, own.drag and allowed.drag, own.added_mass and allowed.added_mass)


def _matter(part: Node, geometry: Geometry) -> Matter:
    if geometry.shape is None:
        text = f"'{part.name}' has no mesh, so where it states no mass or inertia it has those of a ball of one litre"
        part.notes.add("repaired", text, part.where)
        return matter_of(_ONE_LITRE, 0.0)
    matter = matter_of(geometry.shape, geometry.thickness)
    if part.choice("type", SOLIDS) != "torus":
        return matter
    # The mesh is inscribed, so it falls a little short.
    ring, tube = (part.child("dimensions").size(f"{which}_radius") for which in ("major", "minor"))
    if not 0 < geometry.thickness < 2 * tube:
        return replace(matter_of(geometry.shape, 0.0), volume=2 * np.pi**2 * ring * tube**2)
    return replace(matter, volume=4 * np.pi**2 * ring * tube * geometry.thickness)


def _wetted(part: Node, geometry: Geometry, matter: Matter, origin: Pose, effects: _Effects) -> list[WettedPart]:
    def along_shape(attribute: str) -> Vector | None:
        """A negative coefficient asks for the default."""
        given = part.child("hydrodynamics").for_each_axis(attribute, -1.0)
        return as_vector(origin.rotation.T**2 @ given) if min(given) >= 0 else None

    quadratic, viscous = along_shape("quadratic_drag"), along_shape("viscous_drag") or (0.0, 0.0, 0.0)
    if geometry.shape is None or not (effects.buoyancy or effects.drag):
        return []
    volume, center = matter.volume * effects.buoyancy, as_vector(matter.center)
    return [
        WettedPart(geometry.shape, geometry.pose, volume, center, effects.drag, effects.added_mass, quadratic, viscous)
    ]
