"""The gravity that is left on a stack in the frame of the reference orbit, to be fed forward."""

import numpy as np

from onorbit.base.block import Block
from onorbit.base.kernel import call, routine
from onorbit.base.vec import Vec, cross, load
from onorbit.control.base.stack import Stack, holds, in_base
from onorbit.forces.gravity import make_gravity
from onorbit.parts.kind import DeviceContext
from onorbit.physics.hooks import Load
from onorbit.physics.scene import Scene


class GravityFeedForward(Block):
    force: Load  # a private copy: the engine's own wrenches depend on whether anything was sampled
    pull: int  # the address of its hook, or 0 in free space


def make_gravity_feed_forward(parts: DeviceContext) -> GravityFeedForward:
    if (gravity := make_gravity(parts)) is None:
        return GravityFeedForward(force=Load(), pull=0)
    gravity.wrenches = np.zeros((parts.mechanism.model.nbody, 6))
    return GravityFeedForward(force=gravity, pull=gravity.hooks()[0].function.address)


@routine
def gravity_wrench(scene: Scene, gravity: GravityFeedForward, stack: Stack) -> tuple[Vec, Vec]:
    """Return the force, and the torque about the stack's centre of mass, in the base's axes."""
    force, torque = Vec(0, 0, 0), Vec(0, 0, 0)
    if gravity.pull:
        call(gravity.pull, scene, gravity.force)
        for body in range(stack.ties.size):
            if holds(stack, body):
                wrench, arm = gravity.force.wrenches[body], load(scene.bodies.center[body], 0) - load(stack.center, 0)
                force, torque = force + load(wrench, 0), torque + load(wrench, 3) + cross(arm, load(wrench, 0))
    return in_base(scene, stack, force), in_base(scene, stack, torque)
