"""The `marker_tracker`: estimates a frame from a camera's images, and offers it to targets under its own name.

With a `task_space` controller that aims at that frame, this is position-based visual servoing. Of the simulation it
reads only the image and its own camera's pose.
"""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator
from scipy.spatial.transform import Rotation

from onorbit.base.arrays import Array
from onorbit.base.keys import KeyProblem, Keys
from onorbit.base.stateful import saved
from onorbit.control.context import ControlContext, below
from onorbit.control.controller import Controller, ControllerKeys
from onorbit.control.estimate import no_estimate
from onorbit.control.navigation.blobs import HUE_TOLERANCE, find_blobs, hue_of, saturation_of
from onorbit.control.navigation.pattern import MIN_MARKERS, find_pattern, is_spread
from onorbit.control.navigation.pnp import Fit, fit_covariance
from onorbit.control.sensor_lookup import find_sensor
from onorbit.control.values import Amount, Positive, Triple
from onorbit.parts.frames.anchors import Anchor
from onorbit.parts.outputs import PythonOutput
from onorbit.parts.sensors.optical.camera import OPTICAL, Camera
from onorbit.parts.sensors.optical.lens import pixel_rays
from onorbit.physics.clock import Timer
from onorbit.physics.samples import ANGULAR_VELOCITY, ORIENTATION, POSITION, VELOCITY

MAX_MARKERS = 12
LEAST_SATURATION = 0.5

Level = Annotated[float, Field(ge=0, le=1)]


class MarkerKeys(Keys):
    color: tuple[Level, Level, Level]
    """Red, green and blue, from 0 to 1."""
    position: Triple
    """Of its centre, in m, in the frame that is estimated."""


class TrackerKeys(ControllerKeys):
    camera: str
    """A camera whose format is rgb8 or bgr8."""
    markers: Annotated[tuple[MarkerKeys, ...], Field(min_length=MIN_MARKERS, max_length=MAX_MARKERS)]
    """The coloured discs to find, each of a hue of its own."""
    smoothing: Amount = 1.0
    """The time constant of its filter, in s."""
    tolerance: Positive = 1.0
    """The root-mean-square miss, in pixels, above which a fit is dropped."""
    timeout: Positive = 5.0
    """How long the estimate coasts without a fit, in s."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        for index, marker in enumerate(self.markers):
            if saturation_of(marker.color) < LEAST_SATURATION:
                raise KeyProblem("is too near to grey", "Give a strong colour.", ["markers", index, "color"])
        for (_, first), (index, second) in itertools.combinations(enumerate(self.markers), 2):
            if hue_of(first.color) @ hue_of(second.color) > math.cos(HUE_TOLERANCE):
                mend = "Give each marker a hue of its own."
                raise KeyProblem("cannot be told from an earlier marker's", mend, ["markers", index, "color"])
        if not is_spread(np.array([marker.position for marker in self.markers])):
            raise KeyProblem("are all on one line", "Spread them out, and best not in one plane.", ["markers"])
        return self


@dataclass(frozen=True)
class TrackerStatus:
    time: float
    active: float
    markers_seen: float  # in the last image; 0 unless they gave a pose
    residual: float  # pixels, of the last pose
    distance: float  # m, from the camera to the last pose
    age: float  # s since the last pose; infinite while the frame is unknown


class MarkerTracker(Controller):
    _section = TrackerKeys
    _saved = saved(
        estimate="_estimate",
        fit_count="_fit_count",
        markers_seen="_markers_seen",
        residual="_residual",
        distance="_distance",
        timer="_timer",
    )

    def __init__(self, name: str, keys: TrackerKeys, context: ControlContext) -> None:
        super().__init__(name, keys, context)
        with below("camera"):
            self._camera = camera = find_sensor(context.parts, Camera, "camera", keys.camera, self._model)
            if getattr(camera._spec.settings, "format", None) not in ("rgb8", "bgr8"):
                raise KeyProblem("gives no colour images", "Name a camera whose `format` is rgb8 or bgr8.")
        if keys.rate is None and camera._spec.rate:
            self._period = context.parts.clock.period(camera._spec.rate)
        self._keys, self._clock = keys, context.parts.clock
        self._rays = pixel_rays(camera.info, camera._spec.settings.projection)
        self._points = np.array([marker.position for marker in keys.markers])
        self._colors = np.array([marker.color for marker in keys.markers])
        self._optical_frame = Anchor(camera._scoped_name, camera._spec.body, camera._spec.pose @ OPTICAL)
        self._listeners: list[Callable[[float, Array, Array, Array], None]] = []  # filters, which get each raw fit
        self._estimate = no_estimate()
        context.offer(name, self._estimate)
        self._fit_count, self._markers_seen, self._residual, self._distance = 0.0, 0.0, math.nan, math.nan
        self._timer = self._clock.add_timer(Timer(self._look, 0, self._period))
        self.outputs = {"status": PythonOutput(self._clock, self.rate, self._status, TrackerStatus(*np.empty((6, 0))))}

    def _switch(self, on: bool) -> None:
        self._forget()

    def _status(self) -> TrackerStatus:
        time = self._clock.time
        age = float(np.nan_to_num(time - self._estimate.time, nan=math.inf, posinf=math.inf))
        return TrackerStatus(time, float(self.active), self._markers_seen, self._residual, self._distance, age)

    def _forget(self) -> None:
        motion = self._estimate.motion
        motion[VELOCITY] = motion[ANGULAR_VELOCITY] = self._fit_count = self._markers_seen = 0.0
        self._estimate.time = math.nan

    def _look(self) -> None:
        if not self.active:
            return
        camera, engine = self._camera, self._context.parts.engine
        image, focal_length = camera.outputs["image"].read(), camera.info.matrix[0, 0]
        optical, bodies = self._optical_frame.pose, engine.scene.bodies
        link_axes = bodies.rotation[camera._spec.body].reshape(3, 3)
        origin, axes = bodies.position[camera._spec.body] + link_axes @ optical.position, link_axes @ optical.rotation
        age, expected = image.time - self._estimate.time, None
        waited = round((self._clock.time - image.time) / self._clock.step) - camera.outputs["image"]._latency
        if not 0 <= waited < self._period:  # no image has arrived since it last looked
            if self._clock.time - self._estimate.time > self._keys.timeout:
                self._forget()
            return
        if self._fit_count:
            position, attitude = self._predicted(age)
            expected = Fit(axes.T @ attitude.as_matrix(), (position - origin) @ axes, 0.0)
        blobs = find_blobs(image.pixels[..., :: 1 if image.encoding == "rgb8" else -1], self._rays, self._colors)
        if found := find_pattern(self._points, blobs, self._keys.tolerance / focal_length, expected):
            fit, self._markers_seen = found[0], float(len(found[1]))
            for listen in self._listeners:
                spread = fit_covariance(self._points[found[1]], fit) / focal_length**2
                listen(image.time, fit.position, fit.rotation, spread)
            self._residual, self._distance = float(fit.residual * focal_length), float(np.linalg.norm(fit.position))
            self._blend(origin + axes @ fit.position, Rotation.from_matrix(axes @ fit.rotation), age)
            self._estimate.time = image.time
        else:
            self._markers_seen = 0.0
            if age > self._keys.timeout:
                self._forget()
        engine.commanded()

    def _predicted(self, age: float) -> tuple[Array, Rotation]:
        motion = self._estimate.motion
        turn = Rotation.from_rotvec(age * motion[ANGULAR_VELOCITY])
        return motion[POSITION] + age * motion[VELOCITY], turn * Rotation.from_quat(motion[ORIENTATION])

    def _blend(self, position: Array, attitude: Rotation, age: float) -> None:
        """An alpha-beta filter. It fits a line through all poses so far, until `smoothing` makes the old ones fade."""
        motion = self._estimate.motion
        self._fit_count = count = self._fit_count + 1
        if count > 1:
            kept = math.exp(-age / self._keys.smoothing) if self._keys.smoothing else 0.0
            alpha = max(1 - kept**2, 2 * (2 * count - 1) / (count * (count + 1)))
            # Two poses would give a wild velocity, so it is trusted only by degrees.
            beta = max((1 - kept) ** 2, 6 / (count * (count + 1)) * (1 - kept ** (count - 1)))
            due_position, due_attitude = self._predicted(age)
            slip, twist = position - due_position, (attitude * due_attitude.inv()).as_rotvec()
            position, attitude = due_position + alpha * slip, Rotation.from_rotvec(alpha * twist) * due_attitude
            motion[VELOCITY] += beta * slip / age
            motion[ANGULAR_VELOCITY] += beta * twist / age
        motion[POSITION], motion[ORIENTATION], self._estimate.time = position, attitude.as_quat(), self._clock.time
