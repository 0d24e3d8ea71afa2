"""Casts one ray from a sun sensor to the Sun's centre, inside the step loop. It sees what a camera there would."""

from typing import Any

import numpy as np

from onorbit.base.block import FloatRows, Ints
from onorbit.base.kernel import Callback
from onorbit.base.vec import load, norm, store, turn
from onorbit.parts.frames.point_motion import ORIENTATION, POSITION, REAL_PART, Point, follow
from onorbit.parts.kind import DeviceContext
from onorbit.parts.sensors.optical.scenery import Scenery
from onorbit.parts.sensors.own_motion import WIDTH, OwnMotionProbe, write_motions
from onorbit.parts.sensors.sensor import SensorSpec
from onorbit.physics.probe import next_row
from onorbit.physics.sampler import write_motion
from onorbit.physics.samples import MOTION_SIZE
from onorbit.physics.scene import Scene
from onorbit.physics.timetable import ORBIT_POSITION, vector
from onorbit.rays.packets import Packet
from onorbit.rays.ranging import Ranger, measure_rows
from onorbit.rays.stage import look_from

NEAR, FAR = 1e-4, 1e4  # m. A sensor may lie on a surface, and from further off a craft hides little of the Sun's disc


class SunRayProbe(OwnMotionProbe):
    """Its last column is 1 where something is in the way."""

    least_cosine: float  # it casts no ray outside the field of view
    craft: int
    link_bodies: Ints
    links: FloatRows  # scratch
    ranger: Ranger
    packet: Packet

    @property
    def measure(self) -> Callback:
        return _measure


def sun_ray_probe(context: DeviceContext, spec: SensorSpec[Any], sensor: Point, least_cosine: float) -> SunRayProbe:
    scenery, links = Scenery.of(context), context.mechanism.links
    ranger = Ranger(scenery.stage("visual"), np.zeros((1, 1, 3), np.float32), NEAR, FAR)
    ranger.distances, ranger.cosines = np.zeros((2, 1, 1), np.float32)
    return SunRayProbe(
        width=WIDTH + 1,
        sensor=sensor,
        channel=context.timetable.follow_sun(),
        least_cosine=least_cosine,
        craft=scenery.craft_of(spec),
        link_bodies=np.array([link.body for link in links.values()], np.int64),
        links=np.zeros((len(links), MOTION_SIZE)),
        ranger=ranger,
        packet=ranger.packets[0],
    )


@Callback
def _measure(scene: Scene, probe: SunRayProbe) -> None:
    follow(scene, probe.sensor)
    row, own, table = probe.rows[next_row(scene, probe)], probe.sensor.motion, scene.timetable
    write_motions(scene, probe, row)
    sight = vector(table, probe.channel) - vector(table, ORBIT_POSITION) - load(own, POSITION)
    ray, row[WIDTH] = turn(-load(own, ORIENTATION), own[REAL_PART], sight / norm(sight)), 0.0
    if ray.x >= probe.least_cosine:
        for link in range(probe.link_bodies.size):
            write_motion(scene.bodies, probe.link_bodies[link], probe.links[link])
        look_from(probe.ranger.stage, own, probe.craft, probe.links)
        store(probe.ranger.rays[0, 0], 0, ray)
        measure_rows(probe.ranger, probe.packet, 0, 1)
        row[WIDTH] = probe.ranger.distances[0, 0] <= FAR
