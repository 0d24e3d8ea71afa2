"""Turns vectors and orientations, for a whole batch of samples at once."""

import math

import numpy as np

from onorbit.base.arrays import Array
from onorbit.base.block import FloatRows
from onorbit.base.kernel import kernel
from onorbit.base.vec import load, norm, quaternion_product, store, turn


def in_own_axes(orientations: Array, vectors: Array) -> Array:
    """Return (n, 3) vectors in the axes of frames that have these (n, 4) orientations."""
    turned = np.array(vectors, order="C")
    _turn_back(np.array(orientations, order="C"), turned)
    return turned


def with_errors(orientations: Array, errors: Array) -> Array:
    """Return (n, 4) orientations, each turned by a rotation vector in its own axes."""
    turned = np.array(orientations, order="C")
    _turn_further(turned, np.array(errors, order="C"))
    return turned


@kernel
def _turn_back(orientations: FloatRows, vectors: FloatRows) -> None:
    for row in range(len(vectors)):
        store(vectors[row], 0, turn(-load(orientations[row], 0), orientations[row, 3], load(vectors[row], 0)))


@kernel
def _turn_further(orientations: FloatRows, turns: FloatRows) -> None:
    for row in range(len(turns)):
        own, angle = orientations[row], norm(load(turns[row], 0))
        if angle > 0:
            axis = math.sin(angle / 2) / angle * load(turns[row], 0)
            imaginary, own[3] = quaternion_product(load(own, 0), own[3], axis, math.cos(angle / 2))
            store(own, 0, imaginary)
