"""What a body that is not a compound looks like, and what it touches with."""

import re
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from onorbit.base.errors import InputError
from onorbit.base.pose import Pose
from onorbit.model.description import Collision, Visual
from onorbit.model.shapes import Box, Cylinder, Shape, Sphere
from onorbit.model.stonefish import built_shapes
from onorbit.model.stonefish.data_files import DataFiles
from onorbit.model.stonefish.materials import Materials
from onorbit.model.stonefish.node import Node

SOLIDS = ("box", "sphere", "cylinder", "torus", "wing", "model")


@dataclass(frozen=True)
class Library:
    """What the bodies of one scenario share."""

    files: DataFiles
    materials: Materials
    has_ocean: bool | None  # None for a file with no <environment>, which may be put into any


@dataclass(frozen=True)
class Geometry:
    shape: Shape | None  # None where `allow_missing_meshes` lets its mesh be missing
    pose: Pose  # in the link's frame
    thickness: float  # of its wall; 0 if it is solid
    visuals: tuple[Visual, ...]
    collisions: tuple[Collision, ...]


def read_geometry(body: Node, kind: str, link_from_body: Pose, library: Library) -> Geometry:
    shape: Shape | None
    pieces: tuple[NDArray[np.float64], ...] = ()
    if kind == "model":
        physical = body.child("physical")
        shape = library.files.mesh(physical.child("mesh"), is_needed=True)
        origin, thickness = physical.child("origin"), physical.child("thickness").number("value", 0.0)
    else:
        dimensions = body.child("dimensions")
        origin, thickness = body.child("origin"), dimensions.number("thickness", 0.0)
        if body.tag == "static" and not origin.is_whole("xyz", "rpy"):
            origin = replace(origin, attributes={})
        if kind == "torus":
            shape = built_shapes.torus(dimensions.size("major_radius"), dimensions.size("minor_radius"))
            pieces = built_shapes.torus_pieces(shape)
        else:
            shape = _primitive(kind, dimensions)
    pose, name, look = link_from_body @ origin.pose, body.text("name", ""), library.materials.look(body)
    seen, seen_pose = shape, pose
    if kind == "model" and (visual := body.child("visual")):
        visual_pose = link_from_body @ visual.child("origin").pose
        if mesh := library.files.mesh(visual.child("mesh"), is_needed=False):
            seen, seen_pose = mesh, visual_pose
    visuals = (Visual(seen, seen_pose, look, name),) if seen else ()
    collisions = (replace(library.materials.collision(body, shape, pose), pieces=pieces),) if shape else ()
    return Geometry(shape, pose, max(thickness, 0.0), visuals, collisions)


def _primitive(kind: str, dimensions: Node) -> Shape:
    if kind == "sphere":
        return Sphere(dimensions.size("radius"))
    if kind == "cylinder":
        return Cylinder(dimensions.size("radius"), dimensions.size("height"))
    if kind == "box":
        if min(size := dimensions.vector("xyz")) <= 0:
            raise InputError(f"a box has a side of {min(size):g}", dimensions.where, "Give more than zero.")
        return Box(size)
    if not re.fullmatch("[0-9]{4}", naca := dimensions.text("naca")):
        raise InputError(f"'{naca}' is no NACA profile", dimensions.where, "Give four digits, such as 0012.")
    base, tip = dimensions.size("base_chord"), dimensions.number("tip_chord")
    return built_shapes.wing(base, base if tip < 0 else tip, dimensions.size("length"), naca)
