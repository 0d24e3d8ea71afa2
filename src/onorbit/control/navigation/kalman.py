"""The covariance of an error-state Kalman filter, in compiled code."""

import numpy as np

from onorbit.base.block import Block, Discrete, FloatRows, Floats
from onorbit.base.kernel import clear, copy, inlined, routine
from onorbit.base.vec import Vec
from onorbit.devices.dynamics.cholesky import back_substitute, factor

MOST_MEASURED = 6
GATE = 50.0  # a squared residual, in variances: a χ² of six numbers exceeds it 5 times in 10⁹
MOST_REJECTIONS = 10  # in a row, after which a filter starts again from the next measurement


class Kalman(Block):
    covariance: Discrete[FloatRows]
    rejections: Discrete[int] = 0  # in a row
    # Scratch, from here on.
    transition: FloatRows
    product: FloatRows
    sensitivity: FloatRows  # H
    noise: FloatRows  # R
    residual: Floats
    spread: FloatRows  # of the residual
    gain: FloatRows
    weighted: Floats
    correction: Floats


def make_kalman(size: int) -> Kalman:
    most = MOST_MEASURED
    return Kalman(
        covariance=np.zeros((size, size)),
        transition=np.zeros((size, size)),
        product=np.zeros((max(size, 12), max(size, 12))),
        sensitivity=np.zeros((most, size)),
        noise=np.zeros((most, most)),
        residual=np.zeros(most),
        spread=np.zeros((most, most)),
        gain=np.zeros((size, most)),
        weighted=np.zeros(most),
        correction=np.zeros(size),
    )


@inlined
def set_column(matrix: FloatRows, row: int, column: int, vector: Vec) -> None:
    matrix[row, column], matrix[row + 1, column], matrix[row + 2, column] = vector.x, vector.y, vector.z


@routine
def set_identity(matrix: FloatRows) -> None:
    clear(matrix)
    for row in range(len(matrix)):
        matrix[row, row] = 1.0


@routine
def multiply(left: FloatRows, right: FloatRows, product: FloatRows) -> None:
    for row in range(len(left)):
        clear(product[row])
        for inner in range(len(right)):
            entry = left[row, inner]
            if entry != 0.0:
                for column in range(right.shape[1]):
                    product[row, column] += entry * right[inner, column]


@routine
def transform(matrix: FloatRows, covariance: FloatRows, scratch: FloatRows, result: FloatRows, adds: bool) -> None:
    """Set `result` to A·P·Aᵀ, or add that to it. It may be P itself."""
    multiply(matrix, covariance, scratch)
    for row in range(len(matrix)):
        for column in range(row + 1):
            total = result[row, column] if adds else 0.0
            for inner in range(len(covariance)):
                total += scratch[row, inner] * matrix[column, inner]
            result[row, column] = result[column, row] = total


@routine
def update(kalman: Kalman, count: int) -> float:
    """Weigh the first `count` of `residual`. Return its square in variances. Within the gate, fill `correction`."""
    covariance, sensitivity, gain, spread = kalman.covariance, kalman.sensitivity, kalman.gain, kalman.spread
    for row in range(MOST_MEASURED):
        copy(kalman.noise[row], spread[row])
    transform(sensitivity, covariance, kalman.product, spread, True)
    factor(spread, count, spread)
    copy(kalman.residual, kalman.weighted)
    back_substitute(spread, count, kalman.weighted)
    square = 0.0
    for row in range(count):
        square += kalman.residual[row] * kalman.weighted[row]
    clear(kalman.correction)
    kalman.rejections = 0 if square <= GATE else kalman.rejections + 1
    if kalman.rejections:
        return square
    clear(gain)
    for state in range(len(covariance)):
        for row in range(count):
            gain[state, row] = kalman.product[row, state]
            kalman.correction[state] += gain[state, row] * kalman.weighted[row]
        back_substitute(spread, count, gain[state])
    # Joseph's form stays positive when a first fix takes the variance down by many orders.
    multiply(gain, sensitivity, kalman.transition)
    for state in range(len(covariance)):
        kalman.transition[state, state] -= 1.0
    transform(kalman.transition, covariance, kalman.product, covariance, False)
    transform(gain, kalman.noise, kalman.product, covariance, True)
    return square
