"""The step loop. Each step is cut into as many substeps as the tolerance needs, and each takes the cheaper method.

All that chooses a substep is declared state, and nothing that observes can change it. So a run gives the same bits
however it is split or recorded.
"""

import math

import mujoco
import numpy as np

from onorbit.base.block import Block, Discrete, Floats
from onorbit.base.kernel import Callback, copy, inlined, routine
from onorbit.physics.brakes import rigid_groups
from onorbit.physics.derivative import derivative, locate, locate_as_placed, set_time
from onorbit.physics.mechanism import Mechanism
from onorbit.physics.proximity import Proximity, clear_time, kept_clear, no_tunnelling, watch_proximity
from onorbit.physics.runge_kutta import Stages, estimate_error, estimate_roughly, take_substep
from onorbit.physics.scene import (
    AFTER_STEP,
    AFTER_SUBSTEP,
    DIVERGED,
    ENGINE_TROUBLE,
    HEALTHY,
    SAMPLE,
    TICK,
    Scene,
    any_hook_due,
    run_hooks,
)
from onorbit.physics.step_error import NEGLIGIBLE, ErrorNorm, share_of_tolerance
from onorbit.physics.stiffness import ModeWatch, follow_fastest_mode, watch_modes

CONSTRAINED_STEP = 0.01  # s: the longest substep while a constraint acts, or shapes are near enough to touch
MAX_TURN = 0.25  # rad per substep: a spin that needs substeps under the floor for this stops the run
IMPLICIT_COST = 3.0  # in explicit substeps, with its lower order counted in
SAFETY, MAX_GROWTH, MAX_SHRINK = 0.9, 5.0, 0.1
HALVING_ERROR = 2.0**4  # times the tolerance: an error at which the next try is about half as long
RETRY_GROWTH = 1.1  # of the implicit method's proposal at each explicit substep, so that few tries of it are wasted

# Only an impact or a kink may take substeps shorter than `Integrator.floor`. Each substep is taken from a reserve,
# to which one is given back for each `floor` of simulated time. Once it is used up, none is shorter than the floor.
RESERVE = 5000.0  # substeps
TINIEST = 1e-4  # of the floor
NOTABLE_MISS = 10.0  # times the tolerance. The estimate is that of a lower order, and so is cautious

# What `run_job` is asked to do.
ADVANCE, START, RELOCATE, OBSERVE, RESUME = range(5)


class Integrator(Block):
    job: int = START
    stop_tick: int = 0
    step_start: Floats  # the state before the step, to fall back to
    stages: Discrete[Stages]
    norm: ErrorNorm
    modes: Discrete[ModeWatch]
    proximity: Discrete[Proximity]
    floor: float  # s: the shortest substep that can be kept up
    explicit_proposal: Discrete[float] = math.inf  # s
    implicit_proposal: Discrete[float] = math.inf
    spent: Discrete[float] = 0.0  # of the reserve

    is_paused: bool = False  # within a step, for Python to empty a buffer
    done: float = 0.0  # the fraction of the step so far
    substeps: int = 0
    was_refused: bool = False  # the last try
    hardest: int = 0  # the place in the flat state that last shortened one

    most_substeps: Discrete[int] = 1
    hardest_dof: Discrete[int] = -1  # in the step that took those. It is −1 for a part's own state
    missed_dofs: Discrete[Floats]  # when each could first not be followed, or NaN. The last is for parts' own states
    miss_count: Discrete[int] = 0  # of those
    runaway: Discrete[int] = -1  # the dof that diverged


def make_integrator(mechanism: Mechanism, data: mujoco.MjData, step: float, tolerance: float) -> Integrator:
    model = mechanism.model
    return Integrator(
        step_start=np.zeros(0),
        stages=Stages(servo_damping=np.zeros(model.nv), always_held=np.zeros(model.nv, np.int64)),
        norm=ErrorNorm(tolerance=tolerance, scratch=np.zeros(model.nq)),
        modes=watch_modes(model.nv),
        proximity=watch_proximity(mechanism, data, rigid_groups(model, np.zeros(model.nv, np.int64))),
        floor=min(1e-3 * step, 1e-5) * min(1.0, 1e6 * tolerance) ** 0.25,
        missed_dofs=np.full(model.nv + 1, np.nan),
    )


@Callback
def run_job(scene: Scene, integrator: Integrator) -> None:
    """Do `integrator.job`. Before and after each, the bodies are located at the present tick."""
    if integrator.job == OBSERVE:
        derivative(scene)
    elif integrator.job == RESUME:
        set_time(scene, scene.fraction, False)
        locate_as_placed(scene)
    elif integrator.job == ADVANCE:
        while scene.tick < integrator.stop_tick and scene.failure == HEALTHY:
            if not integrator.is_paused:
                copy(scene.state, integrator.step_start)
                begin_step(scene)
            fixed_step(scene, integrator, 1.0)
            if integrator.is_paused:
                return
    else:
        set_time(scene, scene.fraction, False)
        locate(scene)
        if integrator.job == START:
            scene.is_moved = True
            run_hooks(scene, AFTER_STEP)
            _end_substep(scene)


@inlined
def begin_step(scene: Scene) -> None:
    scene.longest_substep = math.inf
    run_hooks(scene, TICK)


@routine
def fixed_step(scene: Scene, integrator: Integrator, end: float) -> None:
    """Go from the scene's fraction of this tick to the fraction `end`."""
    if not integrator.is_paused:
        integrator.done, integrator.substeps, integrator.hardest = scene.fraction, 0, -1
        integrator.spent = max(integrator.spent - (end - scene.fraction) * scene.step / integrator.floor, -1.0)
    while integrator.done < end and scene.failure == HEALTHY:
        integrator.is_paused = scene.is_full
        if integrator.is_paused:
            return
        _try_substep(scene, integrator, end)
    for count in scene.engine_warnings:
        if count and scene.failure == HEALTHY:
            scene.failure = ENGINE_TROUBLE
    if scene.failure != HEALTHY:
        return
    if integrator.substeps > integrator.most_substeps:
        integrator.most_substeps, integrator.hardest_dof = integrator.substeps, _dof_at(scene, integrator.hardest)
    if end == 1.0:
        end_step(scene, scene.tick + 1)
    else:
        scene.fraction = end


@routine
def end_step(scene: Scene, tick: int) -> None:
    """The bodies have been located there."""
    scene.last_step = (tick - scene.last_step_tick) * scene.step
    scene.tick, scene.last_step_tick, scene.fraction = tick, tick, 0.0
    set_time(scene, 0.0, False)
    run_hooks(scene, AFTER_STEP)
    if any_hook_due(scene, SAMPLE):
        derivative(scene)
        run_hooks(scene, SAMPLE)


@inlined
def _try_substep(scene: Scene, it: Integrator, end: float) -> None:
    left = (end - it.done) * scene.step
    shortest = it.floor if it.spent > RESERVE + scene.step / it.floor else TINIEST * it.floor
    longest = min(left, scene.longest_substep, scene.next_substep)
    if longest > CONSTRAINED_STEP:
        clear = 0.0 if it.stages.is_constrained else clear_time(it.proximity, scene.bodies)
        longest = min(longest, max(clear, CONSTRAINED_STEP))
    if it.proximity.body.size:
        longest = no_tunnelling(scene, it.proximity, longest)
    follow_fastest_mode(scene, it.modes, 1)
    stable = scene.stable_substep
    is_implicit = min(it.implicit_proposal, longest) > IMPLICIT_COST * stable or stable < shortest
    wanted = min(longest, it.implicit_proposal if is_implicit else min(it.explicit_proposal, stable))
    pieces = math.ceil(left / max(wanted, shortest) - 1e-9)
    stop = it.done + (end - it.done) / pieces if pieces > 1 else end
    length, is_forced = (stop - it.done) * scene.step, wanted <= shortest

    scene.needed_substep = math.inf
    is_finite = take_substep(scene, it.stages, it.done, stop, is_implicit)
    error = math.inf
    if is_finite and not is_implicit:
        estimate_roughly(it.stages, length)
        error = share_of_tolerance(scene, it.stages, it.norm, True)
    if is_finite and error > NEGLIGIBLE:
        estimate_error(scene, it.stages, stop, length)
        error = share_of_tolerance(scene, it.stages, it.norm, False)
    if scene.failure != HEALTHY:
        return
    if length > 1.000001 * CONSTRAINED_STEP and (it.stages.is_constrained or not kept_clear(it.proximity)):
        error = max(error, HALVING_ERROR)
    if length > scene.needed_substep:
        error = max(error, min(length / scene.needed_substep, NOTABLE_MISS))
    _propose(it, length, error, is_implicit)
    it.spent += 1.0
    it.was_refused = error > 1.0 and not is_forced
    if it.was_refused:
        copy(it.stages.start, scene.state)
        set_time(scene, it.done, False)
        locate(scene)
        return
    it.done, it.substeps, scene.horizon = stop, it.substeps + 1, max(length, it.floor)
    if error > NOTABLE_MISS:
        _note_miss(scene, it, error)
    if scene.failure == HEALTHY:
        _end_substep(scene)


@inlined
def _end_substep(scene: Scene) -> None:
    """A hook that lets shapes touch again sets `is_moved`, and then all must see that."""
    was_moved, scene.next_substep = scene.is_moved, math.inf
    run_hooks(scene, AFTER_SUBSTEP)
    if scene.is_moved and not was_moved:
        run_hooks(scene, AFTER_SUBSTEP)
    scene.is_moved = False


@inlined
def _propose(it: Integrator, length: float, error: float, is_implicit: bool) -> None:
    factor = MAX_GROWTH
    if error > 1e-3:
        it.hardest = it.norm.worst
        factor = SAFETY / (error ** (1 / 3) if is_implicit else math.sqrt(math.sqrt(error)))
    if it.was_refused:  # a jump's error shrinks only as the substep does
        factor = SAFETY / error if error > 1.0 else min(factor, 1.0)
    proposal = length * min(max(factor, MAX_SHRINK), MAX_GROWTH)
    if is_implicit:
        it.implicit_proposal = it.explicit_proposal = proposal
    else:
        it.explicit_proposal = proposal
        it.implicit_proposal = min(max(RETRY_GROWTH * it.implicit_proposal, length), proposal)


@routine
def _note_miss(scene: Scene, it: Integrator, error: float) -> None:
    """Stop if the numbers have blown up or a spin is past following, and blame the fastest dof."""
    dofs, fastest = scene.dofs, 0.0
    for dof in range(dofs.velocity.size):
        speed = abs(scene.state[dofs.position.size + dof])
        is_lost = error == math.inf or (dofs.is_angular[dof] and speed * it.floor > MAX_TURN)
        if is_lost and not speed < fastest:
            scene.failure, it.runaway, fastest = DIVERGED, dof, speed
    dof = _dof_at(scene, it.norm.worst)
    if math.isnan(it.missed_dofs[dof]):
        it.missed_dofs[dof], it.miss_count = scene.time, it.miss_count + 1


@routine
def _dof_at(scene: Scene, place: int) -> int:
    """Return the dof of a place in the flat state, or −1."""
    dofs = scene.dofs
    if place >= dofs.position.size:
        return place - dofs.position.size if place < dofs.position.size + dofs.velocity.size else -1
    for row in range(len(scene.quaternions)):
        if 0 <= place - scene.quaternions[row, 0] < 4:
            return scene.quaternions[row, 1]
    for row in range(len(scene.scalar_coordinates)):
        if scene.scalar_coordinates[row, 0] == place:
            return scene.scalar_coordinates[row, 1]
    return -1
