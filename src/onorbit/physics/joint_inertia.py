"""The inertia that is added inside joints: to treat the stiffest implicitly, and to brake."""

import mujoco
import numpy as np

from onorbit.physics.brakes import BRAKE_INERTIA
from onorbit.physics.scene import Dofs
from onorbit.physics.stiffness import implicit_inertia, mobilities

SOLVER_TOLERANCE = 1e-12
LIGHTEST_DOF_TOLERANCE = 1e-9  # the same, measured against the lightest dof's inertia


class JointInertia:
    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        """`data` is at the first pose, by which joints are judged too stiff or not."""
        self._model = model
        self._own = model.dof_armature.copy()
        self._implicit = np.zeros(model.nv)
        self.ever_implicit: set[int] = set()
        mujoco.mj_fwdKinematics(model, data)
        mujoco.mj_makeM(model, data)
        mujoco.mj_factorM(model, data)
        jointed = np.flatnonzero(model.jnt_type[model.dof_jntid] != mujoco.mjtJoint.mjJNT_FREE)
        self._mobility = np.zeros(model.nv)
        self._mobility[jointed] = mobilities(model, data, jointed)
        self._scale_solver_tolerance(0)

    def update(self, dofs: Dofs, step: float) -> bool:
        """Follow the dofs' damping, stiffness and brakes. Return whether the mass matrix has changed."""
        model, before = self._model, self._model.dof_armature.copy()
        implicit = implicit_inertia(self._mobility, dofs.damping, dofs.stiffness, step)
        if not np.array_equal(implicit, self._implicit):
            self._implicit = implicit
            model.dof_armature[:] = self._own + implicit
            mujoco.mj_setConst(model, mujoco.MjData(model))  # a constraint's softness scales with the inertia it meets
        self.ever_implicit.update(np.flatnonzero((implicit > 0) & (dofs.is_braked == 0)).tolist())
        model.dof_armature[:] = self._own + implicit + BRAKE_INERTIA * dofs.is_braked
        self._scale_solver_tolerance(int(dofs.is_braked.sum()))
        return not np.array_equal(before, model.dof_armature)

    def _scale_solver_tolerance(self, brake_count: int) -> None:
        """MuJoCo measures convergence against the mass matrix's trace.

        A brake, a carrier or a station swamps that, so that any first guess at the constraint forces would pass.
        """
        inertias = self._model.dof_M0
        lightest = float(np.clip(inertias.min(initial=1.0), 1e-3, 1.0))
        trace = max(lightest, inertias.sum() + BRAKE_INERTIA * brake_count)
        self._model.opt.tolerance = min(SOLVER_TOLERANCE, LIGHTEST_DOF_TOLERANCE * lightest * inertias.size / trace)
