"""Where a model's shapes overlap, the fluid is displaced once, and it does not reach the surfaces inside."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onorbit.base.arrays import Array
from onorbit.base.pose import Pose
from onorbit.forces.fluid.solids import Outline, Solid

PROBE_COUNT = 20_000  # in a solid's bounding box
TOUCHING = 1e-4  # of a solid's size: a gap as narrow as this holds no fluid

_EVEN_STEPS = 1.2207440846057595 ** -np.arange(1, 4)  # Roberts's sequence: powers of the root of x⁴ = x + 1
_RAY = (0.5377, 0.3188, 0.7805)  # along no edge that anyone would draw


class Overlaps:
    """Links that state their own wetted parts are left out, since Stonefish counts each of those in full."""

    def __init__(self, solids: Sequence[Solid]) -> None:
        self._solids = sorted((s for s in solids if s.owner.link.wetted is None), key=lambda s: -s.outline.volume)
        self._ranks = {id(solid.part): rank for rank, solid in enumerate(self._solids)}
        corners = [_moved(solid.outline.mesh.vertices, solid.rest_pose) for solid in self._solids]
        self._boxes = np.array([(points.min(axis=0), points.max(axis=0)) for points in corners]).reshape(-1, 2, 3)
        self._casters: dict[Outline, Any] = {}

    def with_own_volume(self, solid: Solid) -> Solid:
        """Take away what lies in a larger solid of the same model, with every joint at zero."""
        larger = [other for other, is_larger in self._near(solid, -TOUCHING) if is_larger]
        if not larger:
            return solid
        low, high = solid.outline.mesh.vertices.min(axis=0), solid.outline.mesh.vertices.max(axis=0)
        probes = low + (high - low) * ((0.5 + np.arange(PROBE_COUNT)[:, None] * _EVEN_STEPS) % 1)
        probes = probes[self._contains(solid.outline, probes)]
        is_taken = self._in_any(larger, solid, probes)
        if not is_taken.any():
            return solid
        exposed = 1 - float(is_taken.mean())
        center = probes[~is_taken].mean(axis=0) if exposed else solid.center
        return replace(solid, volume=exposed * solid.volume, center=center, exposed=exposed)

    def is_covered(self, solid: Solid, points: Array, normals: Array) -> NDArray[np.bool_]:
        """Tell which points of a solid's surface another solid of its link covers. Of flush faces, one is left."""
        near = [pair for pair in self._near(solid, TOUCHING) if pair[0].owner.link.name == solid.owner.link.name]
        nudge = TOUCHING * np.ptp(solid.outline.mesh.vertices, axis=0).max() * normals
        is_buried = self._in_any([other for other, _ in near], solid, points + nudge)
        return is_buried | self._in_any([other for other, is_larger in near if is_larger], solid, points - nudge)

    def _near(self, solid: Solid, margin: float) -> list[tuple[Solid, bool]]:
        """Return the model's other solids whose boxes meet this one's, and whether each is larger."""
        if (rank := self._ranks.get(id(solid.part))) is None:
            return []
        (low, high), lows, highs = self._boxes[rank], self._boxes[:, 0], self._boxes[:, 1]
        depths = (np.minimum(high, highs) - np.maximum(low, lows)).min(axis=1)
        others = np.flatnonzero(depths > -margin * (high - low).min()).tolist()
        return [
            (self._solids[other], other < rank)
            for other in others
            if other != rank and self._solids[other].owner.model == solid.owner.model
        ]

    def _in_any(self, others: Sequence[Solid], solid: Solid, points: Array) -> NDArray[np.bool_]:
        is_inside = np.zeros(len(points), bool)
        for other in others:
            is_inside |= self._contains(other.outline, _moved(points, other.rest_pose.inverse() @ solid.rest_pose))
        return is_inside

    def _contains(self, outline: Outline, points: Array) -> NDArray[np.bool_]:
        """From inside, a ray first meets the back of a face."""
        vertices, faces = outline.mesh.vertices, outline.mesh.faces
        is_inside = ((points >= vertices.min(axis=0)) & (points <= vertices.max(axis=0))).all(axis=1)
        if not is_inside.any():
            return is_inside
        if outline not in self._casters:
            from trimesh import Trimesh
            from trimesh.ray.ray_pyembree import RayMeshIntersector

            self._casters[outline] = RayMeshIntersector(Trimesh(vertices, faces, process=False))
        starts = points[is_inside]
        hits = self._casters[outline].intersects_first(starts, np.tile(_RAY, (len(starts), 1)))
        a, b, c = vertices[faces[hits]].swapaxes(0, 1)
        is_inside[is_inside.copy()] = (hits >= 0) & (np.cross(b - a, c - a) @ _RAY > 0)
        return is_inside


def _moved(points: Array, pose: Pose) -> Array:
    return points @ pose.rotation.T + pose.position
