"""Keeps stiff joints stable: finds the fastest mode, and substeps it or treats it implicitly.

With damping D and stiffness K on the diagonal, no mode of M·a + D·v + K·q = 0 is faster than
max(λ(M⁻¹D), √λ(M⁻¹K)), where λ is the largest eigenvalue.
"""

import math
from collections.abc import Sequence

import mujoco
import numpy as np
from numpy.typing import NDArray

from onorbit.base.block import Discrete, FloatRows, Floats
from onorbit.base.kernel import Callback, routine
from onorbit.physics.derivative import divide_by_mass
from onorbit.physics.hooks import Component, Hook, expect_nothing
from onorbit.physics.integrator import MAX_SUBSTEPS
from onorbit.physics.scene import PLAN, TICK, Scene

MAX_DECAY = 2.5  # rate × substep: Runge-Kutta is stable up to 2.78
MAX_PHASE = 1.0  # rad of a vibration per substep: stable up to 2.8, but it would no longer look like one
IMPLICIT_ABOVE = 10  # substeps: a joint that alone needs more is treated implicitly
IMPLICIT_MARGIN = 2.0  # room for the coupling between such joints

CHECK_PERIOD = 10  # ticks: the modes change as slowly as the pose
FRESH_ITERATIONS, TRACKING_ITERATIONS = 50, 4


class ModeWatch(Component):
    """The two fastest mode shapes are followed by power iteration as the pose changes."""

    damped_shape: Discrete[Floats]
    stiff_shape: Discrete[Floats]
    stir: Floats  # mixed into a shape, so that a mode that overtakes the fastest is found
    scratch: FloatRows
    is_stale: Discrete[bool] = True  # the gains have changed
    checked_tick: Discrete[int] = 0
    most_substeps: Discrete[int] = 1
    fastest_rate: Discrete[float] = 0.0  # 1/s, when it needed those
    fastest_dof: Discrete[int] = 0

    def hooks(self) -> Sequence[Hook]:
        return [Hook(TICK, _choose_substeps), Hook(PLAN, expect_nothing)]


def watch_modes(dof_count: int) -> ModeWatch:
    stir = np.random.default_rng(0).normal(size=dof_count)
    stir /= np.linalg.norm(stir)
    return ModeWatch(
        damped_shape=stir.copy(), stiff_shape=stir.copy(), stir=0.01 * stir, scratch=np.zeros((2, dof_count))
    )


@Callback
def _choose_substeps(scene: Scene, watch: ModeWatch) -> None:
    if scene.tick // CHECK_PERIOD == watch.checked_tick // CHECK_PERIOD and not watch.is_stale:
        return
    decay = _largest_eigenvalue(scene, watch, scene.dofs.damping, watch.damped_shape)
    frequency = math.sqrt(_largest_eigenvalue(scene, watch, scene.dofs.stiffness, watch.stiff_shape))
    watch.is_stale, watch.checked_tick, scene.fastest_rate = False, scene.tick, max(decay, frequency)
    needed = scene.step * max(decay / MAX_DECAY, frequency / MAX_PHASE)
    scene.stiff_substeps = max(1, math.ceil(needed)) if needed < MAX_SUBSTEPS else MAX_SUBSTEPS
    if scene.stiff_substeps > watch.most_substeps:
        by_damping = decay / MAX_DECAY > frequency / MAX_PHASE
        shape = watch.damped_shape if by_damping else watch.stiff_shape
        watch.most_substeps, watch.fastest_rate = scene.stiff_substeps, decay if by_damping else frequency
        for dof in range(shape.size):
            if abs(shape[dof]) > abs(shape[watch.fastest_dof]):
                watch.fastest_dof = dof


@routine
def _largest_eigenvalue(scene: Scene, watch: ModeWatch, diagonal: Floats, shape: Floats) -> float:
    """Of S·M⁻¹·S with S = √diagonal, which is symmetric and has the eigenvalues of M⁻¹·diagonal."""
    force, response, largest = watch.scratch[0], watch.scratch[1], 0.0
    for dof in range(shape.size):
        shape[dof] += watch.stir[dof]
        largest = max(largest, diagonal[dof])
    if largest == 0.0:
        return 0.0
    for _ in range(FRESH_ITERATIONS if watch.is_stale else TRACKING_ITERATIONS):
        for dof in range(shape.size):
            force[dof] = math.sqrt(diagonal[dof]) * shape[dof]
        divide_by_mass(scene, force, response)
        square = 0.0
        for dof in range(shape.size):
            shape[dof] = math.sqrt(diagonal[dof]) * response[dof]
            square += shape[dof] ** 2
        largest = math.sqrt(square)
        for dof in range(shape.size):
            shape[dof] /= largest
    return largest


def mobilities(model: mujoco.MjModel, data: mujoco.MjData, dofs: NDArray[np.int64]) -> NDArray[np.float64]:
    """Return the acceleration of each dof under a unit force of its own, with all others free."""
    result, force, response = np.empty(len(dofs)), np.zeros((1, model.nv)), np.empty((1, model.nv))
    for index, dof in enumerate(dofs):
        force[0, dof] = 1.0
        mujoco.mj_solveM(model, data, response, force)
        result[index], force[0, dof] = response[0, dof], 0.0
    return result


def implicit_inertia(
    mobility: NDArray[np.float64], damping: NDArray[np.float64], stiffness: NDArray[np.float64], step: float
) -> NDArray[np.float64]:
    """Return the inertia to add to each joint that is too stiff to substep, and zero for the others.

    Implicit Euler steps such a joint as if its inertia were greater by h·d + h²·k. Adding a term of that form is as
    stable and keeps the joint's steady force and speed. It acts inside the joint, so momentum is kept too.
    """
    substeps = step * np.maximum(damping * mobility / MAX_DECAY, np.sqrt(stiffness * mobility) / MAX_PHASE)
    added = IMPLICIT_MARGIN * np.maximum(step * damping / MAX_DECAY, stiffness * (step / MAX_PHASE) ** 2)
    return np.where(substeps > IMPLICIT_ABOVE, added, 0.0)
