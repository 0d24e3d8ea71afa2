"""Warns of a loop that has lost its target: it stays far from its reference, or can no longer see the frame."""

import math
from collections.abc import Sequence

import numpy as np

from onorbit.base.block import Discrete, Floats
from onorbit.base.kernel import Callback
from onorbit.base.stateful import Saved, fill_absent
from onorbit.control.guidance import course as c
from onorbit.control.guidance import guidance as g
from onorbit.physics.hooks import Component, Hook
from onorbit.physics.mechanism import Mechanism
from onorbit.physics.scene import TICK, Scene

WINDOW = 10.0  # s, over which the greatest miss is taken
CLOSING = 0.9  # a miss that has fallen to this share of the last window's is being taken out
FAR_ANGLE = 0.1  # rad
DISTANCE, ANGLE, UNSEEN, UNLATCHED = range(4)  # the ways to lose it
WAITS, TOLD = -1.0, -2.0  # in place of a time


class TargetWatch(Component):
    """Attach it after the law, which writes the distance and the angle of its miss into the guidance's rows."""

    _saved_as = "target watch"
    label = ""

    peaks: Discrete[Floats]  # of the distance and the angle: in this window, then in the last
    window_end: Discrete[float] = 0.0
    has_seen: Discrete[bool] = False
    times: Discrete[Floats]  # at which it was lost, for each way
    misses: Discrete[Floats]  # at those times
    guidance: g.Guidance
    bounds: Floats

    def hooks(self) -> Sequence[Hook]:
        return [Hook(TICK, _watch, self.guidance.period)]

    def new_warnings(self, mechanism: Mechanism) -> Sequence[str]:
        texts = []
        for way in (way for way, time in enumerate(self.times.tolist()) if time >= 0):
            cause = "its frame is no longer known, so it holds its pose in world"
            if way == UNLATCHED:
                cause = "no latch joins the controlled frame to the arm, so it holds still"
            elif way != UNSEEN:
                cause = f"it is {self.misses[way]:.2g} {('m', 'rad')[way]} from its reference and is not closing in. "
                cause += "Check the target's reach, the actuators' limits and the `gains`"
            texts.append(f"at {self.times[way]:.4g} s {self.label} has lost its target: {cause}")
            self.times[way] = TOLD
        return texts

    def _make_room(self, state: Saved) -> None:
        fill_absent(state, window_end=0.0, has_seen=False, **_at_first())


def _at_first() -> dict[str, Floats]:
    return {"peaks": np.zeros(4), "times": np.full(4, WAITS), "misses": np.zeros(2)}


def make_target_watch(label: str, guidance: g.Guidance, far_distance: float) -> TargetWatch:
    watch = TargetWatch(guidance=guidance, bounds=np.array([far_distance, FAR_ANGLE]), **_at_first())  # type: ignore[arg-type]
    watch.label = label
    return watch


@Callback
def _watch(scene: Scene, watch: TargetWatch) -> None:
    guidance, peaks, times = watch.guidance, watch.peaks, watch.times
    if not guidance.is_on:
        watch.has_seen, watch.window_end = False, 0.0
        peaks[0] = peaks[1] = peaks[2] = peaks[3] = 0.0
        return
    if watch.has_seen and guidance.progress.stage == c.WAITING and times[UNSEEN] == WAITS:
        times[UNSEEN] = scene.time
    watch.has_seen = guidance.progress.stage == c.UNDER_WAY and not guidance.frame.estimate.is_exact
    for way in (DISTANCE, ANGLE):
        peaks[way] = max(peaks[way], guidance.rows[g.ERROR, g.MISS + way])
    if scene.time < watch.window_end:
        return
    watch.window_end = scene.time + WINDOW
    for way in (DISTANCE, ANGLE):
        miss, last = guidance.rows[g.ERROR, g.MISS + way], peaks[2 + way]
        if miss == last == math.inf:
            times[UNLATCHED] = scene.time if times[UNLATCHED] == WAITS else times[UNLATCHED]
        elif watch.bounds[way] < min(last, miss) and CLOSING * last < peaks[way] < math.inf and times[way] == WAITS:
            times[way], watch.misses[way] = scene.time, miss
        peaks[way], peaks[2 + way] = 0.0, peaks[way]
