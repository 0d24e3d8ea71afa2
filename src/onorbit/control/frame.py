"""A frame that the step loop can locate: on a body, lvlh, sun or nadir, or where an estimator believes something is."""

from collections.abc import Mapping

import numpy as np

from onorbit.base.block import Block, Discrete, Floats
from onorbit.base.kernel import inlined, routine
from onorbit.base.pose import IDENTITY, Pose
from onorbit.base.stateful import Saved, saved
from onorbit.base.vec import Vec, load
from onorbit.control.estimate import Estimate, exact, exists, locate_estimate
from onorbit.control.motion import Motion, compose, read_pose
from onorbit.parts.frames.own_frames import is_own_frame, locate_own_frame, make_ready
from onorbit.physics.engine import Engine
from onorbit.physics.scene import Scene, angular_velocity, point_velocity
from onorbit.physics.timetable import ORBIT_ANGULAR_VELOCITY, ORBIT_ORIENTATION, value, vector

ON_LVLH, ESTIMATED = -1, -2  # in place of a body


class TrackedFrame(Block):
    """A frame never changes. Its fields are state all the same, because a new target may replace the whole frame."""

    _saved = saved(estimator="estimator")
    estimator = ""  # the name of its estimate

    body: Discrete[int]
    pose: Discrete[Floats]  # in the body's frame: position, then x, y, z, w
    estimate: Estimate


def frame_at(body: int, pose: Pose, estimator: str = "", estimate: Estimate | None = None) -> TrackedFrame:
    numbers = np.array([*pose.position, *pose.orientation])
    frame = TrackedFrame(body=body, pose=numbers, estimate=estimate or exact())
    frame.estimator = estimator
    return frame


def room_for_frame(state: Saved, estimates: Mapping[str, Estimate], engine: Engine) -> TrackedFrame:
    make_ready(state["body"], engine)
    name = state["estimator"]
    return frame_at(0, IDENTITY, name, estimates[name] if name else None)


@inlined
def is_known(frame: TrackedFrame) -> bool:
    return exists(frame.estimate)


@inlined
def is_oriented(frame: TrackedFrame) -> bool:
    """Whether its axes are known. Those of a craft's own frames follow from its place."""
    return exists(frame.estimate) and (frame.estimate.has_attitude or frame.body <= ESTIMATED)


@routine
def body_motion(scene: Scene, body: int) -> Motion:
    bodies = scene.bodies
    origin, quaternion = load(bodies.position[body], 0), bodies.quaternion[body]
    velocity, spin = point_velocity(bodies, body, origin), angular_velocity(bodies, body)
    return Motion(origin, load(quaternion, 1), quaternion[0], velocity, spin)


@routine
def locate_frame(scene: Scene, frame: TrackedFrame) -> Motion:
    """Return the frame's motion in world. One that is not known yet stands in for world itself."""
    zero, body = Vec(0, 0, 0), frame.body
    if body == ON_LVLH:
        table = scene.timetable
        imaginary, real = vector(table, ORBIT_ORIENTATION), value(table, ORBIT_ORIENTATION + 3)
        carrier = Motion(zero, imaginary, real, zero, vector(table, ORBIT_ANGULAR_VELOCITY))
    elif body == ESTIMATED:
        carrier = locate_estimate(scene, frame.estimate)
    elif is_own_frame(body):
        origin, imaginary, real, velocity, spin = locate_own_frame(scene, body)
        carrier = Motion(origin, imaginary, real, velocity, spin)
    else:
        carrier = body_motion(scene, body)
    return compose(carrier, read_pose(frame.pose, 0))
