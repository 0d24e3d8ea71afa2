"""Measures the wrench that a body's joint carries.

MuJoCo's inverse dynamics gives what the joint would carry if only contacts and loops acted. The loads of our hooks
are unknown to it, so those on the bodies beyond the joint are taken off.
"""

import numpy as np
from numba import types

from onorbit.base.block import FloatRows, Floats, Ints
from onorbit.base.kernel import Callback, copy
from onorbit.base.vec import cross, load, store, times, transposed_times, turn
from onorbit.physics import mujoco_calls  # noqa: F401  (loads MuJoCo's symbols)
from onorbit.physics.brakes import is_jolted
from onorbit.physics.probe import Probe, next_row
from onorbit.physics.scene import Scene

_inverse_dynamics = types.ExternalFunction("mj_rnePostConstraint", types.void(types.int64, types.int64))


class JointLoadProbe(Probe):
    """A row is the force, then the torque about `point`, in the axes of `orientation`."""

    beyond: Ints  # the body that hangs from the joint, and then all that it carries
    sign: float  # 1 for the wrench on those bodies, −1 for that on the rest
    point_body: int
    point: Floats  # in that body
    axes_body: int
    orientation: Floats  # in that body
    interactions: FloatRows  # MuJoCo's: torque about the root's subtree centre, then force

    @property
    def measure(self) -> Callback:
        return _measure


def subtree(parents: np.ndarray, top: int) -> Ints:
    """MuJoCo numbers bodies depth first, so a subtree is a run of them."""
    others = np.flatnonzero(parents[top + 1 :] < top)
    return np.arange(top, top + 1 + others[0] if others.size else parents.size)


@Callback
def _measure(scene: Scene, probe: JointLoadProbe) -> None:
    row, bodies, top = probe.rows[next_row(scene, probe)], scene.bodies, probe.beyond[0]
    acceleration, spare = scene.dofs.acceleration, scene.dofs.spare
    copy(acceleration, spare)
    for dof in range(acceleration.size * is_jolted(scene)):
        acceleration[dof] += scene.dofs.jolt[0, dof]
    _inverse_dynamics(scene.model, scene.data)
    copy(spare[: acceleration.size], acceleration)
    point = load(bodies.position[probe.point_body], 0) + times(bodies.rotation[probe.point_body], load(probe.point, 0))
    force = load(probe.interactions[top], 3)
    torque = load(probe.interactions[top], 0) + cross(load(bodies.subtree_center[bodies.root[top]], 0) - point, force)
    for body in probe.beyond:
        for source in range(len(scene.wrenches)):
            applied = scene.wrenches[source, body]
            force -= load(applied, 0)
            torque -= load(applied, 3) + cross(load(bodies.center[body], 0) - point, load(applied, 0))
    axes, back, real = bodies.rotation[probe.axes_body], -load(probe.orientation, 0), probe.orientation[3]
    store(row, 0, probe.sign * turn(back, real, transposed_times(axes, force)))
    store(row, 3, probe.sign * turn(back, real, transposed_times(axes, torque)))
