"""Epochs are UTC. A run's time is in SI seconds from its epoch, so leap seconds count."""

from datetime import UTC, datetime, timedelta

import numpy as np
from numpy.typing import NDArray

from onorbit.orbit.constants import DAY

J2000 = datetime(2000, 1, 1, 11, 58, 55, 816000, tzinfo=UTC)  # noon in Terrestrial Time
J2000_JULIAN_DATE = 2451545.0
TT_MINUS_TAI = 32.184  # s

_NOON = datetime(2000, 1, 1, 12, tzinfo=UTC)


def as_utc(moment: datetime) -> datetime:
    """Return the moment in UTC. One with no time zone is UTC already."""
    return moment.replace(tzinfo=UTC) if moment.tzinfo is None else moment.astimezone(UTC)


def tai_minus_utc(moment: datetime) -> float:
    """Return the leap seconds so far. Dates past ERFA's table keep its last value."""
    import erfa

    moment = as_utc(moment)
    return float(erfa.ufunc.dat(moment.year, moment.month, moment.day, 0.0)[0])


def utc_from_tai(tai: datetime) -> datetime:
    guess = tai - timedelta(seconds=tai_minus_utc(tai))
    return tai - timedelta(seconds=tai_minus_utc(guess))


def seconds_between(start: datetime, stop: datetime) -> float:
    if start == stop:
        return 0.0
    return (stop - start).total_seconds() + (tai_minus_utc(stop) - tai_minus_utc(start))


def tt_days(epoch: datetime, times: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the days of Terrestrial Time since J2000."""
    return (seconds_between(J2000, as_utc(epoch)) + times) / DAY


def ut_days(epoch: datetime, times: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return the days of Universal Time since noon on 2000-01-01, taking UT1 for UTC at the epoch (within 0.9 s)."""
    return ((as_utc(epoch) - _NOON).total_seconds() + times) / DAY
