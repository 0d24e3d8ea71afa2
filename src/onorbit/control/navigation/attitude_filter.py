"""The `attitude_filter`: a multiplicative Kalman filter on a gyro and star trackers.

Its errors are a small turn θ in world axes and the gyro's bias b in its own: θ̇ = −R·(b + noise), and b walks.
"""

import math
from typing import Any

import numpy as np

from onorbit.base.block import Block, Discrete, FloatRows, Floats, FloatTables
from onorbit.base.kernel import copy, kernel, routine
from onorbit.base.keys import KeyProblem
from onorbit.base.vec import Vec, accumulate, cross, dot, load, store
from onorbit.control import motion as m
from onorbit.control.context import ControlContext, below
from onorbit.control.controller import ControllerKeys
from onorbit.control.estimate import Estimate, no_estimate
from onorbit.control.navigation import strapdown as s
from onorbit.control.navigation.belief_keys import Names
from onorbit.control.navigation.believed_engine import pose_on_root
from onorbit.control.navigation.estimator import INNOVATION, LAST_FIX, REJECTED
from onorbit.control.navigation.filter import Filter, bias_variance, mount_of
from onorbit.control.navigation.kalman import (
    MOST_REJECTIONS,
    Kalman,
    make_kalman,
    set_column,
    set_identity,
    transform,
    update,
)
from onorbit.control.sensor_lookup import find_sensor
from onorbit.control.values import Amount
from onorbit.parts.frames.anchors import Anchor
from onorbit.parts.sensors.imu import Imu
from onorbit.parts.sensors.star_tracker import StarTracker

LEAST_ANGLE = 1e-7  # rad: the noise that it assumes of a perfect sensor
FADING = 0.8  # the factor by which `unrest` falls at each sample
QUIET = 20.0  # variances of a sample, which noise alone hardly ever makes the rate change by
WHITE, WALK, BIAS = range(3)  # the rows of `gyro_noise`


class AttitudeFilterKeys(ControllerKeys):
    imu: str
    """The IMU whose gyro it integrates. It must be fixed to the base."""
    star_trackers: Names
    """One or several, fixed to the base."""
    angle_noise: Amount = 1e-7
    """What it adds to the gyro's own random walk, for errors that it does not model, in rad/√s."""


class AttitudeLaw(Block):
    kalman: Discrete[Kalman]
    strapdown: Discrete[s.Strapdown]
    bias: Discrete[Floats]
    last_rate: Discrete[Floats]
    unrest: Discrete[float] = 0.0  # (rad/s)²: the fading peak of the rate's change between samples, beyond noise
    gyro_noise: FloatRows  # variances by axis: of a sample, of the walk in a second, and of the first bias
    gyro_period: float
    angle_noise: float
    base: Floats  # the root link's pose in the IMU's frame
    trackers: FloatRows  # the IMU's pose in each one's frame
    tracker_noise: FloatTables  # in its own axes
    estimate: Estimate
    figures: Floats
    axes: FloatRows  # scratch, 3 × 3
    published: FloatRows  # scratch, 12 × 6


class AttitudeFilter(Filter):
    _section = AttitudeFilterKeys

    def __init__(self, name: str, keys: AttitudeFilterKeys, context: ControlContext) -> None:
        super().__init__(name, keys, context)
        parts, root = context.parts, context.assembly(self._model).root
        with below("imu"):
            self._imu = imu = find_sensor(parts, Imu, "IMU", keys.imu, self._model)
            base = self._pose_of(imu, root).inverse()
        with below("star_trackers"):
            trackers = [find_sensor(parts, StarTracker, "star tracker", one, self._model) for one in keys.star_trackers]
            if len(set(trackers)) < len(trackers):
                raise KeyProblem("names one of them twice", "Remove one.")
            mounts = [(base @ self._pose_of(one, root)).inverse() for one in trackers]
        noises = [(one._settings.roll_noise, *[one._settings.cross_axis_noise] * 2) for one in trackers]
        self._warn_of_biases("star_trackers", [noise for each in noises for noise in each], *trackers)
        self._warn_of_biases("imu", [], imu)
        self._listen_to(imu, *trackers, usual_rate=min(imu._spec.rate or math.inf, 10.0))
        self._offer(no_estimate(has_position=False), Anchor(self._model, root))
        gyro = imu._spec.settings.angular_velocity_noise
        self._law = AttitudeLaw(
            kalman=make_kalman(6),
            strapdown=s.make_strapdown(),
            bias=np.zeros(3),
            last_rate=np.zeros(3),
            gyro_noise=np.array(
                [(one._variance, one.dynamic_bias_stddev**2, bias_variance(one)) for one in gyro]
            ).T.copy(),
            gyro_period=self._clock.period(imu._spec.rate or self.rate) * self._clock.step,
            angle_noise=keys.angle_noise,
            base=np.array([*base.position, *base.orientation]),
            trackers=np.array([[*one.position, *one.orientation] for one in mounts]),
            tracker_noise=np.array([np.diag([one._variance + LEAST_ANGLE**2 for one in each]) for each in noises]),
            estimate=self._estimate,
            figures=self._figures,
            axes=np.zeros((3, 3)),
            published=np.zeros((12, 6)),
        )

    @property
    def gyro_bias(self) -> Floats:
        """As it is estimated now, in rad/s about the IMU's axes."""
        return self._law.bias.copy()

    def _pose_of(self, sensor: Any, root: int) -> Any:
        engine = self._context.parts.engine
        if engine.mechanism.model.body_rootid[sensor._spec.body] != root:
            raise KeyProblem(f"'{sensor._scoped_name}' is not on '{self._model}'", "Name one of its own sensors.")
        return pose_on_root(engine, mount_of(sensor))

    def _switch(self, on: bool) -> None:
        super()._switch(on)
        self._law.strapdown.is_aligned = False

    def _take(self, *batches: Any) -> None:
        imu, *trackers = batches
        rates, stars = np.zeros((0, 7)), [np.zeros((0, 6))]
        if imu is not None:
            rates = np.column_stack([imu.time, imu.angular_velocity, imu.linear_acceleration])
        for index, batch in enumerate(trackers):
            if batch is not None:
                stars.append(np.column_stack([batch.time, batch.orientation, [index] * len(batch.time)]))
        fixes = np.concatenate(stars)
        _filter(self._law, rates, fixes[np.argsort(fixes[:, 0], kind="stable")], self._clock.time)


@kernel
def _filter(law: AttitudeLaw, rates: FloatRows, fixes: FloatRows, now: float) -> None:
    """A row of `rates` is a time and the IMU's two vectors. One of `fixes` is a time, a quaternion and its tracker."""
    rate = 0
    for fix in range(len(fixes) + 1):
        while rate < len(rates) and (fix == len(fixes) or not rates[rate, 0] > fixes[fix, 0]):
            if not math.isnan(rates[rate].sum()):
                _turn(law, rates[rate, 0], load(rates[rate], 1), load(rates[rate], 4))
            rate += 1
        if fix < len(fixes) and not math.isnan(fixes[fix].sum()):
            _fix(law, fixes[fix])
    if law.strapdown.is_aligned:
        _publish(law, now)


@routine
def _turn(law: AttitudeLaw, time: float, rate: Vec, force: Vec) -> None:
    kalman, strapdown, covariance = law.kalman, law.strapdown, law.kalman.covariance
    span, change = time - s.last_time(strapdown), rate - load(law.last_rate, 0)
    if span < 0.0:
        return
    change = change if strapdown.count else Vec(0, 0, 0)
    store(law.last_rate, 0, rate)
    spin, last = rate - load(law.bias, 0), s.motion_at(strapdown, s.last_time(strapdown))
    spin += (min(span, law.gyro_period) / 12) * cross(spin - change, spin)  # coning
    law.unrest = max(FADING * law.unrest, dot(change, change) - QUIET * law.gyro_noise[WHITE].sum(), 0.0)
    middle = m.compose(last, m.turned_by((span / 2) * spin))
    gain = (span * strapdown.is_aligned) * m.rotate(middle, force)
    s.append(strapdown, time, spin, gain, (span / 2) * gain)
    set_identity(kalman.transition)
    for axis in range(3):
        set_column(kalman.transition, 0, 3 + axis, -span * m.rotate(middle, m.unit(axis)))
        covariance[3 + axis, 3 + axis] += span * law.gyro_noise[WALK, axis]
    transform(kalman.transition, covariance, kalman.product, covariance, False)
    unseen = max(span - law.gyro_period, 0.0) ** 2 * dot(change, change)  # of the turn while samples were lost
    _add_in_own_axes(law, middle, span * span, covariance, 0)
    for axis in range(3):
        covariance[axis, axis] += unseen + span * law.angle_noise**2


@routine
def _add_in_own_axes(law: AttitudeLaw, own: m.Motion, scale: float, covariance: FloatRows, at: int) -> None:
    """Add a multiple of a gyro sample's covariance, in world axes."""
    for axis in range(3):
        direction = m.rotate(own, m.unit(axis))
        for row in range(3):
            weight = scale * law.gyro_noise[WHITE, axis] * dot(direction, m.unit(row))
            accumulate(covariance[at + row], at, weight * direction)


@routine
def _fix(law: AttitudeLaw, fix: Floats) -> None:
    kalman, strapdown, zero, tracker = law.kalman, law.strapdown, Vec(0, 0, 0), int(fix[5])
    seen, lag = m.Motion(zero, load(fix, 1), fix[4], zero, zero), s.last_time(strapdown) - fix[0]
    measured = m.compose(seen, m.read_pose(law.trackers[tracker], 0))
    if not strapdown.is_aligned or kalman.rejections >= MOST_REJECTIONS:
        s.correct(strapdown, m.turn_between(s.motion_at(strapdown, fix[0]), measured))
        doubt = 1e-4 if strapdown.is_aligned else 0.0  # (rad/s)²: a wrong bias may be what has lost it its lock
        set_identity(kalman.covariance)
        for axis in range(3):
            kalman.covariance[3 + axis, 3 + axis] = (
                law.gyro_noise[BIAS, axis] + law.gyro_noise[WALK, axis] * fix[0] + doubt
            )
        strapdown.is_aligned = True
    own = s.motion_at(strapdown, fix[0])
    store(kalman.residual, 0, m.turn_between(own, measured))
    for axis in range(3):
        set_column(kalman.sensitivity, 0, axis, m.unit(axis))
        set_column(kalman.sensitivity, 0, 3 + axis, lag * m.rotate(own, m.unit(axis)))
        set_column(law.axes, 0, axis, m.rotate(seen, m.unit(axis)))
    transform(law.axes, law.tracker_noise[tracker], kalman.product, kalman.noise, False)
    _add_in_own_axes(law, own, abs(lag) * law.gyro_period, kalman.noise, 0)
    law.figures[INNOVATION] = update(kalman, 3) / 3
    if kalman.rejections:
        law.figures[REJECTED] += 1
    else:
        law.figures[LAST_FIX] = fix[0]
        s.correct(strapdown, load(kalman.correction, 0))
        accumulate(law.bias, 0, load(kalman.correction, 3))


@routine
def _publish(law: AttitudeLaw, now: float) -> None:
    estimate, kalman, zero = law.estimate, law.kalman, Vec(0, 0, 0)
    own, lag = s.motion_at(law.strapdown, now), now - s.last_time(law.strapdown)
    base = m.compose(own, m.read_pose(law.base, 0))
    spin = m.rotate(own, load(law.last_rate, 0) - load(law.bias, 0))
    m.write_motion(estimate.motion, m.Motion(zero, base.imaginary, base.real, zero, spin))
    estimate.time = now
    for axis in range(3):
        direction = m.rotate(own, m.unit(axis))
        set_column(law.published, 3, axis, m.unit(axis))
        set_column(law.published, 3, 3 + axis, -lag * direction)
        set_column(law.published, 9, 3 + axis, -direction)
    transform(law.published, kalman.covariance, kalman.product, estimate.covariance, False)
    _add_in_own_axes(law, own, lag * (lag + law.gyro_period), estimate.covariance, 3)
    _add_in_own_axes(law, own, 1.0, estimate.covariance, 9)
    for axis in range(3):
        copy(estimate.covariance[3 + axis, 3:6], law.strapdown.covariance[axis])
        # A sample is the mean over its period, and so lags a rate that changes.
        estimate.covariance[9 + axis, 9 + axis] += law.unrest * (0.5 + lag / law.gyro_period) ** 2
        estimate.covariance[3 + axis, 3 + axis] += law.unrest * (lag * (0.5 + 0.5 * lag / law.gyro_period)) ** 2
        for at in (0, 6):
            estimate.covariance[at + axis, at + axis] = math.nan
