"""Casts one ray from a sensor, inside the step loop. It meets what a camera there would see."""

from collections.abc import Collection
from typing import Any

import numpy as np

from onorbit.base.block import Block, FloatRows, Floats, Ints
from onorbit.base.kernel import routine
from onorbit.base.vec import Vec, store
from onorbit.parts.kind import DeviceContext
from onorbit.parts.sensors.optical.scenery import Scenery
from onorbit.parts.sensors.sensor import SensorSpec
from onorbit.physics.sampler import write_motion
from onorbit.physics.samples import MOTION_SIZE
from onorbit.physics.scene import Scene
from onorbit.rays.packets import Packet
from onorbit.rays.ranging import Ranger, measure_rows
from onorbit.rays.visible_links import look_from

NEAR = 1e-4  # m. A sensor may lie on a surface


class SightLine(Block):
    craft: int
    link_bodies: Ints
    links: FloatRows  # scratch
    ranger: Ranger
    packet: Packet


def sight_line(context: DeviceContext, spec: SensorSpec[Any], far: float, without: Collection[str] = ()) -> SightLine:
    """It reaches `far` metres, and passes through the links that `without` names."""
    scenery, links = Scenery.of(context), context.mechanism.links
    ranger = Ranger(scenery.visible_links("visual", frozenset(without)), np.zeros((1, 1, 3), np.float32), NEAR, far)
    ranger.distances, ranger.cosines = np.zeros((2, 1, 1), np.float32)
    return SightLine(
        craft=scenery.craft_of(spec),
        link_bodies=np.array([link.body for link in links.values()], np.int64),
        links=np.zeros((len(links), MOTION_SIZE)),
        ranger=ranger,
        packet=ranger.packets[0],
    )


@routine
def clear_distance(scene: Scene, line: SightLine, sensor: Floats, ray: Vec) -> float:
    """Return how far a unit ray in the sensor's axes gets, or infinity. `sensor` begins with its pose in world."""
    for link in range(line.link_bodies.size):
        write_motion(scene.bodies, line.link_bodies[link], line.links[link])
    look_from(line.ranger.visible, sensor, line.craft, line.links)
    store(line.ranger.rays[0, 0], 0, ray)
    measure_rows(line.ranger, line.packet, 0, 1)
    return float(line.ranger.distances[0, 0])
