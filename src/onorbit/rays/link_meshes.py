"""A link's visuals as one list of triangles, with what a sensor must know of each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from onorbit.model.description import Visual
from onorbit.model.shapes import Capsule, Cylinder, Ellipsoid, Mesh, Sphere
from onorbit.model.triangles import row_ranks, triangulate

# A finish is a stretch of surface with one equation and one opacity, and these are the columns of its row.
# A curved one is the points p, from the mesh's middle, for which |CURVATURE (p − CENTER)| = 1.
CURVATURE, CENTER, IS_CURVED, OPACITY, IS_TWO_SIDED, FINISH_SIZE = 0, 9, 12, 13, 14, 15


@dataclass(frozen=True, eq=False)
class LinkMesh:
    visuals: Sequence[Visual]
    pieces: Sequence[Mesh]  # of each visual, in its own frame
    middle: NDArray[np.float64]  # of the bounding box, in the link's frame
    radius: float
    finishes: NDArray[np.float64]
    finish_of: NDArray[np.int32]  # each triangle


def link_mesh_of(visuals: Sequence[Visual]) -> tuple[LinkMesh, NDArray[np.float64]]:
    """Also return the (m, 3, 3) triangles, visual after visual, from the mesh's middle."""
    meshes = [triangulate(visual.shape) for visual in visuals]
    placed = [
        (mesh.vertices @ visual.pose.rotation.T + visual.pose.position)[mesh.faces]
        for visual, mesh in zip(visuals, meshes, strict=True)
    ]
    corners = np.concatenate(placed)
    low, high = corners.min(axis=(0, 1)), corners.max(axis=(0, 1))
    middle = (low + high) / 2
    finishes, finish_of = [], []
    for index, (visual, mesh) in enumerate(zip(visuals, meshes, strict=True)):
        rows, row_of = _finishes(visual, mesh)
        rows[:, CENTER : CENTER + 3] -= middle
        finishes.append(rows)
        finish_of.append(row_of + index * len(rows))
    radius = float(np.linalg.norm(high - low)) / 2
    whole = LinkMesh(visuals, meshes, middle, radius, np.vstack(finishes), np.concatenate(finish_of, dtype=np.int32))
    return whole, corners - middle


def _finishes(visual: Visual, mesh: Mesh) -> tuple[NDArray[np.float64], NDArray[np.integer]]:
    """Return a visual's three rows, of which it may not use all, and each triangle's choice among them."""
    shape, rows = visual.shape, np.zeros((3, FINISH_SIZE))
    rows[:, OPACITY] = visual.material.color[3] if visual.material else 1.0
    heights, row_of = mesh.vertices[mesh.faces, 2], np.zeros(len(mesh.faces), np.int32)

    def curve(row: int, radii: Sequence[float], height: float = 0.0) -> None:
        rows[row, CURVATURE:CENTER] = (visual.pose.rotation / np.maximum(radii, 1e-12)).T.ravel()
        rows[row, CENTER : CENTER + 3], rows[row, IS_CURVED] = visual.pose.transform((0.0, 0.0, height)), 1.0

    match shape:
        case Sphere(radius):
            curve(0, [radius] * 3)
        case Ellipsoid(radii):
            curve(0, radii)
        case Cylinder(radius):
            curve(0, (radius, radius, np.inf))
            row_of[np.ptp(heights, axis=1) == 0] = 1
        case Capsule(radius, length):
            curve(0, (radius, radius, np.inf))
            for row, side in ((1, 1), (2, -1)):
                curve(row, [radius] * 3, side * length / 2)
                row_of[side * heights.mean(axis=1) > length / 2] = row
        case Mesh():
            rows[1, IS_TWO_SIDED] = 1.0
            row_of[_is_doubled(mesh.faces)] = 1
    return rows, row_of


def _is_doubled(faces: NDArray[np.int32]) -> NDArray[np.bool_]:
    """Exporters make a sheet visible from behind by writing each triangle twice."""
    which = row_ranks(np.sort(faces, axis=1))
    return np.bincount(which)[which] > 1
