"""PID gains, and the defaults that let any robot hold a pose and follow a command."""

import math
from dataclasses import dataclass, replace

import mujoco
import numpy as np

from onorbit.physics.mechanism import Coordinate, Mechanism

BANDWIDTH = 10.0  # rad/s
# A joint with a large effort limit is made stiffer, so that it gives all that effort at a small error. Files often
# give limits that no motor has, so this stops at a bandwidth, or at the stiffness with which a light finger grips.
FULL_EFFORT_ERROR = {"rad": 0.5, "m": 0.02}
STRONG_BANDWIDTH = 40.0  # rad/s
GRIP_STIFFNESS = {"rad": 5.0, "m": 1000.0}
STICKING_ERROR = 1e-3  # rad or m: how near friction, or a spring at unit deflection, lets the joint get
MIN_DAMPING_RATIO = 0.4  # with which a leader's own gains will do for its mimic joint too
MAX_BANDWIDTH = 200.0  # rad/s: a joint stiffer than this for its inertia is damped as if it were heavier


@dataclass(frozen=True)
class Gains:
    p: float = 0.0
    i: float = 0.0
    d: float = 0.0
    i_clamp: float = math.inf  # the most effort that the integral may give

    def changed(self, given: dict[str, float]) -> "Gains":
        """As in ros_control, a gain that is left out beside `p` is zero."""
        return replace(Gains() if "p" in given else self, **given)


def default_position_gains(coordinate: Coordinate, inertia: float) -> Gains:
    axis = coordinate.axis
    by_effort = axis.effort_limit / FULL_EFFORT_ERROR[coordinate.unit] if math.isfinite(axis.effort_limit) else 0.0
    by_effort = min(by_effort, max(inertia * STRONG_BANDWIDTH**2, GRIP_STIFFNESS[coordinate.unit]))
    by_load = (axis.friction + axis.stiffness) / STICKING_ERROR
    p = max(inertia * BANDWIDTH**2, axis.damping * BANDWIDTH, by_effort, by_load)
    return Gains(p=p, d=2 * max(math.sqrt(p * inertia), p / MAX_BANDWIDTH))


def default_velocity_gains(coordinate: Coordinate, inertia: float) -> Gains:
    """A PI loop on velocity is a PD loop on position."""
    position = default_position_gains(coordinate, inertia)
    return Gains(p=position.d, i=position.p)


def driven_loads(mechanism: Mechanism, data: mujoco.MjData) -> list[tuple[Coordinate, float]]:
    """Return each coordinate and its inertia, or the geared load of a joint that mimics it where that needs more."""
    loads = [_with_drive(each, locked_inertia(mechanism.model, data, each.dof)) for each in mechanism.coordinates]
    for row, (follower, follower_inertia) in enumerate(loads):
        if follower.axis.mimic:
            leader_row, gain, _ = mechanism.leader_of(row)
            leader, inertia = loads[leader_row]
            axis = replace(
                leader.axis,
                friction=max(leader.axis.friction, abs(gain) * follower.axis.friction),
                damping=max(leader.axis.damping, gain**2 * follower.axis.damping),
                stiffness=max(leader.axis.stiffness, gain**2 * follower.axis.stiffness),
            )
            leader, geared = replace(leader, axis=axis), gain**2 * follower_inertia
            # More damping than that needs would only cost substeps, as the leader alone is light.
            suffices = _can_move(default_position_gains(leader, inertia), geared)
            loads[leader_row] = leader, inertia if suffices else max(inertia, geared)
    return loads


def _with_drive(coordinate: Coordinate, inertia: float) -> tuple[Coordinate, float]:
    if not (drive := (axis := coordinate.axis).drive):
        return coordinate, inertia
    axis = replace(axis, friction=axis.friction + drive.friction, damping=axis.damping + drive.viscous_friction)
    return replace(coordinate, axis=axis), inertia + (drive.inertia if coordinate.motor else 0.0)


def _can_move(gains: Gains, inertia: float) -> bool:
    return gains.p >= inertia * BANDWIDTH**2 and gains.d >= 2 * MIN_DAMPING_RATIO * math.sqrt(gains.p * inertia)


def locked_inertia(model: mujoco.MjModel, data: mujoco.MjData, dof: int) -> float:
    """Return the inertia that a joint moves when all others are locked and the base floats."""

    def row(of: int) -> np.ndarray:  # the mass matrix's entries from the tree's first dof to the diagonal
        return data.M[model.M_rowadr[of] : model.M_rowadr[of] + model.M_rownnz[of]]

    own, first = row(dof), model.M_colind[model.M_rowadr[dof]]
    if model.jnt_type[model.dof_jntid[first]] != mujoco.mjtJoint.mjJNT_FREE:
        return float(own[-1])
    base = np.zeros((6, 6))
    for index in range(6):
        base[index, : index + 1] = base[: index + 1, index] = row(first + index)
    return max(float(own[-1] - own[:6] @ np.linalg.solve(base, own[:6])), 1e-12 * float(own[-1]))
