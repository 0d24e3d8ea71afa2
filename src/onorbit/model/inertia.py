"""Inertias that a real body could have: checked, repaired, or computed from shapes."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from onorbit.base.errors import InputError, Location
from onorbit.base.notes import Notes
from onorbit.base.pose import Pose, as_vector
from onorbit.model.description import Inertial
from onorbit.model.shapes import Box, Capsule, Cylinder, Ellipsoid, Mesh, Plane, Shape, Sphere

# A flat plate lies exactly on the limit, so round-off of this relative size is mended without a note.
ROUND_OFF = 1e-9

# Principal moments = this matrix × the second moments of mass (∫x², ∫y², ∫z²), which cannot be negative.
_MOMENTS_FROM_SPREADS = np.ones((3, 3)) - np.eye(3)


def checked_inertial(
    mass: float, center: ArrayLike, inertia: ArrayLike, link_name: str, where: Location, notes: Notes
) -> Inertial:
    """`inertia` is 3 × 3, about the centre of mass, in the link's axes."""
    tensor = np.array(inertia, dtype=float)
    if not (math.isfinite(mass) and mass >= 0):
        raise InputError(f"link '{link_name}' has a mass of {mass:g}", where, "Give zero or more kilograms.")
    if not (np.isfinite(tensor).all() and np.isfinite(as_vector(center)).all()):
        raise InputError(f"the inertia of link '{link_name}' is not finite", where, "Give finite numbers.")
    if mass == 0:
        if tensor.any():
            notes.add("repaired", f"link '{link_name}' has no mass, so its inertia was set to zero", where)
        return Inertial(center=as_vector(center))
    tensor = (tensor + tensor.T) / 2
    moments, axes = np.linalg.eigh(tensor)
    if moments[0] + moments[1] < moments[2]:
        mended = _nearest_possible(moments)
        if np.abs(mended - moments).max() > ROUND_OFF * np.abs(moments).max():
            fault = "one is negative" if moments[0] < 0 else "the largest exceeds the sum of the others"
            text = f"link '{link_name}' has impossible principal moments of inertia, {_listed(moments)} kg·m²"
            notes.add("repaired", f"{text} ({fault}); the nearest possible ones are used: {_listed(mended)}", where)
        tensor = axes * mended @ axes.T
    return Inertial(float(mass), as_vector(center), (tensor + tensor.T) / 2)


def _listed(moments: NDArray[np.float64]) -> str:
    return ", ".join(f"{moment:.6g}" for moment in moments)


def _nearest_possible(moments: NDArray[np.float64]) -> NDArray[np.float64]:
    """Project ascending moments onto those of real bodies, which changes the tensor least in the Frobenius norm.

    The nearest body is a plate, or failing that a rod, or a point: one, two or three of its spreads are zero.
    """
    for spread_count in (2, 1):
        basis = _MOMENTS_FROM_SPREADS[:, :spread_count]
        spreads = np.linalg.lstsq(basis, moments)[0]
        if (spreads >= 0).all():
            return basis @ spreads
    return np.zeros(3)


def stated_tensor(moments: Sequence[float], products: Sequence[float], frame: Pose) -> NDArray[np.float64]:
    """Return, in the link's axes, the tensor that has (ixx, iyy, izz) and (ixy, ixz, iyz) in `frame`."""
    (xx, yy, zz), (xy, xz, yz), rotation = moments, products, frame.rotation
    return rotation @ np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]]) @ rotation.T


def tensor_of_spread(spread: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the inertia that goes with the second moments ∫ p pᵀ dm."""
    return np.trace(spread) * np.eye(3) - spread


def combined(parts: Sequence[tuple[Inertial, Pose]]) -> Inertial:
    """Add up bodies, each with its pose in the link."""
    masses = np.array([inertial.mass for inertial, _ in parts])
    if masses.sum() <= 0:
        return Inertial()
    centers = np.array([pose.transform(inertial.center) for inertial, pose in parts])
    center = np.average(centers, axis=0, weights=masses)
    offsets = centers - center
    own = sum(pose.rotation @ inertial.inertia @ pose.rotation.T for inertial, pose in parts)
    return Inertial(float(masses.sum()), as_vector(center), own + tensor_of_spread(offsets.T * masses @ offsets))


def inertial_of_shapes(parts: Sequence[tuple[Shape, Pose, float]]) -> Inertial:
    """Add up solid shapes, each with its pose in the link and its density in kg/m³. Overlaps count twice."""
    return combined([(_filled(shape, density), pose) for shape, pose, density in parts])


def _filled(shape: Shape, density: float) -> Inertial:
    volume, centroid, covariance = solid_moments(shape)
    mass = density * volume
    return Inertial(mass, as_vector(centroid), tensor_of_spread(mass * covariance))


def solid_moments(shape: Shape) -> tuple[float, NDArray[np.float64], NDArray[np.float64]]:
    """Return a solid's volume, its centroid, and the covariance of its points."""
    match shape:
        case Mesh():
            return _mesh_moments(shape)
        case Plane():
            volume, variances = 0.0, [0.0] * 3
        case Box(size):
            volume, variances = math.prod(size), [side**2 / 12 for side in size]
        case Sphere(radius):
            return solid_moments(Ellipsoid((radius, radius, radius)))
        case Ellipsoid(radii):
            volume, variances = 4 / 3 * math.pi * math.prod(radii), [radius**2 / 5 for radius in radii]
        case Cylinder(radius, length):
            volume, variances = math.pi * radius**2 * length, [radius**2 / 4, radius**2 / 4, length**2 / 12]
        case Capsule(radius, length):
            volume = math.pi * radius**2 * (length + 4 / 3 * radius)
            tube = math.pi * radius**2 * length / volume if volume else 0.0
            across = radius**2 * (tube / 4 + (1 - tube) / 5)
            along = tube * length**2 / 12 + (1 - tube) * (radius**2 / 5 + 3 / 8 * radius * length + length**2 / 4)
            variances = [across, across, along]
    return volume, np.zeros(3), np.diag(variances)


def _mesh_moments(mesh: Mesh) -> tuple[float, NDArray[np.float64], NDArray[np.float64]]:
    """Sum the tetrahedra between each face and the mean vertex. Exact for a closed mesh, even if inside out."""
    apex = mesh.vertices.mean(axis=0)
    corners = mesh.vertices[mesh.faces] - apex
    volumes, sums = np.linalg.det(corners) / 6, corners.sum(axis=1)
    volume = float(volumes.sum())
    if abs(volume) <= 1e-12 * np.abs(corners).max() ** 3:
        return 0.0, apex, np.zeros((3, 3))
    centroid = volumes @ sums / 4 / volume
    second = (np.einsum("f,fci,fcj->ij", volumes, corners, corners) + sums.T * volumes @ sums) / 20 / volume
    return abs(volume), apex + centroid, second - np.outer(centroid, centroid)
