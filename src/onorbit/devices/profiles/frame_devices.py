"""Devices that report one frame's motion against another, and push on it if it is on a link."""

import dataclasses
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from onorbit.base.arrays import Array
from onorbit.devices.profiles.applied_wrenches import AppliedWrenches
from onorbit.parts.arguments import Timeout, ticks_in, vector_of
from onorbit.parts.device import Device, LoopOutput
from onorbit.parts.frames.anchors import WORLD, Anchor
from onorbit.parts.frames.point_motion import ACCELERATION, ORIENTATION, SPIN, SPIN_RATE, VELOCITY, WIDTH, point_on
from onorbit.parts.frames.relative_motion import ECI, RelativeMotionProbe
from onorbit.physics.clock import Clock

_RATES = ("velocity", "angular_velocity", "acceleration", "angular_acceleration")


@dataclass(frozen=True)
class MotionSample:
    """The origin and attitude of `from_frame` in `to_frame`. Every vector is in `to_frame`'s axes."""

    time: Any
    position: Array
    orientation: Array  # x, y, z, w
    velocity: Array
    angular_velocity: Array
    acceleration: Array
    angular_acceleration: Array

    def in_own_axes(self) -> Self:
        """Return the same pose, with the velocities and accelerations in `from_frame`'s axes."""
        back, real = -self.orientation[..., :3], self.orientation[..., 3:]

        def turned(vector: Array) -> Any:
            twice = 2 * np.cross(back, vector)
            return vector + real * twice + np.cross(back, twice)

        return dataclasses.replace(self, **{name: turned(getattr(self, name)) for name in _RATES})


@dataclass(frozen=True)
class Sight:
    """What a frame device measures."""

    source: Anchor
    target: Anchor = WORLD
    is_relative: bool = False
    rate: float | None = None


class FrameDevice(Device):
    def __init__(self, name: str, clock: Clock, sight: Sight) -> None:
        super().__init__(name, {"motion": LoopOutput(clock, sight.rate, self._make_probe, _as_samples)})
        self.from_frame, self.to_frame = sight.source.name, sight.target.name
        self._clock, self._sight = clock, sight

    def _make_probe(self) -> RelativeMotionProbe:
        source, target = self._sight.source, self._sight.target
        return RelativeMotionProbe(
            width=WIDTH,
            source=point_on(self._clock.engine, source.body, source.pose),
            target=point_on(self._clock.engine, target.body, target.pose),
            # To count eci as fixed is to measure against it.
            is_relative=self._sight.is_relative or target.body == ECI,
        )


class LinkDevice(FrameDevice):
    timeout = Timeout()

    def __init__(self, name: str, clock: Clock, sight: Sight, wrenches: AppliedWrenches) -> None:
        super().__init__(name, clock, sight)
        self._wrenches = wrenches

    def set_wrench(self, force: ArrayLike = (0, 0, 0), torque: ArrayLike = (0, 0, 0)) -> None:
        """Push at the origin of `from_frame` and in its axes, until the next command or for `timeout` seconds."""
        source = self._sight.source
        self._wrenches.apply(
            self.name,
            source.body,
            source.pose,
            vector_of(3, force, f"the force on '{self.name}'"),
            vector_of(3, torque, f"the torque on '{self.name}'"),
            ticks_in(self.timeout, self._clock.step),
        )


def _as_samples(time: Array, rows: Array) -> MotionSample:
    rates = (rows[:, at : at + 3] for at in (VELOCITY, SPIN, ACCELERATION, SPIN_RATE))
    return MotionSample(time, rows[:, :ORIENTATION], rows[:, ORIENTATION:VELOCITY], *rates)
