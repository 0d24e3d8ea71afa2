"""The currents of a Stonefish ocean, which ROS can switch, and what a scenario leaves out of such a file."""

from collections.abc import Sequence

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.stateful import Saved, Stateful, fill_absent, saved
from onorbit.model.ros_interface import Current
from onorbit.model.xml.values import are_zeros
from onorbit.parts.kind import DeviceContext, Kind


class Currents(Stateful):
    """The fluid moves with their sum while they are on."""

    _saved = saved(velocities="_velocities", is_on="_is_on", flow="_flow")
    _saved_as = "currents"

    def __init__(self, currents: Sequence[Current], context: DeviceContext) -> None:
        """A scenario's own `fluid.current` takes the place of the first one. If that is zero, they start off."""
        self._flow, self._engine, given = context.current, context.engine, context.keys.environment.fluid.current
        self._velocities = np.array([current.velocity for current in currents] or [(0.0, 0.0, 0.0)], float)
        self._is_on = given is None or any(given)
        if given and any(given):
            self._velocities[0], self._velocities[1:] = given, 0.0

    def switch(self, is_on: bool) -> None:
        self._is_on = is_on
        self._flow[:] = self._velocities.sum(axis=0) if is_on else 0.0
        self._engine.moved()  # the drag is found as the bodies are located

    def set_velocity(self, index: int, velocity: Array) -> None:
        self._velocities[index] = velocity
        self.switch(self._is_on)

    def _make_room(self, state: Saved) -> None:
        fill_absent(state, velocities=self._velocities.copy(), is_on=self._is_on, flow=self._flow.copy())


def _build(context: DeviceContext) -> None:
    _warn_of_unused_materials(context)
    world = context.world
    if world is None or world.currents is None or context.environment.medium.name != "water":
        return
    context.kept[Currents] = Currents(world.currents, context)
    if context.current.any() and context.keys.environment.fluid.current is None:
        text = (
            "the current flows from the start, where Stonefish waits for its service enable_currents. Set "
            "`environment.fluid.current` to [0, 0, 0] for that, or to this current to keep it"
        )
        context.notes.add("warning", text, world.where)


def _warn_of_unused_materials(context: DeviceContext) -> None:
    models = [craft.placement.description for craft in context.crafts]
    touching = [model for model in models if any(link.collisions for link in model.links)]
    if not context.keys.environment.contacts or len(touching) < 2:
        return
    shapes = (
        one for model in models if model.stonefish and not model.static for k in model.links for one in k.collisions
    )
    stated = (each for shape in shapes if shape.surface is None for each in shape.stated if not are_zeros(each.text))
    if first := next(stated, None):
        text = (
            f"bodies do not bounce or yield by the file's {first.tag}: give their `links` a `contact` with `from_file`"
        )
        context.notes.add("warning", text, first.where)


STONEFISH_WORLDS = Kind(_build)
