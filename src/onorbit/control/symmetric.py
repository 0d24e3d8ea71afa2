"""Symmetric 3 × 3 matrices in compiled code, such as an inertia or the A·Aᵀ of some actuators. Each is nine numbers."""

import math

from onorbit.base.block import Floats
from onorbit.base.kernel import routine
from onorbit.base.vec import Vec, accumulate, cross, dot, load, times

RIDGE = 1e-6  # of the trace: it lets actuators that do not span space give what they can


@routine
def add_outer_product(symmetric: Floats, column: Vec) -> None:
    accumulate(symmetric, 0, column.x * column)
    accumulate(symmetric, 3, column.y * column)
    accumulate(symmetric, 6, column.z * column)


@routine
def solve_symmetric(symmetric: Floats, vector: Vec) -> Vec:
    """Return symmetric⁻¹ · vector, by Cramer's rule."""
    x, y, z = load(symmetric, 0), load(symmetric, 3), load(symmetric, 6)
    return Vec(dot(cross(y, z), vector), dot(cross(z, x), vector), dot(cross(x, y), vector)) / dot(x, cross(y, z))


@routine
def solve_with_ridge(symmetric: Floats, trace: float, vector: Vec) -> Vec:
    """As `solve_symmetric`, for a matrix that may be singular. It adds to the matrix's diagonal."""
    for index in range(3):
        symmetric[4 * index] += RIDGE * trace if trace > 0.0 else 1.0
    return solve_symmetric(symmetric, vector)


@routine
def least_eigenvalue(symmetric: Floats) -> float:
    """By the trigonometric solution of the cubic."""
    mean = (symmetric[0] + symmetric[4] + symmetric[8]) / 3.0
    x, y, z = Vec(1, 0, 0), Vec(0, 1, 0), Vec(0, 0, 1)
    x, y, z = times(symmetric, x) - mean * x, times(symmetric, y) - mean * y, times(symmetric, z) - mean * z
    spread = math.sqrt((dot(x, x) + dot(y, y) + dot(z, z)) / 6.0)
    cosine = min(max(dot(x, cross(y, z)) / (2.0 * spread**3), -1.0), 1.0) if spread > 1e-9 * mean else 0.0
    return mean + 2.0 * spread * math.cos((math.acos(cosine) + math.tau) / 3.0)
