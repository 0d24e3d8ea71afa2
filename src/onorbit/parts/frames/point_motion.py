"""The pose, velocity and acceleration in world of a frame on a body, worked out inside the step loop."""

import mujoco
import numpy as np

from onorbit.base.block import Block, FloatRows, Floats, Ints
from onorbit.base.kernel import inlined, routine
from onorbit.base.pose import Pose
from onorbit.base.vec import Vec, cross, load, quaternion_product, store, times
from onorbit.physics.engine import Engine
from onorbit.physics.scene import Bodies, Scene, angular_velocity, point_velocity

# Where each part of `Point.motion` starts.
POSITION, ORIENTATION, REAL_PART, VELOCITY, SPIN, ACCELERATION, SPIN_RATE = 0, 3, 6, 7, 10, 13, 16
WIDTH = 19


class Point(Block):
    body: int
    pose: Floats  # in the body's frame: position, then x, y, z, w
    dofs: Ints  # all that move the body
    motion_rates: FloatRows  # the time derivative of `Dofs.motion`
    motion: Floats  # scratch, in world


def dofs_of(model: mujoco.MjModel, body: int) -> list[int]:
    """Return all that move the body."""
    dofs: list[int] = []
    while body > 0:
        dofs += range(model.body_dofadr[body], model.body_dofadr[body] + model.body_dofnum[body])
        body = model.body_parentid[body]
    return dofs


def point_on(engine: Engine, body: int, pose: Pose) -> Point:
    return Point(
        body=body,
        pose=np.array([*pose.position, *pose.orientation]),
        dofs=np.array(dofs_of(engine.mechanism.model, body), np.int64),
        motion_rates=engine.data.cdof_dot,
        motion=np.zeros(WIDTH),
    )


@inlined
def position_of(bodies: Bodies, point: Point) -> Vec:
    return load(bodies.position[point.body], 0) + times(bodies.rotation[point.body], load(point.pose, POSITION))


@routine
def follow(scene: Scene, point: Point) -> None:
    """Fill in `point.motion`."""
    bodies, dofs, body, motion = scene.bodies, scene.dofs, point.body, point.motion
    position = position_of(bodies, point)
    own = bodies.quaternion[body]
    imaginary, real = quaternion_product(load(own, 1), own[0], load(point.pose, ORIENTATION), point.pose[REAL_PART])
    velocity, spin = point_velocity(bodies, body, position), angular_velocity(bodies, body)
    # The spatial acceleration, which MuJoCo takes at the centre of the body's tree.
    angular, linear = Vec(0, 0, 0), Vec(0, 0, 0)
    for dof in point.dofs:
        speed, rate = dofs.velocity[dof], dofs.acceleration[dof]
        angular += speed * load(point.motion_rates[dof], 0) + rate * load(dofs.motion[dof], 0)
        linear += speed * load(point.motion_rates[dof], 3) + rate * load(dofs.motion[dof], 3)
    arm = position - load(bodies.subtree_center[bodies.root[body]], 0)
    store(motion, POSITION, position)
    store(motion, ORIENTATION, imaginary)
    motion[REAL_PART] = real
    store(motion, VELOCITY, velocity)
    store(motion, SPIN, spin)
    store(motion, ACCELERATION, linear + cross(angular, arm) + cross(spin, velocity))
    store(motion, SPIN_RATE, angular)
