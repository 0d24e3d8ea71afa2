"""The base of components that copy something out of the loop at a steady rate."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from onorbit.base.block import FloatRows, Floats
from onorbit.base.kernel import Callback, inlined
from onorbit.physics.hooks import Component, Hook
from onorbit.physics.scene import SAMPLE, SUBSTEP, Scene

NEVER = 2**62


class Buffer(Component):
    """Holds `count` samples. Python empties it before it can overflow. Its hook may change nothing else."""

    _only_observes = True

    period: int = 1
    count: int = 0
    last_tick: int = -1
    time: Floats = np.empty(0)
    fills_at: int = NEVER  # the count at which the loop must pause. Only one that samples each substep has one

    @property
    def measure(self) -> Callback:
        """The hook that takes one sample into the row that `next_row` gives."""
        raise NotImplementedError

    @property
    def sample_bytes(self) -> int:
        raise NotImplementedError

    def allocate(self, capacity: int) -> None:
        raise NotImplementedError

    def columns(self) -> Sequence[NDArray[np.float64]]:
        """Return the arrays that have a row for each sample, with the times first."""
        raise NotImplementedError

    def upgraded(self, columns: Sequence[NDArray[np.float64]]) -> Sequence[NDArray[np.float64]]:
        """Return a snapshot's columns in today's shapes."""
        return columns

    def hooks(self) -> Sequence[Hook]:
        return [Hook(SAMPLE, self.measure, self.period), *[Hook(SUBSTEP, self.measure)] * (self.fills_at != NEVER)]

    def buffered(self) -> list[NDArray[np.float64]]:
        return [column[: self.count] for column in self.columns()]

    def set_aside(self) -> None:
        self.pieces.append([column.copy() for column in self.buffered()])
        self.count = 0

    @cached_property
    def pieces(self) -> list[Sequence[NDArray[np.float64]]]:
        """The columns of the samples that were set aside."""
        return []


class Probe(Buffer):
    """A buffer whose sample is one row of `width` numbers. A subclass adds its parameters and `measure`."""

    _added_columns = 0  # how many at the end of a row an older snapshot lacks

    width: int
    rows: FloatRows = np.empty((0, 0))

    @property
    def sample_bytes(self) -> int:
        return 8 * (1 + self.width)

    def allocate(self, capacity: int) -> None:
        self.time, self.rows = np.zeros(capacity), np.zeros((capacity, self.width))

    def columns(self) -> Sequence[NDArray[np.float64]]:
        return self.time, self.rows

    def upgraded(self, columns: Sequence[NDArray[np.float64]]) -> Sequence[NDArray[np.float64]]:
        """What was not measured then is zero."""
        if len(columns) == 2 and columns[1].shape[1:] == (self.width - self._added_columns,):
            return columns[0], np.pad(columns[1], ((0, 0), (0, self._added_columns)))
        return columns


@inlined
def next_row(scene: Scene, buffer: Buffer) -> int:
    row = buffer.count
    buffer.count, buffer.last_tick, buffer.time[row] = row + 1, scene.tick, scene.time
    scene.is_full |= row >= buffer.fills_at
    return row
