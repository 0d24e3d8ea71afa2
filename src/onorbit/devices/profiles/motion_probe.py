"""Measures the pose, velocity and acceleration of one frame against another, inside the step loop."""

import numpy as np

from onorbit.base.block import Block, FloatRows, Floats, Ints
from onorbit.base.kernel import Callback, clear, inlined, routine
from onorbit.base.vec import Vec, cross, load, quaternion_product, store, times, turn
from onorbit.physics.probe import Probe, next_row
from onorbit.physics.scene import Scene, angular_velocity, point_velocity
from onorbit.physics.timetable import (
    ORBIT_ANGULAR_VELOCITY,
    ORBIT_ORIENTATION,
    ORBIT_POSITION,
    ORBIT_VELOCITY,
    Timetable,
    slope,
    value,
    vector,
)

LVLH, ECI = -1, -2  # in place of a body

# Where each part of a row starts.
POSITION, ORIENTATION, REAL_PART, VELOCITY, SPIN, ACCELERATION, SPIN_RATE = 0, 3, 6, 7, 10, 13, 16
WIDTH = 19


class End(Block):
    body: int
    pose: Floats  # in the body's frame: position, then x, y, z, w
    dofs: Ints  # all that move the body
    motion: Floats  # scratch: a row, in world


class MotionProbe(Probe):
    source: End
    target: End
    is_relative: bool  # if not, the target counts as standing still in world
    motion_rates: FloatRows = np.empty((0, 6))  # the time derivative of `dofs.motion`

    @property
    def measure(self) -> Callback:
        return _measure


@Callback
def _measure(scene: Scene, probe: MotionProbe) -> None:
    _follow(scene, probe.source, probe.motion_rates)
    _follow(scene, probe.target, probe.motion_rates)
    source, target, row = probe.source.motion, probe.target.motion, probe.rows[next_row(scene, probe)]
    arm = load(source, POSITION) - load(target, POSITION)
    velocity, spin = load(source, VELOCITY), load(source, SPIN)
    acceleration, spin_rate = load(source, ACCELERATION), load(source, SPIN_RATE)
    if probe.is_relative:
        w, w_rate = load(target, SPIN), load(target, SPIN_RATE)
        velocity -= load(target, VELOCITY) + cross(w, arm)
        acceleration -= load(target, ACCELERATION) + cross(w_rate, arm) + cross(w, cross(w, arm) + 2.0 * velocity)
        spin -= w
        spin_rate -= w_rate + cross(w, spin)
    back, real = -load(target, ORIENTATION), target[REAL_PART]
    imaginary, row[REAL_PART] = quaternion_product(back, real, load(source, ORIENTATION), source[REAL_PART])
    store(row, ORIENTATION, imaginary)
    store(row, POSITION, turn(back, real, arm))
    store(row, VELOCITY, turn(back, real, velocity))
    store(row, SPIN, turn(back, real, spin))
    store(row, ACCELERATION, turn(back, real, acceleration))
    store(row, SPIN_RATE, turn(back, real, spin_rate))


@routine
def _follow(scene: Scene, end: End, motion_rates: FloatRows) -> None:
    table, motion = scene.timetable, end.motion
    clear(motion)
    if end.body == LVLH:
        store(motion, ORIENTATION, vector(table, ORBIT_ORIENTATION))
        motion[REAL_PART] = value(table, ORBIT_ORIENTATION + 3)
        store(motion, SPIN, vector(table, ORBIT_ANGULAR_VELOCITY))
        store(motion, SPIN_RATE, _slopes(table, ORBIT_ANGULAR_VELOCITY))
    elif end.body == ECI:
        motion[REAL_PART] = 1.0
        store(motion, POSITION, -vector(table, ORBIT_POSITION))
        store(motion, VELOCITY, -vector(table, ORBIT_VELOCITY))
        store(motion, ACCELERATION, -_slopes(table, ORBIT_VELOCITY))
    else:
        _follow_body(scene, end, motion_rates)


@inlined
def _slopes(table: Timetable, channel: int) -> Vec:
    return Vec(slope(table, channel), slope(table, channel + 1), slope(table, channel + 2))


@inlined
def _follow_body(scene: Scene, end: End, motion_rates: FloatRows) -> None:
    bodies, dofs, body, motion = scene.bodies, scene.dofs, end.body, end.motion
    position = load(bodies.position[body], 0) + times(bodies.rotation[body], load(end.pose, POSITION))
    own = bodies.quaternion[body]
    imaginary, real = quaternion_product(load(own, 1), own[0], load(end.pose, ORIENTATION), end.pose[REAL_PART])
    velocity, spin = point_velocity(bodies, body, position), angular_velocity(bodies, body)
    # The spatial acceleration, which MuJoCo takes at the centre of the body's tree.
    angular, linear = Vec(0, 0, 0), Vec(0, 0, 0)
    for dof in end.dofs:
        speed, rate = dofs.velocity[dof], dofs.acceleration[dof]
        angular += speed * load(motion_rates[dof], 0) + rate * load(dofs.motion[dof], 0)
        linear += speed * load(motion_rates[dof], 3) + rate * load(dofs.motion[dof], 3)
    arm = position - load(bodies.subtree_center[bodies.root[body]], 0)
    store(motion, POSITION, position)
    store(motion, ORIENTATION, imaginary)
    motion[REAL_PART] = real
    store(motion, VELOCITY, velocity)
    store(motion, SPIN, spin)
    store(motion, ACCELERATION, linear + cross(angular, arm) + cross(spin, velocity))
    store(motion, SPIN_RATE, angular)
