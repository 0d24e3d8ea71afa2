"""Where an estimator believes that a frame is, and how sure it is. It coasts from its stamp to the present."""

import math

import numpy as np

from onorbit.base.block import Block, Discrete, FloatRows, Floats
from onorbit.base.kernel import inlined, routine
from onorbit.base.stateful import Saved, fill_absent
from onorbit.base.vec import Vec, load, times
from onorbit.control.motion import MOTION_SIZE, REAL_PART, Motion, compose, predicted, read_motion
from onorbit.physics.scene import Scene, point_velocity

ERROR_SIZE = 12  # position, a small turn, velocity and angular velocity, all in world axes


class Estimate(Block):
    motion: Discrete[Floats]  # in world axes: the frame's attitude and spin, and the place and velocity of `center`
    time: Discrete[float] = math.nan  # that it belongs to, once there is one
    center: Discrete[Floats]  # the point that coasts, in the frame
    acceleration: Discrete[Floats]
    spin_rate: Discrete[Floats]
    covariance: Discrete[FloatRows]  # of the frame's errors; NaN where it is not known
    has_position: bool = True
    has_attitude: bool = True
    observer: int = 0  # the body from whose `origin` the place and velocity count
    origin: Floats
    is_exact: bool = False  # it stands beside a frame that is not estimated

    def _make_room(self, state: Saved) -> None:
        fill_absent(state, **{key: getattr(self, key) for key in ("center", "acceleration", "spin_rate", "covariance")})


def no_estimate(has_position: bool = True, has_attitude: bool = True) -> Estimate:
    return Estimate(
        motion=np.eye(MOTION_SIZE)[REAL_PART].copy(),
        center=np.zeros(3),
        acceleration=np.zeros(3),
        spin_rate=np.zeros(3),
        covariance=np.full((ERROR_SIZE, ERROR_SIZE), math.nan),
        has_position=has_position,
        has_attitude=has_attitude,
        origin=np.zeros(3),
    )


def exact() -> Estimate:
    estimate = no_estimate()
    estimate.time, estimate.is_exact = 0.0, True
    return estimate


@inlined
def exists(estimate: Estimate) -> bool:
    return not math.isnan(estimate.time)


@routine
def observer_motion(scene: Scene, estimate: Estimate) -> tuple[Vec, Vec]:
    bodies, body = scene.bodies, estimate.observer
    origin = load(bodies.position[body], 0) + times(bodies.rotation[body], load(estimate.origin, 0))
    return origin, point_velocity(bodies, body, origin)


@routine
def locate_center(scene: Scene, estimate: Estimate) -> Motion:
    age = scene.time - estimate.time if exists(estimate) else 0.0
    own = predicted(read_motion(estimate.motion), load(estimate.acceleration, 0), load(estimate.spin_rate, 0), age)
    if estimate.observer == 0 or not exists(estimate):
        return own
    origin, velocity = observer_motion(scene, estimate)
    return Motion(own.position + origin, own.imaginary, own.real, own.velocity + velocity, own.spin)


@routine
def locate_estimate(scene: Scene, estimate: Estimate) -> Motion:
    zero = Vec(0, 0, 0)
    return compose(locate_center(scene, estimate), Motion(-load(estimate.center, 0), zero, 1.0, zero, zero))
