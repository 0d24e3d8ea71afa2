"""Notch filters in series, on what a base's feedback asks for.

Each is (s² + depth·width·ω·s + ω²) / (s² + width·ω·s + ω²), by a bilinear transform that keeps ω in its place.
"""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from onorbit.base.block import Block, Discrete, FloatRows, Floats, FloatTables
from onorbit.base.kernel import routine
from onorbit.base.vec import Vec, load, store
from onorbit.control.base.keys import MAX_NOTCHES

HIGHEST_NOTCH = 0.45  # of the controller's rate


class Notches(Block):
    count: Discrete[int] = 0
    phases: Discrete[Floats]  # their frequencies, in rad for each of the controller's ticks
    terms: Discrete[FloatRows]  # b₀, b₁, b₂, a₂, and a₁ equals b₁
    memory: Discrete[FloatTables]  # (notch, 2, linear and then angular)


def no_notches() -> Notches:
    return Notches(phases=np.zeros(MAX_NOTCHES), terms=np.zeros((MAX_NOTCHES, 4)), memory=np.zeros((MAX_NOTCHES, 2, 6)))


def tune_notches(notches: Notches, phases: Sequence[float], width: float, depth: float) -> None:
    notches.count, notches.phases[: len(phases)] = len(phases), phases
    for terms, phase in zip(notches.terms, phases, strict=False):
        spread = width * math.sin(phase) / 2
        terms[:] = np.array([1 + depth * spread, -2 * math.cos(phase), 1 - depth * spread, 1 - spread]) / (1 + spread)


def notch_response(notches: Notches, phases: Floats | float) -> NDArray[np.complex128]:
    back = np.exp(-1j * np.asarray(phases))
    response = np.ones_like(back)
    for b0, b1, b2, a2 in notches.terms[: notches.count]:
        response = response * (b0 + back * (b1 + back * b2)) / (1 + back * (b1 + back * a2))
    return response


@routine
def notched(notches: Notches, half: int, signal: Vec) -> Vec:
    """Call it once a tick for each half."""
    for index in range(notches.count):
        terms, first, second = notches.terms[index], notches.memory[index, 0], notches.memory[index, 1]
        passed = terms[0] * signal + load(first, half)
        store(first, half, terms[1] * (signal - passed) + load(second, half))
        store(second, half, terms[2] * signal - terms[3] * passed)
        signal = passed
    return signal
