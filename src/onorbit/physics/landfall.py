"""Stops a run when a free model reaches the ground. Drag or a burn can bring it down while the reference flies on."""

import math
from collections.abc import Sequence

import mujoco

from onorbit.base.block import Discrete, Int32s
from onorbit.base.kernel import Callback, inlined
from onorbit.base.vec import Vec, dot, load, norm
from onorbit.orbit.constants import EARTH_FLATTENING, EARTH_RADIUS
from onorbit.orbit.descent import GROUND
from onorbit.orbit.reference import OrbitEnd
from onorbit.physics.hooks import Component, Hook
from onorbit.physics.integrator import Integrator
from onorbit.physics.mechanism import Mechanism
from onorbit.physics.scene import AFTER_STEP, PLAN, Scene, expect_event, point_velocity
from onorbit.physics.timetable import ORBIT_POSITION, ORBIT_VELOCITY, vector

# The ground is the sphere of this radius, once z is stretched by the Earth's flattening.
_RADIUS = EARTH_RADIUS + GROUND
_STRETCH = _RADIUS / (EARTH_RADIUS * (1 - EARTH_FLATTENING) + GROUND)


class Landfall(Component):
    body: Discrete[int] = 0  # that came down, if any has
    time: Discrete[float] = 0.0
    integrator: Integrator
    roots: Int32s

    def hooks(self) -> Sequence[Hook]:
        return [Hook(AFTER_STEP, _stop_on_the_ground), Hook(PLAN, _expect_the_ground)]

    def end(self, mechanism: Mechanism) -> OrbitEnd | None:
        if not self.body:
            return None
        model = mechanism.placements[mechanism.links[mechanism.link_name(self.body)].model]
        return OrbitEnd(self.time, f"model '{model.name}' reached the ground")


def watch_landfall(model: mujoco.MjModel, integrator: Integrator) -> Landfall:
    roots = model.jnt_bodyid[model.jnt_type == mujoco.mjtJoint.mjJNT_FREE]
    return Landfall(integrator=integrator, roots=roots)


@inlined
def _stretched(eci: Vec) -> Vec:
    return Vec(eci.x, eci.y, _STRETCH * eci.z)


@Callback
def _stop_on_the_ground(scene: Scene, watch: Landfall) -> None:
    origin = vector(scene.timetable, ORBIT_POSITION)
    for body in watch.roots:
        position = _stretched(origin + load(scene.bodies.center[body], 0))
        if dot(position, position) < _RADIUS * _RADIUS:
            watch.body, watch.time, watch.integrator.stop_tick = body, scene.time, scene.tick


@Callback
def _expect_the_ground(scene: Scene, watch: Landfall) -> None:
    """A step may come down half of the height that is left."""
    origin, origin_velocity = vector(scene.timetable, ORBIT_POSITION), vector(scene.timetable, ORBIT_VELOCITY)
    for body in watch.roots:
        center = load(scene.bodies.center[body], 0)
        position = _stretched(origin + center)
        velocity = _stretched(origin_velocity + point_velocity(scene.bodies, body, center))
        descent = -dot(position, velocity) / norm(position)
        expect_event(scene, scene.time + 0.5 * (norm(position) - _RADIUS) / descent if descent > 0 else math.inf)
