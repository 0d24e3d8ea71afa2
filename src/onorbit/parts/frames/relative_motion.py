"""Measures the pose, velocity and acceleration of one frame against another, inside the step loop."""

from onorbit.base.kernel import Callback, clear, routine
from onorbit.base.vec import cross, load, quaternion_product, store, turn
from onorbit.parts.frames.own_frames import is_own_frame, own_frame_accelerations, write_own_frame
from onorbit.parts.frames.point_motion import (
    ACCELERATION,
    ORIENTATION,
    POSITION,
    REAL_PART,
    SPIN,
    SPIN_RATE,
    VELOCITY,
    Point,
    follow,
)
from onorbit.physics.probe import Probe, next_row
from onorbit.physics.scene import Scene
from onorbit.physics.timetable import (
    ORBIT_ANGULAR_VELOCITY,
    ORBIT_ORIENTATION,
    ORBIT_POSITION,
    ORBIT_VELOCITY,
    slopes,
    value,
    vector,
)

LVLH, ECI = -1, -2  # in place of a body


class RelativeMotionProbe(Probe):
    source: Point
    target: Point
    is_relative: bool  # if not, the target counts as standing still in world

    @property
    def measure(self) -> Callback:
        return _measure


@Callback
def _measure(scene: Scene, probe: RelativeMotionProbe) -> None:
    follow_end(scene, probe.source)
    follow_end(scene, probe.target)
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
def follow_end(scene: Scene, end: Point) -> None:
    table, motion = scene.timetable, end.motion
    clear(motion)
    if end.body == LVLH:
        store(motion, ORIENTATION, vector(table, ORBIT_ORIENTATION))
        motion[REAL_PART] = value(table, ORBIT_ORIENTATION + 3)
        store(motion, SPIN, vector(table, ORBIT_ANGULAR_VELOCITY))
        store(motion, SPIN_RATE, slopes(table, ORBIT_ANGULAR_VELOCITY))
    elif end.body == ECI:
        motion[REAL_PART] = 1.0
        store(motion, POSITION, -vector(table, ORBIT_POSITION))
        store(motion, VELOCITY, -vector(table, ORBIT_VELOCITY))
        store(motion, ACCELERATION, -slopes(table, ORBIT_VELOCITY))
    elif is_own_frame(end.body):
        write_own_frame(scene, end.body, motion)
        acceleration, spin_rate = own_frame_accelerations(scene, end.body, motion)
        store(motion, ACCELERATION, acceleration)
        store(motion, SPIN_RATE, spin_rate)
    else:
        follow(scene, end)
