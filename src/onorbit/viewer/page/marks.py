"""What is drawn about the links: their trails, the loads on them, and where the air strikes."""

from typing import Any

import numpy as np

from onorbit.physics.samples import ORIENTATION, POSITION
from onorbit.results.scene import SceneFacts
from onorbit.viewer.page.drag_hits import DragHits
from onorbit.viewer.page.sight import Sight
from onorbit.viewer.timeline import LINKS, ORBIT, Array, Timeline, rotated

TRAILS, CONTACT_FORCES, HITS = "Trails", "Contact forces", "Drag rays' hits"
PALETTE = ("#56b4e9", "#e69f00", "#2fc48d", "#f0e442", "#cc79a7", "#ff6b4a", "#b9b9ff", "#d0d0d0")
TRAIL_POINTS, MAX_TRAILS = 300, 32
_LOAD_COLORS = {"gravity_gradient": "#c58bff", "drag": "#35e0ff", "solar_pressure": "#ffe24a"}
_CONTACT_COLOR = "#ff4040"


def load_label(source: str) -> str:
    return source.replace("_", " ").capitalize()


class Marks:
    def __init__(self, canvas: Any, timeline: Timeline, size: float) -> None:
        self._canvas, self._timeline, self._size = canvas, timeline, size
        self._trailed, self._hits = trailed_links(timeline.scene.facts), DragHits(timeline.scene)
        self._centers = np.array([link.center for link in timeline.scene.facts.links]).reshape(-1, 3)
        self._nodes: dict[str, Any] = {}
        self.legend: list[tuple[str, str]] = []  # a colour, and what its longest arrow stands for

    def draw(self, sight: Sight) -> None:
        moment, shown, legend = sight.moment, sight.shown, []
        self._draw_trails(sight)
        centers = moment.links[:, POSITION] + rotated(moment.links[:, ORIENTATION], self._centers)
        arrows = [(CONTACT_FORCES, _CONTACT_COLOR, moment.contacts[:, :3], moment.contacts[:, 3:])]
        for source, wrenches in moment.wrenches.items():
            arrows.append((load_label(source), _LOAD_COLORS.get(source, PALETTE[-1]), centers, wrenches[:, :3]))
        for label, color, starts, forces in arrows:
            sizes = np.linalg.norm(forces, axis=1)
            if not shown.get(label) or not (largest := sizes.max(initial=0.0)) > 0:
                self._hide(label)
                continue
            drawn, width = sizes > largest / 20, self._size / 250
            points = np.stack([starts, starts + 0.4 * self._size / largest * forces], axis=1)[drawn]
            shape = {"shaft_radius": width, "head_radius": 3 * width, "head_length": 5 * width}
            self._show(label, self._canvas.add_arrows, points, _rgb(color), **shape)
            legend.append((color, f"{label}: longest {largest:.3g} N"))
        if shown.get(HITS) and len(hits := self._hits.at(moment)):
            lift = (
                self._size / 200 * moment.velocity / np.linalg.norm(moment.velocity)
            )  # or surfaces would cut the dots
            dots = {"point_size": self._size / 120, "point_shape": "circle", "precision": "float32"}
            self._show(HITS, self._canvas.add_point_cloud, hits + lift, _rgb(_LOAD_COLORS["drag"]), **dots)
        else:
            self._hide(HITS)
        self.legend = legend

    def _draw_trails(self, sight: Sight) -> None:
        if not sight.shown.get(TRAILS) or not self._trailed or sight.moment.time <= self._timeline.span[0]:
            self._hide(TRAILS)
            return
        points = trails(self._timeline, self._trailed, sight.moment.time, sight.viewpoint.axes == "lvlh")
        segments = np.stack([points[:-1], points[1:]], axis=2)
        colors = np.array([_rgb(PALETTE[n % len(PALETTE)]) for n in range(len(self._trailed))], np.uint8)
        colored = np.broadcast_to(colors[:, None], segments.shape).reshape(-1, 2, 3)
        style = {"thickness": 2.0, "thickness_units": "screen"}
        self._show(TRAILS, self._canvas.add_line_segments, segments.reshape(-1, 2, 3), colored, **style)

    def _show(self, label: str, add: Any, points: Array, colors: Any, **style: Any) -> None:
        if label in self._nodes:
            node = self._nodes[label]
            node.points, node.visible = points.astype(np.float32), True
        else:
            self._nodes[label] = add(f"/world/marks{len(self._nodes)}", points.astype(np.float32), colors, **style)

    def _hide(self, label: str) -> None:
        if label in self._nodes:
            self._nodes[label].visible = False


def trailed_links(facts: SceneFacts) -> list[int]:
    """Each model's root, and then its last link, which is usually the end of its arm."""
    roots = [model.root for model in facts.models if not model.marks_lvlh]
    tips = {link.model: row for row, link in enumerate(facts.links) if not facts.models[link.model].marks_lvlh}
    return list(dict.fromkeys([*roots, *tips.values()]))[:MAX_TRAILS]


def trails(timeline: Timeline, links: list[int], until: float, in_lvlh: bool) -> Array:
    """Return (points, links, 3) in world. A path in lvlh has turned with that frame since it was travelled."""
    times = np.linspace(timeline.span[0], until, TRAIL_POINTS)
    points = timeline.series[LINKS].blended(times, links)[..., POSITION]
    if not in_lvlh or ORBIT not in timeline.series:
        return points
    turns = timeline.series[ORBIT].blended(times)[:, None, ORIENTATION]
    return rotated(turns[-1], rotated(turns * (-1, -1, -1, 1), points))


def _rgb(color: str) -> tuple[int, ...]:
    return tuple(bytes.fromhex(color[1:]))
