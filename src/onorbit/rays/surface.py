"""A shape's triangles, gathered into patches that lie close together and face much the same way."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from onorbit.model.shapes import Box, Capsule, Cylinder, Ellipsoid, Mesh, Shape, Sphere
from onorbit.model.triangles import SEGMENTS, area_vectors, row_ranks, triangulate

# A triangle's row: its area vector, its centroid, the corner opposite its shortest side, and the other two.
AREA, CENTROID, APEX, LEFT, RIGHT = 0, 3, 6, 9, 12

# A patch's row starts with the moments ∫ n dA, ∫ p nᵀ dA and, for each part j of the normal n, ∫ nⱼ p pᵀ dA.
FIRST_MOMENT, SECOND_MOMENTS, MOMENTS_SIZE = 3, 12, 39
# Then come its bounding box, its mean normal, how far its triangles' normals stray from that, and their longest side.
MIDDLE, HALF_SIZE, NORMAL, SPREAD, LENGTH = 39, 42, 45, 48, 49

MESH_CELLS = 4  # along a mesh's longest side
SLIVER = 1e-14  # of the square of a shape's size: a smaller triangle is a line

# This widens an inscribed polygon to the area of its circle.
_WIDENING = np.sqrt(2 * np.pi / SEGMENTS / np.sin(2 * np.pi / SEGMENTS))
INNER_RADIUS = float(np.cos(np.pi / SEGMENTS) ** 2)  # of a round shape's facets, as a share of its corners'

_ROUND_AXES: dict[type, tuple[bool, bool, bool]] = {
    Box: (False, False, False),
    Cylinder: (True, True, False),
    Sphere: (True, True, True),
    Ellipsoid: (True, True, True),
}


@dataclass(frozen=True, eq=False)
class Surface:
    """Coordinates are in the shape's axes, from `middle`."""

    middle: NDArray[np.float64]  # of the bounding box, in the shape's frame
    half_size: NDArray[np.float64]
    radius: float
    area: float
    round_axes: tuple[bool, bool, bool] | None  # the shape is its bounding box, rounded in these; None if it is not
    is_convex: bool  # and closed, so only its outside is struck. Every other surface has two sides
    triangles: NDArray[np.float64]  # one row each, patch after patch
    patches: NDArray[np.float64]  # one row each
    patch_sizes: NDArray[np.int64]  # in triangles

    @property
    def corners(self) -> NDArray[np.float64]:
        return self.triangles[:, APEX:].reshape(-1, 3, 3)


def surface_of(shape: Shape) -> Surface | None:
    """Return None for a shape with no area."""
    corners = _corners(shape)
    if not len(corners):
        return None
    low, high = corners.min(axis=(0, 1)), corners.max(axis=(0, 1))
    middle, size = (low + high) / 2, (high - low).max()
    corners = corners - middle
    areas = area_vectors(corners)
    lengths = np.linalg.norm(areas, axis=1)
    kept = np.flatnonzero(lengths > SLIVER * size**2)
    if not len(kept):
        return None

    is_convex = not isinstance(shape, Mesh)
    normals, centroids = areas[kept] / lengths[kept, None], corners[kept].mean(axis=1)
    # Normals fall into 26 bins. A ball gets 74, since all its spin damping comes from curved patches.
    fineness = 2.1 if isinstance(shape, Sphere | Ellipsoid) else 1.4
    keys = (np.rint(normals * fineness).astype(np.int64) + 2) @ (25, 5, 1)
    if not is_convex:
        keys += 125 * (np.floor(centroids / size * MESH_CELLS + 0.5).astype(np.int64) @ (64, 8, 1))
    order = np.lexsort((morton_codes(centroids), keys))
    _, starts, patch_sizes = np.unique(keys[order], return_index=True, return_counts=True)
    corners, areas = _apex_first(corners[kept[order]]), areas[kept[order]]
    return Surface(
        middle=middle,
        half_size=(high - low) / 2,
        radius=float(np.linalg.norm(corners, axis=2).max()),
        area=float(lengths.sum()),
        round_axes=_ROUND_AXES.get(type(shape)),
        is_convex=is_convex,
        triangles=np.hstack((areas, centroids[order], corners.reshape(-1, 9))),
        patches=_patch_rows(corners, areas, normals[order], starts, patch_sizes),
        patch_sizes=patch_sizes,
    )


def morton_codes(points: NDArray[np.float64]) -> NDArray[np.int64]:
    """Number (n, 3) points along a space-filling curve, so that neighbours in order are neighbours in space."""
    offsets = points - points.min(axis=0)
    bits = (offsets * (1023 / (offsets.max() or 1.0))).astype(np.int64)
    for shift, mask in ((16, 0x030000FF), (8, 0x0300F00F), (4, 0x030C30C3), (2, 0x09249249)):
        bits = (bits | bits << shift) & mask
    return bits @ (4, 2, 1)


def _corners(shape: Shape) -> NDArray[np.float64]:
    mesh = triangulate(shape)
    match shape:
        case Sphere() | Ellipsoid():
            return mesh.vertices[mesh.faces] * _WIDENING
        case Cylinder() | Capsule():
            return mesh.vertices[mesh.faces] * (_WIDENING, _WIDENING, 1.0)
        case Mesh():
            # Exporters make a sheet visible from behind by writing each triangle twice.
            welded = row_ranks(mesh.vertices)[mesh.faces]
            _, distinct = np.unique(row_ranks(np.sort(welded, axis=1)), return_index=True)
            return mesh.vertices[mesh.faces[distinct]]
    return mesh.vertices[mesh.faces]


def _apex_first(corners: NDArray[np.float64]) -> NDArray[np.float64]:
    opposite_sides = corners[:, [1, 2, 0]] - corners[:, [2, 0, 1]]
    apex = (opposite_sides**2).sum(axis=2).argmin(axis=1)
    return corners[np.arange(len(corners))[:, None], (apex[:, None] + np.arange(3)) % 3]


def _patch_rows(
    corners: NDArray[np.float64],
    areas: NDArray[np.float64],
    normals: NDArray[np.float64],
    starts: NDArray[np.int64],
    sizes: NDArray[np.int64],
) -> NDArray[np.float64]:
    def summed(values: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.add.reduceat(values.reshape(len(values), -1), starts)

    centroids = corners.mean(axis=1)
    mean_square = (corners.mT @ corners + 9 * centroids[:, :, None] * centroids[:, None]) / 12
    low, high = np.minimum.reduceat(corners.min(axis=1), starts), np.maximum.reduceat(corners.max(axis=1), starts)
    area = summed(areas)
    normal = area / np.linalg.norm(area, axis=1, keepdims=True)
    spread = np.maximum.reduceat(np.linalg.norm(normals - np.repeat(normal, sizes, axis=0), axis=1), starts)
    length = np.maximum.reduceat(np.linalg.norm(corners[:, 1:] - corners[:, :1], axis=2).max(axis=1), starts)
    first = summed(centroids[:, :, None] * areas[:, None])
    second = [summed(areas[:, axis, None, None] * mean_square) for axis in range(3)]
    return np.column_stack((area, first, *second, (low + high) / 2, (high - low) / 2, normal, spread, length))
