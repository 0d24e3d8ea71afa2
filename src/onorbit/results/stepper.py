"""Advances a recorded simulation in slices, and writes its chunks in time."""

import math
from collections.abc import Callable
from time import perf_counter

from onorbit.control.python_controller import exit_ends_the_run
from onorbit.results.recorder import Recorder
from onorbit.ros.stamps import LAST_STAMP
from onorbit.simulation import Simulation

# Both in wall time. Slices are short so that a flush is still in time when steps suddenly slow, as at a contact.
_SLICE_SECONDS, _FLUSH_SECONDS = 0.001, 0.25
_CHUNK_BYTES = 4_000_000

Progress = Callable[[float, float], None]  # is given the simulated seconds done, and their total


class Stepper:
    """With no duration it goes on as long as ROS time can, and `progress` is given a total of infinity."""

    def __init__(self, sim: Simulation, recorder: Recorder, duration: float | None, progress: Progress | None) -> None:
        self._sim, self._recorder, self._progress = sim, recorder, progress
        self._is_endless = duration is None
        # In steps, as are the next three.
        self._total = int((LAST_STAMP - sim.time) / sim.step) if duration is None else round(duration / sim.step)
        self._chunk = max(1, int(_CHUNK_BYTES / max(recorder.bytes_per_second * sim.step, 1)))
        self._done, self._slice = 0, 1
        self._flush()

    @property
    def is_done(self) -> bool:
        return self._done == self._total

    def advance(self, most: float = math.inf) -> int:
        """Take one slice of up to `most` steps, and return how many it had."""
        steps, started = int(min(most, self._slice, self._chunk_end - self._done)), perf_counter()
        with exit_ends_the_run():
            self._sim.advance(steps * self._sim.step)
        self._done += steps
        self._slice = max(1, min(2 * self._slice, int(steps * _SLICE_SECONDS / max(perf_counter() - started, 1e-9))))
        return steps

    def flush_if_due(self) -> None:
        if self._done == self._chunk_end or perf_counter() >= self._due:
            self._flush()

    def _flush(self) -> None:
        self._recorder.flush()
        if self._progress:
            self._progress(self._done * self._sim.step, math.inf if self._is_endless else self._total * self._sim.step)
        self._due, self._chunk_end = perf_counter() + _FLUSH_SECONDS, min(self._total, self._done + self._chunk)
