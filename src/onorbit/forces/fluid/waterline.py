"""Cuts a closed mesh with a plane, exactly, by summing tetrahedra from a point on the plane to all that is under it.

The cut itself then adds no volume. Faces are kept in small clusters, and only those that the plane meets are opened.
"""

from collections.abc import Sequence

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.block import Block, FloatRows, Ints
from onorbit.base.kernel import inlined, routine
from onorbit.base.vec import Vec, cross, dot, load, times

CLUSTER_SIZE = 16
# A cluster's row: its bounding box, and then sums over its faces. N is a face's area × 2 × its normal, D the
# determinant of its corners and S their sum.
_CENTER, _HALF_SIZE, _N, _DS, _SN, _D = 0, 3, 6, 9, 12, 21


class Hulls(Block):
    first_cluster: Ints  # of each mesh
    clusters: FloatRows
    first_face: Ints  # of each cluster
    faces: FloatRows  # three corners each


def hulls_of(meshes: Sequence[Array]) -> Hulls:
    """Each mesh is the (faces, 3, 3) corners of its faces, and may be empty."""
    by_mesh = [_clusters(corners) if len(corners) else [] for corners in meshes]
    clusters = [cluster for own in by_mesh for cluster in own]
    return Hulls(
        first_cluster=np.cumsum([0, *map(len, by_mesh)]),
        clusters=np.array([_sums(corners) for corners in clusters]).reshape(-1, _D + 1),
        first_face=np.cumsum([0, *map(len, clusters)]),
        faces=np.concatenate([np.empty((0, 3, 3)), *clusters]).reshape(-1, 9),
    )


def _clusters(corners: Array) -> list[Array]:
    if len(corners) <= CLUSTER_SIZE:
        return [corners]
    centers = corners.mean(axis=1)
    halves = np.array_split(np.argsort(centers[:, np.ptp(centers, axis=0).argmax()], kind="stable"), 2)
    return [cluster for half in halves for cluster in _clusters(corners[half])]


def _sums(corners: Array) -> Array:
    low, high = corners.min(axis=(0, 1)), corners.max(axis=(0, 1))
    n, d = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]), np.linalg.det(corners)
    s = corners.sum(axis=1)
    return np.hstack([(low + high) / 2, (high - low) / 2, n.sum(axis=0), d @ s, (s.T @ n).ravel(), d.sum()])


@routine
def below(hulls: Hulls, mesh: int, up: Vec, level: float) -> tuple[float, Vec, float]:
    """Return the volume under the plane, its first moment about level × up, and the area of the cut."""
    apex, volume, moment, area = level * up, 0.0, Vec(0, 0, 0), 0.0
    steepness = Vec(abs(up.x), abs(up.y), abs(up.z))
    for cluster in range(hulls.first_cluster[mesh], hulls.first_cluster[mesh + 1]):
        row = hulls.clusters[cluster]
        height, reach = dot(load(row, _CENTER), up) - level, dot(load(row, _HALF_SIZE), steepness)
        if height + reach < 0:
            whole = (row[_D] - dot(apex, load(row, _N))) / 6
            volume, area = volume + whole, area - dot(up, load(row, _N)) / 2
            moment += (load(row, _DS) - times(row[_SN:], apex)) / 24 - 0.75 * whole * apex
        elif height - reach < 0:
            for face in range(hulls.first_face[cluster], hulls.first_face[cluster + 1]):
                corners = hulls.faces[face]
                part = _cut_face(load(corners, 0) - apex, load(corners, 3) - apex, load(corners, 6) - apex, up)
                volume, moment, area = volume + part[0], moment + part[1], area + part[2]
    return volume, moment, area


@inlined
def _cut_face(a: Vec, b: Vec, c: Vec, up: Vec) -> tuple[float, Vec, float]:
    a_wet, b_wet, c_wet = dot(a, up) < 0, dot(b, up) < 0, dot(c, up) < 0
    if not (a_wet or b_wet or c_wet):
        return 0.0, Vec(0, 0, 0), 0.0
    if a_wet == c_wet:  # turn the corner that is alone on its side into the first place
        a, b, c, a_wet, b_wet = b, c, a, b_wet, c_wet
    elif a_wet == b_wet:
        a, b, c, a_wet, b_wet = c, a, b, c_wet, a_wet
    share, corners = (1.0, a + b + c) if b_wet else (0.0, Vec(0, 0, 0))
    if a_wet != b_wet:  # add the tip that is wet, or take away the tip that is dry
        to_b, to_c = dot(a, up) / dot(a - b, up), dot(a, up) / dot(a - c, up)
        tip = to_b * to_c * (1.0 if a_wet else -1.0)
        share, corners = share + tip, corners + tip * (3.0 * a + to_b * (b - a) + to_c * (c - a))
    whole = dot(a, cross(b, c)) / 6
    return share * whole, whole / 4 * corners, -share * dot(up, cross(b - a, c - a)) / 2
