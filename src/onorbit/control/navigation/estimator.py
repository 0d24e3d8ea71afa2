"""The base of all that offer an estimate with a covariance: its status, the estimate itself, and its true errors."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
from scipy.spatial.transform import Rotation

from onorbit.base.arrays import Array
from onorbit.base.block import Block, Discrete, Floats
from onorbit.base.kernel import Callback, copy, kernel
from onorbit.base.stateful import saved
from onorbit.base.vec import Vec, store
from onorbit.control import motion as m
from onorbit.control.controller import Controller
from onorbit.control.estimate import ERROR_SIZE, Estimate, exists, locate_estimate, observer_motion
from onorbit.control.frame import TrackedFrame, frame_at, locate_frame
from onorbit.parts.frames.anchors import Anchor
from onorbit.parts.outputs import MOTION_UNITS, LoopOutput
from onorbit.parts.topics import ERRORS_QUANTITY, NUMBERS, Fields, RosNames, Topic
from onorbit.physics.probe import Probe, next_row
from onorbit.physics.scene import Scene

ODOMETRY = "nav_msgs/msg/Odometry"
ERROR_NAMES = tuple(f"{part}.{axis}" for part in ("position", "angle", "velocity", "spin") for axis in "xyz")

# The places in `figures`, after which come a type's own.
ACTIVE, LAST_FIX, INNOVATION, REJECTED, FIGURE_COUNT = range(5)
_MOTION, _ERRORS, _COVARIANCE, _FIGURES = 1, 14, 26, 170  # the columns of a row, after the stamp


@dataclass(frozen=True)
class EstimatorStatus:
    """Each sigma is the root of the sum of three axes' variances. It is infinite while there is no estimate."""

    time: float
    active: float  # 1 or 0
    valid: bool  # whether there is an estimate
    age: float  # s since the last measurement that it used
    position_sigma: float  # m
    angle_sigma: float  # rad
    speed_sigma: float  # m/s
    spin_sigma: float  # rad/s
    innovation: float  # the last measurement's squared residual, in variances and for each of its numbers: about 1
    rejected: float  # how many measurements it has passed over


@dataclass(frozen=True)
class EstimateSample:
    """In world axes, and carried on to `time`. What is not estimated is NaN."""

    time: float
    stamp: float  # when the estimator last wrote it. The covariance is of then
    position: Array  # from the observer, if it has one, as is the velocity
    orientation: Array
    velocity: Array
    angular_velocity: Array
    covariance: Array  # 12 × 12, of the position, a small turn, the velocity and the angular velocity


@dataclass(frozen=True)
class ErrorSample:
    """Against the truth, of the moment when the estimator last wrote, to judge it by. NaN while it is off."""

    time: float
    errors: Array  # the estimate less the truth, in the order of the covariance
    sigmas: Array


class TrueErrors(Block):
    """An estimate less the truth. It is only reported, and no filter or controller reads it."""

    errors: Discrete[Floats]
    estimate: Estimate
    subject: TrackedFrame


class EstimateProbe(Probe):
    estimate: Estimate
    errors: Floats
    figures: Floats

    @property
    def measure(self) -> Callback:
        return _measure


@kernel
def _compare(scene: Scene, judge: TrueErrors) -> None:
    found, true = locate_estimate(scene, judge.estimate), locate_frame(scene, judge.subject)
    store(judge.errors, 0, found.position - true.position)
    store(judge.errors, 3, m.turn_between(true, found))
    store(judge.errors, 6, found.velocity - true.velocity)
    store(judge.errors, 9, found.spin - true.spin)


@Callback
def _measure(scene: Scene, probe: EstimateProbe) -> None:
    row, estimate = probe.rows[next_row(scene, probe)], probe.estimate
    found, (origin, velocity) = locate_estimate(scene, estimate), observer_motion(scene, estimate)
    row[0], lacking = estimate.time, Vec(math.nan, math.nan, math.nan)
    seen = m.Motion(found.position - origin, found.imaginary, found.real, found.velocity - velocity, found.spin)
    m.write_motion(row[_MOTION:], seen)
    copy(probe.errors, row[_ERRORS:])
    if not (exists(estimate) and estimate.has_position):
        for at in (_MOTION + m.POSITION, _MOTION + m.VELOCITY, _ERRORS, _ERRORS + 6):
            store(row, at, lacking)
    if not (exists(estimate) and estimate.has_attitude):
        for at in (_MOTION + m.ORIENTATION, _MOTION + m.ORIENTATION + 1, _MOTION + m.SPIN, _ERRORS + 3, _ERRORS + 9):
            store(row, at, lacking)
    for index in range(ERROR_SIZE):
        copy(estimate.covariance[index], row[_COVARIANCE + ERROR_SIZE * index :])
    copy(probe.figures, row[_FIGURES:])


class Estimator(Controller):
    """A subclass calls `_offer`, and then writes `_estimate` and `_figures`, and calls `_written`."""

    _takes_estimates = False
    _status_type: ClassVar[type[EstimatorStatus]] = EstimatorStatus
    _judged: Anchor | None = None  # what its errors are taken from, if that is not its subject
    _added_errors: ClassVar[tuple[str, ...]] = ()
    _saved = saved(estimate="_estimate", figures="_figures", judge="_judge")

    def _offer(
        self, estimate: Estimate, subject: Anchor, *further: tuple[Anchor, Estimate], added_figures: int = 0
    ) -> None:
        """`subject` is the frame that it estimates."""
        context, judged = self._context, self._judged or subject
        context.offer(self.name, estimate, (subject, estimate), *further)
        self._estimate, self._subject = estimate, subject
        self._figures = figures = np.array([0.0, -math.inf, math.nan, 0.0, *[math.nan] * added_figures])
        errors, width = np.zeros(ERROR_SIZE), _FIGURES + figures.size
        self._judge = TrueErrors(errors=errors, estimate=estimate, subject=frame_at(judged.body, judged.pose))
        make_probe = partial(EstimateProbe, width=width, estimate=estimate, errors=errors, figures=figures)
        converters = {"status": self._as_status, "estimate": _as_estimate, "errors": self._as_errors}
        self.outputs = {key: LoopOutput(context.parts.clock, None, make_probe, one) for key, one in converters.items()}
        self.outputs["estimate"]._units = {"stamp": "s", **MOTION_UNITS}

    @property
    def estimate(self) -> EstimateSample:
        sample: EstimateSample = self.outputs["estimate"].read()
        return sample

    def _written(self) -> None:
        engine = self._context.parts.engine
        _compare(engine.scene, self._judge)
        engine.commanded()

    def _switch(self, on: bool) -> None:
        """It forgets, unless a controller would be left without its own state. Then it coasts."""
        self._figures[ACTIVE] = on
        if self.name not in self._context.vital:
            for use in () if on else self._context.before_forgetting:
                use()
            self._estimate.time, self._figures[LAST_FIX] = math.nan, -math.inf

    def _as_status(self, time: Any, rows: Any) -> EstimatorStatus:
        figures, is_valid = rows[:, _FIGURES:].T, ~np.isnan(rows[:, 0])
        variances = rows[:, _COVARIANCE : _FIGURES : ERROR_SIZE + 1].reshape(-1, 4, 3).sum(axis=2)
        sigmas = np.where(is_valid, np.sqrt(variances.T), math.inf)
        count = len(self._status_type.__dataclass_fields__) - len(EstimatorStatus.__dataclass_fields__)
        rest = figures[INNOVATION : FIGURE_COUNT + count]
        return self._status_type(time, figures[ACTIVE], is_valid, time - figures[LAST_FIX], *sigmas, *rest)

    def _as_errors(self, time: Any, rows: Array) -> ErrorSample:
        errors, sigmas = self._errors_of_figures(rows[:, _FIGURES + FIGURE_COUNT :])
        errors = np.hstack([rows[:, _ERRORS:_COVARIANCE], errors])
        errors[rows[:, _FIGURES + ACTIVE] == 0] = math.nan  # or the last would pass for those of later times
        sigmas = np.hstack([np.sqrt(rows[:, _COVARIANCE : _FIGURES : ERROR_SIZE + 1]), sigmas])
        return ErrorSample(time, errors, np.where(np.isnan(errors), math.nan, sigmas))

    def _errors_of_figures(self, figures: Array) -> tuple[Array, Array]:
        """Return the errors and sigmas that `_added_errors` names, from a type's own figures."""
        return figures[:, :0], figures[:, :0]

    def _topics(self, ros: RosNames) -> Iterator[Topic]:
        yield from super()._topics(ros)
        frames = {"header.frame_id": self._parent_frame, "child_frame_id": self.name}
        yield Topic(f"{ros.prefix}/estimate", ODOMETRY, "estimate", _odometry, frames, source=self.outputs["estimate"])
        names = (*ERROR_NAMES, *self._added_errors)
        zeros, output = {"data": [0.0] * 2 * len(names)}, self.outputs["errors"]
        yield Topic(f"{ros.prefix}/errors", NUMBERS, ERRORS_QUANTITY, _error_fields, zeros, names, source=output)

    @property
    def _parent_frame(self) -> str:
        return f"{self.name}_observer" if self._estimate.observer else "world"


def _as_estimate(time: Any, rows: Array) -> EstimateSample:
    position, orientation, velocity, spin = np.split(
        rows[:, _MOTION:_ERRORS], [m.ORIENTATION, m.VELOCITY, m.SPIN], axis=1
    )
    stamp: Any = rows[:, 0]
    covariance = rows[:, _COVARIANCE:_FIGURES].reshape(-1, ERROR_SIZE, ERROR_SIZE)
    covariance = np.where(np.isnan(stamp)[:, None, None], math.nan, covariance)
    return EstimateSample(time, stamp, position, orientation, velocity, spin, covariance)


def _error_fields(batch: ErrorSample) -> Fields:
    return {"data": np.hstack([batch.errors, batch.sigmas])}


def _odometry(batch: EstimateSample) -> Fields:
    """ROS has the twist in the child's axes. Without an attitude, those are world's."""
    orientation = np.where(np.isnan(batch.orientation), (0.0, 0.0, 0.0, 1.0), batch.orientation)
    axes = Rotation.from_quat(orientation).as_matrix() if len(orientation) else np.zeros((0, 3, 3))
    twist = np.stack([batch.velocity, batch.angular_velocity], axis=1) @ axes
    spread = np.einsum("nia,npiqj,njb->npaqb", axes, batch.covariance[:, 6:, 6:].reshape(-1, 2, 3, 2, 3), axes)
    return {
        "pose.pose": np.hstack([batch.position, orientation]),
        "pose.covariance": batch.covariance[:, :6, :6].reshape(-1, 36),
        "twist.twist": twist.reshape(-1, 6),
        "twist.covariance": spread.reshape(-1, 36),
    }
