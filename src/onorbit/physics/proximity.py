"""How long nothing can touch, judged by the shapes' bounding spheres."""

import math

import mujoco
import numpy as np

from onorbit.base.block import Block, Discrete, FloatRows, Floats, Int32s, Ints
from onorbit.base.kernel import inlined, routine
from onorbit.base.vec import Vec, dot, load, norm, store
from onorbit.physics.scene import Bodies, point_velocity

PLANNED_SHARE, ALLOWED_SHARE = 0.5, 0.8  # of a gap: what a step is sized to close at most, and what it may


class Proximity(Block):
    """One row per collision shape."""

    body: Int32s
    kind: Int32s
    affinity: Int32s
    radius: Floats  # 0 for a plane
    center: FloatRows
    axes: FloatRows
    rigid_groups: Discrete[Ints]  # per body: those of one group cannot move against each other
    first_center: FloatRows  # at the start of the step
    velocity: FloatRows  # scratch


def watch_proximity(model: mujoco.MjModel, data: mujoco.MjData, rigid_groups: Ints) -> Proximity:
    return Proximity(
        body=model.geom_bodyid,
        kind=model.geom_contype,
        affinity=model.geom_conaffinity,
        radius=model.geom_rbound,
        center=data.geom_xpos,
        axes=data.geom_xmat,
        rigid_groups=rigid_groups,
        first_center=np.zeros((model.ngeom, 3)),
        velocity=np.zeros((model.ngeom, 3)),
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
                gap, speed = _first_gap(near, a, b), norm(load(near.velocity[a], 0) - load(near.velocity[b], 0))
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
                if closing > ALLOWED_SHARE * _first_gap(near, a, b):
                    return False
    return True


@inlined
def _may_touch(near: Proximity, a: int, b: int) -> bool:
    is_solid = (near.kind[a] & near.affinity[b]) | (near.kind[b] & near.affinity[a])
    return is_solid != 0 and near.rigid_groups[near.body[a]] != near.rigid_groups[near.body[b]]


@inlined
def _first_gap(near: Proximity, a: int, b: int) -> float:
    if near.radius[a] > 0 and near.radius[b] > 0:
        return norm(load(near.first_center[a], 0) - load(near.first_center[b], 0)) - near.radius[a] - near.radius[b]
    plane, shape = (b, a) if near.radius[a] > 0 else (a, b)
    normal = Vec(near.axes[plane, 2], near.axes[plane, 5], near.axes[plane, 8])
    return dot(normal, load(near.first_center[shape], 0) - load(near.first_center[plane], 0)) - near.radius[shape]
