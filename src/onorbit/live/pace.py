"""Keeps simulated time to a multiple of the wall clock."""

import math
from time import perf_counter

# Of wall time. A longer hold-up is not made up for, since no node could keep up with the burst.
MAX_LAG_SECONDS = 0.25


class Pace:
    def __init__(self, step: float) -> None:
        self._step = step
        self.restart()

    def restart(self) -> None:
        self._due = perf_counter()  # when the present simulated time should have been reached

    def delay(self, steps: int, factor: float) -> float:
        """Return the wall time until that many more steps are due."""
        if factor == math.inf:
            return 0.0
        return max(0.0, self._due + steps * self._step / factor - perf_counter())

    def steps_due(self, factor: float) -> float:
        return math.inf if factor == math.inf else (perf_counter() - self._due) * factor / self._step

    def stepped(self, steps: int, factor: float) -> None:
        if factor == math.inf:
            self.restart()
        else:
            self._due = max(self._due + steps * self._step / factor, perf_counter() - MAX_LAG_SECONDS)
