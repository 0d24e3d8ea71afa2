"""The frame from which a scene is watched. Its z is up, and in orbit its x is along the track."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from onorbit.base.errors import InputError, list_choices
from onorbit.base.pose import Pose, as_unit_quaternion, as_vector
from onorbit.model.shapes import Plane
from onorbit.model.triangles import triangulate
from onorbit.physics.samples import ORIENTATION, POSITION
from onorbit.results.scene import RunScene, SceneFacts
from onorbit.viewer.timeline import Array, Moment, Timeline, pose_of, rotated

Axes = Literal["lvlh", "inertial", "body"]
AXES: tuple[Axes, ...] = ("lvlh", "inertial", "body")
AZIMUTH, ELEVATION = math.radians(150), math.radians(22)  # of the usual camera, seen from its subject

_UPRIGHT_IN_LVLH = Pose(orientation=(0.5, 0.5, 0.5, 0.5))


@dataclass(frozen=True)
class Viewpoint:
    axes: Axes = "lvlh"  # "body" turns with the followed link
    followed: int | None = None  # a link; None stays on the origin

    def in_world(self, timeline: Timeline, moment: Moment) -> Pose:
        """All axes agree at the run's start."""
        facts, first = timeline.scene.facts, timeline.at(timeline.span[0])
        turn = Pose(orientation=(moment if self.axes == "lvlh" else first).orbit.orientation) @ _upright(facts, first)
        if self.followed is None:
            return turn
        if self.axes == "body":
            turn = pose_of(moment.links[self.followed]) @ pose_of(first.links[self.followed]).inverse() @ turn
        return Pose(as_vector(moment.links[self.followed, POSITION]), turn.orientation)


def _upright(facts: SceneFacts, first: Moment) -> Pose:
    if facts.has_earth:
        return _UPRIGHT_IN_LVLH
    x, y, z = facts.up
    tilt = Pose(orientation=as_unit_quaternion((-y, x, 0, 1 + z) if z > -1 + 1e-9 else (1, 0, 0, 0)))
    return Pose(orientation=first.orbit.orientation).inverse() @ tilt


def link_named(facts: SceneFacts, name: str) -> int:
    """A model stands for its root link."""
    known = {link.name: row for row, link in enumerate(facts.links)} | {m.name: m.root for m in facts.models}
    if name not in known:
        raise InputError(f"there is no model or link '{name}' to follow", mend=list_choices(name, known))
    return known[name]


def usual_subject(facts: SceneFacts) -> int | None:
    """The first model with joints or thrusters is more likely the robot than its scenery is."""
    models = [index for index, model in enumerate(facts.models) if not model.marks_lvlh]
    active = [part.name for part in (*facts.thrusters, *facts.joints)]
    robots = [index for index in models if any(name.startswith(f"{facts.models[index].name}::") for name in active)]
    return facts.models[(robots or models)[0]].root if models else None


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


def subject_points(scene: RunScene, corners: list[Array], moment: Moment, followed: int | None) -> Array:
    """Points in world that span the followed link's model and its near neighbours, or else all models."""
    points = model_points(scene, corners, moment)
    if followed is None:
        return np.concatenate([np.zeros((1, 3)), *points])
    own, origin = points[scene.facts.links[followed].model], moment.links[followed, POSITION]
    reach = 8 * np.linalg.norm(own - origin, axis=1).max()
    near = [each[np.linalg.norm(each - origin, axis=1) <= reach] for each in points]
    return np.concatenate(near)


def framing(
    points: Array, azimuth: float, elevation: float, half_width: float, half_height: float
) -> tuple[Pose, float]:
    """Return an optical frame that has all the points in view, and its distance. Sizes are tangents of angles."""
    pose = Pose.from_rpy((0, 0, 0), (0, elevation, azimuth + math.pi)) @ Pose(orientation=(-0.5, 0.5, -0.5, 0.5))
    seen, slopes = points @ pose.rotation, 0.88 * np.array([half_width, half_height])
    depth = seen[:, 2:] - seen[:, 2].mean()
    high, low = (seen[:, :2] - slopes * depth).max(axis=0), (seen[:, :2] + slopes * depth).min(axis=0)
    distance = float(((high - low) / 2 / slopes).max()) or 3.0
    return Pose(pose.rotate(as_vector([*(high + low) / 2, seen[:, 2].mean() - distance])), pose.orientation), distance
