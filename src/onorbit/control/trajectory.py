"""Timed commands for the servos, as piecewise polynomials that the step loop evaluates at every stage."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from onorbit.base.block import FloatRows, Floats, IntRows
from onorbit.base.kernel import Callback
from onorbit.devices.servo_law import COMMAND_SIZE, MODE, ON_TRAJECTORY, POSITION, VELOCITY, ServoLaw
from onorbit.physics.hooks import Component, Hook
from onorbit.physics.scene import STAGE, Scene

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


def polynomial(start: Waypoint, end: Waypoint) -> NDArray[np.float64]:
    """Return the coefficients, in rising powers of the time since `start`."""
    span, rise = end.time - start.time, end.value - start.value
    v0, v1, a0, a1 = start.rate * span, end.rate * span, start.acceleration * span**2, end.acceleration * span**2
    if end.interpolation == "linear":
        unit = [rise, 0, 0, 0, 0]
    elif end.interpolation == "cubic":
        unit = [v0, 3 * rise - 2 * v0 - v1, -2 * rise + v0 + v1, 0, 0]
    else:
        unit = [
            v0,
            a0 / 2,
            10 * rise - 6 * v0 - 4 * v1 - 1.5 * a0 + 0.5 * a1,
            -15 * rise + 8 * v0 + 7 * v1 + 1.5 * a0 - a1,
            6 * rise - 3 * v0 - 3 * v1 - 0.5 * a0 + 0.5 * a1,
        ]
    return np.array([start.value, *unit]) / span ** np.arange(TERMS)


def peak_rate(start: Waypoint, end: Waypoint) -> float:
    slope = np.polynomial.polynomial.polyder(polynomial(start, end))
    return float(np.abs(np.polynomial.polynomial.polyval(np.linspace(0, end.time - start.time, 33), slope)).max())


class Trajectories(Component):
    """Install it before the servos, whose commands it writes."""

    servos: ServoLaw
    tracks: IntRows  # (servo row, first piece, last piece, the piece used last)
    starts: Floats
    coefficients: FloatRows

    def hooks(self) -> Sequence[Hook]:
        return [Hook(STAGE, _follow)]


def follow(tracks: Mapping[int, Sequence[Waypoint]], servos: ServoLaw) -> Trajectories:
    """Each servo row's waypoints begin at time 0. After the last, its value holds."""
    rows, starts, coefficients = [], [], list[NDArray[np.float64]]()
    for row, points in tracks.items():
        first = len(coefficients)
        starts += [point.time for point in points]
        coefficients += [*(polynomial(*pair) for pair in pairwise(points)), points[-1].value * np.eye(TERMS)[0]]
        rows.append((row, first, len(coefficients) - 1, first))
        servos.held[COMMAND_SIZE * row + ON_TRAJECTORY] = True
    return Trajectories(
        servos=servos, tracks=np.array(rows, np.int64), starts=np.array(starts), coefficients=np.array(coefficients)
    )


@Callback
def _follow(scene: Scene, trajectories: Trajectories) -> None:
    starts = trajectories.starts
    for track in range(len(trajectories.tracks)):
        row, first, last, piece = trajectories.tracks[track]
        command = trajectories.servos.held[COMMAND_SIZE * row :]
        if not command[ON_TRAJECTORY]:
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
        command[int(command[MODE])] = value
        if command[MODE] == POSITION:
            command[VELOCITY] = rate
