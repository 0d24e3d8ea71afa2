"""A frame that the step loop can locate: on a body, lvlh, sun or nadir, or where an estimator believes something is."""

import math
from collections.abc import Mapping

import numpy as np

from onorbit.base.block import Block, Discrete, Floats
from onorbit.base.kernel import inlined, routine
from onorbit.base.pose import IDENTITY, Pose
from onorbit.base.stateful import Saved, saved
from onorbit.base.vec import Vec, load
from onorbit.control.motion import MOTION_SIZE, REAL_PART, Motion, compose, predicted, read_motion, read_pose
from onorbit.parts.frames.own_frames import is_own_frame, locate_own_frame, make_ready
from onorbit.physics.engine import Engine
from onorbit.physics.scene import Scene, angular_velocity, point_velocity
from onorbit.physics.timetable import ORBIT_ANGULAR_VELOCITY, ORBIT_ORIENTATION, value, vector

ON_LVLH, ESTIMATED = -1, -2  # in place of a body


class Estimate(Block):
    motion: Discrete[Floats]  # in world
    time: Discrete[float] = math.nan  # that it belongs to, once there is one


def no_estimate() -> Estimate:
    return Estimate(motion=np.eye(MOTION_SIZE)[REAL_PART].copy())


class TrackedFrame(Block):
    """It never changes, but is state where one takes another's place."""

    _saved = saved(estimator="estimator")
    estimator = ""  # the name of its estimate

    body: Discrete[int]
    pose: Discrete[Floats]  # in the body's frame: position, then x, y, z, w
    estimate: Estimate


def frame_at(body: int, pose: Pose, estimator: str = "", estimate: Estimate | None = None) -> TrackedFrame:
    numbers = np.array([*pose.position, *pose.orientation])
    frame = TrackedFrame(body=body, pose=numbers, estimate=estimate or no_estimate())
    frame.estimator = estimator
    return frame


def room_for_frame(state: Saved, estimates: Mapping[str, Estimate], engine: Engine) -> TrackedFrame:
    make_ready(state["body"], engine)
    name = state["estimator"]
    return frame_at(0, IDENTITY, name, estimates[name] if name else None)


@inlined
def is_known(frame: TrackedFrame) -> bool:
    return frame.body != ESTIMATED or not math.isnan(frame.estimate.time)


@routine
def locate_frame(scene: Scene, frame: TrackedFrame) -> Motion:
    """Return the frame's motion in world. One that is not known yet stands in for world itself."""
    zero, body = Vec(0, 0, 0), frame.body
    if body == ON_LVLH:
        table = scene.timetable
        imaginary, real = vector(table, ORBIT_ORIENTATION), value(table, ORBIT_ORIENTATION + 3)
        carrier = Motion(zero, imaginary, real, zero, vector(table, ORBIT_ANGULAR_VELOCITY))
    elif body == ESTIMATED:
        age = scene.time - frame.estimate.time if is_known(frame) else 0.0
        carrier = predicted(read_motion(frame.estimate.motion), zero, zero, age)
    elif is_own_frame(body):
        origin, imaginary, real, velocity, spin = locate_own_frame(scene, body)
        carrier = Motion(origin, imaginary, real, velocity, spin)
    else:
        bodies = scene.bodies
        origin, quaternion = load(bodies.position[body], 0), bodies.quaternion[body]
        velocity, spin = point_velocity(bodies, body, origin), angular_velocity(bodies, body)
        carrier = Motion(origin, load(quaternion, 1), quaternion[0], velocity, spin)
    return compose(carrier, read_pose(frame.pose, 0))
