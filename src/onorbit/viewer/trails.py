"""The paths of each model's root, and of the far end of its last link, which is usually the tip of its arm."""

import numpy as np

from onorbit.base.arrays import Array
from onorbit.physics.samples import ORIENTATION, POSITION
from onorbit.viewer.aim import outlines
from onorbit.viewer.colors import PALETTE, rgb
from onorbit.viewer.timeline import ORBIT, Timeline, rotated, unrotated

MAX_TRAILS = 32
POINTS, MAX_POINTS = 400, 400 * MAX_TRAILS  # of one trail at least, and of all together
SPACING = 2.0  # s between points, as far as those allow, so that the end of a tumbling craft draws a curve


class Trails:
    def __init__(self, timeline: Timeline) -> None:
        self._timeline, facts, corners = timeline, timeline.scene.facts, outlines(timeline.scene)
        points = {model.root: np.zeros(3) for model in facts.models if not model.marks_lvlh}  # in each link's frame
        riders = {each.far for each in facts.flexures if not facts.links[each.far].mass}  # they come last
        last_links = {link.model: row for row, link in enumerate(facts.links) if row not in riders}
        for model, row in last_links.items():
            if not facts.models[model].marks_lvlh:
                points.setdefault(row, _far_end(corners[row]))
        self._links = list(points)[:MAX_TRAILS]
        self._points = np.reshape([points[row] for row in self._links], (-1, 3))
        self.colors = [rgb(PALETTE[number % len(PALETTE)]) for number in range(len(self._links))]

    def until(self, time: float, in_lvlh: bool, since: float | None = None) -> Array:
        """Return (points, trails, 3) in world. A path in lvlh has turned with that frame since it was travelled."""
        series = self._timeline.series
        if not self._links:
            return np.empty((POINTS, 0, 3))
        start = self._timeline.span[0] if since is None else since
        times = np.linspace(start, time, int(np.clip((time - start) / SPACING, POINTS, MAX_POINTS / len(self._links))))
        poses = self._timeline.poses(times, self._links)
        points = poses[..., POSITION] + rotated(poses[..., ORIENTATION], self._points)
        if not in_lvlh or ORBIT not in series:
            return points
        turns = series[ORBIT].blended(times)[:, None, ORIENTATION]
        return rotated(turns[-1], unrotated(turns, points))


def _far_end(corners: Array) -> Array:
    """Where the line from a link's origin through the middle of its shapes leaves them."""
    middle = corners.mean(axis=0) if len(corners) else np.zeros(3)
    if (distance := np.linalg.norm(middle)) < 1e-9:
        return middle
    return middle * (corners @ middle).max() / distance**2
