"""An orbit integrated from a state vector."""

from collections import OrderedDict
from collections.abc import Callable
from datetime import datetime

import numpy as np
from numpy.typing import ArrayLike, NDArray

from onorbit.base.errors import SimulationError
from onorbit.orbit.descent import impact
from onorbit.orbit.reference import Motion, OrbitEnd, ReferenceOrbit
from onorbit.orbit.time_scales import J2000

Field = Callable[[NDArray[np.float64]], NDArray[np.float64]]  # acceleration at positions (..., 3)

_LEG = 3600.0  # s
_LEGS_KEPT = 8
_LEGS_PER_CHECKPOINT = 24
_RELATIVE_TOLERANCE = 1e-13
_ABSOLUTE_TOLERANCE = np.repeat([1e-7, 1e-10], 3)  # m and m/s


class NumericalOrbit(ReferenceOrbit):
    """Falls through `field` from a position and velocity at time 0, by SciPy's DOP853.

    It is integrated in legs of an hour, each from the end of the last, so no answer depends on earlier questions.
    Only the latest legs are kept, and one state a day from which the others can be made again.
    """

    def __init__(self, position: ArrayLike, velocity: ArrayLike, field: Field, epoch: datetime = J2000) -> None:
        self.epoch, self._field = epoch, field
        self._checkpoints = {0: np.concatenate([position, velocity], dtype=float)}
        self._legs: OrderedDict[int, tuple[Field, NDArray[np.float64]]] = OrderedDict()  # interpolant and last state

    def motion(self, times: NDArray[np.float64]) -> Motion:
        if np.any(times < -1.0):
            raise SimulationError("a numerical orbit is not defined before time 0")
        legs = np.maximum(times // _LEG, 0).astype(int)
        states = np.empty((len(times), 6))
        for leg in np.unique(legs).tolist():
            states[legs == leg] = self._interpolant(leg)(times[legs == leg] - leg * _LEG).T
        return states[:, :3], states[:, 3:], self._field(states[:, :3])

    def end(self, start: float, stop: float) -> OrbitEnd | None:
        return impact(self, start, stop)

    def _interpolant(self, wanted: int) -> Field:
        if wanted not in self._legs:
            starts = self._checkpoints | {leg + 1: state for leg, (_, state) in self._legs.items()}
            first = max(leg for leg in starts if leg <= wanted)
            state = starts[first]
            for leg in range(first, wanted + 1):
                if leg % _LEGS_PER_CHECKPOINT == 0:
                    self._checkpoints[leg] = state
                self._legs[leg] = self._integrate(state)
                state = self._legs[leg][1]
                if len(self._legs) > _LEGS_KEPT:
                    self._legs.popitem(last=False)
        self._legs.move_to_end(wanted)
        return self._legs[wanted][0]

    def _integrate(self, state: NDArray[np.float64]) -> tuple[Field, NDArray[np.float64]]:
        from scipy.integrate import solve_ivp

        def rate(time: float, state: NDArray[np.float64]) -> NDArray[np.float64]:
            return np.concatenate([state[3:], self._field(state[:3])])

        tolerances = {"rtol": _RELATIVE_TOLERANCE, "atol": _ABSOLUTE_TOLERANCE}
        result = solve_ivp(rate, (0.0, _LEG), state, "DOP853", dense_output=True, first_step=30.0, **tolerances)
        if not result.success:
            raise SimulationError(f"the orbit cannot be integrated: {result.message}")
        return result.sol, result.y[:, -1].copy()
