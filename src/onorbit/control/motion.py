"""The pose and twist of a frame, as a value for compiled code, and the algebra of rotations that goes with it."""

import math
from typing import NamedTuple

from onorbit.base.block import Floats
from onorbit.base.kernel import inlined, routine
from onorbit.base.vec import (
    Vec,
    cross,
    dot,
    load,
    norm,
    quaternion_of,
    quaternion_product,
    rotation_vector,
    store,
    turn,
)

# Where each part starts in a stored motion. A pose is the first seven numbers.
POSITION, ORIENTATION, REAL_PART, VELOCITY, SPIN = 0, 3, 6, 7, 10
POSE_SIZE, MOTION_SIZE = 7, 13

SMALL_ANGLE = 1e-4  # rad: below it, the first term of a series is exact to rounding


class Motion(NamedTuple):
    """A frame as seen from its parent, in the parent's axes. Its quaternion is in two parts."""

    position: Vec
    imaginary: Vec
    real: float
    velocity: Vec
    spin: Vec


@inlined
def unit(axis: int) -> Vec:
    return Vec(1.0 if axis == 0 else 0.0, 1.0 if axis == 1 else 0.0, 1.0 if axis == 2 else 0.0)


@routine
def shortened(vector: Vec, length: float) -> Vec:
    """Return the vector, or its direction at this length if it is longer."""
    return vector if norm(vector) <= length else (length / norm(vector)) * vector


@inlined
def read_pose(row: Floats, at: int) -> Motion:
    still = Vec(0, 0, 0)
    return Motion(load(row, at + POSITION), load(row, at + ORIENTATION), row[at + REAL_PART], still, still)


@routine
def read_motion(row: Floats) -> Motion:
    return Motion(load(row, POSITION), load(row, ORIENTATION), row[REAL_PART], load(row, VELOCITY), load(row, SPIN))


@routine
def write_motion(row: Floats, motion: Motion) -> None:
    store(row, POSITION, motion.position)
    store(row, ORIENTATION, motion.imaginary)
    row[REAL_PART] = motion.real
    store(row, VELOCITY, motion.velocity)
    store(row, SPIN, motion.spin)


@routine
def rotate(motion: Motion, vector: Vec) -> Vec:
    """From the frame's axes into its parent's."""
    return turn(motion.imaginary, motion.real, vector)


@routine
def unrotate(motion: Motion, vector: Vec) -> Vec:
    return turn(-motion.imaginary, motion.real, vector)


@routine
def compose(parent: Motion, child: Motion) -> Motion:
    arm = rotate(parent, child.position)
    imaginary, real = quaternion_product(parent.imaginary, parent.real, child.imaginary, child.real)
    velocity = parent.velocity + cross(parent.spin, arm) + rotate(parent, child.velocity)
    return Motion(parent.position + arm, imaginary, real, velocity, parent.spin + rotate(parent, child.spin))


@routine
def seen_from(observer: Motion, motion: Motion) -> Motion:
    """Undo `compose`."""
    arm = motion.position - observer.position
    imaginary, real = quaternion_product(-observer.imaginary, observer.real, motion.imaginary, motion.real)
    velocity = unrotate(observer, motion.velocity - observer.velocity - cross(observer.spin, arm))
    return Motion(unrotate(observer, arm), imaginary, real, velocity, unrotate(observer, motion.spin - observer.spin))


@routine
def turned(motion: Motion, rotation: Vec) -> tuple[Vec, float]:
    """Return the quaternion after a further rotation vector, given in the parent's axes."""
    imaginary, real = quaternion_of(rotation)
    return quaternion_product(imaginary, real, motion.imaginary, motion.real)


@routine
def turned_by(rotation: Vec) -> Motion:
    """Return a frame at rest at its parent's origin, turned by a rotation vector."""
    zero = Vec(0, 0, 0)
    imaginary, real = turned(Motion(zero, zero, 1.0, zero, zero), rotation)
    return Motion(zero, imaginary, real, zero, zero)


@routine
def turn_onto(pointing: Vec, aim: Vec) -> Vec:
    """Return the shortest rotation vector that points a unit vector along another vector."""
    normal = cross(pointing, aim)
    angle = math.atan2(norm(normal), dot(pointing, aim))
    if norm(normal) <= 1e-12 * norm(aim):  # dead ahead or astern, where any normal will do
        normal = cross(pointing, unit(0 if abs(pointing.x) < 0.5 else 1))
    return (angle / norm(normal)) * normal


@routine
def turn_between(start: Motion, end: Motion) -> Vec:
    """Return the shortest rotation vector that turns `start` into `end`, in the parent's axes."""
    imaginary, real = quaternion_product(end.imaginary, end.real, -start.imaginary, start.real)
    return rotation_vector(imaginary, real)


@routine
def predicted(motion: Motion, acceleration: Vec, spin_rate: Vec, seconds: float) -> Motion:
    velocity, spin = motion.velocity + seconds * acceleration, motion.spin + seconds * spin_rate
    imaginary, real = turned(motion, (seconds / 2) * (motion.spin + spin))
    return Motion(motion.position + (seconds / 2) * (motion.velocity + velocity), imaginary, real, velocity, spin)


@routine
def spin_of(rotation: Vec, rate: Vec) -> Vec:
    """Return the angular velocity that a rotation vector's rate gives: the left Jacobian of SO(3)."""
    angle, first, second = norm(rotation), 1 / 2, 1 / 6
    if angle > SMALL_ANGLE:
        first, second = (1 - math.cos(angle)) / angle**2, (angle - math.sin(angle)) / angle**3
    return rate + first * cross(rotation, rate) + second * cross(rotation, cross(rotation, rate))


@routine
def rate_of(rotation: Vec, spin: Vec) -> Vec:
    """Undo `spin_of`."""
    angle, second = norm(rotation), 1 / 12
    if angle > SMALL_ANGLE:
        second = (1 - (angle / 2) / math.tan(angle / 2)) / dot(rotation, rotation)
    return spin - 0.5 * cross(rotation, spin) + second * cross(rotation, cross(rotation, spin))
