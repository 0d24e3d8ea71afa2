"""<geometry>, with the specification's default sizes."""

import numpy as np

from onorbit.base.errors import InputError, list_choices
from onorbit.base.pose import IDENTITY, Pose, Vector, as_unit_quaternion, as_vector
from onorbit.model.context import Reading
from onorbit.model.description import Settings
from onorbit.model.flat_shapes import solid_extents
from onorbit.model.meshes.reader import read_mesh
from onorbit.model.sdf import elements as xml
from onorbit.model.sdf.extrusions import cone, prism
from onorbit.model.shapes import Box, Capsule, Cylinder, Ellipsoid, Mesh, Plane, Shape, Sphere

_KINDS = ("box", "sphere", "cylinder", "capsule", "ellipsoid", "cone", "plane", "mesh", "polyline")
_UNMODELLED = ("heightmap", "image")
_ONES = (1.0, 1.0, 1.0)


def read_shapes(owner: Settings, reading: Reading) -> list[tuple[Shape, Pose]]:
    """Return the shapes of a <visual> or <collision>, each with its pose there. Only polylines give several."""
    geometry = xml.find_or_empty(owner, "geometry")
    given = [child for child in geometry.children if child.tag != "empty" and ":" not in child.tag]
    known = [child for child in given if child.tag in _KINDS + _UNMODELLED]
    if given and not known:
        raise InputError(f"unknown shape <{given[0].tag}>", given[0].where, list_choices(given[0].tag, _KINDS))
    if not known:
        if xml.find(geometry, "empty") is None:
            reading.remark("warning", f"a <{owner.tag}> with no shape is left out", owner.where)
        return []
    element = known[0]
    if any(other.tag != element.tag for other in known):
        reading.remark("warning", "a <geometry> holds several shapes, and only the first counts", geometry.where)
    if element.tag in _UNMODELLED:
        reading.remark("warning", f"<{element.tag}> shapes are not modelled, and are left out", element.where)
        return []
    if element.tag == "polyline":
        outlines = xml.find_all(geometry, "polyline")
        if len(outlines) > 1:
            reading.remark("warning", "each <polyline> of a geometry is a solid, never a hole", geometry.where)
        return [(_polyline(outline), IDENTITY) for outline in outlines]
    if element.tag == "plane":
        width, length = xml.sizes(element, "size", (1.0, 1.0))
        return [(Plane((width or 1.0, length or 1.0)), _z_along(xml.direction(element, "normal")))]
    shape = _mesh(element, owner.tag == "collision", reading) if element.tag == "mesh" else _solid(element, reading)
    return [(shape, IDENTITY)] if shape else []


def _solid(element: Settings, reading: Reading) -> Shape | None:
    if element.tag in ("box", "ellipsoid"):
        stated = as_vector(xml.sizes(element, "size" if element.tag == "box" else "radii", _ONES))
    else:
        radius = xml.size(element, "radius", 0.5 if element.tag == "capsule" else 1.0)
        length = radius if element.tag == "sphere" else xml.size(element, "length", 1.0)
        if element.tag == "capsule" and radius:  # with no length it is a ball
            return Capsule(radius, length)
        stated = (radius, radius, length)
    if (extents := solid_extents(stated, element.where, reading.remark)) is None:
        return None
    x, y, z = extents
    match element.tag:
        case "box":
            return Box((x, y, z))
        case "ellipsoid":
            return Ellipsoid((x, y, z))
        case "sphere":
            return Sphere(x)
    return cone(x, z) if element.tag == "cone" else Cylinder(x, z)


def _mesh(element: Settings, for_collision: bool, reading: Reading) -> Mesh | None:
    uri = xml.required_text(element, "uri")
    if for_collision and element.attributes.get("optimization") == "convex_decomposition":
        reading.remark("warning", "a mesh is decomposed only by the scenario's `decompose`", element.where)
    source = xml.find_or_empty(element, "uri")
    submesh = xml.text(element, "submesh/name")
    return read_mesh(
        uri,
        xml.vector(element, "scale", _ONES),
        reading.folders_of(source),
        source.where,
        reading.context,
        for_collision=for_collision,
        submesh=None if submesh in ("", xml.UNSET) else submesh,
        center_submesh=xml.flag(element, "submesh/center"),
    )


def _polyline(element: Settings) -> Mesh:
    points = [xml.own_numbers(point, (0.0, 0.0)) for point in xml.find_all(element, "point")]
    return prism(np.array(points).reshape(-1, 2), xml.size(element, "height", 1.0), element.where)


def _z_along(normal: Vector) -> Pose:
    """The shortest turn that takes z to a unit vector."""
    x, y, z = normal
    if x == y == 0:
        return IDENTITY if z > 0 else Pose(orientation=(1.0, 0.0, 0.0, 0.0))
    return Pose(orientation=as_unit_quaternion((-y, x, 0.0, 1 + z)))
