"""Where each solid is in the fluid, how it moves through it, and how much of it is under the surface."""

import math
from collections.abc import Sequence

from onorbit.base.block import FloatRows, Floats, Ints
from onorbit.base.kernel import Callback, inlined, routine
from onorbit.base.vec import Vec, accumulate, cross, dot, each_times, load, norm, store, times, transposed_times
from onorbit.forces.fluid.waterline import Hulls, below
from onorbit.physics.hooks import Component, Hook
from onorbit.physics.scene import LOCATED, Bodies, Scene, angular_velocity, point_velocity
from onorbit.physics.timetable import ORBIT_ANGULAR_VELOCITY, vector


class Immersion(Component):
    """One row per solid. Vectors are in the solid's frame unless they say otherwise. The fluid turns with lvlh."""

    up: Floats  # world
    surface: float
    current: Floats  # world
    body: Ints
    mount: FloatRows  # the solid's axes in its link's frame, one after the other, and then its origin
    reach: FloatRows  # how far it extends along each axis
    is_ellipsoid: Ints
    hulls: Hulls  # empty for an ellipsoid, and where there is no surface
    volume: Floats  # of the hull or the ellipsoid

    # Found each time that the bodies are located.
    axes: FloatRows  # in world, one after the other
    origin: FloatRows  # in world
    twist: FloatRows  # angular, then linear velocity through the fluid
    flow: FloatRows  # the fluid's velocity
    wet: Floats  # the share of its volume that is under the surface
    wet_center: FloatRows
    waterplane: Floats  # m²

    def hooks(self) -> Sequence[Hook]:
        return [Hook(LOCATED, _immerse)]


@inlined
def to_solid(immersion: Immersion, solid: int, vector_world: Vec) -> Vec:
    return times(immersion.axes[solid], vector_world)


@inlined
def add_wrench(immersion: Immersion, bodies: Bodies, solid: int, wrenches: FloatRows, force: Vec, torque: Vec) -> None:
    """Add a wrench that is in the solid's frame to its body's."""
    body, axes = immersion.body[solid], immersion.axes[solid]
    force_world, arm = transposed_times(axes, force), load(immersion.origin[solid], 0) - load(bodies.center[body], 0)
    accumulate(wrenches[body], 0, force_world)
    accumulate(wrenches[body], 3, transposed_times(axes, torque) + cross(arm, force_world))


@inlined
def surface_level(immersion: Immersion, solid: int) -> float:
    """The height of the surface above the solid's origin."""
    return immersion.surface - dot(load(immersion.up, 0), load(immersion.origin[solid], 0))


@Callback
def _immerse(scene: Scene, immersion: Immersion) -> None:
    bodies, fluid_spin = scene.bodies, vector(scene.timetable, ORBIT_ANGULAR_VELOCITY)
    for solid in range(immersion.body.size):
        body, mount = immersion.body[solid], immersion.mount[solid]
        for at in range(0, 9, 3):
            store(immersion.axes[solid], at, times(bodies.rotation[body], load(mount, at)))
        origin = load(bodies.position[body], 0) + times(bodies.rotation[body], load(mount, 9))
        flow = load(immersion.current, 0) + cross(fluid_spin, origin)
        store(immersion.origin[solid], 0, origin)
        store(immersion.flow[solid], 0, to_solid(immersion, solid, flow))
        store(immersion.twist[solid], 0, to_solid(immersion, solid, angular_velocity(bodies, body) - fluid_spin))
        store(immersion.twist[solid], 3, to_solid(immersion, solid, point_velocity(bodies, body, origin) - flow))
        _cut(immersion, solid)


@routine
def _cut(immersion: Immersion, solid: int) -> None:
    up, level = to_solid(immersion, solid, load(immersion.up, 0)), surface_level(immersion, solid)
    radii = load(immersion.reach[solid], 0)
    rise = each_times(radii, up)
    height = norm(rise) if immersion.is_ellipsoid[solid] else abs(rise.x) + abs(rise.y) + abs(rise.z)
    wet, center, waterplane = 1.0 if level > 0 else 0.0, Vec(0, 0, 0), 0.0
    if abs(level) < height and immersion.is_ellipsoid[solid]:  # a stretched spherical cap
        cut = level / height
        wet = (1 + cut) ** 2 * (2 - cut) / 4
        center = -0.75 * (1 - cut) ** 2 / (2 - cut) / height * each_times(radii, rise)
        waterplane = math.pi * radii.x * radii.y * radii.z * (1 - cut * cut) / height
    elif abs(level) < height:
        volume, moment, waterplane = below(immersion.hulls, solid, up, level)
        wet = min(max(volume / immersion.volume[solid], 0.0), 1.0)
        if wet > 0:
            center = level * up + moment / volume
    immersion.wet[solid], immersion.waterplane[solid] = wet, max(waterplane, 0.0)
    store(immersion.wet_center[solid], 0, center)
