"""One substep, by either of two methods that evaluate every force at four stages, and an estimate of its error.

The explicit one is Kutta's fourth-order 3/8 rule. The other is Boscarino, Filbet and Russo's semi-implicit scheme with
an L-stable, third-order tableau: the joints' dampers, springs and servos act at an implicit state, and all else at an
explicit one. Both estimates use the slopes at the substep's very ends, and so see a jump anywhere within it.
"""

import math

import numpy as np

from onorbit.base.block import Block, Discrete, FloatRows, Floats, Ints
from onorbit.base.kernel import copy, inlined, routine
from onorbit.base.vec import dot, load, store
from onorbit.physics.derivative import NUDGE, derivative, locate, set_time
from onorbit.physics.scene import HEALTHY, SUBSTEP, Scene, run_hooks

MAX_SPEED = 1e6  # m/s or rad/s: no orbit or machine gets here, so the numbers have blown up

_GAMMA = 0.435866521508459
_WEIGHTS = (0.0, 1.208496649176010, -0.644363170684468, _GAMMA)

# For each method: the share of each earlier slope in stages 2, 3 and 4, and then in the result.
_TABLEAUS = np.array(
    [
        [(1 / 3, 0, 0, 0), (-1 / 3, 1, 0, 0), (1, -1, 1, 0), (1 / 8, 3 / 8, 3 / 8, 1 / 8)],
        [
            (_GAMMA, 0, 0, 0),
            (1.243893189483362, -0.525959928729133, 0, 0),
            (0.630412558152867, 0.786580740199155, -0.416993298352022, 0),
            _WEIGHTS,
        ],
    ]
)
_LEADS = np.array([(0, 0, 0, 0), (0, (1 - _GAMMA) / 2, 0, 0), (*_WEIGHTS[:3], 0), _WEIGHTS]) - _TABLEAUS[1]
_NODES = _TABLEAUS.sum(axis=2)
END, START = 4, 5  # the rows of the slopes at a substep's two ends. The explicit method's first stage is its start
_BY_ENDS = 0.2  # the weight of how far those two are from what the implicit stages would have them be


class Stages(Block):
    start: Floats = np.empty(0)  # the state before the substep
    slopes: FloatRows = np.empty((0, 0))
    error: Floats = np.empty(0)
    reach: float = 0.0  # the scene's, in the stages
    servo_damping: Floats  # the least that each dof had at any stage
    always_held: Ints  # whether a constraint pushed on each dof at every stage
    is_constrained: Discrete[bool] = False  # whether a constraint or a servo's limit acted at any stage

    def fit(self, state_size: int) -> None:
        self.start, self.error = np.zeros((2, state_size))
        self.slopes = np.zeros((6, state_size))


@routine
def take_substep(scene: Scene, stages: Stages, begin: float, end: float, is_implicit: bool) -> bool:
    """Go between two fractions of the step, with the bodies located at both. Return False if the numbers blew up."""
    state, start, length = scene.state, stages.start, (end - begin) * scene.step
    method, reach = int(is_implicit), _GAMMA * length if is_implicit else 0.0
    copy(state, start)
    scene.horizon = length
    _evaluate(scene, stages, START if is_implicit else 0, True)
    run_hooks(scene, SUBSTEP)
    stages.reach = reach
    for stage in range(1 - method, END + 1):
        scene.reach = reach if stage < END else 0.0
        if stage:
            _combine(stages, _TABLEAUS[method, stage - 1], stage, length, 1.0, state)
            if scene.failure != HEALTHY or not has_sane_speeds(scene):
                scene.reach = 0.0
                return False
            if stage == END:
                normalise(scene)
            fraction = begin + _NODES[method, stage - 1] * (end - begin) if stage < 3 else end
            set_time(scene, fraction, _is_late(fraction) and stage < END)
            locate(scene)  # the last serves the next substep too
        if stage < END:
            if is_implicit:
                _combine(stages, _LEADS[stage - 1], stage, length, 0.0, scene.lead)
                scene.horizon, scene.lead_time = reach, 0.0 if stage else reach
            _evaluate(scene, stages, stage, False)
    scene.horizon = length
    return True


@inlined
def estimate_roughly(stages: Stages, length: float) -> None:
    """For the explicit method: an estimate of one order less still, which needs no further evaluation."""
    k, error = stages.slopes, stages.error
    for i in range(error.size):
        error[i] = length / 24 * (k[0, i] - k[3, i] + 3.0 * (k[2, i] - k[1, i]))


@routine
def estimate_error(scene: Scene, stages: Stages, end: float, length: float) -> None:
    """It is the difference from a method of one order less."""
    set_time(scene, end, _is_late(end))
    _evaluate(scene, stages, END, False)
    k, error = stages.slopes, stages.error
    if stages.reach:
        for i in range(error.size):
            ends = k[START, i] - k[END, i] + (k[3, i] - k[1, i]) / (1 - _GAMMA)
            error[i] = length * (_GAMMA * (k[1, i] - 2.0 * k[2, i] + k[3, i]) + _BY_ENDS * ends)
    else:
        for i in range(error.size):
            error[i] = length / 24 * (k[0, i] - k[END, i] + 3.0 * (k[2, i] - k[1, i] + k[3, i] - k[END, i]))


@inlined
def _is_late(fraction: float) -> bool:
    """What jumps at the tick belongs to the next step."""
    return fraction > 1.0 - NUDGE


@routine
def _evaluate(scene: Scene, stages: Stages, row: int, is_first: bool) -> None:
    scene.is_stepping = True
    derivative(scene)
    scene.is_stepping = False
    copy(scene.rate, stages.slopes[row])
    copy(scene.dofs.acceleration, scene.dofs.solver_guess)
    least, now = stages.servo_damping, scene.dofs.servo_damping
    for dof in range(now.size):
        least[dof] = now[dof] if is_first else min(least[dof], now[dof])
        stages.always_held[dof] = scene.dofs.constraint_force[dof] != 0.0 and (is_first or stages.always_held[dof] != 0)
    stages.is_constrained = is_constrained(scene) or (stages.is_constrained and not is_first)


@inlined
def _combine(stages: Stages, shares: Floats, count: int, length: float, of_start: float, result: Floats) -> None:
    """Only the first `count` slopes are this substep's, and the others may be anything."""
    start, k = stages.start, stages.slopes
    a, b, c, d = length * shares[0], length * shares[1], length * shares[2], length * shares[3]
    for i in range(result.size):
        early = (a * k[0, i] if count > 0 else 0.0) + (b * k[1, i] if count > 1 else 0.0)
        late = (c * k[2, i] if count > 2 else 0.0) + (d * k[3, i] if count > 3 else 0.0)
        result[i] = of_start * start[i] + (early + late)


@inlined
def is_constrained(scene: Scene) -> bool:
    dofs, acts = scene.dofs, scene.is_at_limit
    for dof in range(dofs.velocity.size):
        acts |= dofs.constraint_force[dof] != 0.0 and not dofs.is_braked[dof]
    return acts


@inlined
def has_sane_speeds(scene: Scene) -> bool:
    """MuJoCo must not be handed numbers that mean nothing."""
    is_sane = True
    for speed in scene.state[scene.dofs.position.size :][: scene.dofs.velocity.size]:
        is_sane &= abs(speed) <= MAX_SPEED
    return is_sane


@inlined
def normalise(scene: Scene) -> None:
    state = scene.state
    for row in range(len(scene.quaternions)):
        at = scene.quaternions[row, 0]
        imaginary = load(state, at + 1)
        length = math.sqrt(state[at] * state[at] + dot(imaginary, imaginary))
        state[at] /= length
        store(state, at + 1, imaginary / length)


@inlined
def substep_length(scene: Scene) -> float:
    """At a stage of either method."""
    return scene.horizon / _GAMMA if scene.reach else scene.horizon
