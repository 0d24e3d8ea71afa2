"""A link of a running simulation."""

from dataclasses import dataclass

import numpy as np

from onorbit.base.arrays import Array
from onorbit.forces.registry import FORCES
from onorbit.physics.frames import FrameName, State, state_in_frame
from onorbit.physics.present import Present


@dataclass(frozen=True)
class Wrench:
    """In world axes, about the link's centre of mass."""

    force: Array
    torque: Array


class Link:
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
        sample = self._present.sample()
        return state_in_frame(sample.links[0, self._index], sample.orbit[0], frame)

    def wrenches(self) -> dict[str, Wrench]:
        """Return each load by its source. A disturbance that is switched off is zero."""
        sample = self._present.sample()
        rows = sample.wrenches[0, self._index :: sample.links.shape[1]].copy()
        acting = dict(zip(self._present.engine.wrench_sources, rows, strict=True))
        return {source: Wrench(*acting.get(source, np.zeros(6)).reshape(2, 3)) for source in FORCES | acting}
