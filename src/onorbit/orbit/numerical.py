"""An orbit integrated from a state vector, by Picard's iteration on Chebyshev polynomials.

The times of a piece's nodes are known beforehand, so the field is asked for all of them at once.
"""

import math
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import ArrayLike

from onorbit.base.arrays import Array
from onorbit.base.errors import SimulationError
from onorbit.orbit.descent import impact
from onorbit.orbit.reference import Motion, OrbitEnd, ReferenceOrbit
from onorbit.orbit.time_scales import J2000


class Pull(Protocol):
    """The accelerations at one position for each of some times, in a large part and a costly one."""

    def main_terms(self, position: Array) -> Array: ...
    def fine_terms(self, position: Array) -> Array: ...


Field = Callable[[datetime, Array], Pull]

_LEG = 3600.0  # s
_LEGS_KEPT = 8
_LEGS_PER_CHECKPOINT = 24
_NODE_COUNT = 40
_ARC = 0.7  # rad of a circular orbit: the longest piece
_SHORTEST = 1e-3  # s
_MAX_PASSES = 25
_SETTLED = 1e-14  # of the distance: the last pass's change. The next would be a hundredth of it
_FINE_SETTLED = 1e-10  # of the distance: how far from where they were found the fine terms still hold
_SMOOTH = 1e-10  # of the acceleration: its last terms, which move the position by far less than rounding does

_NODES = -np.cos(np.pi * (np.arange(_NODE_COUNT) + 0.5) / _NODE_COUNT)
_FIT = np.linalg.inv(chebyshev.chebvander(_NODES, _NODE_COUNT - 1))
# From the accelerations at the nodes to the series of their second, first and zeroth integrals.
_SERIES = np.array([np.pad(chebyshev.chebint(_FIT, k, lbnd=-1), ((0, 2 - k), (0, 0))) for k in (2, 1, 0)])
_FALL = chebyshev.chebvander(_NODES, _NODE_COUNT + 1) @ _SERIES[0]


@dataclass(frozen=True)
class _Leg:
    edges: Array  # from its start
    series: Array  # (term, piece, 9): of the position, the velocity and the acceleration
    last: Array  # the position and velocity at its end


class NumericalOrbit(ReferenceOrbit):
    """Falls through `field` from a position and velocity at time 0.

    It is integrated in legs of an hour, each from the end of the last, so no answer depends on earlier questions.
    Only the latest legs are kept, and one state a day from which the others can be made again.
    """

    def __init__(self, position: ArrayLike, velocity: ArrayLike, field: Field, epoch: datetime = J2000) -> None:
        self.epoch, self._field = epoch, field
        self._checkpoints = {0: np.concatenate([position, velocity], dtype=float)}
        self._legs: OrderedDict[int, _Leg] = OrderedDict()

    def motion(self, times: Array) -> Motion:
        if np.any(times < -1.0):
            raise SimulationError("a numerical orbit is not defined before time 0")
        numbers, rows = np.maximum(times // _LEG, 0).astype(int), np.empty((len(times), 9))
        for number in np.unique(numbers).tolist():
            leg, own = self._leg(number), times[numbers == number] - number * _LEG
            piece = np.searchsorted(leg.edges[1:-1], own, side="right")
            along = 2 * (own - leg.edges[piece]) / np.diff(leg.edges)[piece] - 1
            later = last = np.zeros(9)
            for terms in leg.series[:0:-1]:  # Clenshaw's sum
                later, last = last, terms.take(piece, 0) + 2 * along[:, None] * last - later
            rows[numbers == number] = leg.series[0, piece] + (along[:, None] * last - later)
        return rows[:, :3], rows[:, 3:6], rows[:, 6:]

    def end(self, start: float, stop: float) -> OrbitEnd | None:
        return impact(self, start, stop)

    def _leg(self, wanted: int) -> _Leg:
        if wanted not in self._legs:
            starts = self._checkpoints | {number + 1: leg.last for number, leg in self._legs.items()}
            first = max(number for number in starts if number <= wanted)
            state = starts[first]
            for number in range(first, wanted + 1):
                if number % _LEGS_PER_CHECKPOINT == 0:
                    self._checkpoints[number] = state
                self._legs[number] = self._integrate(number * _LEG, state)
                state = self._legs[number].last
                if len(self._legs) > _LEGS_KEPT:
                    self._legs.popitem(last=False)
        self._legs.move_to_end(wanted)
        return self._legs[wanted]

    def _integrate(self, start: float, state: Array) -> _Leg:
        edges, pieces, share = [0.0], [], 1.0
        [pull] = self._field(self.epoch, np.array([start])).main_terms(state[None, :3])
        while (left := _LEG - edges[-1]) > 0:
            rate = math.sqrt(np.linalg.norm(pull) / np.linalg.norm(state[:3]))
            length = left / max(math.ceil(left * max(rate / _ARC, 1 / _LEG) / share), 1)
            if (found := self._piece(start + edges[-1], length, state, pull)) is None:
                if length < _SHORTEST:
                    raise SimulationError(f"the orbit cannot be integrated past {start + edges[-1]:.6g} s")
                share *= 0.6
                continue
            pieces.append(found)
            edges.append(_LEG if length == left else edges[-1] + length)
            (state, pull), share = np.split(found[::-1].sum(axis=0), [6]), min(1.05 * share, 1.0)
        return _Leg(np.array(edges), np.stack(pieces, axis=1), state)

    def _piece(self, start: float, length: float, state: Array, first_pull: Array) -> Array | None:
        """Return its series, unless it is too long for them."""
        half, lapses = length / 2, length / 2 * (_NODES + 1)
        field, straight = self._field(self.epoch, start + lapses), state[:3] + np.outer(lapses, state[3:])
        fall, size = np.outer(lapses**2 / 2, first_pull), np.linalg.norm(state[:3])
        fine, fine_fall, change = np.zeros_like(fall), np.full_like(fall, np.inf), math.inf
        for _ in range(_MAX_PASSES):
            drift = np.abs(fall - fine_fall).max() / size
            if drift > _FINE_SETTLED and change < min(1e-3 * drift, 1e-5):  # once the main terms have nearly settled
                fine, fine_fall, drift = field.fine_terms(straight + fall), fall, 0.0
            pulls = field.main_terms(straight + fall) + fine
            earlier, fall = fall, half**2 * (_FALL @ pulls)
            if (change := np.abs(fall - earlier).max() / size) <= _SETTLED and drift <= _FINE_SETTLED:
                break
        else:
            return None
        position, velocity, acceleration = _SERIES @ pulls * np.array([half**2, half, 1.0])[:, None, None]
        if np.abs(acceleration[-5:]).max() > _SMOOTH * np.abs(pulls).max():
            return None
        position[:2] += state[:3] + half * state[3:], half * state[3:]
        velocity[0] += state[3:]
        return np.hstack([position, velocity, acceleration])
