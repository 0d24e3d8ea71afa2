"""Positions and velocities at time 0: what the scenario gives, with mimic joints, screws and loops made to agree."""

from collections.abc import Mapping

import mujoco
import numpy as np
from numpy.typing import NDArray

from onorbit.base.errors import InputError, list_choices
from onorbit.base.names import patterns_by_name
from onorbit.base.notes import Notes
from onorbit.physics.mechanism import Coordinate, Mechanism, MovingJoint
from onorbit.physics.placement import JointValues, Placement

CLOSURE_TOLERANCE = 1e-11  # m or rad: where the search stops
MAX_MISFIT = 1e-3  # m, rad or their rates: given values may be rounded by this much
MAX_TURN = 0.2  # rad: small moves keep a linkage on the branch that it was drawn in
MAX_STAGES, MAX_ITERATIONS = 64, 50


def set_initial_state(mechanism: Mechanism, data: mujoco.MjData, notes: Notes) -> None:
    positions = {c.name: c.axis.initial_position for c in mechanism.coordinates if c.axis.initial_position}
    positions |= {c.name: c.axis.lower for c in mechanism.coordinates if c.axis.lower == c.axis.upper}
    velocities: dict[str, float] = {}
    for placement, own in zip(mechanism.placements, mechanism.joints_by_model().values(), strict=True):
        positions |= _by_coordinate(mechanism, placement, own, placement.joint_positions, are_positions=True)
        velocities |= _by_coordinate(mechanism, placement, own, placement.joint_velocities, are_positions=False)
    _follow_leaders(mechanism, positions, with_offset=True)
    _follow_leaders(mechanism, velocities, with_offset=False)

    displacement = np.zeros(mechanism.model.nv)
    for coordinate in mechanism.coordinates:
        displacement[coordinate.dof] = coordinate.sign * positions.get(coordinate.name, 0.0)
        data.qvel[coordinate.dof] = coordinate.sign * velocities.get(coordinate.name, 0.0)
    _set_root_velocities(mechanism, data)
    if mechanism.model.eq_active0.any():
        _close_loops(mechanism, data, displacement, positions, velocities)
    else:
        mujoco.mj_integratePos(mechanism.model, data.qpos, displacement, 1.0)
    for coordinate in mechanism.coordinates:
        if coordinate.motor:
            dof, at = coordinate.motor
            data.qpos[at], data.qvel[dof] = data.qpos[coordinate.position_index], data.qvel[coordinate.dof]
        axis, start = coordinate.axis, data.qpos[coordinate.position_index]
        if axis.mimic is None and not axis.lower - MAX_MISFIT <= start <= axis.upper + MAX_MISFIT:
            text = (
                f"joint '{coordinate.name}' starts at {start:g}, outside its limits of {axis.lower:g} to "
                f"{axis.upper:g}, so it can only move towards them. Set `joint_positions` to start inside"
            )
            notes.add("warning", text)


def _by_coordinate(
    mechanism: Mechanism, placement: Placement, own: Mapping[str, MovingJoint], given: JointValues, are_positions: bool
) -> dict[str, float]:
    found = {}

    def unknown(name: str) -> InputError:
        return InputError(f"'{placement.name}' has no moving joint '{name}'", given[name][1], list_choices(name, own))

    for name, pattern in patterns_by_name(given, own, unknown, placement.name).items():
        (values, where), joint = given[pattern], own[name]
        if pattern not in (name, joint.name) and mechanism.coordinates[joint.coordinates[0]].axis.mimic:
            continue  # a glob passes over it
        if len(values) != len(joint.coordinates):
            raise InputError(
                f"has {len(values)} values", where, f"A {joint.kind} joint takes {len(joint.coordinates)}."
            )
        for index, value in zip(joint.coordinates, values, strict=True):
            coordinate = mechanism.coordinates[index]
            axis = coordinate.axis
            if axis.mimic:
                raise InputError(f"joint '{name}' mimics '{axis.mimic.joint}'", where, "Set that joint instead.")
            if are_positions and not axis.lower - MAX_MISFIT <= value <= axis.upper + MAX_MISFIT:
                mend = f"Give a position from {axis.lower:g} to {axis.upper:g} {coordinate.unit}."
                raise InputError(f"{value:g} is outside the joint's limits", where, mend)
            found[coordinate.name] = value
    return found


def _follow_leaders(mechanism: Mechanism, values: dict[str, float], with_offset: bool) -> None:
    for row, coordinate in enumerate(mechanism.coordinates):
        if coordinate.axis.mimic:
            leader, gain, offset = mechanism.leader_of(row)
            led = values.setdefault(mechanism.coordinates[leader].name, 0.0)
            values[coordinate.name] = gain * led + offset * with_offset


def _set_root_velocities(mechanism: Mechanism, data: mujoco.MjData) -> None:
    """Move every free root as a part of its model's frame."""
    model, links = mechanism.model, list(mechanism.links.values())
    for joint in np.flatnonzero(model.jnt_type == mujoco.mjtJoint.mjJNT_FREE):
        root, dof = links[mechanism.body_links[model.jnt_bodyid[joint]]], model.jnt_dofadr[joint]
        placement = mechanism.placements[root.model]
        arm = np.subtract(root.link.pose.position, mechanism.model_poses[root.model].position)
        data.qvel[dof : dof + 3] = placement.velocity + np.cross(placement.angular_velocity, arm)
        data.qvel[dof + 3 : dof + 6] = root.link.pose.inverse().rotate(placement.angular_velocity)


def _close_loops(
    mechanism: Mechanism,
    data: mujoco.MjData,
    displacement: NDArray[np.float64],
    positions: dict[str, float],
    velocities: dict[str, float],
) -> None:
    """Crank the given joints to their values, while Gauss-Newton moves the others to satisfy every equality."""
    model = mechanism.model
    stages = int(np.clip(np.ceil(np.abs(displacement).max(initial=0.0) / MAX_TURN), 1, MAX_STAGES))
    for _ in range(stages):
        mujoco.mj_integratePos(model, data.qpos, displacement, 1 / stages)
        for _ in range(MAX_ITERATIONS):
            jacobian, residual = _equalities(model, data)
            if np.abs(residual).max(initial=0.0) < CLOSURE_TOLERANCE:
                break
            move = _least_move(mechanism, jacobian, residual, positions)
            if np.abs(move).max(initial=0.0) < CLOSURE_TOLERANCE:
                break
            mujoco.mj_integratePos(model, data.qpos, move, 1 / max(1.0, np.abs(move).max() / MAX_TURN))
    _require_closed(mechanism, jacobian, residual, "joint_positions")
    data.qvel += _least_move(mechanism, jacobian, jacobian @ data.qvel, velocities)
    _require_closed(mechanism, jacobian, jacobian @ data.qvel, "joint_velocities")


def _equalities(model: mujoco.MjModel, data: mujoco.MjData) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    data.ncon = 0
    mujoco.mj_fwdKinematics(model, data)
    mujoco.mj_makeConstraint(model, data)
    jacobian = np.zeros((data.ne, model.nv))
    if mujoco.mj_isSparse(model):
        for row, (first, count) in enumerate(zip(data.efc_J_rowadr[: data.ne], data.efc_J_rownnz, strict=False)):
            jacobian[row, data.efc_J_colind[first : first + count]] = data.efc_J[first : first + count]
    else:
        jacobian[:] = data.efc_J[: jacobian.size].reshape(jacobian.shape)
    return jacobian, data.efc_pos[: data.ne].copy()


def _least_move(
    mechanism: Mechanism, jacobian: NDArray[np.float64], residual: NDArray[np.float64], given: dict[str, float]
) -> NDArray[np.float64]:
    model = mechanism.model
    movable = (model.jnt_type[model.dof_jntid] != mujoco.mjtJoint.mjJNT_FREE) & jacobian.any(axis=0)
    movable &= ~np.isin(model.dof_jntid, mechanism.carrier_joints)
    movable[[coordinate.dof for coordinate in mechanism.coordinates if coordinate.name in given]] = False
    move = np.zeros(model.nv)
    if residual.any():
        move[movable] = -np.linalg.lstsq(jacobian[:, movable], residual, rcond=1e-9)[0]
    return move


def _require_closed(
    mechanism: Mechanism, jacobian: NDArray[np.float64], residual: NDArray[np.float64], key: str
) -> None:
    if np.abs(residual).max(initial=0.0) <= MAX_MISFIT:
        return
    row = jacobian[np.argmax(np.abs(residual))]
    involved: list[Coordinate] = [coordinate for coordinate in mechanism.coordinates if row[coordinate.dof]]
    cause = f"the loop through {', '.join(coordinate.name for coordinate in involved)} cannot close with these {key}"
    raise InputError(cause, mend="Give values only for the joints that drive it: the others are worked out.")
