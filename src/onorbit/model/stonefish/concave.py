"""A static mesh touches by its true surface, so a robot can be inside a pool. Each triangle becomes a thin prism."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from onorbit.model.description import Collision
from onorbit.model.meshes.convex import hull_gap
from onorbit.model.shapes import Mesh
from onorbit.model.stonefish.node import Node
from onorbit.model.triangles import area_vectors, without_collapsed

MAX_PRISMS = 2000
NOTABLE_GAP = 0.02  # m: a hull that comes closer than this to the surface will do
MAX_DEPTH = 0.05  # m behind the surface
DEPTH_SHARE = 0.02  # of the mesh's size


def with_true_surface(collision: Collision, body: Node) -> Collision:
    mesh = collision.shape
    if not isinstance(mesh, Mesh) or (_faces_outwards(mesh) and hull_gap(mesh)[0] < NOTABLE_GAP):
        return collision
    size = float(np.ptp(mesh.vertices, axis=0).max())
    corners, cell = mesh.vertices[mesh.faces], size / 400
    while len(corners) > MAX_PRISMS:
        cell *= 1.25
        corners = _coarsened(mesh, cell)
    if len(corners) < len(mesh.faces):
        body.notes.add("info", f"for contact, '{body.name}' is coarsened to triangles of {cell:.2g} m", body.where)
    normals = area_vectors(corners)
    lengths = np.linalg.norm(normals, axis=1)
    is_sound = lengths > 1e-9 * size**2
    behind = -min(MAX_DEPTH, DEPTH_SHARE * size) * normals[is_sound] / lengths[is_sound, None]
    return replace(collision, pieces=tuple(np.hstack([corners[is_sound], corners[is_sound] + behind[:, None]])))


def _faces_outwards(mesh: Mesh) -> bool:
    """A room that is seen from within is convex too, but its hull would fill it."""
    corners = mesh.vertices[mesh.faces] - mesh.vertices.mean(axis=0)
    return bool(np.linalg.det(corners).sum() >= -1e-6 * np.abs(corners).max() ** 3)


def _coarsened(mesh: Mesh, cell: float) -> NDArray[np.float64]:
    """Merge the vertices in each cell of a grid, and return the corners of the triangles that are left."""
    indices = ((mesh.vertices - mesh.vertices.min(axis=0)) // cell).astype(np.int64)
    _, merged, counts = np.unique(indices @ [1, 1 << 20, 1 << 40], return_inverse=True, return_counts=True)
    points = np.column_stack([np.bincount(merged, column) for column in mesh.vertices.T]) / counts[:, None]
    faces = without_collapsed(merged[mesh.faces])
    return points[faces[np.unique(np.sort(faces, axis=1), axis=0, return_index=True)[1]]]
