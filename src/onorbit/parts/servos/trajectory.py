"""Timed commands for the servos, as piecewise polynomials that the step loop evaluates at every stage."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from onorbit.base.block import Discrete, FloatRows, Floats, IntRows, take_arrays
from onorbit.base.kernel import Callback
from onorbit.base.quintic import upper_terms
from onorbit.base.stateful import Saved, Stateful, saved
from onorbit.parts.servos.law import POSITION, VELOCITY, ServoLaw
from onorbit.physics.engine import Engine
from onorbit.physics.hooks import Component, Hook
from onorbit.physics.scene import PLAN, STAGE, Scene, expect_event

Interpolation = Literal["linear", "cubic", "quintic"]
TERMS = 6


@dataclass(frozen=True)
class Waypoint:
    """A value of what the servo follows, with its first two derivatives, and how it is reached."""

    time: float
    value: float
    rate: float = 0.0
    acceleration: float = 0.0
    interpolation: Interpolation = "linear"


def polynomials(points: NDArray[np.float64], derivatives_met: NDArray[np.int64]) -> NDArray[np.float64]:
    """Join (..., n, 4) points of time, value, rate and acceleration, and then hold the last value.

    Each of the (..., n, TERMS) pieces is in rising powers of the time since its start.
    """
    columns = np.moveaxis(points, -1, 0)
    start, end = columns[..., :-1], columns[..., 1:]
    span, rise = end[0] - start[0], end[1] - start[1]
    v0, v1, a0, a1, zero = start[2] * span, end[2] * span, start[3] * span**2, end[3] * span**2, 0 * span
    linear = [rise, zero, zero, zero, zero]
    cubic = [v0, 3 * rise - 2 * v0 - v1, -2 * rise + v0 + v1, zero, zero]
    quintic = [v0, a0 / 2, *upper_terms(rise, v0, v1, a0, a1)]
    unit = np.moveaxis(np.choose(derivatives_met, np.array([linear, cubic, quintic])), 0, -1)
    pieces = np.zeros((*points.shape[:-1], TERMS))
    pieces[..., 0], pieces[..., :-1, 1:] = columns[1], unit / span[..., None] ** np.arange(1, TERMS)
    return pieces


def peak_rate(start: Waypoint, end: Waypoint) -> float:
    slope = np.polynomial.polynomial.polyder(Track.through([start, end]).coefficients[0])
    return float(np.abs(np.polynomial.polynomial.polyval(np.linspace(0, end.time - start.time, 33), slope)).max())


@dataclass(frozen=True)
class Track:
    """What one servo follows. The last piece goes on for ever."""

    starts: NDArray[np.float64]
    coefficients: NDArray[np.float64]

    @classmethod
    def holding(cls, start: float, value: float) -> "Track":
        return cls(np.array([start]), np.array([[value] + [0.0] * (TERMS - 1)]))

    @classmethod
    def through(cls, waypoints: Sequence[Waypoint]) -> "Track":
        points = np.array([(point.time, point.value, point.rate, point.acceleration) for point in waypoints], float)
        met = [get_args(Interpolation).index(point.interpolation) for point in waypoints[1:]]
        return cls(points[:, 0], polynomials(points, np.array(met, np.int64)))

    def at(self, time: float) -> tuple[float, float, float]:
        """Return the value, rate and acceleration."""
        piece = self._piece(time)
        elapsed, value, rate, acceleration = time - float(self.starts[piece]), 0.0, 0.0, 0.0
        for coefficient in self.coefficients[piece, ::-1].tolist():
            acceleration = acceleration * elapsed + 2 * rate
            rate = rate * elapsed + value
            value = value * elapsed + coefficient
        return value, rate, acceleration

    def then(self, later: "Track", now: float) -> "Track":
        """Return this track from `now`, giving way to `later` where that begins."""
        kept = slice(self._piece(now), int(self.starts.searchsorted(later.starts[0])))
        return Track(
            np.concatenate([self.starts[kept], later.starts]),
            np.concatenate([self.coefficients[kept], later.coefficients]),
        )

    def _piece(self, time: float) -> int:
        return max(int(self.starts.searchsorted(time, "right")) - 1, 0)


class Trajectories(Component):
    """Install it before the servos, whose commands it writes."""

    servos: ServoLaw
    tracks: Discrete[IntRows]  # (servo row, first piece, last piece, the piece used last)
    starts: Discrete[Floats]
    coefficients: Discrete[FloatRows]

    def hooks(self) -> Sequence[Hook]:
        return [Hook(STAGE, _follow), Hook(PLAN, _expect_waypoint)]


class Follower(Stateful):
    """Keeps the track of each servo row. The loop pays nothing until there is one."""

    _saved = saved(trajectories="_component")

    def __init__(self, engine: Engine, servos: ServoLaw) -> None:
        self._engine, self._servos = engine, servos
        self._component = Trajectories(
            servos=servos, tracks=np.zeros((0, 4), np.int64), starts=np.zeros(0), coefficients=np.zeros((0, TERMS))
        )

    def track(self, row: int) -> Track | None:
        """Return what the row follows, unless a plain command has taken its place."""
        return self._tracks()[row] if self._servos.on_trajectory[row] else None

    def follow(self, tracks: Mapping[int, Track]) -> None:
        """Replace these rows' tracks. Each servo must be in the mode that its track is for."""
        every, component = {**self._tracks(), **tracks}, self._component
        for row in tracks:
            self._servos.on_trajectory[row] = True
        ends = np.cumsum([track.starts.size for track in every.values()])
        firsts = np.append(0, ends[:-1])
        component.tracks = np.column_stack([list(every), firsts, ends - 1, firsts]).astype(np.int64)
        component.starts = np.concatenate([track.starts for track in every.values()])
        component.coefficients = np.ascontiguousarray(np.concatenate([one.coefficients for one in every.values()]))
        self._attach()
        self._engine.commanded()

    def _tracks(self) -> dict[int, Track]:
        starts, coefficients, table = self._component.starts, self._component.coefficients, self._component.tracks
        return {row: Track(starts[a : z + 1], coefficients[a : z + 1]) for row, a, z, _ in table.tolist()}

    def _make_room(self, state: Saved) -> None:
        take_arrays(self._component, state["trajectories"])
        self._attach()

    def _attach(self) -> None:
        if len(self._component.tracks) and self._component not in self._engine.components:
            self._engine.attach(self._component, before=self._servos)


@Callback
def _expect_waypoint(scene: Scene, trajectories: Trajectories) -> None:
    for track in range(len(trajectories.tracks)):
        row, first, last, piece = trajectories.tracks[track]
        if trajectories.servos.on_trajectory[row]:
            for start in trajectories.starts[max(first, piece - 1) : last + 1]:
                if start > scene.piece_time:
                    expect_event(scene, start)
                    break


@Callback
def _follow(scene: Scene, trajectories: Trajectories) -> None:
    starts, servos = trajectories.starts, trajectories.servos
    for track in range(len(trajectories.tracks)):
        row, first, last, piece = trajectories.tracks[track]
        if not servos.on_trajectory[row]:
            continue
        while piece < last and scene.piece_time >= starts[piece + 1]:
            piece += 1
        while piece > first and scene.piece_time < starts[piece]:
            piece -= 1
        trajectories.tracks[track, 3] = piece
        elapsed, value, rate = scene.time - starts[piece], 0.0, 0.0
        for power in range(TERMS - 1, -1, -1):
            rate = rate * elapsed + value
            value = value * elapsed + trajectories.coefficients[piece, power]
        if servos.mode[row] == POSITION:
            servos.position[row], servos.velocity[row] = value, rate
        elif servos.mode[row] == VELOCITY:
            servos.velocity[row] = value
        else:
            servos.effort[row] = value
