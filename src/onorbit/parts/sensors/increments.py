"""Adds up how a frame turns and gains speed in its own axes, between one sample and the next.

Each piece is found from the attitudes and velocities at a substep's two ends, so no pulse or impact is missed. It is
exact for a steady spin under a load that is steady in the frame.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from onorbit.base.arrays import Array
from onorbit.base.block import FloatRows, Floats
from onorbit.base.kernel import Callback, clear, copy, inlined, routine
from onorbit.base.vec import Vec, accumulate, dot, load, norm, quaternion_product, store, turn
from onorbit.parts.frames.point_motion import ORIENTATION, POSITION, REAL_PART, VELOCITY, follow
from onorbit.parts.sensors.own_motion import OwnMotionProbe, write_motions
from onorbit.physics.hooks import Hook, expect_nothing
from onorbit.physics.probe import next_row
from onorbit.physics.scene import AFTER_STEP, PLAN, SAMPLE, SUBSTEP, Scene
from onorbit.physics.tap import LoopTap, Progress
from onorbit.physics.timetable import ORBIT_POSITION, vector

# A row of sums. AXES is the integral of the rotation from world to the frame, column by column. The last two are where
# the frame and the orbit were at its start.
SPAN, TURN, GAIN, AXES, FIRST_PLACE, FIRST_ORIGIN, SUM_SIZE = 0, 1, 4, 7, 16, 19, 22
# After the sums so far, `carried` has these of the last piece's end.
_TIME, _ATTITUDE, _VELOCITY, _CHANNEL, _CARRIED_SIZE = SUM_SIZE, SUM_SIZE + 1, SUM_SIZE + 5, SUM_SIZE + 8, SUM_SIZE + 11

LONGEST_PIECE = 0.05  # s


class IncrementProbe(OwnMotionProbe):
    """The timetable's `channel` is added to the frame's acceleration."""

    sums: FloatRows = np.empty((0, 0))
    carried: Floats
    longest_piece: int  # ticks, where automatic steps may be longer. Otherwise 0

    @property
    def measure(self) -> Callback:
        return _measure

    @property
    def sample_bytes(self) -> int:
        return super().sample_bytes + 8 * SUM_SIZE

    def allocate(self, capacity: int) -> None:
        super().allocate(capacity)
        self.sums = np.zeros((capacity, SUM_SIZE))

    def columns(self) -> Sequence[NDArray[np.float64]]:
        return self.time, self.rows, self.sums

    def hooks(self) -> Sequence[Hook]:
        adding = [Hook(SUBSTEP, _add_piece), Hook(AFTER_STEP, _add_piece), Hook(PLAN, expect_nothing)]
        within = [Hook(SAMPLE, _add_piece, self.longest_piece)] * (self.longest_piece > 0)
        return [*adding, *within, *super().hooks()]


def nothing_carried() -> Array:
    return np.where(np.arange(_CARRIED_SIZE) == _TIME, np.nan, 0.0)


class IncrementTap(LoopTap[object]):
    _buffer: IncrementProbe

    @property
    def _progress(self) -> Progress:
        is_open, last_tick, columns = super()._progress
        return is_open, last_tick, (*columns, self._buffer.carried.copy())

    @_progress.setter
    def _progress(self, progress: Progress) -> None:
        is_open, last_tick, (time, rows, *rest) = progress
        sums, self._buffer.carried[:] = rest or (np.zeros((len(time), SUM_SIZE)), nothing_carried())  # version 0.1
        self._resume((is_open, last_tick, (time, rows, sums)))


@Callback
def _measure(scene: Scene, probe: IncrementProbe) -> None:
    _add(scene, probe)
    row = next_row(scene, probe)
    write_motions(scene, probe, probe.rows[row])
    copy(probe.carried[:SUM_SIZE], probe.sums[row])
    _begin_sums(scene, probe)


@Callback
def _add_piece(scene: Scene, probe: IncrementProbe) -> None:
    _add(scene, probe)


@inlined
def _begin_sums(scene: Scene, probe: IncrementProbe) -> None:
    clear(probe.carried[:SUM_SIZE])
    store(probe.carried, FIRST_PLACE, load(probe.sensor.motion, POSITION))
    store(probe.carried, FIRST_ORIGIN, vector(scene.timetable, ORBIT_POSITION))


@routine
def _add(scene: Scene, probe: IncrementProbe) -> None:
    follow(scene, probe.sensor)
    carried, motion = probe.carried, probe.sensor.motion
    seconds, back, real = scene.time - carried[_TIME], -load(carried, _ATTITUDE), carried[_ATTITUDE + 3]
    if math.isnan(seconds):
        _begin_sums(scene, probe)
    elif not scene.is_moved:  # what was put elsewhere has felt nothing
        sine, cosine = quaternion_product(back, real, load(motion, ORIENTATION), motion[REAL_PART])
        half = math.atan2(norm(sine), abs(cosine))
        axis = math.copysign(1.0, cosine) * sine / norm(sine) if half else Vec(1, 0, 0)
        back, real = quaternion_product(-math.sin(0.5 * half) * axis, math.cos(0.5 * half), back, real)
        chord = math.sin(half) / half if half else 1.0  # of an arc: a vector that turns averages to so much of itself
        gain = load(motion, VELOCITY) - load(carried, _VELOCITY) + seconds * load(carried, _CHANNEL)
        carried[SPAN] += seconds
        accumulate(carried, TURN, 2.0 * half * axis)
        accumulate(carried, GAIN, _scaled_across(turn(back, real, gain), axis, 1.0 / chord))
        accumulate(carried, AXES, _scaled_across(turn(back, real, Vec(seconds, 0, 0)), axis, 1.0 / chord))
        accumulate(carried, AXES + 3, _scaled_across(turn(back, real, Vec(0, seconds, 0)), axis, 1.0 / chord))
        accumulate(carried, AXES + 6, _scaled_across(turn(back, real, Vec(0, 0, seconds)), axis, 1.0 / chord))
    carried[_TIME] = scene.time
    copy(motion[ORIENTATION : REAL_PART + 1], carried[_ATTITUDE:])
    store(carried, _VELOCITY, load(motion, VELOCITY))
    store(carried, _CHANNEL, vector(scene.timetable, probe.channel) if probe.channel >= 0 else Vec(0, 0, 0))


@inlined
def _scaled_across(given: Vec, axis: Vec, scale: float) -> Vec:
    along = dot(given, axis) * axis
    return along + scale * (given - along)
