"""A craft in orbit with no code of onorbit's or Basilisk's: Pinocchio's dynamics under SciPy's DOP853.

The frame falls freely along a circular orbit and does not turn. Each link feels the difference between the gravity
at its centre of mass and that at the origin, and if asked its own gradient torque.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
import pinocchio
from numpy.typing import NDArray
from scipy.integrate import solve_ivp

Array = NDArray[np.float64]
MU = 3.986004418e14


def fly(
    urdf: str,
    origin: tuple[Array, Array],
    start: tuple[Array, Array],
    times: Sequence[float],
    efforts: Callable[[float, float, Array, Array], Array],
    own_torques: bool,
) -> dict[float, Array]:
    """Return the base's quaternion at each of `times` after the first. The efforts may jump at those.

    `origin` is the orbit's first position and velocity, and `start` Pinocchio's configuration and velocity.
    `efforts` is given the time, a time inside the present interval, and the joints' positions and velocities.
    """
    model = pinocchio.buildModelFromXML(urdf, pinocchio.JointModelFreeFlyer())
    model.gravity.setZero()
    data, mean_motion = model.createData(), np.sqrt(MU / np.linalg.norm(origin[0]) ** 3)
    inertias = [(each.mass, each.lever.copy(), each.inertia.copy()) for each in model.inertias[1:]]
    masses, levers, tensors = map(np.array, zip(*inertias, strict=True))

    def gravity(time: float, q: Array) -> list[pinocchio.Force]:
        """On each link, in its joint's frame."""
        pinocchio.forwardKinematics(model, data, q)
        poses = np.array([pose.homogeneous for pose in data.oMi[1:]])
        rotations, phase = poses[:, :3, :3], mean_motion * time
        r = origin[0] * np.cos(phase) + origin[1] / mean_motion * np.sin(phase)
        centers = r + poses[:, :3, 3] + np.einsum("kij,kj->ki", rotations, levers)
        distances = np.linalg.norm(centers, axis=1, keepdims=True)
        tides = MU * (r / np.linalg.norm(r) ** 3 - centers / distances**3)
        forces, own = (
            masses[:, None] * np.einsum("kji,kj->ki", rotations, tides),
            np.einsum("kji,kj->ki", rotations, centers),
        )
        torques = np.cross(levers, forces)
        if own_torques:
            torques += 3 * MU / distances**5 * np.cross(own, np.einsum("kij,kj->ki", tensors, own))
        return [pinocchio.Force.Zero(), *map(pinocchio.Force, forces, torques)]

    def rate(time: float, state: Array, inside: float) -> Array:
        q, v = state[: model.nq].copy(), state[model.nq :]
        q[3:7] /= np.linalg.norm(q[3:7])
        force = np.concatenate([np.zeros(6), efforts(time, inside, q[7:], v[6:])])
        turn = np.append(q[6] * v[3:6] + np.cross(q[3:6], v[3:6]), -q[3:6] @ v[3:6]) / 2
        acceleration = pinocchio.aba(model, data, q, v, force, gravity(time, q))
        return np.concatenate([pinocchio.Quaternion(q[3:7]) * v[:3], turn, v[6:], acceleration])

    state, found = np.concatenate(start), {}
    for first, last in pairwise(times):
        flight = solve_ivp(rate, (first, last), state, "DOP853", rtol=1e-10, atol=1e-12, args=[(first + last) / 2])
        state = flight.y[:, -1]
        found[last] = state[3:7] / np.linalg.norm(state[3:7])
    return found
