"""The solids that a fluid acts on: closed meshes about their own centroids, with what each displaces."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.errors import list_names
from onorbit.base.notes import Notes
from onorbit.base.pose import Pose, as_vector
from onorbit.model.description import Link, WettedPart
from onorbit.model.flat_shapes import thickened
from onorbit.model.inertia import solid_moments
from onorbit.model.shapes import Mesh, Plane, Shape
from onorbit.model.triangles import is_open, triangulate
from onorbit.physics.mechanism import LinkBody, Mechanism

SHEET_THICKNESS = 1e-4  # of its size: given to a flat mesh


@dataclass(frozen=True, eq=False)
class Outline:
    """What follows from a shape alone."""

    mesh: Mesh  # closed, facing outwards, and about the centroid
    centroid: Array  # in the shape's frame
    volume: float
    covariance: Array
    is_hull: bool


@dataclass(frozen=True, eq=False)
class Solid:
    """Its frame has the shape's axes, and the outline's centroid as its origin."""

    owner: LinkBody
    part: WettedPart
    outline: Outline
    pose: Pose  # in the link's frame
    volume: float  # that it displaces
    center: Array  # of that volume
    exposed: float = 1.0  # the share of its outline that is in no larger solid
    flooded: float = 0.0  # m³ of fluid that it carries along inside

    @property
    def rest_pose(self) -> Pose:
        """In the world, with every joint at zero."""
        return self.owner.link.pose @ self.pose


def solids_of(mechanism: Mechanism, fluid: str, notes: Notes) -> list[Solid]:
    outlines: dict[Shape, Outline] = {}
    solids, bare, hulled = [], [], dict[str, None]()
    for owner in mechanism.links.values():
        model, link = mechanism.placements[owner.model].description, owner.link
        if model.static or model.marks_lvlh:
            continue
        parts = list(_parts(link, fluid))
        if not parts and link.wetted is None and link.inertial.mass:
            bare.append(link.name)
        for part in parts:
            if part.shape not in outlines:
                outlines[part.shape] = outline_of(part.shape)
            solids.append(solid_of(owner, part, outlines[part.shape]))
            if outlines[part.shape].is_hull and part.volume is None:
                hulled[link.name] = None
    for names, text in (
        (bare, "these links have no shape, so the fluid neither lifts nor slows them"),
        (list(hulled), "these links have a mesh that is not closed, so they displace its convex hull"),
    ):
        if names:
            notes.add("warning", f"{text}: {list_names(names)}")
    return solids


def solid_of(owner: LinkBody, part: WettedPart, outline: Outline) -> Solid:
    volume = outline.volume if part.volume is None else part.volume
    center = np.zeros(3) if part.center is None else part.center - outline.centroid
    return Solid(owner, part, outline, part.pose @ Pose(as_vector(outline.centroid)), volume, center)


def _parts(link: Link, fluid: str) -> Iterator[WettedPart]:
    shapes = (WettedPart(one.shape, one.pose) for one in link.collisions or link.visuals)
    for part in shapes if link.wetted is None else link.wetted:
        is_point = isinstance(part.shape, Mesh) and not np.ptp(part.shape.vertices, axis=0).any()
        if is_point or isinstance(part.shape, Plane) or part.dry_in == fluid:
            continue
        if fluid == "water" and part.in_water:
            yield replace(part, drag_coefficients=part.in_water[0], viscous_drag=part.in_water[1])
        else:
            yield part


def outline_of(shape: Shape) -> Outline:
    mesh = triangulate(shape)
    volume, centroid, covariance = solid_moments(shape)
    is_hull = isinstance(shape, Mesh) and (volume == 0 or is_open(mesh))
    if is_hull:
        mesh = _hull(mesh.vertices)
        volume, centroid, covariance = solid_moments(mesh)
    mesh = Mesh(mesh.vertices - centroid, mesh.faces)
    if np.linalg.det(mesh.vertices[mesh.faces]).sum() < 0:
        mesh = replace(mesh, faces=mesh.faces[:, ::-1])
    return Outline(mesh, centroid, volume, covariance, is_hull)


def _hull(points: Array) -> Mesh:
    from scipy.spatial import ConvexHull

    points = thickened(points, SHEET_THICKNESS * np.ptp(points, axis=0).max())
    hull = ConvexHull(points)
    is_inward = np.linalg.det(points[hull.simplices] - points[hull.vertices].mean(axis=0)) < 0
    used, faces = np.unique(np.where(is_inward[:, None], hull.simplices[:, ::-1], hull.simplices), return_inverse=True)
    return Mesh(points[used], faces.reshape(-1, 3).astype(np.int32))
