"""Where the Sun and the Moon are, and how much of the Sun the Earth hides."""

import functools
from collections.abc import Callable
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from onorbit.orbit.constants import DAY, EARTH_RADIUS
from onorbit.orbit.time_scales import J2000_JULIAN_DATE, tt_days

ASTRONOMICAL_UNIT = 149_597_870_700.0  # m, IAU 2012
SUN_RADIUS = 695_700_000.0  # m, IAU 2015 nominal
SPEED_OF_LIGHT = 299_792_458.0  # m/s


def sun_position(epoch: datetime, times: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the Sun's apparent position (n, 3) in eci, in metres, `times` seconds after the UTC `epoch`.

    ERFA's series is slow, so it is evaluated once a day and joined by cubics, which adds under 100 m.
    """
    # Seen from the Earth, the Sun is where it was when its light left.
    days = tt_days(epoch, np.asarray(times, dtype=float)) - ASTRONOMICAL_UNIT / SPEED_OF_LIGHT / DAY
    return -ASTRONOMICAL_UNIT * _joined(_earth_about_sun, days, 1.0)


def true_sun_position(epoch: datetime, times: NDArray[np.float64]) -> NDArray[np.float64]:
    """From where it pulls."""
    return sun_position(epoch, times + ASTRONOMICAL_UNIT / SPEED_OF_LIGHT)


def moon_position(epoch: datetime, times: NDArray[np.float64]) -> NDArray[np.float64]:
    """By Meeus's series, which is good to about 10 km."""
    return ASTRONOMICAL_UNIT * _joined(_moon_about_earth, tt_days(epoch, times), 0.125)


@functools.lru_cache(64)
def _earth_about_sun(day: float) -> NDArray[np.float64]:
    import erfa

    return np.array(erfa.ufunc.epv00(J2000_JULIAN_DATE, day)[0].item())


@functools.lru_cache(64)
def _moon_about_earth(day: float) -> NDArray[np.float64]:
    import erfa

    return np.array(erfa.moon98(J2000_JULIAN_DATE, day).item())


def _joined(
    state_on: Callable[[float], NDArray[np.float64]], days: NDArray[np.float64], spacing: float
) -> NDArray[np.float64]:
    """Return positions on the cubics through a series's positions and velocities, at nodes so many days apart."""
    whole = np.floor(days / spacing)
    nodes, index = np.unique(np.concatenate([whole, whole + 1]), return_inverse=True)
    states = np.array([state_on(spacing * node) for node in nodes.tolist()]).reshape(-1, 2, 3)
    before, after = np.split(states[index], 2)
    past = (days / spacing - whole)[:, None]
    left = 1 - past
    place = left**2 * ((1 + 2 * past) * before[:, 0] + spacing * past * before[:, 1])
    return place + past**2 * ((1 + 2 * left) * after[:, 0] - spacing * left * after[:, 1])


def sunlit_fraction(position: NDArray[np.float64], sun_position: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the share (n,) of the Sun's disc that a spherical, airless Earth leaves in view: 0 in the umbra."""
    to_sun = sun_position - position
    sun = np.arcsin(SUN_RADIUS / np.linalg.norm(to_sun, axis=-1))
    earth = np.arcsin(EARTH_RADIUS / np.maximum(np.linalg.norm(position, axis=-1), EARTH_RADIUS))
    apart = np.arctan2(np.linalg.norm(np.cross(position, to_sun), axis=-1), -np.vecdot(position, to_sun))
    fraction = np.where(apart >= sun + earth, 1.0, np.maximum(1 - (earth / sun) ** 2, 0.0))
    partial = (np.abs(sun - earth) < apart) & (apart < sun + earth)
    fraction[partial] = 1 - _overlap(sun[partial], earth[partial], apart[partial]) / (np.pi * sun[partial] ** 2)
    return np.clip(fraction, 0.0, 1.0)


def _overlap(a: NDArray[np.float64], b: NDArray[np.float64], apart: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the area common to two crossing discs of radii a and b."""
    to_chord = ((apart - b) * (apart + b) + a**2) / (2 * apart)
    half_chord = np.sqrt(np.maximum(a**2 - to_chord**2, 0.0))
    sectors = a**2 * np.arctan2(half_chord, to_chord) + b**2 * np.arctan2(half_chord, apart - to_chord)
    return sectors - apart * half_chord
