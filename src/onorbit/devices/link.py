"""A link of a running simulation."""

from dataclasses import dataclass

import numpy as np

from onorbit.base.arrays import Array
from onorbit.devices.place import Place
from onorbit.forces.registry import FORCES
from onorbit.parts.frames.anchors import own_frame
from onorbit.parts.frames.own_frames import own_frame_motion
from onorbit.physics.frames import FrameName, State, state_from, state_in_frame
from onorbit.physics.present import Present


@dataclass(frozen=True)
class Wrench:
    """In world axes, about the link's centre of mass."""

    force: Array
    torque: Array


def own_frame_now(present: Present, frame: str, link: str) -> Array | None:
    """Return the motion row in world of a craft's own frame, by default this link's, or None for any other frame."""
    engine = present.engine
    if frame in ("lvlh", "world") or not (anchor := own_frame(str(frame), engine, engine.mechanism.links[link].body)):
        return None
    return own_frame_motion(anchor.body, engine)


def state_now(present: Present, motion_world: Array, frame: FrameName, link: str) -> State:
    """Return a motion row of this link or its model, as seen from a frame."""
    if (observer := own_frame_now(present, frame, link)) is None:
        return state_in_frame(motion_world, present.sample().orbit[0], frame)
    return state_from(observer, motion_world)


class Link(Place):
    def __init__(self, name: str, index: int, present: Present) -> None:
        self._name, self._index, self._present = name, index, present

    def __repr__(self) -> str:
        return f"<Link {self._name}>"

    @property
    def name(self) -> str:
        return self._name

    @property
    def mass(self) -> float:
        return self._present.engine.link_masses[self._index].item()

    def state(self, frame: FrameName = "lvlh") -> State:
        """Return the motion of the link's frame, as seen from `frame` and in its axes."""
        return state_now(self._present, self._present.sample().links[0, self._index], frame, self._name)

    def _motion_in_world(self) -> Array:
        return self._present.sample().links[0, self._index]

    def wrenches(self) -> dict[str, Wrench]:
        """Return each load by its source. A disturbance that is switched off is zero."""
        sample = self._present.sample()
        rows = sample.wrenches[0, self._index :: sample.links.shape[1]].copy()
        acting = dict(zip(self._present.engine.wrench_sources, rows, strict=True))
        return {source: Wrench(*acting.get(source, np.zeros(6)).reshape(2, 3)) for source in FORCES | acting}
