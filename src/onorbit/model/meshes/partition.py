"""Cuts a closed mesh into convex pieces that have exactly its surface, along the planes of its own faces.

It is a binary space partition. Its pieces grow in number with the concave faces, so it is for plain meshes.
"""

from typing import Any, NamedTuple

import numpy as np

from onorbit.base.arrays import Array
from onorbit.model.meshes.decomposition import Pieces
from onorbit.model.shapes import Mesh
from onorbit.model.triangles import area_vectors

MAX_FACES, MAX_PIECES = 2000, 1000
FLAT = 2e-6  # of the mesh's size: above the rounding of a file's single precision
VOLUME_ERROR = 1e-3
CANDIDATES = 64  # planes that are tried for one cut


class _Face(NamedTuple):
    corners: Array  # of a convex polygon
    plane: Array  # the outward normal, and its offset


def exact_pieces(mesh: Mesh) -> Pieces | None:
    """Return None if the mesh is too fine, or does not enclose one solid."""
    from scipy.spatial import QhullError

    center = mesh.vertices.mean(axis=0)
    triangles, flat = (mesh.vertices - center)[mesh.faces], FLAT * np.abs(mesh.vertices).max()
    areas = area_vectors(triangles)
    sizes, volume = np.linalg.norm(areas, axis=1), np.einsum("ij,ij", areas, triangles[:, 0]) / 3
    if len(triangles) > MAX_FACES or volume <= 0 or np.linalg.norm(areas.sum(axis=0)) > FLAT * sizes.sum():
        return None
    faces = [
        _Face(corners, np.append(area, area @ corners[0]) / size)
        for corners, area, size in zip(triangles, areas, sizes, strict=True)
        if size > flat * np.ptp(corners, axis=0).max()
    ]
    try:
        whole = convex_hull(triangles.reshape(-1, 3))
        solids = [whole] if whole.volume < (1 + FLAT) * volume else _solids(whole, faces, flat)
    except QhullError:
        return None
    if abs(sum(solid.volume for solid in solids) - volume) > VOLUME_ERROR * volume:
        return None
    return tuple(solid.points[solid.vertices] + center for solid in solids)


def _solids(whole: Any, faces: list[_Face], flat: float) -> list[Any]:
    """A cell with no face left inside it is solid if it lies behind the last cut."""
    solids, cells = list[Any](), [(whole, faces)]
    while cells and len(solids) <= MAX_PIECES:
        cell, faces = cells.pop()
        plane = _best_cut(faces, flat)
        for side in (plane, -plane):
            inside = [_Face(part, own) for corners, own in faces if len(part := part_behind(corners, side, flat))]
            if (inside or side is plane) and (half := clipped(cell, side, flat)):
                if inside:
                    cells.append((half, inside))
                else:
                    solids.append(half)
    return solids


def _best_cut(faces: list[_Face], flat: float) -> Array:
    """A plane with nothing before it only trims the cell. Failing that, take the one that splits the fewest faces."""
    starts = np.cumsum([0, *(len(face.corners) for face in faces[:-1])])
    planes = np.array([face.plane for face in faces[:: len(faces) // CANDIDATES + 1]])
    heights = np.vstack([face.corners for face in faces]) @ planes[:, :3].T - planes[:, 3]
    above, below = np.maximum.reduceat(heights, starts) > flat, np.minimum.reduceat(heights, starts) < -flat
    return planes[np.argmin((above & below).sum(axis=0) + len(faces) * above.any(axis=0))]


def part_behind(corners: Array, plane: Array, flat: float) -> Array:
    """Of a convex polygon. Any columns after the third are interpolated too."""
    heights = corners[:, :3] @ plane[:3] - plane[3]
    if heights.min(initial=0.0) >= -flat:
        return corners[:0]
    if heights.max() <= flat:
        return corners
    kept = []
    for here, there in enumerate(np.roll(np.arange(len(heights)), -1)):
        if heights[here] <= flat:
            kept.append(corners[here])
        if heights[here] * heights[there] < 0 and min(abs(heights[[here, there]])) > flat:
            share = heights[here] / (heights[here] - heights[there])
            kept.append(corners[here] + share * (corners[there] - corners[here]))
    return np.array(kept)


def clipped(cell: Any, plane: Array, flat: float) -> Any:
    """Return the part of a convex hull that is behind a plane, or None."""
    points, heights = cell.points, cell.points @ plane[:3] - plane[3]
    if heights[cell.vertices].min() >= -flat:
        return None
    if heights[cell.vertices].max() <= flat:
        return cell
    ends = np.stack([cell.simplices, np.roll(cell.simplices, 1, axis=1)]).reshape(2, -1)
    near, far = ends[:, (heights[ends].min(axis=0) < -flat) & (heights[ends].max(axis=0) > flat)]
    shares = heights[near] / (heights[near] - heights[far])
    kept = cell.vertices[heights[cell.vertices] <= flat]
    return convex_hull(np.vstack([points[kept], points[near] + shares[:, None] * (points[far] - points[near])]))


def convex_hull(points: Array) -> Any:
    from scipy.spatial import ConvexHull

    return ConvexHull(points, qhull_options="Q12")
