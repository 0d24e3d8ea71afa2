"""A model of a running simulation, taken as a whole."""

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from onorbit.base.arrays import Array
from onorbit.devices.link import state_now
from onorbit.devices.natural_modes import NaturalMode, natural_modes
from onorbit.devices.place import Place
from onorbit.model import description
from onorbit.physics.frames import FrameName, State
from onorbit.physics.present import Present

if TYPE_CHECKING:
    from onorbit.devices.dynamics.free_floating import Dynamics


class Momentum(NamedTuple):
    """Measured in the world frame. The angular part is about the model's centre of mass."""

    linear: Array
    angular: Array


class Model(Place):
    def __init__(self, index: int, present: Present) -> None:
        self._index, self._present = index, present
        self._placement = present.engine.mechanism.placements[index]

    def __repr__(self) -> str:
        return f"<Model {self.name}>"

    @property
    def name(self) -> str:
        return self._placement.name

    @property
    def _description(self) -> description.Model:
        """What was read from the model's file."""
        return self._placement.description

    def _motion_in_world(self) -> Array:
        return self._present.sample().models[0, self._index]

    def natural_modes(self) -> list[NaturalMode]:
        """Return those of the assembled craft about its present pose, the lowest first."""
        return natural_modes(self._present.engine, self._index)

    @property
    def mass(self) -> float:
        """Of its own links: a model that is mounted on it counts apart."""
        engine = self._present.engine
        return float(engine.link_masses[[body.model == self._index for body in engine.mechanism.links.values()]].sum())

    @property
    def momentum(self) -> Momentum:
        return Momentum(*self._present.sample().momentum[0, self._index].reshape(2, 3).copy())

    @cached_property
    def dynamics(self) -> "Dynamics":
        """The mass matrix, Jacobians and the like, of this model with all that is joined to it."""
        from onorbit.devices.dynamics.free_floating import Dynamics

        return Dynamics(self._present, self._index)

    def state(self, frame: FrameName = "lvlh") -> State:
        """Return the motion of the centre of mass, with the root link's attitude and angular velocity."""
        motion = self._present.sample().models[0, self._index]
        return state_now(self._present, motion, frame, self._placement.root_link)
