"""The density of any atmosphere at any point near the reference orbit, for compiled code.

It is a fixed profile against altitude, times a correction that follows the orbit: the atmosphere's true density over
the profile's, at a few heights above and below the reference. An atmosphere of altitude alone needs no correction.
"""

import math

import numpy as np
from numpy.typing import NDArray

from onorbit.base.block import Block, Floats
from onorbit.base.kernel import inlined
from onorbit.base.vec import Vec, dot
from onorbit.environment.surroundings import Environment
from onorbit.orbit.constants import EARTH_FLATTENING, EARTH_RADIUS, KILOMETRE
from onorbit.orbit.frames import eci_from_earth_fixed
from onorbit.physics.sparse_channels import sparsely
from onorbit.physics.timetable import Channels, Timetable, TimetableWriter, value, vector

SPACING = 250.0  # m
HEIGHTS = np.arange(0.0, 2000 * KILOMETRE, SPACING)  # above these, the profile stays level
RUNGS = (-150e3, -60e3, -20e3, 0.0, 20e3, 60e3, 150e3)  # m above the reference
_ERROR = 1e-4  # of the density: what interpolating a costly atmosphere in time may add
_MIDDLE_RUNG = len(RUNGS) // 2


class AirColumn(Block):
    log_profile: Floats  # at `HEIGHTS`
    top: float  # m: there is no air above it
    first_channel: int  # of the logarithms of the corrections at `RUNGS`

    def __init__(self, environment: Environment, timetable: TimetableWriter) -> None:
        atmosphere, epoch = environment.atmosphere, timetable.orbit.epoch
        over_the_equator = (EARTH_RADIUS + HEIGHTS[:, None]) * np.array([1.0, 0.0, 0.0])
        profile = atmosphere.density(over_the_equator, epoch, np.zeros_like(HEIGHTS))
        has_air = profile > 0
        heights = HEIGHTS[has_air] if has_air.any() else HEIGHTS
        log_profile = np.interp(HEIGHTS, heights, np.log(profile[has_air]) if has_air.any() else HEIGHTS * 0)

        def corrections(times: NDArray[np.float64], positions: NDArray[np.float64]) -> NDArray[np.float64]:
            up = positions / np.linalg.norm(positions, axis=1, keepdims=True)
            points = (positions[:, None] + up[:, None] * np.array(RUNGS)[:, None]).reshape(-1, 3)
            moments = np.repeat(times, len(RUNGS))
            altitudes = environment.gravity.altitude(points, epoch, moments)
            density = atmosphere.density(points, epoch, moments, altitudes)
            expected = np.exp(np.interp(altitudes, HEIGHTS, log_profile))
            return np.log(np.where(density > 0, density / expected, 1.0)).reshape(-1, len(RUNGS))

        channels: Channels = lambda times, states: corrections(times, states.position)  # noqa: E731
        if atmosphere.is_costly:
            channels = sparsely(corrections, timetable.orbit, 1024.0, _ERROR)
        # The metre is for `altitude`'s error and for rounding.
        top = math.inf if has_air[-1] else heights[-1] + 1.0 if has_air.any() else -math.inf
        super().__init__(log_profile=log_profile, top=top, first_channel=timetable.add(len(RUNGS), channels))


def pole_channel(environment: Environment, timetable: TimetableWriter) -> int:
    """Return the channel of the Earth's axis, or −1 where that is eci's z."""
    if not environment.gravity.has_true_pole:
        return -1
    orbit = timetable.orbit
    axis = sparsely(lambda times, _: eci_from_earth_fixed(orbit.epoch, times)[:, :, 2], orbit, 1024.0, np.inf)
    return timetable.add(3, axis, shared_as="pole")


@inlined
def pole_now(table: Timetable, channel: int) -> Vec:
    return vector(table, channel) if channel >= 0 else Vec(0, 0, 1)


@inlined
def altitude(position_eci: Vec, pole: Vec) -> float:
    """The height above the ellipsoid, by a series in its flattening f that is good to half a metre."""
    squared, f = dot(position_eci, position_eci), EARTH_FLATTENING
    radius, sine_squared = math.sqrt(squared), dot(position_eci, pole) ** 2 / squared
    second_order = f * (2.0 * EARTH_RADIUS / radius - 0.5) * (1.0 - sine_squared)
    return radius - EARTH_RADIUS + EARTH_RADIUS * f * sine_squared * (1.0 + second_order)


@inlined
def density(column: AirColumn, table: Timetable, height: float, reference_height: float) -> float:
    if not height <= column.top:
        return 0.0
    place = min(max(height / SPACING, 0.0), column.log_profile.size - 1.5)
    node, above, rung = int(place), min(max(height - reference_height, RUNGS[0]), RUNGS[-1]), _MIDDLE_RUNG
    while above > RUNGS[rung + 1]:
        rung += 1
    while above < RUNGS[rung]:
        rung -= 1
    lower, upper = value(table, column.first_channel + rung), value(table, column.first_channel + rung + 1)
    correction = lower + (upper - lower) * (above - RUNGS[rung]) / (RUNGS[rung + 1] - RUNGS[rung])
    below = column.log_profile[node]
    return math.exp(below + (column.log_profile[node + 1] - below) * (place - node) + correction)
