"""How long nothing can touch, and how long a substep may be for no shape to pass through another unseen."""

import math

import mujoco
import numpy as np

from onorbit.base.block import Block, Discrete, FloatRows, Floats, Int32s, Ints
from onorbit.base.kernel import inlined, routine
from onorbit.base.vec import Vec, cross, dot, load, norm, store
from onorbit.physics.mechanism import Mechanism
from onorbit.physics.mujoco_calls import mj_geomDistance
from onorbit.physics.scene import Bodies, Scene, angular_velocity, point_velocity

PLANNED_SHARE, ALLOWED_SHARE = 0.5, 0.8  # of a gap: what a step is sized to close at most, and what it may
UNSEEN_DEPTH = 1e-3  # m: the furthest that one substep may go into a material
LEAST_GAP = 1e-4  # m: the direction across a narrower one is not trusted


class Proximity(Block):
    """One row per collision shape."""

    body: Int32s
    kind: Int32s
    affinity: Int32s
    first_of_body: Int32s  # per body: its first shape
    depths: Floats  # its share of how far one substep may go into it
    has_material: Ints
    least_depth: float
    radius: Floats  # 0 for a plane
    center: FloatRows
    axes: FloatRows
    rigid_groups: Discrete[Ints]  # per body: those of one group cannot move against each other
    first_center: FloatRows  # at the start of the step
    velocity: FloatRows  # scratch
    ends: Floats  # scratch: the nearest point of each of two shapes


def safe_depths(model: mujoco.MjModel) -> Floats:
    """Two shapes may overlap by the sum of theirs. At twice that, the shortest way out is on the far side."""
    return 0.5 * model.geom_aabb[:, 3:].min(axis=1)


def watch_proximity(mechanism: Mechanism, data: mujoco.MjData, rigid_groups: Ints) -> Proximity:
    model = mechanism.model
    depths, has_material = safe_depths(model), mechanism.has_material
    return Proximity(
        body=model.geom_bodyid,
        kind=model.geom_contype,
        affinity=model.geom_conaffinity,
        first_of_body=model.body_geomadr,
        depths=depths,
        has_material=has_material,
        least_depth=min(2 * depths.min(initial=math.inf), UNSEEN_DEPTH if has_material.any() else math.inf),
        radius=model.geom_rbound,
        center=data.geom_xpos,
        axes=data.geom_xmat,
        rigid_groups=rigid_groups,
        first_center=np.zeros((model.ngeom, 3)),
        velocity=np.zeros((model.ngeom, 3)),
        ends=np.zeros(6),
    )


@routine
def clear_time(near: Proximity, bodies: Bodies) -> float:
    """Return how long the present speeds leave all shapes well apart, and remember where they are."""
    for shape in range(near.body.size):
        store(near.first_center[shape], 0, load(near.center[shape], 0))
        store(near.velocity[shape], 0, point_velocity(bodies, near.body[shape], load(near.center[shape], 0)))
    seconds = math.inf
    for a in range(near.body.size):
        for b in range(a):
            if _may_touch(near, a, b):
                gap = sphere_gap(near.radius, near.first_center, near.axes, a, b)
                speed = norm(load(near.velocity[a], 0) - load(near.velocity[b], 0))
                seconds = min(seconds, PLANNED_SHARE * gap / speed) if gap > 0 else 0.0
    return seconds


@routine
def kept_clear(near: Proximity) -> bool:
    """Tell whether every pair has moved by less than its gap since `clear_time`, however it was accelerated."""
    for a in range(near.body.size):
        moved = load(near.center[a], 0) - load(near.first_center[a], 0)
        for b in range(a):
            if _may_touch(near, a, b):
                closing = norm(moved - load(near.center[b], 0) + load(near.first_center[b], 0))
                if closing > ALLOWED_SHARE * sphere_gap(near.radius, near.first_center, near.axes, a, b):
                    return False
    return True


@routine
def no_tunnelling(scene: Scene, near: Proximity, seconds: float) -> float:
    """Shorten a substep until the present speeds take no shape far into another."""
    bodies, fastest = scene.bodies, 0.0
    drift = point_velocity(bodies, near.body[0], load(near.center[0], 0))
    for shape in range(near.body.size):
        body = near.body[shape]
        speed = norm(point_velocity(bodies, body, load(near.center[shape], 0)) - drift)
        fastest = max(fastest, speed + norm(angular_velocity(bodies, body)) * near.radius[shape])
    if 2.0 * fastest * seconds < near.least_depth:
        return seconds
    for a in range(near.body.size):
        b = near.first_of_body[near.body[a]] - 1
        while b >= 0:
            if not _may_touch(near, a, b):
                b = near.first_of_body[near.body[b]]
            elif sphere_gap(near.radius, near.center, near.axes, a, b) < 2.0 * fastest * seconds:
                seconds = _time_to_sink(scene, near, a, b, seconds)
            b -= 1
    return seconds


@inlined
def _time_to_sink(scene: Scene, near: Proximity, a: int, b: int, most: float) -> float:
    small = a if near.radius[b] == 0 or 0 < near.radius[a] < near.radius[b] else b
    bodies, one, other, center = scene.bodies, near.body[a], near.body[b], load(near.center[small], 0)
    velocity = point_velocity(bodies, one, center) - point_velocity(bodies, other, center)
    own_spin, other_spin = angular_velocity(bodies, one), angular_velocity(bodies, other)
    speed = norm(velocity) + norm(own_spin - other_spin) * near.radius[small]
    depth, has_material = near.depths[a] + near.depths[b], near.has_material[a] != 0 or near.has_material[b] != 0
    if has_material:
        depth = min(depth, UNSEEN_DEPTH)
    if speed * most <= depth:
        return most
    gap = max(mj_geomDistance(scene.model, scene.data, a, b, speed * most, near.ends.ctypes.data), 0.0)
    seconds = (gap + depth) / speed
    if has_material and gap > LEAST_GAP and seconds < most:
        # A plane parts two convex shapes, and only motion across it can make them touch. The last term allows for
        # the turning of that plane and of the velocities.
        normal = (load(near.ends, 3) - load(near.ends, 0)) / gap
        closing = abs(dot(velocity, normal)) + norm(cross(own_spin - other_spin, normal)) * near.radius[small]
        closing += speed * (norm(own_spin) + norm(other_spin)) * most
        seconds = most if closing * most <= PLANNED_SHARE * gap else max(seconds, PLANNED_SHARE * gap / closing)
    return min(most, seconds)


@inlined
def _may_touch(near: Proximity, a: int, b: int) -> bool:
    is_solid = (near.kind[a] & near.affinity[b]) | (near.kind[b] & near.affinity[a])
    return is_solid != 0 and near.rigid_groups[near.body[a]] != near.rigid_groups[near.body[b]]


@inlined
def sphere_gap(radius: Floats, centers: FloatRows, axes: FloatRows, a: int, b: int) -> float:
    """Between two geoms' bounding spheres. A radius of 0 marks a plane, and two planes never meet."""
    if radius[a] > 0 and radius[b] > 0:
        return norm(load(centers[a], 0) - load(centers[b], 0)) - radius[a] - radius[b]
    plane, shape = (b, a) if radius[a] > 0 else (a, b)
    normal = Vec(axes[plane, 2], axes[plane, 5], axes[plane, 8])
    height = dot(normal, load(centers[shape], 0) - load(centers[plane], 0))
    return height - radius[shape] if radius[shape] > 0 else math.inf
