"""Turns the carriers of held models with the lvlh frame, so that their moving parts feel its rotation."""

from collections.abc import Sequence

import numpy as np

from onorbit.base.block import Floats, IntRows
from onorbit.base.kernel import Callback, inlined
from onorbit.base.vec import Vec, load, quaternion_product, store, turn
from onorbit.physics.hooks import Component, Hook
from onorbit.physics.mechanism import Mechanism
from onorbit.physics.scene import PLACE, STAGE, Scene
from onorbit.physics.timetable import ORBIT_ANGULAR_VELOCITY, ORBIT_ORIENTATION, slope, value, vector


class LvlhHold(Component):
    carriers: IntRows  # (position index, first dof) of each one's ball joint
    first_orientation: Floats  # lvlh's at time 0, where the balls are at zero; w, x, y, z
    inertia: float

    def hooks(self) -> Sequence[Hook]:
        return [Hook(PLACE, _turn_carriers), Hook(STAGE, _accelerate_carriers)]


def hold_on_lvlh(mechanism: Mechanism) -> LvlhHold:
    model, joints = mechanism.model, list(mechanism.carrier_joints)
    return LvlhHold(
        carriers=np.column_stack([model.jnt_qposadr[joints], model.jnt_dofadr[joints]]).astype(np.int64),
        first_orientation=model.body_quat[model.jnt_bodyid[joints[0]]].copy(),
        inertia=model.dof_armature[model.jnt_dofadr[joints[0]]],
    )


@inlined
def _in_lvlh_axes(scene: Scene, vector_world: Vec) -> Vec:
    table = scene.timetable
    return turn(-vector(table, ORBIT_ORIENTATION), value(table, ORBIT_ORIENTATION + 3), vector_world)


@Callback
def _turn_carriers(scene: Scene, hold: LvlhHold) -> None:
    table, first = scene.timetable, hold.first_orientation
    now, now_real = vector(table, ORBIT_ORIENTATION), value(table, ORBIT_ORIENTATION + 3)
    imaginary, real = quaternion_product(-load(first, 1), first[0], now, now_real)
    spin = _in_lvlh_axes(scene, vector(table, ORBIT_ANGULAR_VELOCITY))
    for row in range(len(hold.carriers)):
        at, dof = hold.carriers[row, 0], hold.carriers[row, 1]
        scene.state[at] = real
        store(scene.state, at + 1, imaginary)
        store(scene.state, scene.dofs.position.size + dof, spin)


@Callback
def _accelerate_carriers(scene: Scene, hold: LvlhHold) -> None:
    table, channel = scene.timetable, ORBIT_ANGULAR_VELOCITY
    spin_rate = Vec(slope(table, channel), slope(table, channel + 1), slope(table, channel + 2))
    for row in range(len(hold.carriers)):
        store(scene.dofs.force, hold.carriers[row, 1], hold.inertia * _in_lvlh_axes(scene, spin_rate))
