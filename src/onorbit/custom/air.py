"""Asks a user's atmosphere for its density at every stage: at the reference orbit, and at each model's root link."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from onorbit.base.block import FloatRows, Floats, Ints
from onorbit.base.kernel import Callback
from onorbit.base.keys import KeyProblem
from onorbit.base.vec import load, store
from onorbit.custom.bases import Part
from onorbit.custom.handles import EVALUATE, Handle, Slot
from onorbit.custom.setup import Setup
from onorbit.forces.air_column import altitude, pole_channel, pole_now
from onorbit.parts.kind import DeviceContext
from onorbit.parts.wiring import Wire, wirings
from onorbit.physics.hooks import Component, Hook, expect_nothing
from onorbit.physics.scene import PLAN, STAGE, Scene
from onorbit.physics.timetable import ORBIT_POSITION, vector


class AirPoints(Component):
    bodies: Ints
    positions: FloatRows
    altitudes: Floats
    pole_channel: int

    def hooks(self) -> Sequence[Hook]:
        return [Hook(STAGE, _locate), Hook(PLAN, expect_nothing)]


@Callback
def _locate(scene: Scene, points: AirPoints) -> None:
    for row in range(points.bodies.size):
        position = vector(scene.timetable, ORBIT_POSITION) + load(scene.bodies.center[points.bodies[row]], 0)
        store(points.positions[row], 0, position)
        points.altitudes[row] = altitude(position, pole_now(scene.timetable, points.pole_channel))


def declare_air(part: Part, setup: Setup, context: DeviceContext) -> tuple[list[Any], list[Any]]:
    """Return the components that go before the part's law, and those that go after it."""
    mechanism, scene = context.mechanism, context.engine.scene
    if context.timetable.orbit.is_free_space:
        raise KeyProblem("there is no atmosphere in free space", "Give the scenario an `orbit`, or remove this.")
    bodies = np.array([0, *(mechanism.links[each.root_link].body for each in mechanism.placements)], np.int64)
    count = bodies.size
    slots = {
        "position": Slot(0, (count, 3)),
        "altitude": Slot(3 * count, (count,)),
        "density": Slot(4 * count, (count,), EVALUATE),
    }
    vars(part)["_air"] = air = setup._new(Handle, "air", slots)
    scene.air_densities = np.zeros(mechanism.model.nbody)
    points = np.array([*(link.model + 1 for link in mechanism.links.values()), 0])[mechanism.body_links]
    wires = [Wire(scene.air_densities, body, air._places("density")[at], scale=1.0) for body, at in enumerate(points)]
    pole = pole_channel(context.environment, context.timetable)
    located = AirPoints(
        bodies=bodies, positions=air._views["position"][0], altitudes=air._views["altitude"][0], pole_channel=pole
    )
    return [located], wirings(wires, air._table.numbers)
