"""Points a scene at MuJoCo's arrays. NumPy views keep the loop independent of MuJoCo's struct layout."""

import mujoco
import numpy as np

from onorbit.physics.scene import Bodies, Dofs, Scene
from onorbit.physics.timetable import Timetable


def scene_of(model: mujoco.MjModel, data: mujoco.MjData, timetable: Timetable, step: float) -> Scene:
    kinds = mujoco.mjtJoint
    scalars, quaternions = [], []
    is_angular = np.ones(model.nv, np.int64)
    for kind, at, dof in zip(model.jnt_type, model.jnt_qposadr, model.jnt_dofadr, strict=True):
        count = {int(kinds.mjJNT_FREE): 3, int(kinds.mjJNT_BALL): 0}.get(kind, 1)
        scalars += [(at + offset, dof + offset) for offset in range(count)]
        if count != 1:
            quaternions.append((at + count, dof + count))
        is_angular[dof : dof + count] = kind == kinds.mjJNT_HINGE
    position_index = np.full(model.nv, -1)
    position_index[[dof for _, dof in scalars]] = [at for at, _ in scalars]
    joint_stiffness = model.jnt_stiffness[model.dof_jntid]
    last_dofs = np.full(model.nbody, -1, np.int64)
    for body in range(1, model.nbody):
        first, count = model.body_dofadr[body], model.body_dofnum[body]
        last_dofs[body] = first + count - 1 if count else last_dofs[model.body_parentid[body]]
    bodies = Bodies(
        last_dof=last_dofs,
        parent=model.body_parentid,
        root=model.body_rootid,
        mass=model.body_mass,
        principal_inertia=model.body_inertia,
        position=data.xpos,
        rotation=data.xmat,
        quaternion=data.xquat,
        center=data.xipos,
        principal_axes=data.ximat,
        subtree_center=data.subtree_com,
        twist=data.cvel,
        stored_momentum=np.zeros((model.nbody, 3)),
        stored_torque=np.zeros((model.nbody, 3)),
        load=np.zeros((model.nbody, 6)),
    )
    dofs = Dofs(
        body=model.dof_bodyid,
        parent=model.dof_parentid,
        motion_rate=data.cdof_dot,
        coupled_damping=np.zeros(model.nv),
        coupled_stiffness=np.zeros(model.nv),
        is_watched=np.zeros(model.nv, np.int64),
        is_angular=is_angular,
        position_index=position_index,
        may_ring=np.zeros(model.nv, np.int64),
        is_braked=np.zeros(model.nv, np.int64),
        motion=data.cdof,
        position=data.qpos,
        velocity=data.qvel,
        acceleration=data.qacc,
        force=data.qfrc_applied,
        effort=np.zeros(model.nv),
        constraint_force=data.qfrc_constraint,
        jolt=np.zeros((2, model.nv)),
        inertia=data.M,
        solver_guess=data.qacc_warmstart,
        diagonal=(model.M_rowadr + model.M_rownnz - 1).astype(np.int64),
        factors=data.qLD,
        inverse_pivots=data.qLDiagInv,
        spare=np.zeros(data.qLD.size + 2 * model.nv),
        mobility=np.zeros(model.nv),
        damping=model.dof_damping.copy(),
        stiffness=joint_stiffness.copy(),
        joint_damping=model.dof_damping,
        joint_stiffness=joint_stiffness,
        servo_damping=np.zeros(model.nv),
        slope=np.zeros(model.nv),
    )
    return Scene(
        model=model._address,
        data=data._address,
        engine_warnings=_contiguous_counts(data),
        bodies=bodies,
        dofs=dofs,
        scalar_coordinates=np.array(scalars, np.int64).reshape(-1, 2),
        quaternions=np.array(quaternions, np.int64).reshape(-1, 2),
        timetable=timetable,
        wrenches=np.zeros((0, model.nbody, 6)),
        inner=np.zeros((0, 0)),
        inner_bodies=np.zeros(0, np.int64),
        air_densities=np.zeros(0),
        hooks=np.zeros((0, 3), np.int64),
        phase_starts=np.zeros(0, np.int64),
        unplanned_periods=np.zeros(0, np.int64),
        state=np.concatenate([data.qpos, data.qvel]),
        rate=np.zeros(0),
        scale=np.zeros(0),
        lead=np.zeros(0),
        step=step,
        horizon=step,
    )


def _contiguous_counts(data: mujoco.MjData) -> np.ndarray:
    """Return the warning counts with the details that lie between them, which are zero until a count is not."""
    counts = data.warning.number
    length = (counts.size - 1) * counts.strides[0] // counts.itemsize + 1
    return np.lib.stride_tricks.as_strided(counts, (length,), (counts.itemsize,))
