"""Where a camera stands to see its subject: from a side on which little hides it, and far enough for all its motion."""

import math
from collections.abc import Sequence

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.pose import Pose, as_vector
from onorbit.model.shapes import Plane
from onorbit.model.triangles import triangulate
from onorbit.physics.samples import ORIENTATION, POSITION
from onorbit.results.scene import RunScene
from onorbit.viewer.timeline import Moment, Timeline, rotated
from onorbit.viewer.viewpoint import Viewpoint

# Azimuths and elevations of the camera, seen from its subject. The earlier look better, with the Earth's limb behind.
_ALONG, _ACROSS = (150, -150, 30, -30), (120, -120, 60, -60)
_RINGS = ((22, _ALONG), (8, _ALONG), (22, _ACROSS), (8, _ACROSS), (-20, _ALONG + _ACROSS))
_SIDES = [(math.radians(a), math.radians(e)) for e, azimuths in _RINGS for a in azimuths]
_TOLERATED = 0.08  # of the subject's links may be hidden, beyond those that are from the best side
_NEAR, _ALIKE = 6, 3  # a neighbour within this many of the subject's radii, and up to this much larger, is shown too
_MAX_MOMENTS, _MAX_TESTED_MOMENTS, _MAX_TESTED_LINKS = 24, 12, 40


class Aim:
    def __init__(self, timeline: Timeline, viewpoint: Viewpoint, times: Sequence[float] | Array) -> None:
        self._scene, self._followed = timeline.scene, viewpoint.followed
        self._corners = outlines(self._scene)
        moments = [timeline.at(time) for time in times[:: math.ceil(len(times) / _MAX_MOMENTS)]]
        self._views = [(moment, viewpoint.in_world(timeline, moment)) for moment in moments]
        self._points = np.concatenate([(self._subject(m) - view.position) @ view.rotation for m, view in self._views])

    @property
    def size(self) -> float:
        """The subject's radius at the first time."""
        return _radius(self._subject(self._views[0][0])) or 1.0

    @property
    def floor(self) -> Pose:
        """A level frame in world, a little beneath all of the subject's motion."""
        x, y, _ = (self._points.min(axis=0) + self._points.max(axis=0)) / 2
        return self._views[0][1] @ Pose(as_vector((x, y, self._points[:, 2].min() - 0.1 * self.size)))

    def camera(
        self, half_width: float, half_height: float, azimuth: float | None = None, elevation: float | None = None
    ) -> tuple[Pose, float]:
        """Return an optical frame in the viewpoint's, and its distance. Sizes are tangents of angles."""
        sides = [(a if azimuth is None else azimuth, e if elevation is None else elevation) for a, e in _SIDES]
        cameras = [self._framing(*side, half_width, half_height) for side in dict.fromkeys(sides)]
        eyes = np.array([pose.position for pose, _ in cameras])
        tested = self._views[:: math.ceil(len(self._views) / _MAX_TESTED_MOMENTS)]
        hidden = np.mean([self._hidden(eyes, *view) for view in tested], axis=0)
        return cameras[int(np.argmax(hidden <= hidden.min() + _TOLERATED))]

    def _framing(self, azimuth: float, elevation: float, half_width: float, half_height: float) -> tuple[Pose, float]:
        pose = Pose.from_rpy((0, 0, 0), (0, elevation, azimuth + math.pi)) @ Pose(orientation=(-0.5, 0.5, -0.5, 0.5))
        seen, slopes = self._points @ pose.rotation, 0.88 * np.array([half_width, half_height])
        depth = seen[:, 2:] - seen[:, 2].mean()
        high, low = (seen[:, :2] - slopes * depth).max(axis=0), (seen[:, :2] + slopes * depth).min(axis=0)
        distance = float(((high - low) / 2 / slopes).max()) or 3.0
        place = as_vector([*(high + low) / 2, seen[:, 2].mean() - distance])
        return Pose(pose.rotate(place), pose.orientation), distance

    def _subject(self, moment: Moment) -> Array:
        """Points in world that span the followed link's model and its neighbours, or else all models."""
        points = model_points(self._scene, self._corners, moment)
        if self._followed is None:
            return np.concatenate([np.zeros((1, 3)), *points])
        own = points[self._scene.facts.links[self._followed].model]
        middle, radius = own.mean(axis=0), _radius(own)
        alike = [each for each in points if each is not own and _radius(each) <= _ALIKE * radius]
        return np.concatenate([own, *(k for k in alike if np.linalg.norm(k - middle, axis=1).max() <= _NEAR * radius)])

    def _hidden(self, eyes: Array, moment: Moment, view: Pose) -> Array:
        """For each eye, the share of the followed model's links whose middles lie behind another link's box."""
        links = self._scene.facts.links
        model = None if self._followed is None else links[self._followed].model
        tested = [row for row, link in enumerate(links) if link.model == model and len(self._corners[row])]
        if not tested:
            return np.zeros(len(eyes))
        placed = [
            rotated(pose[ORIENTATION], own) + pose[POSITION]
            for own, pose in zip(self._corners, moment.links, strict=True)
        ]
        boxes = np.concatenate(placed).reshape(-1, 8, 3)
        owners = np.repeat(np.arange(len(links)), [len(own) // 8 for own in placed])
        # Each box becomes the unit cube, through whose slabs the line from a link to an eye is then traced.
        into_cube = np.linalg.pinv(boxes[:, [4, 2, 1]] - boxes[:, :1])
        ends = np.einsum("sbi,bij->sbj", (eyes @ view.rotation.T + view.position)[:, None] - boxes[:, 0], into_cube)
        blocked = []
        for row in tested[:_MAX_TESTED_LINKS]:
            starts = np.einsum("bi,bij->bj", placed[row].mean(axis=0) - boxes[:, 0], into_cube)
            headings = ends - starts + 1e-12
            first, second = -starts / headings, (1 - starts) / headings
            enters, leaves = np.minimum(first, second).max(axis=2), np.maximum(first, second).min(axis=2)
            blocked.append(((enters > 0) & (enters < np.minimum(leaves, 1)) & (owners != row)).any(axis=1))
        return np.mean(blocked, axis=0)


def _radius(points: Array) -> float:
    return float(np.linalg.norm(np.ptp(points, axis=0))) / 2


def outlines(scene: RunScene) -> list[Array]:
    """For each link, the corners of its shapes' boxes in its own frame. Floors do not count."""
    signs, found = np.indices((2, 2, 2)).reshape(3, -1).T, []
    for link in scene.shapes:
        corners = [np.empty((0, 3))]
        for visual in link.seen:
            if not isinstance(visual.shape, Plane) and len(vertices := triangulate(visual.shape).vertices):
                box = np.where(signs, vertices.max(axis=0), vertices.min(axis=0))
                corners.append(rotated(visual.pose.orientation, box) + visual.pose.position)
        found.append(np.concatenate(corners))
    return found


def model_points(scene: RunScene, corners: list[Array], moment: Moment) -> list[Array]:
    """For each model, points in world that span it."""
    points: list[list[Array]] = [[] for _ in scene.facts.models]
    for link, own, pose in zip(scene.facts.links, corners, moment.links, strict=True):
        points[link.model] += [pose[None, POSITION], rotated(pose[ORIENTATION], own) + pose[POSITION]]
    return [np.concatenate(each) for each in points]
