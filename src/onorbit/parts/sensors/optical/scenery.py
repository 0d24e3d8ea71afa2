"""What the optical sensors of one simulation share. Nothing is built until one of them is first read."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from onorbit.base.pose import Pose, as_unit_quaternion, as_vector
from onorbit.model.description import Link, Visual
from onorbit.parts.kind import DeviceContext
from onorbit.parts.sensors.sensor import SensorSpec
from onorbit.physics.samples import ORIENTATION, POSITION

if TYPE_CHECKING:
    from onorbit.parts.sensors.optical.illumination import Surroundings
    from onorbit.rays.paint import Paint
    from onorbit.rays.visible_links import VisibleLinks

Shapes = Literal["visual", "collision"]


class Scenery:
    def __init__(self, context: DeviceContext) -> None:
        self.context = context
        self._visible: dict[tuple[Shapes, frozenset[str]], VisibleLinks] = {}
        self._rows = {name: row for row, name in enumerate(context.mechanism.links)}

    @classmethod
    def of(cls, context: DeviceContext) -> "Scenery":
        if cls not in context.kept:
            context.kept[cls] = cls(context)
        scenery: Scenery = context.kept[cls]
        return scenery

    def visible_links(self, shapes: Shapes, without: frozenset[str] = frozenset()) -> "VisibleLinks":
        """`without` names links to leave out."""
        from onorbit.rays.visible_links import VisibleLink, VisibleLinks

        if (shapes, without) not in self._visible:
            mechanism = self.context.mechanism
            bodies = list(mechanism.links.values())
            with_shapes = {body.model for body in bodies if _shapes(body.link, shapes)}
            other: Shapes = "collision" if shapes == "visual" else "visual"
            shown = [
                VisibleLink(row, self.crafts[body.model], seen)
                for row, body in enumerate(bodies)
                if not mechanism.placements[body.model].description.marks_lvlh
                and body.link.name not in without
                and (seen := _shapes(body.link, shapes if body.model in with_shapes else other))
            ]
            self._visible[shapes, without] = VisibleLinks(shown)
        return self._visible[shapes, without]

    @cached_property
    def paint(self) -> "Paint":
        from onorbit.rays.paint import Paint

        return Paint(self.visible_links("visual").link_meshes, self.context.notes)

    @property
    def surroundings(self) -> "Surroundings":
        from onorbit.parts.sensors.optical.illumination import Surroundings

        medium, orbit = self.context.environment.medium, self.context.timetable.orbit
        return Surroundings(medium.name, medium.up, orbit.is_free_space, orbit.epoch)

    def look(self, visible: "VisibleLinks", spec: SensorSpec[Any], frame: Pose) -> Pose:
        """Place the links around a frame on a sensor's link, as things stand now. Return that frame's pose in world."""
        from onorbit.rays.visible_links import look_from

        links = self.context.present.sample().links[0]
        own = links[self._rows[spec.link]]
        pose = Pose(as_vector(own[POSITION]), as_unit_quaternion(own[ORIENTATION])) @ frame
        look_from(visible, np.array([*pose.position, *pose.orientation]), self.craft_of(spec), links)
        return pose

    def craft_of(self, spec: SensorSpec[Any]) -> int:
        return self.crafts[self.context.mechanism.links[spec.link].model]

    @cached_property
    def crafts(self) -> list[int]:
        """For each model, the one that carries it, through any number of mounts."""
        mechanism = self.context.mechanism

        def carrier(model: int) -> int:
            mount = mechanism.links.get(mechanism.placements[model].mount or "")
            return carrier(mount.model) if mount else model

        return [carrier(model) for model in range(len(mechanism.placements))]


def _shapes(link: Link, shapes: Shapes) -> tuple[Visual, ...]:
    if shapes == "collision":
        return tuple(Visual(collision.shape, collision.pose) for collision in link.collisions)
    return tuple(visual for visual in link.visuals if visual.material is None or visual.material.color[3] > 0)
