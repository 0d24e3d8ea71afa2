"""Rotations (n, 3, 3) into eci, which is GCRF, at `times` seconds after a UTC epoch.

They follow IAU 2000B precession and nutation, good to 1 mas (3 cm in low orbit).
"""

from collections.abc import Callable
from datetime import datetime

import erfa
import numpy as np
from numpy.typing import NDArray

from onorbit.orbit.earth_orientation import earth_orientation
from onorbit.orbit.reference import Motion
from onorbit.orbit.time_scales import J2000_JULIAN_DATE, tt_days, ut_days


def eci_from_eme2000(epoch: datetime, times: NDArray[np.float64]) -> NDArray[np.float64]:
    """The mean equator and equinox of J2000, which is 23 mas from GCRF."""
    return np.broadcast_to(erfa.bp00(J2000_JULIAN_DATE, 0.0)[0].T, (len(times), 3, 3))


def eci_from_mean_of_date(epoch: datetime, times: NDArray[np.float64]) -> NDArray[np.float64]:
    """The mean equator and equinox of date, which precess."""
    return erfa.pmat00(J2000_JULIAN_DATE, tt_days(epoch, times)).mT


def eci_from_true_of_date(epoch: datetime, times: NDArray[np.float64]) -> NDArray[np.float64]:
    """The true equator and equinox of date, which precess and nutate."""
    return erfa.pnm00b(J2000_JULIAN_DATE, tt_days(epoch, times)).mT


def eci_from_teme(epoch: datetime, times: NDArray[np.float64]) -> NDArray[np.float64]:
    """SGP4's frame: the true equator, with x where the 1982 mean sidereal time counts from."""
    days = ut_days(epoch, times)
    angle = erfa.gst00b(J2000_JULIAN_DATE, days) - erfa.gmst82(J2000_JULIAN_DATE, days)
    return erfa.rz(angle, eci_from_true_of_date(epoch, times).mT).mT


def eci_from_earth_fixed(epoch: datetime, times: NDArray[np.float64]) -> NDArray[np.float64]:
    """ITRF, with measured polar motion and UT1. The slow celestial pole is found once an hour."""
    days, (ut1, x, y) = tt_days(epoch, times), earth_orientation(epoch, times)
    hours = np.floor(24 * days)
    nodes, index = np.unique(np.append(hours, hours + 1), return_inverse=True)
    before, after = np.split(np.array(erfa.xys00b(J2000_JULIAN_DATE, nodes / 24))[:, index], 2, axis=1)
    celestial = erfa.c2ixys(*(before + (24 * days - hours) * (after - before)))
    polar = erfa.pom00(x, y, erfa.sp00(J2000_JULIAN_DATE, days))
    return erfa.c2tcio(celestial, erfa.era00(J2000_JULIAN_DATE, ut1), polar).mT


def rotated(rotation: NDArray[np.float64], vector: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.sum(rotation * vector[:, None, :], axis=-1)


def motion_in_eci(
    eci_from_frame: Callable[[datetime, NDArray[np.float64]], NDArray[np.float64]],
    epoch: datetime,
    times: NDArray[np.float64],
    motion: Motion,
) -> Motion:
    """Return in eci a motion that is seen from one of these frames, each of which turns steadily over minutes."""
    lapse = 300.0  # s
    turn = eci_from_frame(epoch, times + lapse) @ eci_from_frame(epoch, times - lapse).mT
    spin = erfa.rm2v(turn.mT) / (2 * lapse)
    rotation = eci_from_frame(epoch, times)
    position, velocity, acceleration = (rotated(rotation, part) for part in motion)
    carried = np.cross(spin, position)
    return position, velocity + carried, acceleration + np.cross(spin, 2 * velocity + carried)
