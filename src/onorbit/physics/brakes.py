"""Ideal brakes. A braked joint gets an inertia that nothing can move, which unlike a constraint is not stiff."""

import mujoco
import numpy as np
from numpy.typing import NDArray

from onorbit.base.kernel import inlined
from onorbit.physics.scene import Scene

BRAKE_INERTIA = 1e20  # kg·m² or kg: 1 N·m for a year turns a joint by 5 µrad
JOLT_TIME = 0.02  # s over which the impulse of stopping at once is read as a load


def stopped(
    model: mujoco.MjModel, data: mujoco.MjData, velocity: NDArray[np.float64], dofs: NDArray[np.int64]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the velocities after the impulses inside those joints that stop them, and the impulses, by dof."""
    units, responses = np.zeros((2, len(dofs), model.nv))
    units[np.arange(len(dofs)), dofs] = 1.0
    mujoco.mj_solveM(model, data, responses, units)
    impulses = -np.linalg.solve(responses[:, dofs], velocity[dofs])
    after = velocity + impulses @ responses
    after[dofs] = 0.0
    return after, impulses @ units


@inlined
def is_jolted(scene: Scene) -> bool:
    return scene.time <= scene.jolt_end


def rigid_groups(model: mujoco.MjModel, is_braked: NDArray[np.int64]) -> NDArray[np.int64]:
    """Return for each body the nearest ancestor, or itself, that can move against its parent."""
    groups, moves = np.arange(model.nbody), np.zeros(model.nbody, bool)
    moves[model.dof_bodyid[is_braked == 0]] = True
    for body in np.flatnonzero(~moves):
        groups[body] = groups[model.body_parentid[body]]
    return groups
