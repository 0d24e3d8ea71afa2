"""Casts one ray from a sun sensor to the Sun's centre, inside the step loop."""

from typing import Any

from onorbit.base.kernel import Callback
from onorbit.base.vec import load, norm, turn
from onorbit.parts.frames.point_motion import ORIENTATION, POSITION, REAL_PART, Point, follow
from onorbit.parts.kind import DeviceContext
from onorbit.parts.sensors.optical.sight_line import SightLine, clear_distance, sight_line
from onorbit.parts.sensors.own_motion import WIDTH, OwnMotionProbe, write_motions
from onorbit.parts.sensors.sensor import SensorSpec
from onorbit.physics.probe import next_row
from onorbit.physics.scene import Scene
from onorbit.physics.timetable import ORBIT_POSITION, vector

FAR = 1e4  # m. From further off a craft hides little of the Sun's disc


class SunRayProbe(OwnMotionProbe):
    """Its last column is 1 where something is in the way."""

    least_cosine: float  # it casts no ray outside the field of view
    line: SightLine

    @property
    def measure(self) -> Callback:
        return _measure


def sun_ray_probe(context: DeviceContext, spec: SensorSpec[Any], sensor: Point, least_cosine: float) -> SunRayProbe:
    channel, line = context.timetable.follow_sun(), sight_line(context, spec, FAR)
    return SunRayProbe(width=WIDTH + 1, sensor=sensor, channel=channel, least_cosine=least_cosine, line=line)


@Callback
def _measure(scene: Scene, probe: SunRayProbe) -> None:
    follow(scene, probe.sensor)
    row, own, table = probe.rows[next_row(scene, probe)], probe.sensor.motion, scene.timetable
    write_motions(scene, probe, row)
    sight = vector(table, probe.channel) - vector(table, ORBIT_POSITION) - load(own, POSITION)
    ray = turn(-load(own, ORIENTATION), own[REAL_PART], sight / norm(sight))
    row[WIDTH] = ray.x >= probe.least_cosine and clear_distance(scene, probe.line, own, ray) <= FAR
