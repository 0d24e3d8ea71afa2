"""The pull of spherical harmonics, by Pines's formulation, which has no singularity at the poles."""

import math

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.block import Block, FloatRows
from onorbit.base.kernel import fused, kernel
from onorbit.base.vec import Vec, dot, load, store

DEEPEST = 1.02  # the radius over the distance, beyond which the series would diverge inside the Earth


class Harmonics(Block):
    mu: float
    radius: float
    degree: int
    order: int
    terms: FloatRows  # by order and then by degree: two factors of the recursion, and C and S for three sums

    def __init__(self, mu: float, radius: float, coefficients: Array) -> None:
        """`coefficients` are the fully normalised C and S, as (degree + 1, order + 1, 2)."""
        degree, order = len(coefficients) - 1, coefficients.shape[1] - 1
        m, n = np.nonzero(np.triu(np.ones((order + 2, degree + 1))))
        padded = np.pad(coefficients, ((0, 0), (0, 2), (0, 0)))
        with np.errstate(divide="ignore", invalid="ignore"):
            sectoral = np.where(m > 0, np.sqrt((2 * n + 1) / (2 * n) * (1 + (n == 1))), 1.0)
            first = np.where(n > m, np.sqrt((2 * n - 1) * (2 * n + 1) / ((n - m) * (n + m))), sectoral)
            second = np.sqrt((2 * n + 1) * (n + m - 1) * (n - m - 1) / ((2 * n - 3) * (n + m) * (n - m)))
        # The slope of one order's function is the next order's, times this.
        slope = np.sqrt((n - m + 1) * (n + m) / (1 + (m == 1)))[:, None] * padded[n, m - 1]
        # A row has the factors that lead to the next, which at an order's end is the next order's first.
        leading = np.roll(np.column_stack([first, np.where(n > m + 1, second, 0.0)]), -1, axis=0)
        terms = np.column_stack([leading, padded[n, m], (n + 1)[:, None] * padded[n, m], slope])
        super().__init__(mu=mu, radius=radius, degree=degree, order=order, terms=np.ascontiguousarray(terms))

    def accelerations(self, positions: Array) -> Array:
        """At positions (n, 3) in the Earth's own axes."""
        found = np.array(positions, float, order="C")
        _pull_on_each(self, found)
        return found


@fused
def harmonic_pull(field: Harmonics, position: Vec) -> Vec:
    squared = dot(position, position)
    up, terms = position / math.sqrt(squared), field.terms
    ratio = min(field.radius / math.sqrt(squared), DEEPEST)
    once, twice, sectoral, row = up.z * ratio, ratio * ratio, 1.0, 0
    real, imaginary, last_real, last_imaginary = 1.0, 0.0, 0.0, 0.0  # (x + iy)ᵐ of `up`, and the power before
    total, outward = Vec(0, 0, 0), 0.0
    for m in range(min(field.order + 1, field.degree) + 1):
        value, earlier = sectoral, 0.0
        c = s = radial_c = radial_s = slope_c = slope_s = 0.0
        for at in range(np.uint64(row), np.uint64(row + field.degree + 1 - m)):
            c, s = c + value * terms[at, 2], s + value * terms[at, 3]
            radial_c, radial_s = radial_c + value * terms[at, 4], radial_s + value * terms[at, 5]
            slope_c, slope_s = slope_c + value * terms[at, 6], slope_s + value * terms[at, 7]
            value, earlier = terms[at, 0] * once * value - terms[at, 1] * twice * earlier, value
        row += field.degree + 1 - m
        sectoral *= ratio * terms[row - 1, 0]
        total += Vec(
            m * (c * last_real + s * last_imaginary),
            m * (s * last_real - c * last_imaginary),
            slope_c * last_real + slope_s * last_imaginary,
        )
        outward -= radial_c * real + radial_s * imaginary
        last_real, last_imaginary = real, imaginary
        real, imaginary = up.x * real - up.y * imaginary, up.x * imaginary + up.y * real
    return field.mu / squared * (total + (outward - dot(up, total)) * up)


@kernel
def _pull_on_each(field: Harmonics, rows: FloatRows) -> None:
    for row in rows:
        store(row, 0, harmonic_pull(field, load(row, 0)))
