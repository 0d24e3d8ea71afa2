"""The step loop: classical Runge-Kutta with forces evaluated at every stage, and substeps where they are needed."""

import math

from onorbit.base.block import Block, Discrete, Floats
from onorbit.base.kernel import Callback, clear, copy, inlined, routine
from onorbit.base.vec import dot, load, store
from onorbit.physics.derivative import derivative, locate, locate_as_placed, set_time
from onorbit.physics.scene import (
    AFTER_STEP,
    DIVERGED,
    ENGINE_TROUBLE,
    HEALTHY,
    SAMPLE,
    TICK,
    Scene,
    any_hook_due,
    run_hooks,
)

MAX_SUBSTEPS = 256
MAX_TURN = 0.25  # rad per substep: faster spin is substepped
MAX_SPEED = 1e6  # m/s or rad/s: no orbit or machine gets here, so the numbers have blown up
CONSTRAINED_STEP = 0.01  # s: the longest substep while a contact, limit, loop or joint friction acts

# What `work` is asked to do.
ADVANCE, START, RELOCATE, OBSERVE, RESUME = range(5)

_STAGE_FRACTIONS = (0.0, 0.5, 0.5, 1.0)
_STAGE_WEIGHTS = (1 / 6, 1 / 3, 1 / 3, 1 / 6)


class Integrator(Block):
    job: int = START
    stop_tick: int = 0
    step_start: Floats  # the state before the step: kept to take it again, or to fall back to
    substep_start: Floats
    mean_rate: Floats
    constrained: Discrete[bool] = False  # whether a constraint acted in the last step
    most_substeps: Discrete[int] = 1
    most_spin_substeps: Discrete[int] = 1
    fastest_spinner: Discrete[int] = 0  # the dof that asked for those
    runaway: Discrete[int] = -1  # the dof that diverged


@Callback
def work(scene: Scene, integrator: Integrator) -> None:
    """Do `integrator.job`. Before and after each, the bodies are located at the present tick."""
    if integrator.job == OBSERVE:
        derivative(scene)
    elif integrator.job == RESUME:
        set_time(scene, scene.fraction, False)
        locate_as_placed(scene)
    elif integrator.job == ADVANCE:
        while scene.tick < integrator.stop_tick and scene.failure == HEALTHY:
            copy(scene.state, integrator.step_start)
            run_hooks(scene, TICK)
            fixed_step(scene, integrator, 1.0)
    else:
        set_time(scene, scene.fraction, False)
        locate(scene)
        if integrator.job == START:
            run_hooks(scene, AFTER_STEP)


@routine
def fixed_step(scene: Scene, integrator: Integrator, end: float) -> None:
    """Go from `step_start`, at the scene's fraction of this tick, to the fraction `end`."""
    free_substeps = max(scene.stiff_substeps, _spin_substeps(scene, integrator))
    constrained_substeps = max(free_substeps, math.ceil(scene.step / CONSTRAINED_STEP - 1e-9))
    scene.substeps = constrained_substeps if integrator.constrained else free_substeps
    while scene.failure == HEALTHY:
        integrator.constrained = False
        for substep in range(scene.substeps):
            if scene.failure == HEALTHY:
                _take_substep(scene, integrator, substep, (end - scene.fraction) / scene.substeps)
        if not integrator.constrained or scene.substeps == constrained_substeps:
            break
        # Something touched during a step too long for contact, so take it again in pieces.
        scene.failure, scene.substeps = HEALTHY, constrained_substeps
        copy(integrator.step_start, scene.state)
        set_time(scene, scene.fraction, False)
        locate(scene)
    for count in scene.engine_warnings:
        if count and scene.failure == HEALTHY:
            scene.failure = ENGINE_TROUBLE
    if scene.failure != HEALTHY:
        return
    integrator.most_substeps = max(integrator.most_substeps, scene.substeps)
    if end == 1.0:
        end_step(scene, scene.tick + 1)
    else:
        scene.fraction = end
        set_time(scene, end, False)
        locate(scene)


@routine
def end_step(scene: Scene, tick: int) -> None:
    scene.last_step = (tick - scene.last_step_tick) * scene.step
    scene.tick, scene.last_step_tick, scene.fraction = tick, tick, 0.0
    set_time(scene, 0.0, False)
    locate(scene)
    run_hooks(scene, AFTER_STEP)
    if any_hook_due(scene, SAMPLE):
        derivative(scene)
        run_hooks(scene, SAMPLE)


@routine
def _take_substep(scene: Scene, integrator: Integrator, substep: int, share_of_tick: float) -> None:
    state, rate, start, mean_rate = scene.state, scene.rate, integrator.substep_start, integrator.mean_rate
    length = scene.step * share_of_tick
    clear(mean_rate)
    for stage in range(4):
        if stage or substep:
            set_time(scene, scene.fraction + (substep + _STAGE_FRACTIONS[stage]) * share_of_tick, stage == 3)
            locate(scene)
        if stage == 0:
            copy(state, start)
        derivative(scene)
        copy(scene.dofs.acceleration, scene.dofs.solver_guess)
        integrator.constrained |= is_constrained(scene)

        slope, reach = (rate, _STAGE_FRACTIONS[stage + 1] * length) if stage < 3 else (mean_rate, length)
        for i in range(state.size):
            mean_rate[i] += _STAGE_WEIGHTS[stage] * rate[i]
            state[i] = start[i] + reach * slope[i]
        if _ran_away(scene, integrator):
            return
    normalise(scene)


@inlined
def is_constrained(scene: Scene) -> bool:
    dofs, acts = scene.dofs, False
    for dof in range(dofs.velocity.size):
        acts |= dofs.constraint_force[dof] != 0.0 and not dofs.is_braked[dof]
    return acts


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
def _spin_substeps(scene: Scene, integrator: Integrator) -> int:
    dofs, fastest, spinner = scene.dofs, 0.0, 0
    for dof in range(dofs.velocity.size):
        if dofs.is_angular[dof] and abs(dofs.velocity[dof]) > fastest:
            fastest, spinner = abs(dofs.velocity[dof]), dof
    substeps = math.ceil(fastest * scene.step / MAX_TURN)
    if substeps > MAX_SUBSTEPS:
        scene.failure, integrator.runaway = DIVERGED, spinner
    elif substeps > integrator.most_spin_substeps:
        integrator.most_spin_substeps, integrator.fastest_spinner = substeps, spinner
    return substeps


@inlined
def _ran_away(scene: Scene, integrator: Integrator) -> bool:
    """Stop before MuJoCo is handed numbers that mean nothing, and blame the fastest dof."""
    velocity, worst = scene.state[scene.dofs.position.size :], MAX_SPEED
    for dof in range(scene.dofs.velocity.size):
        if not abs(velocity[dof]) <= worst:
            scene.failure, integrator.runaway, worst = DIVERGED, dof, abs(velocity[dof])
    return scene.failure != HEALTHY
