"""What wheels and CMGs share: a link that stores momentum in rotors nutates, and the loop must follow that."""

import math

import mujoco
import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.kernel import inlined
from onorbit.base.vec import Vec, transposed_times
from onorbit.parts.mounts import Carriers
from onorbit.physics.engine import Engine
from onorbit.physics.joint_inertia import riders_held
from onorbit.physics.scene import Bodies, angular_velocity


def turning_jacobian(engine: Engine, body: int) -> Array:
    jacobian = np.zeros((3, engine.mechanism.model.nv))
    mujoco.mj_jacBody(engine.mechanism.model, engine.data, None, jacobian, body)
    return jacobian


def mobility(engine: Engine, jacobian: Array) -> Array:
    """Return J·M⁻¹·Jᵀ."""
    response = np.zeros_like(jacobian)
    if engine.mechanism.model.nv:
        mujoco.mj_solveM(engine.mechanism.model, engine.data, response, jacobian)
    return response @ jacobian.T


def nutations_of(carriers: Carriers, engine: Engine) -> Array:
    """Return each carrier's highest rate of nutation for a unit of stored momentum, in rad/s per N·m·s."""
    with riders_held(engine.mechanism, engine.data):
        mobilities = [mobility(engine, turning_jacobian(engine, body)) for body in carriers.bodies]
    return np.array([math.sqrt(abs(np.linalg.eigvalsh(each)[1:].prod())) for each in mobilities])


@inlined
def spin_in_link(bodies: Bodies, body: int) -> Vec:
    return transposed_times(bodies.rotation[body], angular_velocity(bodies, body))
