"""Streams of samples at a steady rate. Each samples at once, and then whenever the tick is a multiple of its period."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from onorbit.base.errors import InputError, SimulationError
from onorbit.base.stateful import Stateful, saved
from onorbit.physics.clock import Clock
from onorbit.physics.probe import Buffer

Batch = TypeVar("Batch")

BUFFER_BYTES = 2**20


Progress = tuple[bool, int, tuple[Any, ...]]  # whether it is open, the tick of its last sample, and what it holds


class Tap(Stateful, ABC, Generic[Batch]):
    _saved = saved(progress="_progress")
    _progress: Progress
    _output: object = None  # that it samples, unless that is the whole simulation

    def __init__(self, clock: Clock, rate: float) -> None:
        self._clock, self._period = clock, clock.period(rate)
        self.is_open = True

    @property
    def rate(self) -> float:
        """In Hz: the nearest to what was asked for that whole steps give."""
        return 1 / (self._period * self._clock.step)

    @abstractmethod
    def drain(self) -> Batch:
        """Return all samples since the last drain, each field with a first axis of time. Until then they are kept."""

    def close(self, sample_now: bool = True) -> None:
        """Stop sampling, after one last sample unless the present time has one."""
        if self.is_open:
            self.is_open = False
            with contextlib.suppress(SimulationError):  # a failed run may have no state left to read
                self._finish(sample_now)

    @abstractmethod
    def _finish(self, sample_now: bool) -> None: ...

    def _set_open(self, is_open: bool) -> None:
        self.is_open = is_open
        if is_open and self not in self._clock.watchers:
            self._clock.add_watcher(self)


class LoopTap(Tap[Batch]):
    """Samples inside the compiled loop. `convert` is given the buffer's columns."""

    def __init__(self, clock: Clock, rate: float, buffer: Buffer, convert: Callable[..., Batch]) -> None:
        super().__init__(clock, rate)
        self._buffer, self._convert = buffer, convert
        self._capacity = max(2, BUFFER_BYTES // buffer.sample_bytes)
        self._pieces: list[Sequence[NDArray[np.float64]]] = []
        buffer.period = self._period
        buffer.allocate(self._capacity)
        clock.engine.sample_now(buffer)
        clock.engine.attach(buffer)
        clock.add_watcher(self)

    def _catch_up(self) -> int:
        if self._buffer.count > self._capacity // 2:
            self._set_aside()
        return (self._capacity - self._buffer.count) * self._period

    def drain(self) -> Batch:
        self._set_aside()
        pieces, self._pieces = self._pieces, []
        return self._convert(*(pieces[0] if len(pieces) == 1 else map(np.concatenate, zip(*pieces, strict=True))))

    def _finish(self, sample_now: bool) -> None:
        self._clock.engine.detach(self._buffer)
        if sample_now and self._buffer.last_tick != self._clock.tick:
            self._set_aside()
            self._clock.engine.sample_now(self._buffer)

    @property
    def _progress(self) -> Progress:
        pieces = (*self._pieces, self._buffered())
        return self.is_open, self._buffer.last_tick, tuple(map(np.concatenate, zip(*pieces, strict=True)))

    @_progress.setter
    def _progress(self, progress: Progress) -> None:
        is_open, self._buffer.last_tick, columns = progress
        if [column.shape[1:] for column in columns] != [column.shape[1:] for column in self._buffer.columns()]:
            raise InputError("a tap's samples have other columns now")
        self._pieces, self._buffer.count, engine = [[column.copy() for column in columns]], 0, self._clock.engine
        self._set_open(is_open)
        if is_open != (self._buffer in engine.components):
            (engine.attach if is_open else engine.detach)(self._buffer)

    def _buffered(self) -> list[NDArray[np.float64]]:
        return [column[: self._buffer.count] for column in self._buffer.columns()]

    def _set_aside(self) -> None:
        self._pieces.append([column.copy() for column in self._buffered()])
        self._buffer.count = 0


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

    def drain(self) -> Batch:
        samples, self._samples = self._samples, []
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
