"""Euler's equations of a client whose inertia is known only up to a factor.

The inertia is J = C·exp(S)·Cᵀ. C·Cᵀ is the assumed one, and the five numbers of S, which is symmetric and has no
trace, are estimated. So J stays positive, and S measures each moment's error as a share of itself.
"""

import math

from onorbit.base.block import FloatRows, Floats
from onorbit.base.kernel import routine
from onorbit.base.vec import Vec, cross, load, store, times, transposed_times
from onorbit.control import motion as m
from onorbit.control.symmetric import solve_symmetric

SHAPE_SIZE = 5
NUDGE = 1e-6  # for derivatives
_TERMS = 16  # of the exponential's series


@routine
def fill_inertias(factor: Floats, shape: Floats, inertias: FloatRows) -> None:
    """Row 0 is the inertia. Each further one has one of `shape` nudged."""
    for row in range(SHAPE_SIZE + 1):
        first = (shape[0] + NUDGE * (row == 1)) / math.sqrt(2)
        second = (shape[1] + NUDGE * (row == 2)) / math.sqrt(6)
        xy, xz, yz = shape[2] + NUDGE * (row == 3), shape[3] + NUDGE * (row == 4), shape[4] + NUDGE * (row == 5)
        x, y, z = Vec(first + second, xy, xz), Vec(xy, second - first, yz), Vec(xz, yz, -2 * second)
        for axis in range(3):
            total = term = transposed_times(factor, m.unit(axis))
            for power in range(1, _TERMS):
                term = (term.x * x + term.y * y + term.z * z) / power
                total += term
            store(inertias[row], 3 * axis, times(factor, total))


@routine
def spin_rate(inertia: Floats, spin: Vec, outward: Vec) -> Vec:
    """In the client's axes. `outward` leads from the Earth, and its squared length is 3μ/r³."""
    return solve_symmetric(inertia, cross(outward, times(inertia, outward)) - cross(spin, times(inertia, spin)))


@routine
def tumbled(inertia: Floats, attitude: m.Motion, spin: Vec, outward: Vec, span: float) -> tuple[m.Motion, Vec]:
    """Take a step of the fourth order. `outward` is in the client's axes at the middle of it."""
    first = spin_rate(inertia, spin, outward)
    second = spin_rate(inertia, spin + (span / 2) * first, outward)
    third = spin_rate(inertia, spin + (span / 2) * second, outward)
    fourth = spin_rate(inertia, spin + span * third, outward)
    after = spin + (span / 6) * (first + 2.0 * (second + third) + fourth)
    turn = span * spin + (span * span / 6) * (first + second + third) + (span * span / 12) * cross(spin, after)
    return m.compose(attitude, m.turned_by(turn)), after


@routine
def moment_ratios(inertia: Floats) -> Vec:
    return Vec(1.0, load(inertia, 3).y / inertia[0], load(inertia, 6).z / inertia[0])
