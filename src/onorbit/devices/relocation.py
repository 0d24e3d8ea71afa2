"""Moves a model at once and as one rigid body, with all that is joined to it."""

from dataclasses import dataclass

import mujoco
import numpy as np
from numpy.typing import NDArray

from onorbit.base.arrays import Array
from onorbit.base.pose import Pose, as_unit_quaternion, as_vector
from onorbit.physics.engine import Engine


@dataclass(frozen=True)
class Twist:
    """The motion of a rigid frame, in world."""

    point: Array
    velocity: Array
    spin: Array

    def velocity_at(self, point: Array) -> Array:
        return self.velocity + np.cross(self.spin, point - self.point)


class RigidGroup:
    """A model, and whatever joints, mounts or latches tie to it now.

    A base is a body that hangs from the world or from lvlh.
    """

    def __init__(self, engine: Engine, model_index: int) -> None:
        self._engine = engine
        model, mechanism = engine.mechanism.model, engine.mechanism
        is_ground = mechanism.body_links < 0
        base_of = np.arange(model.nbody)
        for body, parent in enumerate(model.body_parentid):
            if not is_ground[parent]:
                base_of[body] = base_of[parent]
        bases = {base_of[link.body] for link in mechanism.links.values() if link.model == model_index}
        welds = np.flatnonzero((model.eq_type == mujoco.mjtEq.mjEQ_WELD) & engine.ties)
        ends = {weld: (model.eq_obj1id[weld], model.eq_obj2id[weld]) for weld in welds}
        ties = [{base_of[body] for body in pair if not is_ground[body]} for pair in ends.values()]
        while reached := [tie for tie in ties if tie & bases and tie - bases]:
            bases.update(*reached)
        free = set(model.jnt_bodyid[model.jnt_type == mujoco.mjtJoint.mjJNT_FREE])
        self._free_bases, self._tied_bases = sorted(bases & free), sorted(bases - free)
        self._ground_welds = [weld for weld, (near, far) in ends.items() if is_ground[near] and base_of[far] in bases]

    @property
    def flies_free(self) -> bool:
        return not self._tied_bases

    @property
    def is_welded_to_ground(self) -> bool:
        return bool(self._ground_welds)

    def move(self, shift: Pose, before: Twist, after: Twist) -> None:
        """Take every pose in world to `shift @ pose`. The bodies move against `after` as they did against `before`."""
        model = self._engine.mechanism.model
        for body in self._free_bases:
            self._move_free(model.body_jntadr[body], shift, before, after)
        for body in self._tied_bases:
            self._move_on(model.body_parentid[body], shift, model.body_pos[body], model.body_quat[body])
        for weld in self._ground_welds:
            self._move_on(model.eq_obj1id[weld], shift, model.eq_data[weld, 3:6], model.eq_data[weld, 6:10])
        self._engine.moved()

    def _move_on(self, ground: int, shift: Pose, position: Array, quaternion: Array) -> None:
        bodies = self._engine.scene.bodies
        holder = _read(bodies.position[ground], bodies.quaternion[ground])
        _write(holder.inverse() @ shift @ holder @ _read(position, quaternion), position, quaternion)

    def _move_free(self, joint: int, shift: Pose, before: Twist, after: Twist) -> None:
        model, state = self._engine.mechanism.model, self._engine.scene.state
        at, dof = model.jnt_qposadr[joint], model.nq + model.jnt_dofadr[joint]
        position, quaternion = state[at : at + 3], state[at + 3 : at + 7]
        velocity, own_spin = state[dof : dof + 3], state[dof + 3 : dof + 6]  # the spin is in the body's axes
        old = _read(position, quaternion)
        relative_velocity = velocity - before.velocity_at(position)
        _write(shift @ old, position, quaternion)
        velocity[:] = shift.rotation @ relative_velocity + after.velocity_at(position)
        own_spin += (shift @ old).rotation.T @ after.spin - old.rotation.T @ before.spin


def is_in_loop(model: mujoco.MjModel, dof: int, is_active: NDArray[np.bool_]) -> bool:
    """Whether moving a joint alone would strain one of the equalities that are active."""

    def carries(body: int) -> bool:
        while body and body != model.dof_bodyid[dof]:
            body = model.body_parentid[body]
        return bool(body)

    welds = np.flatnonzero(is_active & (model.eq_type != mujoco.mjtEq.mjEQ_JOINT))
    return any(carries(model.eq_obj1id[weld]) != carries(model.eq_obj2id[weld]) for weld in welds)


def _read(position: Array, quaternion_wxyz: Array) -> Pose:
    return Pose(as_vector(position), as_unit_quaternion(np.roll(quaternion_wxyz, -1)))


def _write(pose: Pose, position: Array, quaternion_wxyz: Array) -> None:
    position[:], quaternion_wxyz[:] = pose.position, np.roll(pose.orientation, 1)
