"""The `orbit_filter` and the `tumble_filter`: another craft's motion, from a sensor that watches it."""

from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import model_validator
from scipy.spatial.transform import Rotation

from onorbit.base.arrays import Array
from onorbit.base.errors import list_choices
from onorbit.base.keys import KeyProblem
from onorbit.base.pose import Pose, as_vector
from onorbit.base.stateful import saved
from onorbit.control.context import ControlContext, below
from onorbit.control.controller import ControllerKeys
from onorbit.control.estimate import no_estimate
from onorbit.control.frame import frame_at
from onorbit.control.motion import MOTION_SIZE, REAL_PART
from onorbit.control.navigation import relative_law as r
from onorbit.control.navigation.attitude_filter import AttitudeFilter
from onorbit.control.navigation.belief_keys import inertia_tensor
from onorbit.control.navigation.estimator import FIGURE_COUNT, EstimatorStatus
from onorbit.control.navigation.filter import Filter, bias_variance, mount_of
from onorbit.control.navigation.kalman import make_kalman
from onorbit.control.navigation.strapdown import make_strapdown
from onorbit.control.navigation.tumble import SHAPE_SIZE
from onorbit.control.sensor_lookup import find_sensor
from onorbit.control.values import Amount, Number, Positive, Triple
from onorbit.orbit.relative import oblateness
from onorbit.parts.frames.anchors import Anchor
from onorbit.parts.sensors.range_bearing import RangeBearingSensor
from onorbit.parts.sensors.relative_pose import RelativePoseSensor
from onorbit.parts.sensors.settings import NoiseKeys
from onorbit.parts.sensors.target_sensor import TargetSensor
from onorbit.physics.engine import Engine

WOBBLE_TIME = 60.0  # s, in which a tumble of 3°/s takes a point to the other side of the centre
FIRST_POSITION_SIGMA = 100.0  # m, beside the range: wide enough for the first fix to count in full
_NOTHING = np.zeros((0, r.ROW_SIZE))


class OrbitFilterKeys(ControllerKeys):
    sensor: str
    """A range-and-bearing or relative-pose sensor. What that watches is estimated."""
    attitude: str | None = None
    """An earlier `attitude_filter`, whose IMU also feels the thrust. By default both are known perfectly."""
    on_reference: Literal["target", "own"] = "target"
    """Which craft is taken to be at the origin of world, on the reference orbit."""
    acceleration_noise: Amount = 1e-5
    """For forces that it does not model, such as the target's drag, in m/s per √s."""
    speed_sigma: Positive = 2.0
    """Of the first guess that the target is at rest in lvlh, in m/s along each axis."""
    center_sigma: Amount = 0.0
    """How far what the sensor watches may be from the target's centre of mass, in m along each axis."""


class TumbleFilterKeys(OrbitFilterKeys):
    sensor: str
    """A relative-pose sensor, or an earlier `marker_tracker`."""
    frame: str | None = None
    """With a marker tracker: the link or frame in which its markers are given."""
    pixel_noise: Positive = 0.2
    """With a marker tracker: the standard deviation of a marker's centre, in pixels."""
    inertia: tuple[Number, ...] = (1.0, 1.0, 1.0)
    """The first guess, up to a factor: ixx, iyy, izz and optionally ixy, ixz, iyz, in the estimated frame's axes."""
    inertia_sigma: Amount | None = None
    """Of each moment, as a share of it. By default 0.1 if `inertia` is given, and else 0.5."""
    center: Triple = (0.0, 0.0, 0.0)
    """The first guess of the centre of mass, in m in the estimated frame."""
    center_sigma: Amount = 1.0
    """Of that, in m along each axis."""
    spin_sigma: Positive = 0.1
    """Of the first guess that the target does not turn, in rad/s about each axis."""
    angular_acceleration_noise: Amount = 1e-6
    """For torques that it does not model, and flexure, in rad/s per √s."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        inertia_tensor(self.inertia)
        if (self.inertia_sigma or 0) > 1:
            raise KeyProblem("is more than the whole", "Give a share: 10 % is 0.1.", ["inertia_sigma"])
        return self


@dataclass(frozen=True)
class TumbleStatus(EstimatorStatus):
    ratio_y: float  # iyy / ixx, in the estimated frame's axes
    ratio_z: float  # izz / ixx
    ratio_y_sigma: float
    ratio_z_sigma: float


class OrbitFilter(Filter):
    _section: ClassVar[type[OrbitFilterKeys]] = OrbitFilterKeys
    _saved = saved(own="_own", strapdown="_strapdown")
    _size, _added_figures = r.ORBIT_SIZE, 0

    def __init__(self, name: str, keys: Any, context: ControlContext) -> None:
        super().__init__(name, keys, context)
        parts, root = context.parts, context.assembly(self._model).root
        self._attitude = attitude = self._find_attitude(keys.attitude)
        imu = mount_of(attitude._imu) if attitude else Anchor(self._model, root)
        sensor, target = self._watch(keys)
        roots = parts.mechanism.model.body_rootid
        if roots[sensor.body] != root or roots[target.body] == root:
            raise KeyProblem(f"is no sensor by which '{self._model}' watches another craft", "Name one.", ["sensor"])
        tumbles, size = self._size > r.ORBIT_SIZE, self._size
        estimate, self._own = no_estimate(has_attitude=tumbles), no_estimate(has_attitude=False)
        estimate.observer, estimate.origin[:] = imu.body, imu.pose.position
        if keys.center_sigma and not tumbles:
            self._judged = _center_of(parts.engine, target)
        context.centered.update([name] * bool(tumbles or keys.center_sigma))
        self._offer(estimate, target, (imu, self._own), added_figures=self._added_figures)
        strapdown = attitude._law.strapdown if attitude else make_strapdown()
        self._strapdown = None if attitude else strapdown  # its own, to be saved

        variances, walks = np.zeros((2, size))
        variances[: r.BIAS] = np.repeat([FIRST_POSITION_SIGMA**2, keys.speed_sigma**2], 3)
        walks[r.VELOCITY : r.BIAS] = keys.acceleration_noise**2
        if attitude:
            noises = attitude._imu._spec.settings.linear_acceleration_noise
            walks[r.VELOCITY : r.BIAS] += max(one._variance for one in noises) * attitude._law.gyro_period
            variances[r.BIAS : r.TURN] = [bias_variance(one) for one in noises]
            walks[r.BIAS : r.TURN] = [one.dynamic_bias_stddev**2 for one in noises]
        sensor_rate = self._sensors[0]._spec.rate if self._sensors else None
        environment, orbit = parts.environment, parts.timetable.orbit
        field, is_pulled = environment.gravity, environment.relative_motion and not orbit.is_free_space
        if orbit.powered:
            self._warn("it takes the reference orbit to fall freely, and this one is powered")
        self._law = r.RelativeLaw(
            kalman=make_kalman(size),
            state=np.zeros(size),
            attitude=np.eye(MOTION_SIZE)[REAL_PART].copy(),
            pushed=np.zeros(MOTION_SIZE),
            last_true=np.zeros(MOTION_SIZE),
            strapdown=strapdown,
            has_imu=attitude is not None,
            imu=frame_at(imu.body, imu.pose),
            sensor=frame_at(sensor.body, sensor.pose),
            is_polar=any(isinstance(one, RangeBearingSensor) for one in self._sensors),
            tumbles=tumbles,
            own_share=keys.on_reference == "target",
            mu=field.mu * is_pulled,
            oblateness=oblateness(field.j2, field.mu, field.radius),
            has_gradient=environment.gravity_gradient,
            first_state=np.zeros(size),
            first_variances=variances,
            walks=walks,
            wobble=0.0 if tumbles else keys.center_sigma**2,
            wobble_samples=max(WOBBLE_TIME * (sensor_rate or self.rate), 1.0),
            factor=np.eye(3).ravel(),
            estimate=estimate,
            own=self._own,
            figures=self._figures,
            rates=np.zeros((size, size)),
            inertias=np.zeros((SHAPE_SIZE + 1, 9)),
            published=np.zeros((12, size)),
            axes=np.zeros((6, 6)),
            lever=np.zeros((6, 3)),
            noise=np.zeros((6, 6)),
        )

    @property
    def reads_true(self) -> frozenset[str]:
        parts = () if self._attitude else ("position", "attitude")
        return frozenset(f"{part} of {self._model}" for part in (*parts, "joints"))

    def _find_attitude(self, name: str | None) -> AttitudeFilter | None:
        devices = self._context.parts.devices
        known = {
            key: one for key, one in devices.items() if isinstance(one, AttitudeFilter) and one._model == self._model
        }
        if name is not None and name not in known:
            cause = f"there is no attitude filter '{name}' of '{self._model}' before this one"
            raise KeyProblem(cause, list_choices(name, known), ["attitude"])
        return None if name is None else known[name]

    def _watch(self, keys: Any, kind: type[TargetSensor] = TargetSensor) -> tuple[Anchor, Anchor]:
        """Return the sensor's frame, and that which it measures."""
        what = "range-and-bearing or relative-pose sensor" if kind is TargetSensor else "relative-pose sensor"
        with below("sensor"):
            sensor = find_sensor(self._context.parts, kind, what, keys.sensor, self._model)
        settings = [one for _, given in sensor._spec.settings for one in (given if type(given) is tuple else [given])]
        self._warn_of_biases("sensor", [one for one in settings if isinstance(one, NoiseKeys)], sensor)
        self._listen_to(sensor, usual_rate=self._attitude.rate if self._attitude else sensor._spec.rate)
        return mount_of(sensor), sensor._target

    def _switch(self, on: bool) -> None:
        super()._switch(on)
        self._law.time, self._own.time = np.nan, self._estimate.time
        if self._strapdown:
            self._strapdown.is_aligned = False

    def _take(self, *batches: Any) -> None:
        rows = _NOTHING
        if batches and (batch := batches[0]) is not None:
            rows = np.zeros((len(batch.time), r.ROW_SIZE))
            rows[:, 0], size = batch.time, batch.covariance.shape[1]
            rows[:, r.NOISE :].reshape(-1, 6, 6)[:, :size, :size] = batch.covariance
            parts = (batch.range, batch.azimuth, batch.elevation) if size == 3 else (batch.position, batch.orientation)
            rows[:, r.MEASURED : r.MEASURED + 3 + 4 * (size == 6)] = np.column_stack(parts)
        self._filter(rows)

    def _filter(self, rows: Array) -> None:
        if self._attitude:
            self._attitude._run()
        r.run_filter(self._clock.engine.scene, self._law, rows)


class TumbleFilter(OrbitFilter):
    _section = TumbleFilterKeys
    _status_type = TumbleStatus
    _added_errors = ("ratio.y", "ratio.z", "center.x", "center.y", "center.z")
    _size, _added_figures = r.TUMBLE_SIZE, r.FIGURES_END - FIGURE_COUNT
    _true_figures: Array

    def __init__(self, name: str, keys: TumbleFilterKeys, context: ControlContext) -> None:
        super().__init__(name, keys, context)
        law, tensor = self._law, inertia_tensor(keys.inertia)
        usual = 0.1 if "inertia" in keys.model_fields_set else 0.5
        sigmas = 1.0, keys.spin_sigma, keys.center_sigma, usual if keys.inertia_sigma is None else keys.inertia_sigma
        law.factor[:] = np.linalg.cholesky(tensor / tensor[0, 0]).ravel()
        law.first_state[r.CENTER : r.SHAPE] = keys.center
        law.first_variances[r.TURN :] = np.repeat(np.square(sigmas), [3, 3, 3, SHAPE_SIZE])
        law.walks[r.SPIN : r.CENTER] = keys.angular_acceleration_noise**2

    @property
    def inertia(self) -> Array:
        """The estimated tensor over its ixx, in the estimated frame's axes."""
        return self._figures[r.INERTIA : r.FIGURES_END].reshape(3, 3).copy()

    @property
    def center(self) -> Array:
        """The estimated centre of mass, in that frame."""
        return self._figures[r.CENTER_FOUND : r.CENTER_SIGMAS].copy()

    def _watch(self, keys: Any, kind: type[TargetSensor] = RelativePoseSensor) -> tuple[Anchor, Anchor]:
        tracker: Any = self._context.parts.devices.get(keys.sensor)
        if not hasattr(tracker, "_listeners"):
            for key in {"frame", "pixel_noise"} & keys.model_fields_set:
                raise KeyProblem("goes only with a marker tracker that is listed earlier", "Remove it.", [key])
            return super()._watch(keys, kind)
        if keys.frame is None:
            raise KeyProblem("is missing", "Name the link or frame in which the markers are given.", ["frame"])
        self._listen_to(usual_rate=(self._attitude or tracker).rate)
        tracker._listeners.append(self._take_fit)
        with below("frame"):
            if (target := self._context._anchor(keys.frame)).body <= 0:
                raise KeyProblem(f"'{keys.frame}' is on no body", "Name a link or frame of the target.")
        return tracker._optical_frame, target

    def _take_fit(self, time: float, position: Array, rotation: Array, covariance: Array) -> None:
        """`covariance` is for errors of one pixel."""
        if self.active:
            pose, spread = Rotation.from_matrix(rotation).as_quat(), self._keys.pixel_noise**2 * covariance
            self._filter(np.concatenate([[time], position, pose, spread.ravel()])[None])
            self._written()

    def _errors_of_figures(self, figures: Array) -> tuple[Array, Array]:
        found, sigmas = (np.array(at) - FIGURE_COUNT for at in _FOUND_AND_SIGMAS)
        return figures[:, found] - self._true_figures, figures[:, sigmas]

    def _engine_started(self) -> None:
        """Only to judge it by, it notes the ratios and the centre of the whole target as the scenario starts it."""
        engine, subject = self._clock.engine, self._subject
        model, data = engine.mechanism.model, engine.data
        link_axes, root = data.xmat[subject.body].reshape(3, 3), model.body_rootid[subject.body]
        axes, origin = link_axes @ subject.pose.rotation, data.xpos[subject.body] + link_axes @ subject.pose.position
        xx, yy, zz, xy, xz, yz = data.cinert[model.body_rootid == root, :6].sum(axis=0)
        moments = np.diag(axes.T @ [[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]] @ axes)
        self._true_figures = np.concatenate([moments[1:] / moments[0], (data.subtree_com[root] - origin) @ axes])


def _center_of(engine: Engine, frame: Anchor) -> Anchor:
    """Return where the centre of mass of a frame's craft truly is at the start, to judge an estimate by."""
    data, body = engine.data, frame.body
    arm = data.subtree_com[engine.mechanism.model.body_rootid[body]] - data.xpos[body]
    return Anchor(frame.name, body, Pose(as_vector(arm @ data.xmat[body].reshape(3, 3))))


_FOUND_AND_SIGMAS = (
    (r.RATIOS, r.RATIOS + 1, *range(r.CENTER_FOUND, r.CENTER_SIGMAS)),
    (r.RATIO_SIGMAS, r.RATIO_SIGMAS + 1, *range(r.CENTER_SIGMAS, r.INERTIA)),
)
