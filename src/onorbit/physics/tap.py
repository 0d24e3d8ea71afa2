"""Streams of samples at a steady rate. Each samples at once, and then whenever the tick is a multiple of its period."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Generic, Self, TypeVar

import numpy as np

from onorbit.base.errors import InputError, SimulationError
from onorbit.base.stateful import Stateful, saved
from onorbit.base.tables import Columns, Tabular, spread
from onorbit.physics.clock import Clock
from onorbit.physics.present import Present
from onorbit.physics.probe import NEVER, Buffer
from onorbit.physics.samples import Samples, columns_of

Batch = TypeVar("Batch")

BUFFER_BYTES = 2**20


Progress = tuple[bool, int, tuple[Any, ...]]  # whether it is open, the tick of its last sample, and what it holds


class Tap(Stateful, ABC, Tabular, Generic[Batch]):
    """As a context manager it closes itself. Its tables have the samples since the last drain, and keep them."""

    _saved = saved(progress="_progress")
    _progress: Progress
    _output: object = None  # that it samples, unless that is the whole simulation
    _labels: Sequence[str] | None = None  # of the entries of a sample's vectors

    def __init__(self, clock: Clock, rate: float) -> None:
        self._clock, self._period = clock, clock.period(rate)
        self.is_open = True

    @property
    def rate(self) -> float:
        """In Hz: the nearest to what was asked for that whole steps give."""
        return 1 / (self._period * self._clock.step)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def drain(self) -> Batch:
        """Return all samples since the last drain, each field with a first axis of time. Until then they are kept."""
        return self._batch(keep=False)

    def close(self, sample_now: bool = True) -> None:
        """Stop sampling, after one last sample unless the present time has one."""
        if self.is_open:
            self.is_open = False
            with contextlib.suppress(SimulationError):  # a failed run may have no state left to read
                self._finish(sample_now)

    def _catch_up(self) -> int:
        """Only one that the clock serves has this."""
        raise NotImplementedError

    @abstractmethod
    def _finish(self, sample_now: bool) -> None: ...

    def _set_open(self, is_open: bool) -> None:
        self.is_open = is_open
        if is_open and self not in self._clock.watchers:
            self._clock.add_watcher(self)

    @abstractmethod
    def _batch(self, keep: bool) -> Batch: ...

    def _columns(self) -> Columns:
        fields = vars(self._batch(keep=True))
        arrays = {name: values for name, values in fields.items() if isinstance(values, np.ndarray)}
        labels = fields.get("names", self._labels)
        return {key: column for name, values in arrays.items() for key, column in spread(name, values, labels).items()}


class LoopTap(Tap[Batch]):
    """Samples inside the compiled loop. `convert` is given the buffer's columns."""

    def __init__(
        self, clock: Clock, rate: float, buffer: Buffer, convert: Callable[..., Batch], by_substep: bool = False
    ) -> None:
        super().__init__(clock, rate)
        self._buffer, self._convert = buffer, convert
        self._ticks_per_sample = 1 if by_substep else self._period
        self._capacity = max(4, BUFFER_BYTES // buffer.sample_bytes)
        buffer.period, buffer.fills_at = self._period, self._capacity if by_substep else NEVER
        buffer.allocate(self._capacity * (4 if by_substep else 1))  # automatic steps do not pause
        clock.engine.sample_now(buffer)
        clock.engine.attach(buffer)
        clock.add_watcher(self)

    def _catch_up(self) -> int:
        if (count := self._buffer.count) > self._capacity // 2:
            self._buffer.set_aside()
            count = 0
        return (self._capacity - count) * self._ticks_per_sample

    def _batch(self, keep: bool) -> Batch:
        self._buffer.set_aside()
        pieces, self._buffer.pieces = self._buffer.pieces, self._buffer.pieces if keep else []
        return self._convert(
            *(pieces[0] if len(pieces) == 1 and not keep else map(np.concatenate, zip(*pieces, strict=True)))
        )

    def _finish(self, sample_now: bool) -> None:
        self._clock.engine.detach(self._buffer)
        if sample_now and self._buffer.last_tick != self._clock.tick:
            self._buffer.set_aside()
            self._clock.engine.sample_now(self._buffer)

    @property
    def _progress(self) -> Progress:
        pieces = (*self._buffer.pieces, self._buffer.buffered())
        return self.is_open, self._buffer.last_tick, tuple(map(np.concatenate, zip(*pieces, strict=True)))

    @_progress.setter
    def _progress(self, progress: Progress) -> None:
        self._resume(progress)

    def _resume(self, progress: Progress) -> None:
        is_open, self._buffer.last_tick, stored = progress
        columns = self._buffer.upgraded(stored)
        if [column.shape[1:] for column in columns] != [column.shape[1:] for column in self._buffer.columns()]:
            raise InputError("a tap's samples have other columns now")
        self._buffer.pieces, self._buffer.count = [[column.copy() for column in columns]], 0
        engine = self._clock.engine
        self._set_open(is_open)
        if is_open != (self._buffer in engine.components):
            (engine.attach if is_open else engine.detach)(self._buffer)


class SceneTap(LoopTap[Samples]):
    def __init__(self, clock: Clock, rate: float, present: Present) -> None:
        super().__init__(clock, rate, present.make_sampler(), present.as_samples)
        self._names = present.names

    def _columns(self) -> Columns:
        return columns_of(self._batch(keep=True), self._names)


class PythonTap(Tap[Batch]):
    """Returns to Python for each sample, which suits those that cost far more than a step."""

    def __init__(
        self, clock: Clock, rate: float, read: Callable[[], Any], stack: Callable[[Sequence[Any]], Batch]
    ) -> None:
        super().__init__(clock, rate)
        self._read, self._stack = read, stack
        self._samples, self._last_tick = [read()], clock.tick
        clock.add_watcher(self)

    def _catch_up(self) -> int:
        if (past := self._clock.tick % self._period) == 0:
            self._sample()
        return self._period - past

    def _batch(self, keep: bool) -> Batch:
        samples, self._samples = self._samples, self._samples if keep else []
        return self._stack(samples)

    def _finish(self, sample_now: bool) -> None:
        if sample_now:
            self._sample()

    @property
    def _progress(self) -> Progress:
        return self.is_open, self._last_tick, tuple(self._samples)

    @_progress.setter
    def _progress(self, progress: Progress) -> None:
        is_open, self._last_tick, samples = progress
        self._samples = list(samples)  # which no one else gets, since a drain stacks them anew
        self._set_open(is_open)

    def _sample(self) -> None:
        if self._last_tick != self._clock.tick:
            self._samples.append(self._read())
            self._last_tick = self._clock.tick
