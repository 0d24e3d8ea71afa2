"""Any shape as triangles, and what several users of triangles need."""

import itertools
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from onorbit.model.shapes import Box, Capsule, Cylinder, Ellipsoid, Mesh, Plane, Shape, Sphere

Index = TypeVar("Index", bound=np.integer)

# Round shapes are inscribed, and their outline falls short of the true area by at most 0.3 %.
SEGMENTS = 64
MAX_OPEN_SHARE = 0.02  # of a mesh's edges, by length: with more of them loose, it is not closed but for cracks

_BOX_CORNERS = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
_BOX_SIDES = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])


def triangulate(shape: Shape) -> Mesh:
    """Return a mesh whose faces are anticlockwise from outside. A plane faces +z."""
    match shape:
        case Mesh():
            return shape
        case Box(size):
            return Mesh(_BOX_CORNERS * size, _split(_BOX_SIDES))
        case Plane(size):
            return Mesh(_BOX_CORNERS[::2] * (*size, 0), _split(np.array([(0, 2, 3, 1)])))
        case Sphere(radius):
            return triangulate(Ellipsoid((radius, radius, radius)))
        case Ellipsoid(radii):
            ball = _revolve(_meridian())
            return Mesh(ball.vertices * radii, ball.faces)
        case Cylinder(radius, length):
            return _revolve(np.array([(0, -0.5), (1, -0.5), (1, 0.5), (0, 0.5)]) * (radius, length))
        case Capsule(radius, length):
            arc, equator, shift = radius * _meridian(), SEGMENTS // 4, np.array([0, length / 2])
            return _revolve(np.concatenate((arc[: equator + 1] - shift, arc[equator:] + shift)))


def is_open(mesh: Mesh) -> bool:
    """In a closed mesh, each edge is run along as often one way as the other."""
    starts, ends = mesh.faces.ravel().astype(np.int64), np.roll(mesh.faces, 1, axis=1).ravel()
    edges = np.minimum(starts, ends) * len(mesh.vertices) + np.maximum(starts, ends)
    lengths = np.linalg.norm(mesh.vertices[starts] - mesh.vertices[ends], axis=1)
    loose = np.bincount(np.unique(edges, return_inverse=True)[1], np.sign(ends - starts) * lengths)
    return bool(np.abs(loose).sum() > MAX_OPEN_SHARE * lengths.sum())


def area_vectors(corners: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the normals of (m, 3, 3) triangles, each as long as its triangle's area."""
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2


def without_collapsed(faces: NDArray[Index]) -> NDArray[Index]:
    """Drop the faces that name a vertex twice."""
    return faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)]


def row_ranks(rows: NDArray[np.generic]) -> NDArray[np.int64]:
    """Number the distinct rows from 0, so that equal points or faces get the same number."""
    order, ranks = np.lexsort(rows.T), np.zeros(len(rows), np.int64)
    ordered = rows[order]
    ranks[order[1:]] = np.cumsum((ordered[1:] != ordered[:-1]).any(axis=1))
    return ranks


def _split(quads: NDArray[np.int64]) -> NDArray[np.int32]:
    return np.concatenate((quads[:, [0, 1, 2]], quads[:, [0, 2, 3]])).astype(np.int32)


def _meridian() -> NDArray[np.float64]:
    latitude = np.linspace(-np.pi / 2, np.pi / 2, SEGMENTS // 2 + 1)
    return np.column_stack((np.cos(latitude), np.sin(latitude)))


def _revolve(profile: NDArray[np.float64]) -> Mesh:
    """Turn (radius, z) points about z. They run from the bottom pole to the top one."""
    angle = np.linspace(0, 2 * np.pi, SEGMENTS, endpoint=False)
    radius, z = profile[1:-1, :1], profile[1:-1, 1:]
    rings = np.stack(np.broadcast_arrays(radius * np.cos(angle), radius * np.sin(angle), z), axis=-1).reshape(-1, 3)
    vertices = np.vstack((rings, (0, 0, profile[0, 1]), (0, 0, profile[-1, 1])))
    bottom, top = np.full(SEGMENTS, len(rings)), np.full(SEGMENTS, len(rings) + 1)
    here = np.vstack((bottom, np.arange(len(rings)).reshape(-1, SEGMENTS), top))
    ahead = np.roll(here, -1, axis=1)
    faces = _split(np.stack((here[:-1], ahead[:-1], ahead[1:], here[1:]), axis=-1).reshape(-1, 4))
    # At the poles, half of each quad has no area.
    return Mesh(vertices, without_collapsed(faces))
