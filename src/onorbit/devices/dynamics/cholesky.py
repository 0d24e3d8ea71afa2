"""Solves small symmetric positive definite systems in compiled code."""

import math

from onorbit.base.block import FloatRows, Floats
from onorbit.base.kernel import routine

TINY = 1e-300  # keeps a pivot that rounding has made negative from spreading NaN


@routine
def factor(matrix: FloatRows, size: int, lower: FloatRows) -> None:
    """Factor the leading block of `matrix` as L·Lᵀ. The two arrays may be one."""
    for row in range(size):
        for column in range(row + 1):
            total = matrix[row, column]
            for inner in range(column):
                total -= lower[row, inner] * lower[column, inner]
            lower[row, column] = math.sqrt(max(total, TINY)) if row == column else total / lower[column, column]


@routine
def back_substitute(lower: FloatRows, size: int, vector: Floats) -> None:
    """Replace the vector by the solution."""
    for row in range(size):
        for column in range(row):
            vector[row] -= lower[row, column] * vector[column]
        vector[row] /= lower[row, row]
    for row in range(size - 1, -1, -1):
        for below in range(row + 1, size):
            vector[row] -= lower[below, row] * vector[below]
        vector[row] /= lower[row, row]
