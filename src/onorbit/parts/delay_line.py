"""Holds commands back inside the step loop, so that they are late alike whoever gives them.

Commands are written into a law's table as ever. The law acts on its second table, which a line fills.
"""

import math
from collections.abc import Sequence

import numpy as np

from onorbit.base.block import Discrete, FloatRows, Floats, Ints
from onorbit.base.kernel import Callback, inlined
from onorbit.physics.hooks import Component, Hook
from onorbit.physics.scene import PLAN, TICK, Scene, expect_event


class DelayLine(Component):
    """Its TICK hook must run after those that command, and before that of its law."""

    given: Floats
    delays: Ints  # ticks, by row
    delayed: Discrete[Floats]  # NaN in a row that has no delay
    last: Discrete[Floats]  # what was given at the last tick
    history: Discrete[FloatRows]  # a ring of ticks. Long steps pass over it only while it is the same throughout
    settles_at: Discrete[int] = -1  # the tick at which that is so again

    def __init__(self, given: Floats, delays: Ints, **more: Floats) -> None:
        delayed, history = np.where(delays > 0, given, np.nan), np.tile(given, (delays.max() + 1, 1))
        super().__init__(given=given, delays=delays, delayed=delayed, last=given.copy(), history=history, **more)

    def hooks(self) -> Sequence[Hook]:
        return [Hook(TICK, _pass_on), Hook(PLAN, _expect_commands)]

    def fill(self, row: int, value: float) -> None:
        """Forget the commands that are under way, and act on this until the next arrives."""
        if self.delays[row]:
            self.history[:, row] = self.last[row] = self.delayed[row] = value


class PulseLine(DelayLine):
    """Of rockets' pulses, in s. Each is given once, and opens its valve when it arrives."""

    pulses: Discrete[Floats]  # the same array as `given`
    open_for: Floats

    def __init__(self, delays: Ints, open_for: Floats) -> None:
        pulses = np.zeros(delays.size)
        super().__init__(pulses, delays, pulses=pulses, open_for=open_for)

    def hooks(self) -> Sequence[Hook]:
        return [Hook(TICK, _open_valves), Hook(PLAN, _expect_commands)]


@inlined
def acting(given: Floats, delayed: Floats, row: int) -> float:
    """Return the command that holds now. `delayed` is empty where no model has a delay."""
    return given[row] if delayed.size == 0 or math.isnan(delayed[row]) else delayed[row]


@inlined
def _shift(scene: Scene, line: DelayLine) -> None:
    length = len(line.history)
    for row in range(line.delays.size):
        if line.delays[row]:
            if line.given[row] != line.last[row]:
                line.settles_at = scene.tick + length
            line.history[scene.tick % length, row] = line.last[row] = line.given[row]
            line.delayed[row] = line.history[(scene.tick + length - line.delays[row]) % length, row]


@Callback
def _pass_on(scene: Scene, line: DelayLine) -> None:
    _shift(scene, line)


@Callback
def _open_valves(scene: Scene, line: PulseLine) -> None:
    _shift(scene, line)
    for row in range(line.delays.size):
        if line.delays[row]:
            line.open_for[row], line.pulses[row] = max(line.open_for[row], line.delayed[row]), 0.0


@Callback
def _expect_commands(scene: Scene, line: DelayLine) -> None:
    for row in range(line.delays.size):
        if line.delays[row] and (scene.tick <= line.settles_at or line.given[row] != line.last[row]):
            expect_event(scene, scene.time)
