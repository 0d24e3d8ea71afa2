"""A dynamic body or a robot's link: one solid, or a compound of them."""

from dataclasses import dataclass, replace
from typing import Literal, cast

import numpy as np

from onorbit.base.errors import InputError
from onorbit.base.pose import IDENTITY, Pose, Vector, as_vector
from onorbit.model.description import Collision, Link, Visual, WettedPart
from onorbit.model.inertia import combined
from onorbit.model.shapes import Mesh, Shape, Sphere
from onorbit.model.stonefish.geometry import SOLIDS, Geometry, Library, read_geometry
from onorbit.model.stonefish.mass import Matter, matter_of, read_inertial
from onorbit.model.stonefish.node import ZERO, Node
from onorbit.model.triangles import is_open, triangulate

SKIN_DRAG_SHARE = 0.1  # m/s: the default viscous_drag, per default quadratic_drag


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
_IN_WATER = ("submerged", "floating")
_ROUND_DRAGS = {"sphere": (1.0, 1.0, 1.0), "cylinder": (0.5, 0.5, 1.0), "torus": (0.5, 1.0, 0.5)}
_ONE_LITRE = Sphere((0.75e-3 / np.pi) ** (1 / 3))


def physics_mode(body: Node) -> str:
    return body.choice("physics", _MODES, "submerged")


def read_body(body: Node, library: Library) -> Link:
    effects, collides = _effects(body, _MODES["submerged"]), _collides(body)
    if body.choice("type", (*SOLIDS, "compound")) != "compound":
        parts = [(body, IDENTITY)]
    elif external := body.all("external_part"):
        parts = [(part, part.child("compound_transform").pose) for part in (*external, *body.all("internal_part"))]
        effects = replace(effects, added_mass=physics_mode(body) in _IN_WATER)  # each part's own mode decides
    else:
        raise InputError(f"the compound '{body.name}' has no <external_part>", body.where, "Give it at least one.")
    if physics_mode(body) == "aerodynamic" and library.has_ocean:
        body.warn(f"not modelled: air above the ocean, so the aerodynamic '{body.name}' has no drag")
    inertials, visuals, collisions, wetted = [], list[Visual](), list[Collision](), []
    for part, link_from_part in parts:
        geometry = read_geometry(part, part.choice("type", SOLIDS), link_from_part, library)
        matter, part_from_shape = _matter(part, geometry), link_from_part.inverse() @ geometry.pose
        inertials.append((read_inertial(part, matter, part_from_shape, library.materials), link_from_part))
        is_outside, own_effects = part.tag != "internal_part", _effects(part, effects)
        if is_outside or part.flag("always_visible", False):
            visuals += geometry.visuals
        if _collides(part) and collides and is_outside:
            collisions += geometry.collisions
        if not is_outside:
            own_effects = replace(own_effects, drag=False, added_mass=False)
        _warn_of_volume(part, geometry, effects.buoyancy and library.has_ocean is not False)
        dry_in = _dry_in({physics_mode(body), physics_mode(part)}, library)
        wetted += [replace(one, dry_in=dry_in) for one in _wetted(part, geometry, matter, part_from_shape, own_effects)]
    if not any(inertial.mass for inertial, _ in inertials):
        mend = "Give it a closed mesh or a wall <thickness>, of a material with a density, or else a <mass>."
        raise InputError(f"'{body.name}' has no mass", body.where, mend)
    inertial = combined(inertials)
    return Link(body.name, IDENTITY, inertial, tuple(visuals), tuple(collisions), False, body.where, tuple(wetted))


def _collides(body: Node) -> bool:
    if not (collides := body.flag("collisions", True)):
        body.warn(
            f"'{body.name}' touches nothing. Stonefish overlooks collisions=\"false\" on a body that moves freely"
        )
    return collides


def _effects(body: Node, allowed: _Effects) -> _Effects:
    own = _MODES[physics_mode(body)]
    buoyancy = body.flag("buoyant", True) and own.buoyancy and allowed.buoyancy
    return _Effects(buoyancy, own.drag and allowed.drag, own.added_mass and allowed.added_mass)


def _dry_in(modes: set[str], library: Library) -> Literal["air", "water"] | None:
    """Stonefish's air acts only on aerodynamic bodies, and its water never does."""
    if library.has_ocean:
        return "water" if "aerodynamic" in modes else None
    return "air" if library.has_ocean is False and modes != {"aerodynamic"} else None


def _warn_of_volume(part: Node, geometry: Geometry, may_float: bool) -> None:
    is_buoyant, mode = may_float and part.flag("buoyant", True), physics_mode(part)
    if is_buoyant and mode not in _IN_WATER:
        part.warn(
            f"the part '{part.name}' gives no buoyancy, since its physics is {mode}. Stonefish 1.3 and earlier counted "
            'it: write physics="submerged" for that, or buoyant="false" to leave it out'
        )
    is_solid_mesh = isinstance(geometry.shape, Mesh) and not geometry.thickness
    is_weighed = not (part.child("mass") and part.child("inertia") and part.child("cg"))
    if is_solid_mesh and (is_weighed or is_buoyant) and is_open(cast(Mesh, geometry.shape)):
        part.warn(
            f"the mesh of '{part.name}' is not closed, so its volume, and the mass, inertia and buoyancy that follow "
            "from that, are guesses that differ from Stonefish's. Close it, or give it a wall <thickness>"
        )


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
    quadratic, viscous = (_stated_drag(part, name, origin) for name in ("quadratic_drag", "viscous_drag"))
    if geometry.shape is None or not (effects.buoyancy or effects.drag):
        return []
    volume, center = matter.volume * effects.buoyancy, as_vector(matter.center)
    usual = _usual_drag(part, geometry.shape)
    in_water = quadratic or usual, viscous or as_vector(np.multiply(SKIN_DRAG_SHARE, usual))
    if physics_mode(part) == "aerodynamic":
        quadratic = quadratic or usual
    coefficients = quadratic, viscous or ZERO, in_water
    return [WettedPart(geometry.shape, geometry.pose, volume, center, effects.drag, effects.added_mass, *coefficients)]


def _stated_drag(part: Node, attribute: str, origin: Pose) -> Vector | None:
    """Return it along the shape's axes. A negative coefficient asks for the default."""
    hydrodynamics = part.child("hydrodynamics")
    given = hydrodynamics.for_each_axis(attribute, -1.0)
    if min(given) < 0:
        return None
    if len(hydrodynamics.text(attribute).split()) == 1:
        hydrodynamics.warn(f"{attribute} is one number, so it has no effect, as in Stonefish. Give one for each axis")
        return None
    if physics_mode(part) == "aerodynamic":
        hydrodynamics.warn(f"{attribute} acts on '{part.name}' in air too, where Stonefish overlooks it")
    return as_vector(origin.rotation.T**2 @ given)


def _usual_drag(part: Node, shape: Shape) -> Vector:
    """Stonefish's C_D along each axis. It likens a shape to a sphere, a cylinder or an ellipsoid."""
    if (kind := part.choice("type", SOLIDS)) in _ROUND_DRAGS:
        return _ROUND_DRAGS[kind]
    extents = np.ptp(triangulate(shape).vertices, axis=0)
    return as_vector(np.divide(extents.min(), extents, out=np.ones(3), where=extents > 0))
