"""The loop of a live run, from a simulation's start to its end or to a reset. One thread listens, waits and steps."""

import math
from collections.abc import Callable
from time import perf_counter, sleep

from onorbit.live.pace import Pace
from onorbit.live.playback import Playback
from onorbit.results.interrupts import Interrupts
from onorbit.results.run_steps import Ending, why_end
from onorbit.results.stepper import Stepper
from onorbit.simulation import Simulation

LONGEST_WAIT = 0.05  # s of wall time, so that Ctrl-C and new peers are noticed

Watcher = Callable[[float], None]  # takes its turn in the loop, and may wait for that many seconds


class Nodes:
    """The ROS nodes that take part, which may hold time back. This class stands for none."""

    ending: Ending | None = None  # why they end the episode

    def listen(self, timeout: float) -> float:
        """Take what has come, and return how much of the timeout is left to wait."""
        return timeout

    def is_waiting(self) -> bool:
        return False

    def has_answered(self) -> bool:
        """Whether time that is spent waiting for them is to be made up."""
        return True

    def limit_factor(self, factor: float) -> float:
        return factor

    def fewest_steps(self) -> int:
        """Return the fewest steps that are worth waking up for."""
        return 1

    def advance(self, stepper: Stepper, most: float) -> int:
        return stepper.advance(most)

    def finish(self) -> None:
        """Called unless the episode fails."""

    def close(self) -> None: ...


def unwatched(timeout: float) -> None:
    if timeout:
        sleep(timeout)


class Episode:
    def __init__(self, sim: Simulation, playback: Playback, nodes: Nodes, watcher: Watcher) -> None:
        self._sim, self._playback, self._nodes, self._watcher = sim, playback, nodes, watcher
        self._pace = Pace(sim.step)

    def run(self, stepper: Stepper, interrupts: Interrupts) -> Ending:
        while not (ending := why_end(self._sim, stepper, interrupts)):
            was_halted, began = self._playback.is_halted, perf_counter()
            self._watcher(self._nodes.listen(min(self._delay(), LONGEST_WAIT)))
            stepper.flush_if_due()
            if was_halted:
                self._playback.halted_seconds += perf_counter() - began
            if ending := self._nodes.ending:
                break
            if self._delay() == 0:
                self._step(stepper)
                stepper.flush_if_due()
        self._nodes.finish()
        return ending

    @property
    def _factor(self) -> float:
        return math.inf if self._playback.steps_left else self._nodes.limit_factor(self._playback.factor)

    def _delay(self) -> float:
        """Return the wall time until the next steps are due."""
        is_halted = self._playback.is_halted
        if is_halted or self._nodes.is_waiting():
            if is_halted or not self._nodes.has_answered():
                self._pace.restart()
            return math.inf
        return self._pace.delay(self._nodes.fewest_steps(), self._factor)

    def _step(self, stepper: Stepper) -> None:
        factor = self._factor
        most = self._playback.steps_left or max(self._nodes.fewest_steps(), self._pace.steps_due(factor))
        steps = self._nodes.advance(stepper, most)
        self._pace.stepped(steps, factor)
        self._playback.stepped(steps, self._sim.time)
