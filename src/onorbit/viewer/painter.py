"""Pictures of a moment, by the cameras' renderer."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from onorbit.base.arrays import Array
from onorbit.base.notes import Notes
from onorbit.base.pose import Pose
from onorbit.parts.sensors.optical.illumination import Surroundings, illuminate, new_lighting
from onorbit.rays.paint import Paint
from onorbit.rays.ranging import Ranger
from onorbit.rays.rendering import Renderer
from onorbit.rays.shading import LitScene
from onorbit.rays.visible_links import VisibleLink, VisibleLinks, look_from
from onorbit.results.scene import SceneFacts
from onorbit.viewer.timeline import Moment

AMBIENT = 0.3  # in Suns: far more than a camera gets, so that a run in eclipse can be followed
NO_CRAFT = -1


def pinhole_rays(width: int, height: int, half_width: float) -> NDArray[np.float32]:
    """`half_width` is the tangent of half the field of view."""
    x, y = np.meshgrid(np.arange(width) - (width - 1) / 2, np.arange(height) - (height - 1) / 2)
    return np.stack([2 * half_width / width * x, 2 * half_width / width * y, np.ones_like(x)], -1).astype(np.float32)


class Painter:
    def __init__(
        self, facts: SceneFacts, links: Sequence[VisibleLink], rays: NDArray[np.float32], notes: Notes
    ) -> None:
        self._around = Surroundings(facts.medium, facts.up, facts.is_free_space, facts.epoch)
        self._visible = VisibleLinks(links)
        self._lighting = new_lighting(self._around, AMBIENT if facts.medium == "vacuum" else None)
        paint = Paint(self._visible.link_meshes, notes)
        lit_scene = LitScene(visible=self._visible, paint=paint, lighting=self._lighting, near=1e-3, far=1e6)
        self._renderer = Renderer(lit_scene, rays, exposure=1.0, anti_aliasing=bool(links))

    def paint(self, moment: Moment, camera: Pose, poses: Array) -> NDArray[np.uint8]:
        """`camera` is an optical frame in world, and `poses` has a row for the `link` of each visible link."""
        look_from(
            self._visible, np.array([*camera.position, *camera.orientation]), NO_CRAFT, np.ascontiguousarray(poses)
        )
        illuminate(self._lighting, self._around, moment.time, moment.orbit.position, camera)
        return self._renderer.render()

    def can_see(self, points: Array) -> NDArray[np.bool_]:
        """Tell which of (n, m, 3) points, in the optical frame of the last painting, lie behind nothing in it."""
        ranger = Ranger(self._visible, np.ascontiguousarray(points, np.float32), 0.0, 0.999)
        return np.isinf(ranger.measure()[0])
