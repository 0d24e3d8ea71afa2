"""A second simulator that shares no code with onorbit: Pinocchio's dynamics under SciPy's DOP853."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
import pinocchio
from numpy.typing import NDArray
from scipy.integrate import solve_ivp

Array = NDArray[np.float64]
# (the time, a time inside the present interval, joint positions, joint velocities) -> joint efforts
Efforts = Callable[[float, float, Array, Array], Array]


def floating_model(urdf: str) -> pinocchio.Model:
    """Its joints must be revolute or prismatic."""
    model = pinocchio.buildModelFromXML(urdf, pinocchio.JointModelFreeFlyer())
    model.gravity.setZero()
    return model


def configuration_rate(q: Array, v: Array) -> Array:
    """Of a floating model, whose base's velocity is in the base's own axes."""
    turn = np.append(q[6] * v[3:6] + np.cross(q[3:6], v[3:6]), -q[3:6] @ v[3:6]) / 2
    return np.concatenate([pinocchio.Quaternion(q[3:7]) * v[:3], turn, v[6:]])


def fly(
    model: pinocchio.Model, position: Array, velocity: Array, times: Sequence[float], efforts: Efforts
) -> dict[float, Array]:
    """Return Pinocchio's configuration at each of `times` after the first. The efforts may jump at those."""
    data = model.createData()

    def rate(time: float, state: Array, inside: float) -> Array:
        q, v = state[: model.nq].copy(), state[model.nq :]
        q[3:7] /= np.linalg.norm(q[3:7])
        force = np.concatenate([np.zeros(6), efforts(time, inside, q[7:], v[6:])])
        return np.append(configuration_rate(q, v), pinocchio.aba(model, data, q, v, force))

    state, found = np.concatenate([position, velocity]), {}
    for start, stop in pairwise(times):
        flight = solve_ivp(rate, (start, stop), state, "DOP853", rtol=1e-10, atol=1e-12, args=[(start + stop) / 2])
        state = flight.y[:, -1]
        state[3:7] /= np.linalg.norm(state[3:7])
        found[stop] = state[: model.nq]
    return found
