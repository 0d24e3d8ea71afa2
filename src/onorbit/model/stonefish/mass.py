"""Stonefish's rules for a body's volume, mass and inertia."""

import itertools
from dataclasses import dataclass

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.pose import Pose, as_vector
from onorbit.model.description import Inertial
from onorbit.model.inertia import checked_inertial, solid_moments, tensor_of_spread
from onorbit.model.shapes import Box, Cylinder, Mesh, Shape, Sphere
from onorbit.model.stonefish.materials import Materials
from onorbit.model.stonefish.node import Node
from onorbit.model.triangles import area_vectors


@dataclass(frozen=True)
class Matter:
    """The material of a solid or of a shell's wall, in its shape's frame. Only this displaces water."""

    volume: float
    center: Array
    covariance: Array  # of its points


def matter_of(shape: Shape, thickness: float) -> Matter:
    """A wall lies half inside the surface and half outside. A primitive that it would fill is solid."""
    if thickness and isinstance(shape, Mesh):
        return _thin_shell(shape, thickness)
    inner, outer = _grown(shape, -thickness), _grown(shape, thickness)
    if not (thickness and inner and outer):
        return Matter(*solid_moments(shape))
    (hollow, _, hollow_spread), (whole, center, spread) = solid_moments(inner), solid_moments(outer)
    if whole <= hollow:  # the wall is lost in rounding
        return Matter(0.0, center, spread)
    return Matter(whole - hollow, center, (whole * spread - hollow * hollow_spread) / (whole - hollow))


def _grown(shape: Shape, width: float) -> Shape | None:
    match shape:
        case Box(size) if min(size) + width > 0:
            return Box(as_vector(np.add(size, width)))
        case Sphere(radius) if 2 * radius + width > 0:
            return Sphere(radius + width / 2)
        case Cylinder(radius, length) if min(2 * radius, length) + width > 0:
            return Cylinder(radius + width / 2, length + width)
    return None


def _thin_shell(mesh: Mesh, thickness: float) -> Matter:
    corners = mesh.vertices[mesh.faces]
    areas = np.linalg.norm(area_vectors(corners), axis=1)
    if not areas.any():
        return matter_of(mesh, 0.0)
    center = np.average(corners.mean(axis=1), axis=0, weights=areas)
    corners = corners - center
    sums = corners.sum(axis=1)
    second = (np.einsum("f,fci,fcj->ij", areas, corners, corners) + sums.T * areas @ sums) / 12
    return Matter(float(areas.sum()) * thickness, center, second / areas.sum())


def read_inertial(body: Node, matter: Matter, body_from_shape: Pose, materials: Materials) -> Inertial:
    """Return it in the body's frame. <mass> alone scales the inertia; beside <inertia> or <cg> it does not."""
    stated_mass, cg = body.child("mass").number("value", 0.0), body.child("cg")
    has_cg = cg.is_whole("xyz", "rpy")
    moments = body.child("inertia").vector("xyz", (0.0, 0.0, 0.0))
    is_scaled = stated_mass > 0 and not has_cg and not any(moments)
    needs_density = stated_mass <= 0 or not (is_scaled or any(moments))
    own_mass = materials.density(body) * matter.volume if needs_density else stated_mass
    tensor = own_mass * tensor_of_spread(matter.covariance)
    frame = cg.pose if has_cg else body_from_shape @ Pose(as_vector(matter.center))
    if has_cg or any(moments):
        own_moments, own_axes = _principal(tensor)
        axes = np.eye(3) if has_cg else own_axes
        tensor = axes * (moments if any(moments) else own_moments) @ axes.T
    mass, tensor = stated_mass if stated_mass > 0 else own_mass, frame.rotation @ tensor @ frame.rotation.T
    return checked_inertial(mass, frame.position, tensor, body.name, body.where, body.notes)


def _principal(tensor: Array) -> tuple[Array, Array]:
    """Return the principal moments and axes, each in the place of the coordinate axis that is nearest to it."""
    if np.abs(tensor - np.diag(np.diag(tensor))).max() <= 1e-6 * np.trace(tensor):
        return np.diag(tensor), np.eye(3)
    moments, axes = np.linalg.eigh(tensor)
    orders = map(list, itertools.permutations(range(3)))
    order = max(orders, key=lambda columns: np.abs(np.diag(axes[:, columns])).sum())
    return moments[order], axes[:, order]
