"""A frame that the step loop can locate: on a body, lvlh, or where an estimator believes something to be."""

import math
from collections.abc import Sequence

import numpy as np

from onorbit.base.block import Block, Floats
from onorbit.base.kernel import inlined, routine
from onorbit.base.pose import Pose
from onorbit.base.vec import Vec, load
from onorbit.control.motion import MOTION_SIZE, Motion, compose, predicted, read_motion, read_pose
from onorbit.physics.hooks import Component, Hook
from onorbit.physics.scene import Scene, angular_velocity, point_velocity
from onorbit.physics.timetable import ORBIT_ANGULAR_VELOCITY, ORBIT_ORIENTATION, value, vector

ON_LVLH, ESTIMATED = -1, -2  # in place of a body
ESTIMATE_TIME = MOTION_SIZE


class Estimate(Component):
    """`held` is a motion in world, then the time that it belongs to, which is NaN until there is one."""

    def hooks(self) -> Sequence[Hook]:
        return ()


def no_estimate() -> Estimate:
    return Estimate(held=np.array([0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, math.nan]))


class TrackedFrame(Block):
    body: int
    pose: Floats  # in the body's frame: position, then x, y, z, w
    estimate: Estimate


def frame_at(body: int, pose: Pose, estimate: Estimate | None = None) -> TrackedFrame:
    return TrackedFrame(
        body=body, pose=np.array([*pose.position, *pose.orientation]), estimate=estimate or no_estimate()
    )


@inlined
def is_known(frame: TrackedFrame) -> bool:
    return frame.body != ESTIMATED or not math.isnan(frame.estimate.held[ESTIMATE_TIME])


@routine
def locate_frame(scene: Scene, frame: TrackedFrame) -> Motion:
    """Return the frame's motion in world. One that is not known yet stands in for world itself."""
    zero, body = Vec(0, 0, 0), frame.body
    if body == ON_LVLH:
        table = scene.timetable
        imaginary, real = vector(table, ORBIT_ORIENTATION), value(table, ORBIT_ORIENTATION + 3)
        carrier = Motion(zero, imaginary, real, zero, vector(table, ORBIT_ANGULAR_VELOCITY))
    elif body == ESTIMATED:
        age = scene.time - frame.estimate.held[ESTIMATE_TIME] if is_known(frame) else 0.0
        carrier = predicted(read_motion(frame.estimate.held), zero, zero, age)
    else:
        bodies = scene.bodies
        origin, quaternion = load(bodies.position[body], 0), bodies.quaternion[body]
        velocity, spin = point_velocity(bodies, body, origin), angular_velocity(bodies, body)
        carrier = Motion(origin, load(quaternion, 1), quaternion[0], velocity, spin)
    return compose(carrier, read_pose(frame.pose, 0))
