"""The frame from which a scene is watched. Its z is up, and in orbit its x is along the track."""

from dataclasses import dataclass
from typing import Literal, cast

from onorbit.base.errors import InputError, list_choices
from onorbit.base.pose import Pose, as_unit_quaternion, as_vector
from onorbit.model.description import SCOPE
from onorbit.physics.samples import POSITION
from onorbit.results.scene import SceneFacts
from onorbit.viewer.timeline import Moment, Timeline, pose_of

Axes = Literal["lvlh", "inertial", "body"]
AXES: tuple[Axes, ...] = ("lvlh", "inertial", "body")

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


def chosen_viewpoint(facts: SceneFacts, axes: str = "lvlh", follow: str | None = None) -> Viewpoint:
    """`follow` names a link, or a model for its root link."""
    if axes not in AXES:
        raise InputError(f"'{axes}' is no frame to watch from", mend=list_choices(axes, AXES))
    known = {link.name: row for row, link in enumerate(facts.links)} | {m.name: m.root for m in facts.models}
    if follow is not None and follow not in known:
        raise InputError(f"there is no model or link '{follow}' to follow", mend=list_choices(follow, known))
    return Viewpoint(cast(Axes, axes), _usual_subject(facts) if follow is None else known[follow])


def _usual_subject(facts: SceneFacts) -> int | None:
    """The first model with joints or thrusters is more likely the robot than its scenery is."""
    models = [model for model in facts.models if not model.marks_lvlh]
    parts = [each.name for each in facts.thrusters] + [each.name for each in facts.joints]
    robots = [model for model in models if any(name.startswith(model.name + SCOPE) for name in parts)]
    return (robots or models)[0].root if models else None
