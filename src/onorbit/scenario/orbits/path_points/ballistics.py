"""Judges a path's points against free fall, and its velocities against its positions.

Free fall here is under a point mass or under J2, whichever fits better, whatever the scenario's gravity is.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from onorbit.base.notes import Notes
from onorbit.environment.gravity import NAMED_FIELDS
from onorbit.orbit.constants import EARTH_RADIUS, EARTH_ROTATION_RATE, MU
from onorbit.orbit.path import Leg
from onorbit.orbit.time_scales import J2000
from onorbit.scenario.orbits.path_points.points import POSITION, VELOCITY, Points

ARC = 0.13  # rad of a circular orbit: two minutes in low orbit. Over shorter arcs, rounding would look like thrust
SUBSTEP = 0.04  # rad
MAX_SUBSTEPS = 128
# What a coasting satellite may feel besides.
HARMONICS = 1e-4  # of gravity at the surface, and falling with the fourth power of the radius
TIDES = 4e-13  # m/s² for each metre from the Earth's centre, by the Sun and the Moon
SUNLIGHT = 1e-6  # m/s²
VELOCITY_ROUNDING = 0.02  # m/s
POSITION_ROUNDING = 20.0  # m, with what a time that is rounded to 1 ms adds
STEADY_GAIN = 1.0  # m/s: the harmonics give back what they add to the speed, and drag only takes away
NEARLY = 0.01  # of gravity


@dataclass(frozen=True)
class Arcs:
    """A path in stretches (n,), each compared with free fall from its own start."""

    start: NDArray[np.float64]  # s
    duration: NDArray[np.float64]
    angle: NDArray[np.float64]  # rad, that a circular orbit would turn by meanwhile
    miss: NDArray[np.float64]  # m/s, of the velocity at its end
    is_powered: NDArray[np.bool_]  # by more than a coasting satellite may feel
    is_nearly_free: NDArray[np.bool_]  # as a coarse or rounded table of a coasting satellite is

    def share(self, chosen: NDArray[np.bool_]) -> float:
        return float(self.duration[chosen].sum() / self.duration.sum())

    @property
    def looks_ballistic(self) -> bool:
        return self.share(self.is_nearly_free) > 0.9


def compare_with_free_fall(legs: Sequence[Leg], is_earth_fixed: bool = False) -> Arcs:
    """Judge the path from time 0 on. `is_earth_fixed` takes its axes as turning with the Earth."""
    ends = np.concatenate([_arc_ends(leg) for leg in legs if leg.stop > 0], axis=1)
    times, position, velocity = ends[..., 0], ends[..., 1:4], ends[..., 4:]
    duration = times[1] - times[0]
    if is_earth_fixed:
        velocity = velocity + np.cross([0, 0, EARTH_ROTATION_RATE], position)
        turned = (velocity[1, :, 0] + 1j * velocity[1, :, 1]) * np.exp(1j * EARTH_ROTATION_RATE * duration)
        velocity[1, :, 0], velocity[1, :, 1] = turned.real, turned.imag
    radius = _length(position).min(axis=0)
    angle = duration * np.sqrt(MU / radius**3)
    count = min(int(angle.max() / SUBSTEP) + 1, MAX_SUBSTEPS)
    misses = [velocity[1] - _fallen_velocity(position[0], velocity[0], duration, count, j2) for j2 in (False, True)]
    miss = min(misses, key=lambda each: float(np.median(_length(each) / duration)))
    gravity, others = MU / radius**2, TIDES * _length(position).max(axis=0) + SUNLIGHT
    allowed = VELOCITY_ROUNDING + duration * (HARMONICS * gravity * (EARTH_RADIUS / radius) ** 2 + others)
    is_burn = ~(_length(miss) <= allowed)
    # Electric thrust is weaker than the harmonics of a low orbit, but it adds up.
    along = np.vecdot(miss, velocity[1]) / np.maximum(_length(velocity[1]), 1.0)
    gain = np.cumsum(np.where(is_burn, 0.0, along - others * duration))
    is_raised = gain - np.minimum.accumulate(np.minimum(gain, 0.0)) > STEADY_GAIN
    is_nearly_free = _length(miss) < NEARLY * gravity * duration
    return Arcs(times[0], duration, angle, _length(miss), is_burn | is_raised, is_nearly_free)


def note_contradicting_velocities(points: Points, times: NDArray[np.float64], notes: Notes) -> None:
    """Between two points, the mean velocity is that of the ends, give or take half of what thrust changes it by."""
    position, velocity, span = points.values[:, POSITION], points.values[:, VELOCITY], np.diff(times)[:, None]
    gravity, chord, change = _gravity(position, False), np.diff(position, axis=0) / span, np.diff(velocity, axis=0)
    mean, by_thrust = velocity[:-1] + change / 2, change - span * (gravity[:-1] + gravity[1:]) / 2
    is_falling = _length(by_thrust) < _length(change)
    mean -= is_falling[:, None] * span * np.diff(gravity, axis=0) / 12
    rounding = POSITION_ROUNDING / span[:, 0] + 1e-3 * _length(chord)
    allowed = np.minimum(_length(by_thrust), _length(change)) / 2 + rounding
    is_rest_to_rest = ~(velocity[:-1].any(axis=1) | velocity[1:].any(axis=1))
    for index in np.flatnonzero((_length(chord - mean) > allowed) & ~is_rest_to_rest)[:1]:
        text = (
            f"the velocities contradict the positions: from the point before, they give {_length(mean[index]):.5g} m/s "
            f"and the positions {_length(chord[index]):.5g} m/s, which are {_length((chord - mean)[index]):.3g} m/s "
            "apart as vectors. Check the units of time and velocity, and that both are in the same frame"
        )
        notes.add("warning", text, points.where(int(index) + 1))


def _arc_ends(leg: Leg) -> NDArray[np.float64]:
    """Return the time, position and velocity (2, n, 7) at each arc's start and end, which are points if they can be."""
    knots = leg.spline.times
    times = knots[
        max(np.searchsorted(knots, max(leg.start, 0.0), "right") - 1, 0) : np.searchsorted(knots, leg.stop) + 1
    ]
    times = times if len(times) > 1 else knots[-2:]
    states = np.column_stack([times, *leg.spline.motion(times)[:2]])
    angle = np.append(0.0, np.cumsum(np.diff(times) * np.sqrt(MU / _length(states[1:, 1:4]) ** 3)))
    states = states[np.union1d(np.unique(angle // ARC, return_index=True)[1], len(times) - 1)]
    return np.array([states[:-1], states[1:]])


def _fallen_velocity(
    position: NDArray[np.float64], velocity: NDArray[np.float64], duration: NDArray[np.float64], count: int, j2: bool
) -> NDArray[np.float64]:
    """By Nyström's fourth-order method, on all arcs at once."""
    step = duration[:, None] / count
    for _ in range(count):
        first = _gravity(position, j2)
        middle = _gravity(position + step * (velocity / 2 + step * first / 8), j2)
        last = _gravity(position + step * (velocity + step * middle / 2), j2)
        position = position + step * (velocity + step * (first + 2 * middle) / 6)
        velocity = velocity + step * (first + 4 * middle + last) / 6
    return velocity


def _gravity(position: NDArray[np.float64], j2: bool) -> NDArray[np.float64]:
    rows = position.reshape(-1, 3)
    return (
        NAMED_FIELDS["j2" if j2 else "point_mass"]
        .at(J2000, np.zeros(len(rows)))
        .main_terms(rows)
        .reshape(position.shape)
    )


def _length(vectors: NDArray[np.float64]) -> NDArray[np.float64]:
    lengths: NDArray[np.float64] = np.linalg.norm(vectors, axis=-1)
    return lengths
