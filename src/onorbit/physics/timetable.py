"""Functions of time alone, such as the orbit, turned into polynomials that the step loop can evaluate.

So an orbit source or an atmosphere is plain Python, and costs the loop the same whatever it computes.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from onorbit.base.block import Block, Floats, FloatTables
from onorbit.base.kernel import inlined, routine
from onorbit.base.vec import Vec
from onorbit.environment.sun import sun_position
from onorbit.orbit.reference import OrbitEnd, OrbitStates, ReferenceOrbit
from onorbit.physics.samples import MOTION_SIZE

# The first channels are lvlh's motion in eci, laid out as a motion row.
ORBIT_POSITION, ORBIT_ORIENTATION, ORBIT_VELOCITY, ORBIT_ANGULAR_VELOCITY = 0, 3, 7, 10

TERMS = 8
PIECE_SECONDS = 16.0  # with 8 terms, any Earth orbit is met to rounding error
ATTITUDE_TOLERANCE = 1e-9  # a piece is halved while its highest quaternion term is larger
MAX_HALVINGS = 8

_NODES = -np.cos(np.pi * (np.arange(TERMS) + 0.5) / TERMS)  # Chebyshev's: none on an edge, where a jump may be
_COEFFICIENTS_FROM_VALUES = np.linalg.inv(np.vander(_NODES, increasing=True))

Channels = Callable[[NDArray[np.float64], OrbitStates], NDArray[np.float64]]


class Timetable(Block):
    edges: Floats  # the times between pieces
    coefficients: FloatTables  # (piece, channel, power), in a variable that spans −1 to 1 over the piece
    piece: int = 0
    variable: float = 0.0
    sun_channel: int = -1  # of the Sun's position in eci, once something follows it


@routine
def seek(table: Timetable, time: float, piece_time: float) -> None:
    """Make `value` answer for `time`, from the piece that holds `piece_time`."""
    edges, piece = table.edges, table.piece
    while piece < edges.size - 2 and piece_time >= edges[piece + 1]:
        piece += 1
    while piece > 0 and piece_time < edges[piece]:
        piece -= 1
    table.piece = piece
    table.variable = 2.0 * (time - edges[piece]) / (edges[piece + 1] - edges[piece]) - 1.0


@inlined
def value(table: Timetable, channel: int) -> float:
    coefficients, total = table.coefficients[table.piece, channel], 0.0
    for power in range(TERMS - 1, -1, -1):
        total = total * table.variable + coefficients[power]
    return total


@inlined
def slope(table: Timetable, channel: int) -> float:
    """The time derivative of `value`."""
    coefficients, total = table.coefficients[table.piece, channel], 0.0
    for power in range(TERMS - 1, 0, -1):
        total = total * table.variable + power * coefficients[power]
    return 2.0 * total / (table.edges[table.piece + 1] - table.edges[table.piece])


@inlined
def vector(table: Timetable, channel: int) -> Vec:
    return Vec(value(table, channel), value(table, channel + 1), value(table, channel + 2))


@inlined
def slopes(table: Timetable, channel: int) -> Vec:
    return Vec(slope(table, channel), slope(table, channel + 1), slope(table, channel + 2))


class TimetableWriter:
    """Fits a stretch of time into `table`. Channels other than the orbit's may jump at `jumps`, and stop at `end`."""

    def __init__(self, orbit: ReferenceOrbit, jumps: ArrayLike = (), end: OrbitEnd | None = None) -> None:
        self.orbit, self._jumps, self._end = orbit, np.asarray(jumps, float), end
        self.table = Timetable(edges=np.array([0.0, 1.0]), coefficients=np.zeros((1, MOTION_SIZE, TERMS)))
        self._functions: list[Channels] = []
        self._firsts: dict[str | Channels, int] = {}
        self._channel_count = MOTION_SIZE
        self._is_fitted = False

    def add(self, width: int, function: Channels, shared_as: str | None = None) -> int:
        """Add `function(times, orbit states) -> (n, width)`, which must be smooth. Return its first channel."""
        if (key := shared_as or function) in self._firsts:
            return self._firsts[key]
        self._functions.append(function)
        self._firsts[key] = self._channel_count
        self._channel_count += width
        if self._is_fitted:
            self.table.coefficients = self._fit_pieces(self.table.edges)
        else:  # a part may look while it is being set up
            self.table.coefficients = np.zeros((1, self._channel_count, TERMS))
        return self._firsts[key]

    def end(self, start: float, stop: float) -> OrbitEnd | None:
        """Return when the orbit or another channel ends, if that is by `stop`."""
        if self._end and self._end.time <= stop:
            return self.orbit.end(start, max(start, self._end.time)) or self._end
        return self.orbit.end(start, stop)

    def follow_sun(self) -> int:
        """Return the channel of the Sun's position, which is added when it is first asked for."""
        if self.table.sun_channel < 0:
            epoch = self.orbit.epoch
            self.table.sun_channel = self.add(3, lambda times, _states: sun_position(epoch, times))
        return self.table.sun_channel

    def fit(self, start: float, stop: float) -> None:
        grid = np.linspace(start, stop, int(np.ceil((stop - start) / PIECE_SECONDS)) + 1)
        edges = np.union1d(grid, self.orbit.breakpoints(start, stop))
        edges = np.union1d(edges, self._jumps[(start < self._jumps) & (self._jumps < stop)])
        coefficients = self._fit_pieces(edges)
        for _ in range(MAX_HALVINGS):
            rough = np.abs(coefficients[:, ORBIT_ORIENTATION:ORBIT_VELOCITY, -1]).max(axis=1) > ATTITUDE_TOLERANCE
            if not rough.any():
                break
            edges = np.union1d(edges, (edges[:-1] + edges[1:])[rough] / 2)
            coefficients = self._fit_pieces(edges)
        self.table.edges, self.table.coefficients, self.table.piece = edges, coefficients, 0
        self._is_fitted = True

    def _fit_pieces(self, edges: NDArray[np.float64]) -> NDArray[np.float64]:
        times = (edges[:-1, None] + np.diff(edges)[:, None] * (_NODES + 1) / 2).ravel()
        orbit = self.orbit.states(times)
        columns = [orbit.position, _without_sign_flips(orbit.orientation), orbit.velocity, orbit.angular_velocity]
        columns += [function(times, orbit) for function in self._functions]
        values = np.column_stack(columns).reshape(-1, TERMS, self._channel_count).transpose(0, 2, 1)
        # Fitting differences keeps a constant exact and the rounding of a large value out of the higher terms.
        coefficients = np.einsum("pcn,tn->pct", values - values[..., :1], _COEFFICIENTS_FROM_VALUES, order="C")
        coefficients[..., 0] += values[..., 0]
        return coefficients


def _without_sign_flips(quaternions: NDArray[np.float64]) -> NDArray[np.float64]:
    flips = np.einsum("ij,ij->i", quaternions[1:], quaternions[:-1]) < 0
    return quaternions * np.cumprod(np.where(np.append(False, flips), -1.0, 1.0))[:, None]
