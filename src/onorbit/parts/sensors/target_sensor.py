"""What the sensors of another craft share: whether the target is in sight, and noise that grows with range.

Each looks along its x axis at one frame.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from onorbit.base.arrays import Array
from onorbit.base.errors import InputError
from onorbit.base.kernel import Callback
from onorbit.base.keys import KeyProblem, Keys
from onorbit.base.names import look_up
from onorbit.base.vec import load, norm, quaternion_product, store, turn
from onorbit.model.description import SCOPE
from onorbit.parts.frames.anchors import WORLD_BODY, Anchor, scene_frames
from onorbit.parts.frames.point_motion import ORIENTATION, POSITION, REAL_PART, Point, follow, point_on
from onorbit.parts.kind import DeviceContext
from onorbit.parts.outputs import LoopOutput
from onorbit.parts.sensors.optical.scenery import Scenery
from onorbit.parts.sensors.optical.sight_line import SightLine, clear_distance, sight_line
from onorbit.parts.sensors.sdf_settings import SdfSensor, custom_paths
from onorbit.parts.sensors.sensor import SensorDevice, SensorSpec
from onorbit.parts.sensors.settings import MAX_VALUE, ConeAngle, NoiseKeys, Size
from onorbit.physics.probe import Probe, next_row
from onorbit.physics.scene import Scene

STATUSES = np.array(["tracking", "occluded", "out_of_view", "too_far", "too_near"])
_TRACKING, _OCCLUDED, _OUT_OF_VIEW, _TOO_FAR, _TOO_NEAR = range(5)
_ALL_ROUND = 6.28  # rad: a field of view of 2π, which may be written short
_STATUS = 7  # the column after the target's pose
SURFACE, SURFACE_SHARE = 1e-3, 1e-6  # m, and of the range: a target so far behind a surface still counts as on it


class TargetKeys(Keys):
    target: str
    """What it measures: a model, or a link or frame as `model::name`."""
    field_of_view: ConeAngle = math.radians(60)
    """The whole angle of the cone that it sees, about x, in rad."""
    min_range: Size = 0.0
    """In m."""
    max_range: Size = MAX_VALUE
    """In m. By default there is no limit."""
    occlusion: bool = True
    """Whether the shapes of its own craft and of third ones can hide the target."""
    self_occlusion: bool = False
    """Whether the target's craft can hide it too, as it does a marker on its far side."""
    growth_exponent: float = Field(1.0, gt=0, le=4)
    """Each `_noise_growth` is multiplied by the range in m to this power."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.max_range <= self.min_range:
            raise KeyProblem(f"is not beyond `min_range`, {self.min_range:g}", "Give more.", ["max_range"])
        if self.self_occlusion and not self.occlusion:
            raise KeyProblem("needs `occlusion`", "Remove one of the two.", ["self_occlusion"])
        return self


class TargetProbe(Probe):
    """A row has the target's pose in the sensor's frame, and its status."""

    sensor: Point
    target: Point
    least_cosine: float
    min_range: float
    max_range: float
    occludes: bool
    line: SightLine

    @property
    def measure(self) -> Callback:
        return _measure


@Callback
def _measure(scene: Scene, probe: TargetProbe) -> None:
    follow(scene, probe.sensor)
    follow(scene, probe.target)
    own, target, row = probe.sensor.motion, probe.target.motion, probe.rows[next_row(scene, probe)]
    back, real = -load(own, ORIENTATION), own[REAL_PART]
    sight = turn(back, real, load(target, POSITION) - load(own, POSITION))
    imaginary, row[REAL_PART] = quaternion_product(back, real, load(target, ORIENTATION), target[REAL_PART])
    store(row, POSITION, sight)
    store(row, ORIENTATION, imaginary)
    distance, row[_STATUS] = norm(sight), _TRACKING
    if distance < probe.min_range or distance == 0.0:
        row[_STATUS] = _TOO_NEAR
    elif distance > probe.max_range:
        row[_STATUS] = _TOO_FAR
    elif sight.x < probe.least_cosine * distance:
        row[_STATUS] = _OUT_OF_VIEW
    elif probe.occludes:
        clear = clear_distance(scene, probe.line, own, sight / distance)
        row[_STATUS] = _OCCLUDED if clear < distance - SURFACE - SURFACE_SHARE * distance else _TRACKING


class GrowingNoise:
    """On each channel, one noise that is the same at any range and another that is multiplied by a power of it."""

    def __init__(self, spec: SensorSpec[Any], fixed: Sequence[NoiseKeys], growing: Sequence[NoiseKeys]) -> None:
        self._fixed, self._growing = spec.stream.channels(fixed), spec.stream.part("growth").channels(growing)
        self._variances = np.array([[noise._variance for noise in each] for each in (fixed, growing)])
        self._exponent: float = spec.settings.growth_exponent

    def __call__(self, time: Array, ranges: Array, true: Array) -> Array:
        return self._fixed(time, true + ranges[:, None] ** self._exponent * self._growing(time, np.zeros_like(true)))

    def covariances(self, ranges: Array) -> Array:
        """Return (n, channels, channels). Give the measured ranges, so that they tell nothing of the true ones."""
        variances = self._variances[0] + np.abs(ranges[:, None]) ** (2 * self._exponent) * self._variances[1]
        diagonal: Array = variances[:, :, None] * np.eye(variances.shape[1])
        return diagonal


class TargetSensor(SensorDevice):
    """`convert` gets the times, the target's positions and orientations in the sensor's frame, and the statuses."""

    def __init__(
        self,
        spec: SensorSpec[Any],
        context: DeviceContext,
        output: str,
        convert: Callable[[Array, Array, Array, NDArray[np.str_]], Any],
    ) -> None:
        keys: TargetKeys = spec.settings
        self._target = target = _find_target(spec, context)

        def make_probe() -> TargetProbe:
            hiding = _links_that_hide(spec, target, context)
            return TargetProbe(
                width=_STATUS + 1,
                sensor=point_on(context.engine, spec.body, spec.true_pose),
                target=point_on(context.engine, target.body, target.pose),
                least_cosine=math.cos(keys.field_of_view / 2) if keys.field_of_view < _ALL_ROUND else -2.0,
                min_range=keys.min_range,
                max_range=keys.max_range,
                occludes=bool(hiding),
                line=sight_line(context, spec, keys.max_range, context.mechanism.links.keys() - hiding),
            )

        def split(time: Array, rows: Array) -> Any:
            status = rows[:, _STATUS].astype(int)
            pose = np.where(status[:, None] == _TRACKING, rows[:, :_STATUS], np.nan)
            return convert(time, pose[:, :ORIENTATION], pose[:, ORIENTATION:], STATUSES[status])

        super().__init__(spec, {output: LoopOutput(context.clock, spec.rate, make_probe, split)})


def _find_target(spec: SensorSpec[TargetKeys], context: DeviceContext) -> Anchor:
    frames, name = scene_frames(context.mechanism), spec.settings.target
    target = (name not in frames and frames.get(spec.model + SCOPE + name)) or look_up(
        name, frames, "model, link or frame", spec.where
    )
    if target.body == spec.body:
        raise InputError(f"its target '{name}' is on its own link", spec.where, "Name something that moves against it.")
    return target


def _links_that_hide(spec: SensorSpec[TargetKeys], target: Anchor, context: DeviceContext) -> set[str]:
    links, keys, crafts = context.mechanism.links, spec.settings, Scenery.of(context).crafts
    if not keys.occlusion:
        return set()
    if keys.self_occlusion or target.body == WORLD_BODY:
        return set(links)
    host = context.mechanism.link_name(target.body)
    craft = crafts[links[host].model]
    if craft == crafts[links[spec.link].model]:  # as when it watches its own hand
        return links.keys() - {host}
    return {name for name, link in links.items() if crafts[link.model] != craft}


def target_keys_from_sdf(sdf: SdfSensor, tag: str, noises: Sequence[str]) -> dict[str, Any]:
    """SDF has no such sensors. A custom one has the scenario's keys below an element named for its type."""
    paths = partial(custom_paths, tag)
    return {
        "target": sdf.text(*paths("target")),
        **{key: sdf.number(*paths(key)) for key in ("field_of_view", "min_range", "max_range", "growth_exponent")},
        **{key: sdf.flag(*paths(key)) for key in ("occlusion", "self_occlusion")},
        **{key: sdf.noise(*paths(key)) for name in noises for key in (f"{name}_noise", f"{name}_noise_growth")},
    }
