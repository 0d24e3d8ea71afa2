"""The inertia that brakes and massless leaders add inside joints, and the firmness of constraints that follows."""

from collections.abc import Iterator
from contextlib import contextmanager

import mujoco
import numpy as np
from numpy.typing import NDArray

from onorbit.base.stateful import Stateful, saved
from onorbit.physics.brakes import BRAKE_INERTIA
from onorbit.physics.mechanism import Mechanism
from onorbit.physics.scene import Dofs

SOLVER_TOLERANCE = 1e-12
LIGHTEST_DOF_TOLERANCE = 1e-9  # the same, measured against the lightest dof's inertia

HELD_INERTIA = 1e9
LEADER_SHARE = 1e-4  # of the inertia that is geared to it: the least that a mimic joint's leader may have

# A constraint is as soft as what it meets is light, so a strong servo would drive a light finger into what it grips.
# Such a joint counts as heavier by what its damper and spring resist within this time. Its motion is not changed.
FIRMING_TIME = 0.01  # s
FIRMED_ABOVE = 10.0  # times its own inertia


class JointInertia(Stateful):
    _saved = saved(firming="_firming")

    def __init__(self, mechanism: Mechanism, data: mujoco.MjData) -> None:
        """`data` is at the first pose, by which joints are judged light or not."""
        self._model = model = mechanism.model
        self._latches = list(mechanism.spare_welds)
        self._firming = np.zeros(model.nv)
        self.mobility = _joint_mobilities(mechanism, data)
        ballast, self._gearing = _leader_ballast(model, self.mobility)
        if ballast.any():
            model.dof_armature[:] += ballast
            self._weigh_constraints()
            self.mobility = _joint_mobilities(mechanism, data)
        self._own = model.dof_armature.copy()
        self._scale_solver_tolerance(0)

    def update(self, dofs: Dofs) -> bool:
        """Follow the dofs' damping, stiffness and brakes. Return whether the model has changed."""
        model, before = self._model, self._model.dof_armature.copy()
        firming = np.maximum(FIRMING_TIME * dofs.damping, 2 * FIRMING_TIME**2 * dofs.stiffness)
        firming[firming * self.mobility < FIRMED_ABOVE] = 0.0
        if is_firmed := not np.array_equal(firming, self._firming):
            self._firming = firming
            model.dof_armature[:] = self._own + firming
            self._weigh_constraints()
        model.dof_armature[:] = self._own + BRAKE_INERTIA * dofs.is_braked
        self._scale_solver_tolerance(int(dofs.is_braked.sum()))
        return is_firmed or not np.array_equal(before, model.dof_armature)

    def _weigh_constraints(self) -> None:
        """A constraint's softness scales with the inertia that it meets. MuJoCo leaves a coupling's gear out."""
        grips = self._model.eq_data[self._latches]  # MuJoCo would fit them anew, to where the joints are all zero
        mujoco.mj_setConst(self._model, mujoco.MjData(self._model))
        self._model.eq_data[self._latches] = grips
        self._model.dof_invweight0[:] *= self._gearing

    def _scale_solver_tolerance(self, brake_count: int) -> None:
        """MuJoCo measures convergence against the mass matrix's trace.

        A brake, a carrier or a station swamps that, so that any first guess at the constraint forces would pass.
        """
        inertias = self._model.dof_M0
        lightest = float(np.clip(inertias.min(initial=1.0), 1e-3, 1.0))
        trace = max(lightest, inertias.sum() + BRAKE_INERTIA * brake_count)
        self._model.opt.tolerance = min(SOLVER_TOLERANCE, LIGHTEST_DOF_TOLERANCE * lightest * inertias.size / trace)


@contextmanager
def riders_held(mechanism: Mechanism, data: mujoco.MjData) -> Iterator[None]:
    """Factor the mass matrix with named points held to their links, as otherwise only solver rows hold them."""
    model, riding = mechanism.model, mechanism.riding_dofs
    model.dof_armature[riding] = HELD_INERTIA
    mujoco.mj_makeM(model, data)
    mujoco.mj_factorM(model, data)
    yield
    model.dof_armature[riding] = 0.0
    mujoco.mj_makeM(model, data)
    mujoco.mj_factorM(model, data)


def _joint_mobilities(mechanism: Mechanism, data: mujoco.MjData) -> NDArray[np.float64]:
    """Return the acceleration of each joint's dof under a unit force of its own, with all others free."""
    model = mechanism.model
    mujoco.mj_fwdKinematics(model, data)
    mobility, force, response = np.zeros(model.nv), np.zeros((1, model.nv)), np.empty((1, model.nv))
    with riders_held(mechanism, data):
        for dof in np.flatnonzero(model.jnt_type[model.dof_jntid] != mujoco.mjtJoint.mjJNT_FREE):
            force[0, dof] = 1.0
            mujoco.mj_solveM(model, data, response, force)
            mobility[dof], force[0, dof] = response[0, dof], 0.0
    return mobility


def _leader_ballast(model: mujoco.MjModel, mobility: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return, per dof, the inertia that a leader lacks, and then its squared gear if that is a reduction.

    A coupling is only as firm as its lighter joint is heavy, so a massless leader would slip under any load.
    """
    ballast, gearing = np.zeros(model.nv), np.ones(model.nv)
    for coupling in np.flatnonzero((model.eq_type == mujoco.mjtEq.mjEQ_JOINT) & (model.eq_obj2id >= 0)):
        follower, leader = model.jnt_dofadr[[model.eq_obj1id[coupling], model.eq_obj2id[coupling]]]
        squared_gear = model.eq_data[coupling, 1] ** 2
        if (lack := LEADER_SHARE * squared_gear / mobility[follower] - 1 / mobility[leader]) > ballast[leader]:
            ballast[leader], gearing[leader] = lack, min(squared_gear, 1.0)
    return np.array([ballast, gearing])
