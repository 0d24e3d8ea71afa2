"""One number about the simulation, and the bounds that a phase waits for or a requirement demands."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from onorbit.base.notes import Notes
from onorbit.base.pose import Quaternion, Vector, angle_between
from onorbit.base.verdicts import NOT_PHYSICAL, WHY_NOT_PHYSICAL
from onorbit.devices.profiles.frame_devices import MotionSample
from onorbit.parts.outputs import Output


@dataclass(frozen=True)
class Measure:
    label: str
    unit: str
    output: Output[Any]
    value: Callable[[Any], Any]  # of a sample, or of a batch
    is_load: bool = False  # so a sample's field `physical`, if it has one, speaks of it
    vector: str | None = None  # the field whose length it is, if that has three components

    def check_physical(self, sample: Any, reader: str, notes: Notes) -> Any:
        """Tell whether each sample is physical. Any that is not earns a note, as its true load may be the worst."""
        found = np.broadcast_to(getattr(sample, "physical", True) if self.is_load else True, np.shape(sample.time))
        if not found.all():
            notes.add("warning", f"{reader} has read a load that is {NOT_PHYSICAL}: {WHY_NOT_PHYSICAL}.")
        return found

    def resolved(self, direction: Vector, is_along: bool) -> "Measure":
        """Return the measure of its vector's component along a direction, or of the size of the rest."""
        axis, field = np.divide(direction, math.hypot(*direction)), str(self.vector)

        def value(sample: Any) -> Any:
            vector = getattr(sample, field)
            return np.sum(vector * axis, axis=-1) if is_along else np.linalg.norm(np.cross(vector, axis), axis=-1)

        label = f"{self.label} {'along' if is_along else 'across'} [{', '.join(f'{part:g}' for part in direction)}]"
        return replace(self, label=label, value=value, vector=None)


@dataclass(frozen=True)
class Condition:
    measure: Measure
    above: float = -math.inf
    below: float = math.inf

    def margin(self, values: Any) -> Any:
        """How far inside the bounds each value is. It is negative outside, and for NaN."""
        with np.errstate(invalid="ignore"):
            inside = np.fmin(values - self.above, self.below - values)
        return np.where(np.isnan(inside), -math.inf, inside)

    def holds_now(self) -> bool:
        return bool(self.above <= self.measure.value(self.measure.output.read()) <= self.below)

    def __str__(self) -> str:
        bounds = (f"{word} {bound:g}" for word, bound in (("≥", self.above), ("≤", self.below)) if math.isfinite(bound))
        return f"{self.measure.label} {' and '.join(bounds)} {self.measure.unit}".rstrip()


def size_of(field: str, keeps_sign: bool = True) -> Callable[[Any], Any]:
    """A number or truth value as it is, and a vector by its length."""

    def value(sample: Any) -> Any:
        if keeps_sign and isinstance(values := getattr(sample, field), float):  # a phase asks ten times a second
            return values
        values = np.asarray(getattr(sample, field), float)
        own_axes = tuple(range(np.ndim(sample.time), values.ndim))
        return np.sqrt(np.sum(values**2, axis=own_axes)) if own_axes or not keeps_sign else values

    return value


def only_entry(field: str) -> Callable[[Any], Any]:
    """The one number in a vector, with its sign."""
    return lambda sample: getattr(sample, field)[..., 0]


def angle_from(orientation: Quaternion) -> Callable[[MotionSample], Any]:
    return lambda sample: angle_between(sample.orientation, orientation)


def pointing_error(axis: Vector, aim: Vector | None) -> Callable[[MotionSample], Any]:
    """The angle from one of the frame's own axes to a direction in the other frame, or else to that one's origin."""

    def value(sample: MotionSample) -> Any:
        imaginary, real = sample.orientation[..., :3], sample.orientation[..., 3:]
        twice = 2 * np.cross(imaginary, axis)
        pointing, line = axis + real * twice + np.cross(imaginary, twice), -sample.position if aim is None else aim
        angle = np.arctan2(np.linalg.norm(np.cross(pointing, line), axis=-1), np.sum(pointing * line, axis=-1))
        return np.where(np.any(line, axis=-1), angle, math.nan)  # or any attitude would point at its own origin

    return value


def keep_out_margin(radii: Vector, corridor_axis: Vector | None, half_angle: float) -> Callable[[MotionSample], Any]:
    """The distance from a keep-out ellipsoid along its radius, or from its corridor's wall. It is negative inside."""

    def value(sample: MotionSample) -> Any:
        position = sample.position
        distance, scaled = np.linalg.norm(position, axis=-1), np.linalg.norm(position / radii, axis=-1)
        outside = distance - np.divide(distance, scaled, out=np.full_like(distance, min(radii)), where=scaled > 0)
        if corridor_axis is None:
            return outside
        along = position @ corridor_axis
        across = np.linalg.norm(np.cross(position, corridor_axis), axis=-1)
        return np.maximum(outside, along * math.sin(half_angle) - across * math.cos(half_angle))

    return value
