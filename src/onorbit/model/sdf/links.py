"""<link>: its mass, and its shapes for drawing and for contact."""

from dataclasses import replace

from onorbit.base.errors import InputError
from onorbit.base.pose import Pose
from onorbit.model.context import Reading
from onorbit.model.description import Collision, Inertial, Link, Settings, Visual
from onorbit.model.inertia import checked_inertial, inertial_of_shapes, stated_tensor
from onorbit.model.sdf import elements as xml
from onorbit.model.sdf.entities import Entity
from onorbit.model.sdf.frame_graph import FrameGraph
from onorbit.model.sdf.geometry import read_shapes
from onorbit.model.sdf.materials import read_material
from onorbit.model.sdf.surfaces import makes_contact, stated_material, surface_friction
from onorbit.model.shapes import Shape

WATER_DENSITY = 1000.0  # kg/m³, the default for automatic inertia

Placed = tuple[Settings, Shape, Pose]  # a <visual> or <collision>, its shape, and the shape's pose in the link


def read_link(entity: Entity, name: str, pose: Pose, graph: FrameGraph, reading: Reading) -> Link:
    if isinstance(entity.from_urdf, Link):
        self_collide = entity.from_urdf.self_collide or entity.scope.self_collide
        return replace(entity.from_urdf, name=name, pose=pose, self_collide=self_collide)
    element = entity.element
    if is_weightless := not xml.flag(element, "gravity", default=True):
        reading.remark("ignored", "<gravity> is off in a link, but orbital gravity acts on all", element.where)
    solids = _placed_shapes(entity, "collision", graph, reading)
    collisions = tuple(
        Collision(
            shape,
            at,
            surface_friction(collision, 1.0, reading),
            collision.attributes.get("name", ""),
            stated=stated_material(collision),
        )
        for collision, shape, at in solids
        if makes_contact(collision, reading)
    )
    seen = _placed_shapes(entity, "visual", graph, reading)
    visuals = tuple(
        Visual(shape, at, read_material(visual, reading), visual.attributes.get("name", ""))
        for visual, shape, at in seen
    )
    inertial = xml.find_or_empty(element, "inertial")
    if xml.flag_attribute(inertial, "auto"):
        mass = _automatic_inertial(inertial, solids, name, reading)
    else:
        _remark_on_defaults(entity, reading)
        mass = _stated_inertial(inertial, graph.attachment_pose(inertial, entity, entity), name, reading)
    self_collide = xml.flag(element, "self_collide", entity.scope.self_collide)
    link = Link(name, pose, mass, visuals, collisions, self_collide, element.where, is_weightless=is_weightless)
    return replace(link, lacks_visual=len({id(visual) for visual, _, _ in seen}) < len(xml.find_all(element, "visual")))


def _placed_shapes(link: Entity, tag: str, graph: FrameGraph, reading: Reading) -> list[Placed]:
    return [
        (element, shape, graph.attachment_pose(element, link, link) @ turn)
        for element in xml.find_all(link.element, tag)
        for shape, turn in read_shapes(element, reading)
    ]


def _remark_on_defaults(link: Entity, reading: Reading) -> None:
    if link.scope.static:
        return
    if not xml.text(link.element, "inertial/mass"):
        reading.remark("info", "a link with no <mass> has SDFormat's default of 1 kg", link.element.where)
    elif xml.find(link.element, "inertial/inertia") is None and xml.number(link.element, "inertial/mass", 1.0):
        reading.remark("warning", "a link with no <inertia> has SDFormat's default of 1 kg·m²", link.element.where)


def _stated_inertial(inertial: Settings, frame: Pose, name: str, reading: Reading) -> Inertial:
    mass, inertia = xml.number(inertial, "mass", 1.0), xml.find_or_empty(inertial, "inertia")
    moments = [xml.number(inertia, tag, 1.0 if mass else 0.0) for tag in ("ixx", "iyy", "izz")]
    products = [xml.number(inertia, tag, 0.0) for tag in ("ixy", "ixz", "iyz")]
    tensor = stated_tensor(moments, products, frame)
    where = xml.find_or_empty(inertial, "mass").where
    return checked_inertial(mass, frame.position, tensor, name, where, reading.context.notes)


def _automatic_inertial(inertial: Settings, solids: list[Placed], name: str, reading: Reading) -> Inertial:
    """Fill the collision shapes at their densities. A stated mass then scales the result."""
    density = xml.size(inertial, "density", WATER_DENSITY)
    filled = inertial_of_shapes([(shape, at, xml.size(element, "density", density)) for element, shape, at in solids])
    if filled.mass == 0:
        cause = f"link '{name}' asks for automatic inertia, but has no collision shape with volume and density"
        raise InputError(cause, inertial.where, "Add a solid <collision>, or state <mass> and <inertia>.")
    if xml.find(inertial, "inertia") or xml.find(inertial, "pose"):
        reading.remark("ignored", "automatic inertia replaces the stated <inertia> and <pose>", inertial.where)
    mass = xml.size(inertial, "mass", filled.mass)
    return Inertial(mass, filled.center, filled.inertia / filled.mass * mass)
