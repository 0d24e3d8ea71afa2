"""A surface as a few flat patches: triangles that are near each other and face the same way are merged."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from onorbit.base.arrays import Array
from onorbit.model.shapes import Mesh

MAX_PATCHES = 256  # for each solid
# Finest first: (bins of directions along a cube's edge, cells along the solid's length). The bins are even in number,
# so that no patch straddles the outline that a flow along an axis sees.
_GRIDS = ((4, 8), (4, 6), (4, 4), (2, 6), (2, 4), (2, 2), (2, 1))
_FACET_SHARE = 1 / 16  # of the solid's length: the longest edge of a facet
_ROUNDING = 1e-6  # keeps rounding from spreading a flat face over bins or cells


@dataclass(frozen=True)
class Facets:
    centers: Array
    areas: Array  # vectors along the outward normal

    @property
    def sizes(self) -> Array:
        return np.linalg.norm(self.areas, axis=1)

    @property
    def normals(self) -> Array:
        return self.areas / self.sizes[:, None]

    def only(self, kept: NDArray[np.bool_]) -> "Facets":
        return Facets(self.centers[kept], self.areas[kept])


def facets_of(mesh: Mesh) -> Facets:
    """Halve each triangle's longest edge until all are short."""
    corners, done = mesh.vertices[mesh.faces], []
    longest = _FACET_SHARE * np.ptp(mesh.vertices, axis=0).max()
    while len(corners):
        lengths = np.linalg.norm(np.roll(corners, -1, axis=1) - corners, axis=2)
        is_long = lengths.max(axis=1) > longest
        done.append(corners[~is_long])
        order = (lengths[is_long].argmax(axis=1)[:, None] + np.arange(3)) % 3
        a, b, c = np.take_along_axis(corners[is_long], order[:, :, None], axis=1).swapaxes(0, 1)
        corners = np.concatenate([np.stack(half, axis=1) for half in ((a, (a + b) / 2, c), ((a + b) / 2, b, c))])
    a, b, c = np.concatenate(done).swapaxes(0, 1)
    facets = Facets((a + b + c) / 3, np.cross(b - a, c - a) / 2)
    return facets.only(facets.sizes > 1e-14 * longest**2)


def merged(facets: Facets) -> Facets:
    if not len(facets.centers):
        return facets
    for bins, cells in _GRIDS:
        patch = _patch_numbers(facets, bins, cells)
        if patch.max() < MAX_PATCHES:
            break

    def summed(rows: Array) -> Array:
        return np.column_stack([np.bincount(patch, column) for column in rows.T])

    sizes = facets.sizes[:, None]
    return Facets(summed(sizes * facets.centers) / summed(sizes), summed(facets.areas))


def _patch_numbers(facets: Facets, bins: int, cells: int) -> NDArray[np.intp]:
    normals = facets.normals
    on_cube = normals / np.abs(normals).max(axis=1, keepdims=True)
    levels = np.minimum((on_cube + 1 + _ROUNDING) * bins // 2, bins - 1)
    direction = np.unique(levels @ [1, 8, 64], return_inverse=True)[1]
    low, high = np.full((2, direction.max() + 1, 3), [[[np.inf]], [[-np.inf]]])
    np.minimum.at(low, direction, facets.centers)
    np.maximum.at(high, direction, facets.centers)
    width = np.ptp(facets.centers, axis=0).max() / cells or 1.0
    spans = (high - low)[direction] + _ROUNDING * width
    cell = (facets.centers - low[direction]) / spans * np.ceil(spans / width - 2 * _ROUNDING) // 1
    return np.unique(direction * 4096 + cell @ [1, 16, 256], return_inverse=True)[1]
