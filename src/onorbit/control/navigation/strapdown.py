"""How a craft has turned and been pushed of late, so that a measurement can be set against its own moment."""

import numpy as np

from onorbit.base.block import Block, Discrete, FloatRows, Floats
from onorbit.base.kernel import routine
from onorbit.base.vec import Vec, load, quaternion_product, store
from onorbit.control import motion as m
from onorbit.control.motion import Motion

ROWS = 1024
TIME = m.MOTION_SIZE


class Strapdown(Block):
    """A row is a motion and its time. The position and velocity are the integrals of the specific force in world
    axes, the spin is the mean since the row before, and the attitude lacks `correction`."""

    rows: Discrete[FloatRows]  # a ring
    count: Discrete[int] = 0
    correction: Discrete[Floats]  # a quaternion in world: all the turns that fixes have given
    is_aligned: Discrete[bool] = False
    covariance: Discrete[FloatRows]  # of the attitude, in world axes


def make_strapdown() -> Strapdown:
    rows = np.zeros((ROWS, TIME + 1))
    rows[0, m.REAL_PART] = 1.0
    return Strapdown(rows=rows, correction=np.array([0.0, 0.0, 0.0, 1.0]), covariance=np.zeros((3, 3)))


@routine
def last_time(strapdown: Strapdown) -> float:
    return float(strapdown.rows[strapdown.count % ROWS, TIME])


@routine
def append(strapdown: Strapdown, time: float, spin: Vec, gain: Vec, shift: Vec) -> None:
    """`spin` is in the craft's own axes. The velocity's `gain`, and the `shift` that comes of it, are in world's."""
    last, span = m.read_motion(strapdown.rows[strapdown.count % ROWS]), time - last_time(strapdown)
    spin = m.rotate(last, spin)
    imaginary, real = m.turned(last, span * spin)
    size = (imaginary.x**2 + imaginary.y**2 + imaginary.z**2 + real**2) ** 0.5
    position = last.position + span * last.velocity + shift
    strapdown.count += 1
    row = strapdown.rows[strapdown.count % ROWS]
    m.write_motion(row, Motion(position, imaginary / size, real / size, last.velocity + gain, spin))
    row[TIME] = time


@routine
def correct(strapdown: Strapdown, rotation: Vec) -> None:
    zero, correction = Vec(0, 0, 0), strapdown.correction
    imaginary, correction[3] = m.turned(Motion(zero, load(correction, 0), correction[3], zero, zero), rotation)
    store(correction, 0, imaginary)


@routine
def motion_at(strapdown: Strapdown, time: float) -> Motion:
    """Between rows and beyond them, the spin and the force are taken to be steady."""
    rows, index, zero = strapdown.rows, strapdown.count, Vec(0, 0, 0)
    while index > max(strapdown.count - ROWS + 2, 1) and rows[(index - 1) % ROWS, TIME] >= time:
        index -= 1
    later, earlier = rows[index % ROWS], rows[max(index - 1, 0) % ROWS]
    span = later[TIME] - earlier[TIME]
    force = (load(later, m.VELOCITY) - load(earlier, m.VELOCITY)) / span if span > 0.0 else zero
    own = m.predicted(m.read_motion(later), force, zero, time - later[TIME])
    turn = Motion(zero, load(strapdown.correction, 0), strapdown.correction[3], zero, zero)
    imaginary, real = quaternion_product(turn.imaginary, turn.real, own.imaginary, own.real)
    return Motion(own.position, imaginary, real, own.velocity, m.rotate(turn, own.spin))
