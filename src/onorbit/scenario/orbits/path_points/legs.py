"""Checks a path's points, and joins its segments into legs."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from onorbit.base.errors import InputError, Location
from onorbit.base.notes import Notes
from onorbit.orbit.constants import KILOMETRE
from onorbit.orbit.descent import GROUND
from onorbit.orbit.geodetic import altitude
from onorbit.orbit.lvlh import has_orbit_plane
from onorbit.orbit.path import Attitudes, Leg
from onorbit.orbit.spline import QuinticSpline
from onorbit.scenario.orbits.path_points.points import ACCELERATION, ORIENTATION, POSITION, VELOCITY, Points
from onorbit.scenario.orbits.types.values import MAX_DISTANCE, QUATERNION_SLACK

TIME_RESOLUTION = 1e-6  # s
MAX_SPEED = 100 * KILOMETRE  # m/s; nothing near the Earth is faster, so it marks a wrong unit

_PARTS = {"position": POSITION, "velocity": VELOCITY, "acceleration": ACCELERATION, "orientation": ORIENTATION}


def checked_spline(points: Points, times: NDArray[np.float64]) -> QuinticSpline:
    def refuse(faulty: NDArray[np.bool_] | np.bool_, cause: str, mend: str) -> None:
        if faulty.any():
            raise InputError(cause, points.where(int(faulty.argmax())), mend)

    given = ~np.isnan(points.values)
    refuse(~given[:, POSITION].any(axis=1), "has no position", "Give x, y and z.")
    for name, part in _PARTS.items():
        is_partial = given[:, part].any(axis=1) != given[:, part].all(axis=1)
        refuse(is_partial, f"gives only part of its {name}", "Give every component.")
    is_early = np.diff(times, prepend=-np.inf) < TIME_RESOLUTION
    refuse(is_early, "is not later than the point before it", "Sort the points by time, and give each time once.")
    position, velocity, acceleration, orientation = (points.values[:, part] for part in _PARTS.values())
    is_far = np.linalg.norm(position, axis=1) > MAX_DISTANCE * KILOMETRE
    refuse(is_far, "is too far away to orbit the Earth", "Give kilometres, not metres.")
    refuse(altitude(position) < GROUND, "is inside the Earth", "Give kilometres from the Earth's centre.")
    is_stretched = np.abs(np.linalg.norm(orientation, axis=1) - 1) > QUATERNION_SLACK
    refuse(is_stretched, "its orientation is not a unit quaternion", "Give x, y, z, w with length 1.")
    spline = QuinticSpline(times, position, velocity, acceleration)
    is_fast = np.linalg.norm(velocity, axis=1) > MAX_SPEED
    refuse(is_fast, "is faster than 100 km/s", "Give km/s, not m/s.")
    is_sudden = np.append(False, np.linalg.norm(np.diff(position, axis=0), axis=1) > MAX_SPEED * np.diff(times))
    refuse(is_sudden, "is reached at over 100 km/s", "Give times in seconds or as dates, not in days.")
    if given[:, ORIENTATION].any():
        is_bare_end = ~given[:, ORIENTATION.start] & np.isin(times, times[[0, -1]])
        refuse(is_bare_end, "has no orientation, though others do", "Give one at the first and the last point.")
    else:
        position, velocity, _ = spline.motion(times)
        normal = np.cross(position, velocity)
        reverses = np.append(False, np.vecdot(normal[1:], normal[:-1]) < 0)
        cause = "the path is at rest, moves radially or turns back here, so its motion defines no lvlh frame"
        refuse(~has_orbit_plane(position, velocity) | reverses, cause, "Give the points an orientation.")
    return spline


def attitudes_of(points: Points, times: NDArray[np.float64]) -> Attitudes | None:
    given = ~np.isnan(points.values[:, ORIENTATION.start])
    return Attitudes(times[given], points.values[given, ORIENTATION]) if given.any() else None


def join(legs: list[Leg], leg: Leg, where: Location, notes: Notes) -> None:
    """Add a leg. It takes over from one that it overlaps, and a gap of up to two steps is bridged."""
    if leg.stop <= leg.start:
        raise InputError("this segment has no usable span", where, "Check USEABLE_START_TIME and USEABLE_STOP_TIME.")
    if not legs:
        legs.append(leg)
        return
    last = legs[-1]
    if leg.start <= last.start or leg.stop <= last.stop:
        raise InputError("this segment does not follow the one before it", where, "Sort the segments by time.")
    gap, step = leg.start - last.stop, max(np.diff(each.spline.times).max() for each in (last, leg))
    if gap > 2 * step:
        raise InputError(f"{gap:g} s are missing before this segment", where, "Fill the gap, or keep one side of it.")
    after = np.array(leg.spline.motion(np.array([leg.start])))
    # Writers often part two segments by a millisecond. A bridge so short would only magnify their rounding.
    if gap > step / 100:
        before = np.array(last.spline.motion(np.array([last.stop])))
        bridge = QuinticSpline(np.array([last.stop, leg.start]), *np.concatenate([before, after], axis=1))
        legs.append(Leg(last.stop, leg.start, bridge))
    else:
        legs[-1] = replace(last, stop=leg.start)
        distance, speed, _ = np.linalg.norm(after - last.spline.motion(np.array([leg.start])), axis=-1)[:, 0]
        if distance > 1.0 or speed > 1e-3:
            text = f"the path jumps by {distance:.3g} m and {speed:.3g} m/s here, and takes every model with it"
            notes.add("warning", text, where)
    legs.append(leg)
