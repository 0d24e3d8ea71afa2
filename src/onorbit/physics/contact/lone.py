"""Solves one contact with a material in closed form, where it is the only constraint, as a probe's tip is.

MuJoCo's solver finds the same forces, but takes several times as long.
"""

import math

import mujoco
import numpy as np

from onorbit.base.block import Block, FloatRows, Floats
from onorbit.base.kernel import clear, routine
from onorbit.physics import constraint_rows as solver
from onorbit.physics.constraint_rows import ConstraintRows, column
from onorbit.physics.mujoco_calls import mj_mulJacTVec, mj_solveM
from onorbit.physics.scene import Scene

MAX_ITERATIONS, FORCE_TOLERANCE = 30, 1e-12


class LoneContact(Block):
    force: float = 0.0  # along its normal, at this stage
    friction: float = 0.0
    free_acceleration: Floats  # MuJoCo's, with no constraint
    jacobian: FloatRows  # scratch: a row for the normal and each tangent, as is the next
    responses: FloatRows


def make_lone_contact(data: mujoco.MjData) -> LoneContact:
    jacobian, responses = np.zeros((2, 3, data.qacc.size))
    return LoneContact(free_acceleration=data.qacc_smooth, jacobian=jacobian, responses=responses)


@routine
def solve_alone(scene: Scene, lone: LoneContact, rows: ConstraintRows) -> None:
    count, dofs, forces = solver.row_count(rows, solver.ALL), scene.dofs, column(rows, solver.FORCE)
    for row in range(count):
        clear(forces[:count])
        forces[row] = 1.0
        mj_mulJacTVec(scene.model, scene.data, lone.jacobian[row].ctypes.data, forces.ctypes.data)
    mj_solveM(scene.model, scene.data, lone.responses.ctypes.data, lone.jacobian.ctypes.data, count)
    forces[0] = lone.force
    if count > 1:
        forces[1], forces[2] = _friction(lone, rows)
    for dof in range(dofs.acceleration.size):
        dofs.acceleration[dof], dofs.constraint_force[dof] = lone.free_acceleration[dof], 0.0
        for row in range(count):
            dofs.acceleration[dof] += forces[row] * lone.responses[row, dof]
            dofs.constraint_force[dof] += forces[row] * lone.jacobian[row, dof]


@routine
def _friction(lone: LoneContact, rows: ConstraintRows) -> tuple[float, float]:
    """Solve (A + λ)·f = b, with the least λ ≥ 0 that brings f within Coulomb's disc."""
    wanted, most, extra = column(rows, solver.WANTED), lone.friction * lone.force, column(rows, solver.SOFTNESS)[1]
    xx, xy, yy, b_x, b_y, x, y = 0.0, 0.0, 0.0, wanted[1], wanted[2], 0.0, 0.0
    for dof in range(lone.free_acceleration.size):
        along_x, along_y = lone.jacobian[1, dof], lone.jacobian[2, dof]
        pushed = lone.free_acceleration[dof] + lone.force * lone.responses[0, dof]
        xx, xy = xx + along_x * lone.responses[1, dof], xy + along_x * lone.responses[2, dof]
        yy, b_x, b_y = yy + along_y * lone.responses[2, dof], b_x - along_x * pushed, b_y - along_y * pushed
    for _ in range(MAX_ITERATIONS if most > 0 else 0):  # Newton's method on 1 / |f|, which is nearly linear in λ
        a, d = xx + extra, yy + extra
        per_determinant = 1.0 / (a * d - xy * xy)
        x, y = (d * b_x - xy * b_y) * per_determinant, (a * b_y - xy * b_x) * per_determinant
        size = math.sqrt(x * x + y * y)
        if size <= (1.0 + FORCE_TOLERANCE) * most:
            break
        extra += size**2 * (size / most - 1.0) / ((d * x * x - 2.0 * xy * x * y + a * y * y) * per_determinant)
    return x, y
