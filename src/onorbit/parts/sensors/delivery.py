"""How a sensor's samples reach their readers: at its rate, late, and not all of them.

One tap takes every sample. All readers are served from that, so that they see the same.
"""

import dataclasses
from collections.abc import Sequence
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onorbit.base.stateful import Stateful, saved
from onorbit.parts.outputs import Output, Sample, sample_at
from onorbit.parts.sensors.noise import NoiseStream
from onorbit.parts.sensors.settings import NoiseKeys
from onorbit.physics.probe import NEVER
from onorbit.physics.tap import Progress, Tap

Arrays = tuple[NDArray[Any], ...]  # the arrays of a batch in their order, with the times first
Ticks = NDArray[np.int64]


class Losses:
    """Which samples never arrive. Like noise, that is a pure function of the seed, the sensor's name and the tick."""

    def __init__(
        self,
        stream: NoiseStream,
        probability: float,
        duration: int,
        outages: Sequence[tuple[float, float]],
        step: float,
    ) -> None:
        """Time is cut into stretches of `duration` ticks, and each is lost as a whole."""
        self._draw, self._duration, self._step = stream.part("dropouts").channels([NoiseKeys(stddev=1)]), duration, step
        self._threshold = NormalDist().inv_cdf(probability) if probability else -np.inf
        self._outages = np.reshape(outages, (-1, 2)) / step - 1e-6

    def __call__(self, ticks: Ticks) -> NDArray[np.bool_]:
        drawn = self._draw(ticks // self._duration * self._step, np.zeros((len(ticks), 1)))[:, 0]
        is_out = (ticks[:, None] >= self._outages[:, 0]) & (ticks[:, None] < self._outages[:, 1])
        is_lost: NDArray[np.bool_] = (drawn < self._threshold) | is_out.any(axis=1)
        return is_lost


class DeliveredOutput(Output[Sample]):
    """`read` gives the last sample that has arrived, and a tap each as it arrives. `time` is when it was measured."""

    _is_held = True

    def __init__(self, measured: Output[Sample], latency: int, losses: Losses) -> None:
        super().__init__(measured._clock, measured.rate)
        self._units, self._labels, self._only_by_name = measured._units, measured._labels, measured._only_by_name
        self._measured, self._latency, self._losses = measured, latency, losses

    def _start(self) -> "Queue":
        self._queue = Queue(self)
        return self._queue

    def read(self) -> Sample:
        sample: Sample = sample_at(self._queue._as_batch([self._queue._held()[0]]), 0)
        return sample

    def _tap(self, rate: float) -> Tap[Sample]:
        return _ArrivalTap(self._queue, min(rate, self._queue.rate))

    def _finest_tap(self, rate: float | None = None) -> Tap[Sample]:
        """Peaks come from every measurement, even those that never arrive."""
        return self._measured._finest_tap(rate)


class Queue(Tap[Any]):
    """The samples that are under way. The clock serves it, so whenever Python looks, all that is due has arrived."""

    _saved = saved(source="_source")

    def __init__(self, output: DeliveredOutput[Any]) -> None:
        self._measured, self._latency, self._losses = output._measured, output._latency, output._losses
        self._source = self._measured.tap()
        super().__init__(output._clock, self._source.rate)
        self._example = self._source.drain()
        self._names = [name for name, value in vars(self._example).items() if isinstance(value, np.ndarray)]
        self._waiting = self._last = self._arrays(self._example)
        self._has_arrived, self._last_tick = False, -1  # the tick is −1 until the run begins
        self._clock.add_watcher(self)

    def _held(self) -> tuple[Arrays, bool]:
        """Return the last sample that arrived and True, or else that of time 0 and False."""
        if self._last_tick < 0:  # the state may still be set, and the noise reseeded
            with self._measured.tap() as tap:
                self._waiting = self._last = self._arrays(tap.drain())
            self._has_arrived = not (self._latency or self._losses(np.zeros(1, np.int64))[0])
            self._waiting = _rows(self._waiting, np.array([bool(self._latency)]))
        return self._last, self._has_arrived

    def _as_batch(self, pieces: Sequence[Arrays]) -> Any:
        joined = _joined([_rows(self._last, slice(0)), *pieces])
        return dataclasses.replace(self._example, **dict(zip(self._names, joined, strict=True)))

    def _ticks(self, arrays: Arrays) -> Ticks:
        ticks: Ticks = np.rint(arrays[0] / self._clock.step).astype(np.int64)
        return ticks

    def _catch_up(self) -> int:
        self._held()
        tick, before, period = self._clock.tick, max(self._last_tick, 0), self._period
        self._last_tick = tick
        if all((tick - lag) // period == (before - lag) // period for lag in (0, self._latency)):
            return NEVER
        self._source._catch_up()  # the clock may come to it only later
        waiting = _joined([self._waiting, self._arrays(self._source.drain())])
        ticks = self._ticks(waiting)
        is_due = ticks + self._latency <= tick
        self._waiting, arrived = _rows(waiting, ~is_due), _rows(waiting, is_due & ~self._losses(ticks))
        if len(arrived[0]):
            self._last, self._has_arrived = _rows(arrived, np.array([-1])), True
            for tap in self._clock.watchers:
                if isinstance(tap, _ArrivalTap) and tap._queue is self and tap.is_open:
                    tap._receive(arrived)
        return NEVER

    def _arrays(self, batch: Any) -> Arrays:
        return tuple(getattr(batch, name) for name in self._names)

    def _batch(self, keep: bool) -> Any:
        return self._as_batch([self._waiting])

    def _finish(self, sample_now: bool) -> None:
        self._source.close(sample_now=False)

    @property
    def _progress(self) -> Progress:
        return self.is_open, self._last_tick, (self._waiting, self._last, self._has_arrived)

    @_progress.setter
    def _progress(self, progress: Progress) -> None:
        is_open, self._last_tick, (self._waiting, self._last, self._has_arrived) = progress
        self._set_open(is_open)


class Queues(Stateful):
    """Those of all sensors, for snapshots."""

    _saved = saved(queues="queues")

    def __init__(self, queues: dict[str, Queue]) -> None:
        self.queues = queues


class _ArrivalTap(Tap[Any]):
    """It begins with the sample that is held. One that is slower than its sensor has the first of each period."""

    def __init__(self, queue: Queue, rate: float) -> None:
        super().__init__(queue._clock, rate)
        last, has_arrived = queue._held()
        self._queue, self._pieces = queue, [last] * has_arrived
        self._clock.add_watcher(self)

    def _receive(self, arrived: Arrays) -> None:
        self._pieces.append(_rows(arrived, self._queue._ticks(arrived) % self._period < self._queue._period))

    def _catch_up(self) -> int:
        return NEVER

    def _batch(self, keep: bool) -> Any:
        pieces, self._pieces = self._pieces, self._pieces if keep else []
        return self._queue._as_batch(pieces)

    def _finish(self, sample_now: bool) -> None:
        """A sensor takes no sample out of turn."""

    @property
    def _progress(self) -> Progress:
        return self.is_open, -1, tuple(self._pieces)

    @_progress.setter
    def _progress(self, progress: Progress) -> None:
        self._pieces = list(progress[2])  # which no one else gets, since a drain joins them anew
        self._set_open(progress[0])


def _rows(arrays: Arrays, which: Any) -> Arrays:
    return tuple(each[which] for each in arrays)


def _joined(pieces: Sequence[Arrays]) -> Arrays:
    return tuple(map(np.concatenate, zip(*pieces, strict=True)))
