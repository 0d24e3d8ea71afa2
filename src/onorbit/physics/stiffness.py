"""Finds the fastest mode, and so the longest substep at which the explicit method is stable.

With damping D and stiffness K on the diagonal, no mode of M·a + D·v + K·q = 0 is faster than
max(λ(M⁻¹D), √λ(M⁻¹K)), where λ is the largest eigenvalue.
"""

import math

import numpy as np

from onorbit.base.block import Block, Discrete, FloatRows, Floats
from onorbit.base.kernel import routine
from onorbit.physics.derivative import divide_by_mass
from onorbit.physics.scene import Scene

MAX_DECAY = 2.5  # rate × substep: Runge-Kutta is stable up to 2.78
MAX_PHASE = 2.0  # rad of a vibration per substep: stable up to 2.8

CHECK_PERIOD = 10  # substeps: the modes change as slowly as the pose
FRESH_ITERATIONS, TRACKING_ITERATIONS = 50, 4


class ModeWatch(Block):
    """The two fastest mode shapes are followed by power iteration as the pose changes."""

    damped_shape: Discrete[Floats]
    stiff_shape: Discrete[Floats]
    stir: Floats  # mixed into a shape, so that a mode that overtakes the fastest is found
    scratch: FloatRows
    is_stale: Discrete[bool] = True  # the gains have changed
    unchecked: Discrete[int] = 0  # substeps


def watch_modes(dof_count: int) -> ModeWatch:
    stir = np.random.default_rng(0).normal(size=dof_count)
    stir /= np.linalg.norm(stir)
    return ModeWatch(
        damped_shape=stir.copy(), stiff_shape=stir.copy(), stir=0.01 * stir, scratch=np.zeros((3, dof_count))
    )


@routine
def follow_fastest_mode(scene: Scene, watch: ModeWatch, substeps: int) -> None:
    """`substeps` is how many the next step counts as."""
    watch.unchecked += substeps
    if watch.unchecked < CHECK_PERIOD and not watch.is_stale:
        return
    dofs = scene.dofs
    decay = _largest_eigenvalue(scene, watch, dofs.damping, dofs.coupled_damping, watch.damped_shape)
    frequency = math.sqrt(_largest_eigenvalue(scene, watch, dofs.stiffness, dofs.coupled_stiffness, watch.stiff_shape))
    watch.is_stale, watch.unchecked, scene.fastest_rate = False, 0, max(decay, frequency)
    scene.stable_substep = 1.0 / max(decay / MAX_DECAY, frequency / MAX_PHASE)


@routine
def _largest_eigenvalue(scene: Scene, watch: ModeWatch, own: Floats, coupled: Floats, shape: Floats) -> float:
    """Of S·M⁻¹·S with S = √diagonal, which is symmetric and has the eigenvalues of M⁻¹·diagonal."""
    force, response, diagonal, largest = watch.scratch[0], watch.scratch[1], watch.scratch[2], 0.0
    for dof in range(shape.size):
        shape[dof] += watch.stir[dof]
        diagonal[dof] = own[dof] + coupled[dof]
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
