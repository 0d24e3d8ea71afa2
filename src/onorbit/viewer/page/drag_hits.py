"""Where a grid of rays along the wind strikes each model. It is cast again for display, since a run keeps only sums."""

from functools import cached_property

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.pose import Pose, as_unit_quaternion, as_vector
from onorbit.rays.ranging import Ranger
from onorbit.rays.visible_links import VisibleLink, VisibleLinks, look_from
from onorbit.results.scene import RunScene
from onorbit.viewer.aim import model_points, outlines
from onorbit.viewer.painter import NO_CRAFT, pinhole_rays
from onorbit.viewer.timeline import Moment

RAYS_ACROSS, MAX_MODELS = 80, 16
_REMOTENESS = 500  # of the rays' source, in radii of a model, which makes them parallel to 2 mrad


class DragHits:
    def __init__(self, scene: RunScene) -> None:
        self._scene, self._rays = scene, pinhole_rays(RAYS_ACROSS, RAYS_ACROSS, 1 / _REMOTENESS)

    def at(self, moment: Moment) -> Array:
        """Return (n, 3) points in world."""
        wind = moment.velocity - np.cross((0, 0, self._scene.facts.air_spin or 0.0), moment.orbit.position)
        found = [np.empty((0, 3))]
        if not wind.any() or not any(link.struck for link in self._scene.shapes):
            return found[0]
        x, y, z = upstream = wind / np.linalg.norm(wind)
        turn = Pose(orientation=as_unit_quaternion((y, -x, 0, 1 - z) if z < 1 - 1e-9 else (1, 0, 0, 0)))  # z downstream
        for points in model_points(self._scene, self._corners, moment)[:MAX_MODELS]:
            middle = (points.min(axis=0) + points.max(axis=0)) / 2
            radius = np.linalg.norm(points - middle, axis=1).max()
            source = as_vector(middle + _REMOTENESS * radius * upstream)
            look_from(self._ranger.visible, np.array([*source, *turn.orientation]), NO_CRAFT, moment.links.copy())
            depths = self._ranger.measure()[0].astype(float)
            own = np.abs(depths - _REMOTENESS * radius) < radius
            found.append((self._rays[own] * depths[own, None]) @ turn.rotation.T + source)
        return np.concatenate(found)

    @cached_property
    def _corners(self) -> list[Array]:
        return outlines(self._scene)

    @cached_property
    def _ranger(self) -> Ranger:
        links = [VisibleLink(row, 0, link.struck) for row, link in enumerate(self._scene.shapes) if link.struck]
        return Ranger(VisibleLinks(links), self._rays, 0.0, 1e9)
