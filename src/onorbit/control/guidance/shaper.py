"""Input shaping: a reference is the weighted sum of delayed copies of itself, whose vibrations cancel."""

import cmath
import math
from collections.abc import Sequence

import numpy as np

from onorbit.base.block import Block, Discrete, FloatRows
from onorbit.base.kernel import inlined
from onorbit.control.guidance.keys import MAX_SHAPED, ShaperType, ShapingKeys

DELAY, WEIGHT = range(2)  # the columns of `Shaper.impulses`
ORDERS = {"zv": 1, "zvd": 2}  # ZVD is ZV twice over


class Shaper(Block):
    count: Discrete[int] = 0  # with no impulses it leaves the reference alone
    mean_delay: Discrete[float] = 0.0
    impulses: Discrete[FloatRows]  # the last is the latest


def shaper_of(keys: ShapingKeys | None) -> Shaper:
    """For the frequencies that are given, if any."""
    shaper = Shaper(impulses=np.zeros((3**MAX_SHAPED, 2)))
    if keys and keys.frequency:
        poles = [pole_of(math.tau * frequency, keys.damping_ratio or 0.0) for frequency in keys.frequency]
        tune_shaper(shaper, keys.type, poles)
    return shaper


@inlined
def shaper_length(shaper: Shaper) -> float:
    return shaper.impulses[shaper.count - 1, DELAY] if shaper.count else 0.0


def pole_of(frequency: float, damping_ratio: float) -> complex:
    """`frequency` is undamped, in rad/s."""
    return frequency * complex(-damping_ratio, math.sqrt(1 - damping_ratio**2))


def tune_shaper(shaper: Shaper, kind: ShaperType, poles: Sequence[complex]) -> None:
    """A mode is cancelled by a second impulse half a period later, which is smaller by the decay in between."""
    delays, weights, order = np.zeros(1), np.ones(1), ORDERS[kind]
    for pole in poles:
        half_period, steps = math.pi / pole.imag, np.arange(order + 1)
        decay = math.exp(pole.real * half_period)
        own = np.array([math.comb(order, step) for step in steps]) * decay**steps / (1 + decay) ** order
        delays, weights = np.add.outer(delays, half_period * steps).ravel(), np.outer(weights, own).ravel()
    shaper.count, shaper.mean_delay = len(delays) if poles else 0, float(delays @ weights)
    shaper.impulses[: len(delays)] = np.column_stack([delays, weights])


def residual(shaper: Shaper, pole: complex) -> float:
    """Return the vibration that it leaves of a mode, as a share of what the plain reference starts."""
    impulses = shaper.impulses[: shaper.count].tolist() or [[0.0, 1.0]]
    return abs(sum(weight * cmath.exp(pole * (impulses[-1][DELAY] - delay)) for delay, weight in impulses))
