"""The Earth's measured orientation: the IERS's polar motion and UT1, as `astropy-iers-data` holds them."""

import functools
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
from astropy_iers_data import IERS_A_FILE
from numpy.typing import NDArray

from onorbit.base.errors import NOWHERE, Location
from onorbit.base.notes import Notes
from onorbit.orbit.constants import DAY
from onorbit.orbit.time_scales import as_utc, tai_minus_utc, ut_days

ARCSECOND = np.pi / 648_000
_MJD_OF_NOON = 51544.5  # from which `ut_days` counts
_MJD_ZERO = datetime(1858, 11, 17, tzinfo=UTC)
_COLUMNS = {"mjd": (7, 15), "x": (18, 27), "y": (37, 46), "ut1": (58, 68)}  # of finals2000A


@functools.cache
def _table() -> NDArray[np.float64]:
    """Return rows of days in UTC, of the pole's x and y, and of UT1 − TAI, which has no leaps."""
    import erfa

    lines = np.array(Path(IERS_A_FILE).read_bytes().splitlines(), "S68")
    letters = lines[np.strings.isdigit(np.strings.lstrip(lines.view("S1").reshape(-1, 68)[:, 67]))].view("S1")
    mjd, x, y, ut1 = (
        letters.reshape(-1, 68)[:, a:b].copy().view(f"S{b - a}")[:, 0].astype(float) for a, b in _COLUMNS.values()
    )
    leaps = erfa.ufunc.dat(*erfa.jd2cal(erfa.DJM0, mjd))[0]
    return np.array([mjd - _MJD_OF_NOON, ARCSECOND * x, ARCSECOND * y, ut1 - leaps])


def earth_orientation(epoch: datetime, times: NDArray[np.float64]) -> tuple[NDArray[np.float64], ...]:
    """Return the days of UT1 since noon on 2000-01-01, and the pole's x and y. Past the table, its last row holds."""
    days, (known, *columns) = ut_days(epoch, times), _table()
    if ut_days(epoch, np.zeros(1))[0] < known[0]:
        return days, np.zeros_like(days), np.zeros_like(days)
    x, y, ut1_minus_tai = (np.interp(days, known, column) for column in columns)
    return days + (ut1_minus_tai + tai_minus_utc(epoch)) / DAY, x, y


def note_if_unmeasured(epoch: datetime, seconds: float, notes: Notes, where: Location = NOWHERE) -> None:
    first, last = (_MJD_ZERO + timedelta(days=day + _MJD_OF_NOON) for day in _table()[0, [0, -1]].tolist())
    if as_utc(epoch) < first or (last - as_utc(epoch)).total_seconds() < seconds:
        text = (
            f"the Earth's orientation is known from {first:%Y-%m-%d} to {last:%Y-%m-%d}. Outside that, a place that is "
            "fixed to the Earth may be 500 m off. A newer astropy-iers-data reaches further"
        )
        notes.add("info", text, where)
