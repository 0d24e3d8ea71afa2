"""Automatic steps: Dormand and Prince's eighth-order method spans many ticks while the motion is smooth and free.

A step's length never depends on where the caller stops or on what is sampled. Both are served from inside the step
by its seventh-order interpolant, and only a command cuts a step short.
"""

import math

import numpy as np

from onorbit.base.block import Block, Discrete, FloatRows, Floats
from onorbit.base.kernel import Callback, copy, inlined, routine
from onorbit.physics.derivative import derivative, locate, set_time
from onorbit.physics.integrator import Integrator, begin_step, end_step, fixed_step
from onorbit.physics.proximity import clear_time, kept_clear
from onorbit.physics.runge_kutta import has_sane_speeds, is_constrained, normalise
from onorbit.physics.scene import HEALTHY, PLAN, SAMPLE, SUBSTEP, Scene, run_hooks
from onorbit.physics.stiffness import CHECK_PERIOD, follow_fastest_mode

STAGES, DENSE_STAGES, DENSE_TERMS = 12, 16, 7
MIN_TICKS = 4  # fewer are no cheaper than fixed steps
MAX_RATE = 5.0  # the fastest mode × step: the method is stable to about 6
SAFETY, MAX_GROWTH, MAX_SHRINK = 0.8, 5.0, 0.2
RETRY_GROWTH = 1.05  # per fixed step, so that a stretch which needs them wastes few attempts


class LongSteps(Block):
    integrator: Integrator
    tolerance: float  # per step, on each part of the state: absolute up to 1, and relative beyond
    horizon: int = 0  # the tick at which something in Python is due
    stop_fraction: float = 0.0

    nodes: Floats
    weights: FloatRows  # row 12 gives the step's end
    error_weights: FloatRows  # of fifth and of third order
    dense_weights: FloatRows

    slopes: Discrete[FloatRows]
    first: Discrete[Floats]  # the state at `first_tick`
    last: Discrete[Floats]
    dense: Discrete[FloatRows]
    first_tick: Discrete[int] = 0
    last_tick: Discrete[int] = 0  # a step is under way while this is ahead
    has_dense: Discrete[bool] = False
    proposal: Discrete[float] = float(MIN_TICKS)  # ticks

    count: Discrete[int] = 0
    ticks_spanned: Discrete[int] = 0
    longest: Discrete[int] = 0

    def fit(self, state_size: int) -> None:
        if state_size != self.first.size:
            self.slopes, self.dense = np.zeros((DENSE_STAGES, state_size)), np.zeros((DENSE_TERMS, state_size))
            self.first, self.last = np.zeros((2, state_size))


def make_long_steps(integrator: Integrator, tolerance: float) -> LongSteps:
    from scipy.integrate import DOP853

    weights = np.zeros((DENSE_STAGES, DENSE_STAGES))
    weights[:STAGES, :STAGES], weights[STAGES, :STAGES], weights[STAGES + 1 :] = DOP853.A, DOP853.B, DOP853.A_EXTRA
    return LongSteps(
        integrator=integrator,
        tolerance=tolerance,
        nodes=np.concatenate([DOP853.C, [1.0], DOP853.C_EXTRA]),
        weights=weights,
        error_weights=np.array([DOP853.E5[:STAGES], DOP853.E3[:STAGES]]),
        dense_weights=np.array(DOP853.D),
        slopes=np.zeros((0, 0)),
        first=np.zeros(0),
        last=np.zeros(0),
        dense=np.zeros((0, 0)),
    )


@Callback
def advance_automatically(scene: Scene, long: LongSteps) -> None:
    integrator = long.integrator
    while scene.failure == HEALTHY and (
        scene.tick < integrator.stop_tick
        or (scene.tick == integrator.stop_tick and scene.fraction < long.stop_fraction)
    ):
        if long.last_tick <= scene.tick and not integrator.is_paused:
            copy(scene.state, integrator.step_start)
            if scene.fraction == 0.0:
                begin_step(scene)
                _attempt(scene, long)
        if long.last_tick > scene.tick:
            _play(scene, long)
        else:
            fixed_step(scene, integrator, 1.0 if scene.tick < integrator.stop_tick else long.stop_fraction)
            if integrator.is_paused:
                return


@routine
def _attempt(scene: Scene, long: LongSteps) -> None:
    """Find a long step from here, if there is one. If not, leave the state as it was."""
    if long.proposal < MIN_TICKS or long.integrator.stages.is_constrained:
        long.proposal = min(long.proposal * RETRY_GROWTH, MIN_TICKS)
        return
    ticks = min(int(long.proposal), _room(scene, long))
    if ticks < MIN_TICKS:
        return
    copy(scene.state, long.first)
    scene.horizon = scene.step
    derivative(scene)
    run_hooks(scene, SUBSTEP)
    copy(scene.rate, long.slopes[0])
    long.first_tick = scene.tick
    while ticks >= MIN_TICKS:
        error = _trial(scene, long, ticks)
        factor = min(MAX_GROWTH, max(MAX_SHRINK, SAFETY * error**-0.125))
        if error <= 1.0:
            # A step that something else kept short says little against a longer one.
            long.proposal = max(ticks * factor, long.proposal if factor == MAX_GROWTH else 0.0)
            long.last_tick, long.has_dense = scene.tick + ticks, False
            long.count, long.longest = long.count + 1, max(long.longest, ticks)
            copy(scene.state, long.last)
            return
        long.proposal = ticks * factor
        ticks = int(long.proposal)
    copy(long.first, scene.state)
    set_time(scene, 0.0, False)
    locate(scene)


@routine
def _room(scene: Scene, long: LongSteps) -> int:
    """Return the most ticks that may pass before something jumps, is due or could touch."""
    ticks = long.horizon - scene.tick
    for period in scene.unplanned_periods:
        ticks = min(ticks, period - scene.tick % period)
    if ticks < MIN_TICKS:
        return ticks
    follow_fastest_mode(scene, long.integrator.modes, CHECK_PERIOD)
    scene.next_event = scene.time + MAX_RATE / scene.fastest_rate
    run_hooks(scene, PLAN)
    seconds = scene.next_event - scene.time
    if seconds >= MIN_TICKS * scene.step:
        seconds = min(seconds, clear_time(long.integrator.proximity, scene.bodies))
    return int(min(ticks, seconds / scene.step + 1e-6))


@routine
def _trial(scene: Scene, long: LongSteps, ticks: int) -> float:
    """Leave the step's end in the state, and return its error as a share of the tolerance."""
    for stage in range(1, STAGES):
        if not _evaluate(scene, long, stage, ticks) or is_constrained(scene):
            return math.inf
    if not kept_clear(long.integrator.proximity):  # the last stage is at the step's end
        return math.inf
    _combine(scene, long, STAGES, ticks)
    fifth, third = 0.0, 0.0
    for i in range(scene.state.size):
        scale, high, low = long.tolerance * max(scene.scale[i], abs(scene.state[i])), 0.0, 0.0
        for stage in range(STAGES):
            high += long.error_weights[0, stage] * long.slopes[stage, i]
            low += long.error_weights[1, stage] * long.slopes[stage, i]
        fifth, third = max(fifth, abs(high) / scale), max(third, abs(low) / scale)
        if not math.isfinite(high):
            return math.inf
    return ticks * scene.step * fifth**2 / math.hypot(fifth, 0.1 * third) if fifth else 0.0


@inlined
def _combine(scene: Scene, long: LongSteps, stage: int, ticks: int) -> None:
    copy(long.first, scene.state)
    for earlier in range(stage):
        weight, slope = ticks * scene.step * long.weights[stage, earlier], long.slopes[earlier]
        for i in range(slope.size):
            scene.state[i] += weight * slope[i]


@routine
def _evaluate(scene: Scene, long: LongSteps, stage: int, ticks: int) -> bool:
    _combine(scene, long, stage, ticks)
    if not has_sane_speeds(scene):
        return False
    set_time(scene, long.nodes[stage] * ticks, long.nodes[stage] == 1.0)
    locate(scene)
    derivative(scene)
    copy(scene.rate, long.slopes[stage])
    return scene.failure == HEALTHY


@routine
def _play(scene: Scene, long: LongSteps) -> None:
    """Go to the next sample, the stop or the step's end, whichever is first."""
    tick = min(long.last_tick, long.integrator.stop_tick)
    is_sampled = False
    for row in range(scene.phase_starts[SAMPLE], scene.phase_starts[SAMPLE + 1]):
        due = scene.tick + scene.hooks[row, 2] - scene.tick % scene.hooks[row, 2]
        is_sampled |= due <= tick
        tick = min(tick, due)
    long.ticks_spanned += tick - scene.tick
    if tick == long.last_tick:
        copy(long.last, scene.state)
        normalise(scene)
        scene.tick = tick
        set_time(scene, 0.0, False)
        locate(scene)
        end_step(scene, tick)
        return
    if not long.has_dense:
        _fit_interpolant(scene, long)
    scene.tick, scene.fraction = tick, 0.0 if tick > scene.tick else long.stop_fraction
    share = (tick - long.first_tick + scene.fraction) / (long.last_tick - long.first_tick)
    for i in range(scene.state.size):
        total = 0.0
        for term in range(DENSE_TERMS - 1, -1, -1):
            total = (total + long.dense[term, i]) * (1.0 - share if term % 2 else share)
        scene.state[i] = long.first[i] + total
    normalise(scene)
    set_time(scene, scene.fraction, False)
    locate(scene)
    if is_sampled:
        derivative(scene)
        run_hooks(scene, SAMPLE)


@routine
def _fit_interpolant(scene: Scene, long: LongSteps) -> None:
    ticks, slopes, dense = long.last_tick - long.first_tick, long.slopes, long.dense
    for stage in range(STAGES, DENSE_STAGES):
        _evaluate(scene, long, stage, ticks)
    length = ticks * scene.step
    for i in range(scene.state.size):
        change = long.last[i] - long.first[i]
        dense[0, i], dense[1, i] = change, length * slopes[0, i] - change
        dense[2, i] = 2.0 * change - length * (slopes[0, i] + slopes[STAGES, i])
        for term in range(3, DENSE_TERMS):
            dense[term, i] = 0.0
            for row in range(DENSE_STAGES):
                dense[term, i] += length * long.dense_weights[term - 3, row] * slopes[row, i]
    long.has_dense = True
