"""What is drawn about the links: their trails, the loads on them, and where the air strikes."""

from itertools import cycle
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from onorbit.base.arrays import Array
from onorbit.physics.samples import ORIENTATION, POSITION
from onorbit.viewer.colors import PALETTE, rgb
from onorbit.viewer.page.drag_hits import DragHits
from onorbit.viewer.page.sight import Sight
from onorbit.viewer.timeline import Timeline, rotated
from onorbit.viewer.trails import Trails

TRAILS, CONTACT_FORCES, HITS = "Trails", "Contact forces", "Drag rays' hits"
_LOAD_COLORS = {"gravity_gradient": "#c58bff", "drag": "#35e0ff", "solar_pressure": "#ffe24a", "plume": "#ff801f"}
_CONTACT_COLOR = "#ff4040"


def load_label(source: str) -> str:
    return source.replace("_", " ").capitalize()


class Marks:
    """`size` is the subject's radius, and `reach` the length of the longest arrow."""

    def __init__(self, canvas: Any, timeline: Timeline, size: float, reach: float) -> None:
        self._canvas, self._timeline, self._size, self._reach = canvas, timeline, size, reach
        self._trails, self._hits = Trails(timeline), DragHits(timeline.scene)
        self._centers = np.array([link.center for link in timeline.scene.facts.links]).reshape(-1, 3)
        self._nodes: dict[str, Any] = {}
        self.legend: list[tuple[str, str]] = []  # a colour, and what its longest arrow stands for

    def draw(self, sight: Sight) -> None:
        self._draw_trails(sight)
        self._draw_arrows(sight)
        self._draw_hits(sight)

    def _draw_trails(self, sight: Sight) -> None:
        if not sight.shown.get(TRAILS) or not self._trails.colors or sight.moment.time <= self._timeline.span[0]:
            self._hide(TRAILS)
            return
        points = self._trails.until(sight.moment.time, sight.viewpoint.axes == "lvlh")
        segments = np.stack([points[:-1], points[1:]], axis=2)
        colors = np.broadcast_to(_linear(self._trails.colors)[:, None], segments.shape).reshape(-1, 2, 3)
        style = {"thickness": 2.0, "thickness_units": "screen"}
        self._show(TRAILS, self._canvas.add_line_segments, segments.reshape(-1, 2, 3), colors, **style)

    def _draw_arrows(self, sight: Sight) -> None:
        moment, legend = sight.moment, []
        centers = moment.links[:, POSITION] + rotated(moment.links[:, ORIENTATION], self._centers)
        arrows = [(CONTACT_FORCES, _CONTACT_COLOR, moment.contacts[:, :3], moment.contacts[:, 3:])]
        for spare, (source, wrenches) in zip(cycle(PALETTE), moment.wrenches.items()):
            arrows.append((load_label(source), _LOAD_COLORS.get(source, spare), centers, wrenches[:, :3]))
        for label, color, starts, forces in arrows:
            sizes = np.linalg.norm(forces, axis=1)
            if not sight.shown.get(label) or not (largest := sizes.max(initial=0.0)) > 0:
                self._hide(label)
                continue
            drawn, width = sizes > largest / 20, self._size / 250
            points = np.stack([starts, starts + self._reach / largest * forces], axis=1)[drawn]
            shape = {"shaft_radius": width, "head_radius": 3 * width, "head_length": 5 * width}
            self._show(label, self._canvas.add_arrows, points, _linear(rgb(color)), **shape)
            legend.append((color, f"➜ {label}: longest {largest:.3g} N"))
        self.legend = legend

    def _draw_hits(self, sight: Sight) -> None:
        if not sight.shown.get(HITS) or not len(hits := self._hits.at(sight.moment)):
            self._hide(HITS)
            return
        # Lifted into the wind, or the surfaces would cut the dots.
        lift = self._size / 200 * sight.moment.velocity / np.linalg.norm(sight.moment.velocity)
        dots = {"point_size": self._size / 200, "point_shape": "circle", "precision": "float32"}
        self._show(HITS, self._canvas.add_point_cloud, hits + lift, rgb(_LOAD_COLORS["drag"]), **dots)

    def _show(self, label: str, add: Any, points: Array, colors: Any, **style: Any) -> None:
        if label in self._nodes:
            node = self._nodes[label]
            node.points, node.visible = points.astype(np.float32), True
        else:
            self._nodes[label] = add(f"/world/marks{len(self._nodes)}", points.astype(np.float32), colors, **style)

    def _hide(self, label: str) -> None:
        if label in self._nodes:
            self._nodes[label].visible = False


def _linear(colors: ArrayLike) -> NDArray[np.uint8]:
    """The page takes the colours of lines and arrows for linear ones, which would make them pale."""
    return np.round(255 * (np.divide(colors, 255) ** 2.2)).astype(np.uint8)
