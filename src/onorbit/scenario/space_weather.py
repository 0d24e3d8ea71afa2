"""Reads a CelesTrak space-weather file, in its CSV or its text form, for the dates of a run."""

import math
import re
import reprlib
from collections.abc import Iterator
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from onorbit.base.errors import InputError, Location
from onorbit.base.keys import KeyProblem
from onorbit.base.notes import Notes
from onorbit.base.text_files import MEGABYTE, read_text
from onorbit.documents.csv_rows import read_rows
from onorbit.documents.inputs import Inputs
from onorbit.environment.space_weather import INTERVAL, INTERVALS_PER_DAY, SpaceWeather, lagged_indices
from onorbit.orbit.time_scales import as_utc
from onorbit.scenario.orbits.types.values import parse_date

MAX_BYTES = 20 * MEGABYTE
DAYS_BEFORE = 3  # that the history of ap reaches into
RADIO_BURST = 400.0  # solar flux units: a day's F10.7 above this is a flare, which does not heat the air as much

# The values of a day, by their titles in the CSV form, each with its range.
_RANGES = {f"AP{number}": (0, 400) for number in range(1, 9)}
_RANGES |= {"AP_AVG": (0, 400), "F10.7_OBS": (50, 10_000), "F10.7_OBS_CENTER81": (50, 500)}
_KINDS = ("OBS", "INT", "PRD", "PRM")  # observed, interpolated, predicted for the day, and predicted for the month
_INTERPOLATED, _PREDICTED, _MONTHLY = 1, 2, 3
# The columns of a table of days.
_AP, _DAILY_AP, _F107, _F107A, _KIND, _DAY = slice(0, 8), 8, 9, 10, 11, 12

# No value fills its field, so words serve in place of columns. Predictions leave some fields blank.
_TEXT_ROW = re.compile(
    r"(?P<date>\d{4} \d\d? \d\d?) \d+ \d+ (?:(?:-?\d+ ){9}(?P<ap>(?:-?\d+ ){9})-?\d\.\d -?\d )?-?\d+ -?\d+\.\d "
    r"(?:(?P<quality>\d) )?(?:-?\d+\.\d ){2}(?P<flux>(?:-?\d+\.\d ){2})-?\d+\.\d"
)
_SECTIONS = {"OBSERVED": "OBS", "DAILY_PREDICTED": "PRD", "MONTHLY_PREDICTED": "PRM", "MONTHLY_FIT": "PRM"}
_COPY_AGAIN = "Copy the file again from CelesTrak."

_Row = tuple[int, str, str, list[str]]  # its line, its date, its kind and its values


def read_space_weather(
    path: Path, epoch: datetime, duration: float, ap: float | None, where: Location, inputs: Inputs, notes: Notes
) -> SpaceWeather:
    """Return all that the file covers from `epoch` on, which must reach to `duration` seconds later.

    `ap` is for the monthly predictions, which have none.
    """
    epoch = as_utc(epoch)
    rows = inputs.get(("space weather", path), lambda: _read_days(path, epoch.date(), where, notes))
    days = _every_day(rows, ap)
    midnight = np.datetime64(date.fromordinal(int(days[0, _DAY])), "us")
    is_burst = days[:, _F107] > RADIO_BURST
    is_replaced = is_burst | np.isnan(days[:, _F107])
    f107 = np.where(is_replaced, days[:, _F107A], days[:, _F107])
    indices = lagged_indices(f107, days[:, _F107A], days[:, _DAILY_AP], days[:, _AP])

    start = np.datetime64(epoch.replace(tzinfo=None), "us")
    first = int((start - midnight) // INTERVAL)
    count = int(np.append(np.isnan(indices[first:]).any(axis=1), True).argmax())
    weather = SpaceWeather(midnight + first * INTERVAL, indices[first : first + count])
    if not count or (weather.stop - start) / np.timedelta64(1, "s") < duration:
        has_months = ap is None and (days[(first + count) // INTERVALS_PER_DAY :, _KIND] == _MONTHLY)[:1].any()
        mend = "Add `ap`, such as 15, since its monthly predictions have none."
        mend = mend if has_months else f"Give a file with every day of the run, and the {DAYS_BEFORE} days before it."
        cause = f"cover the run only until {weather.stop.item():%Y-%m-%d %H:%M}"
        cause = cause if count else f"do not cover the run's start, {epoch:%Y-%m-%d %H:%M}"
        raise InputError(f"the daily indices in {path.name} {cause}", where, mend)

    last = (epoch + timedelta(seconds=duration)).toordinal()
    is_used = (days[:, _DAY] >= epoch.toordinal() - 1) & (days[:, _DAY] <= last)
    is_predicted, is_lagged = days[:, _KIND] >= _PREDICTED, is_used & (days[:, _DAY] < last)
    for day in _first_of(days, is_replaced & is_lagged):
        notes.add("repaired", f"the F10.7 of {day} is a radio burst or missing, so the 81-day mean is used", where)
    for day in _first_of(days, (days[:, _KIND] == _INTERPOLATED) & is_lagged):
        notes.add("info", f"the F10.7 of {day} is interpolated, not observed", where)
    for day in _first_of(days, is_predicted):
        text = f"from {max(day, epoch.date())} on, the indices are predicted, not observed"
        notes.add("warning" if (is_predicted & is_used).any() else "info", text, where)
    return weather


def _first_of(days: NDArray[np.float64], chosen: NDArray[np.bool_]) -> list[date]:
    return [date.fromordinal(int(day)) for day in days[chosen, _DAY][:1]]


def _every_day(rows: NDArray[np.float64], ap: float | None) -> NDArray[np.float64]:
    """Return a row for each day. Those before a monthly prediction are interpolated, and other gaps are NaN."""
    given = rows[:, _DAY]
    every = np.arange(given[0], given[-1] + 1)
    following = np.searchsorted(given, every)
    days = np.column_stack([np.interp(every, given, column) for column in rows.T])
    is_monthly = rows[following, _KIND] == _MONTHLY
    days[~is_monthly & (given[following] != every)] = math.nan
    days[is_monthly, _KIND], days[:, _DAY] = _MONTHLY, every
    if ap is not None:
        days[is_monthly & np.isnan(days[:, _DAILY_AP]), : _DAILY_AP + 1] = ap
    return days


def _read_days(path: Path, start: date, where: Location, notes: Notes) -> NDArray[np.float64]:
    """Return the rows that a run from `start` can need, so that a snapshot keeps no more."""
    text = read_text(path, MAX_BYTES, notes)
    rows = list(_text_rows(text, path) if "BEGIN OBSERVED" in text[:10_000] else _csv_rows(text, path))
    if not rows:
        raise InputError("has no days", Location(path), _COPY_AGAIN)
    dates = [_date(cell, Location(path, line)) for line, cell, _, _ in rows]
    numbers = np.array([each.toordinal() for each in dates])
    for index in np.flatnonzero(np.diff(numbers) <= 0):
        mend = "Sort the rows by date, and give each date once."
        raise InputError("is not later than the row before it", Location(path, rows[index + 1][0]), mend)
    if not dates[0] <= start <= dates[-1]:
        cause = f"{path.name} runs from {dates[0]} to {dates[-1]}, but the run starts on {start}"
        raise InputError(cause, where, "Give a file that covers the run, or set `orbit.time_start`.")
    first = max(int(np.searchsorted(numbers, start.toordinal() - DAYS_BEFORE, side="right")) - 1, 0)
    return np.column_stack([[_values(row, path) for row in rows[first:]], numbers[first:]])


def _date(cell: str, where: Location) -> date:
    try:
        return parse_date(cell).astimezone(UTC).date()
    except KeyProblem as problem:
        raise InputError(problem.cause, where, "Write it like 2024-04-17.") from None


def _values(row: _Row, path: Path) -> list[float]:
    line, _, kind, cells = row
    if kind not in _KINDS:
        raise InputError(f"{reprlib.repr(kind)} is not one of {', '.join(_KINDS)}", Location(path, line), _COPY_AGAIN)
    values = []
    for (title, (low, high)), cell in zip(_RANGES.items(), cells, strict=True):
        try:
            value = float(cell.replace(",", ".") or -1)
        except ValueError:
            value = math.nan
        is_missing = value == -1 or (value == 0 and low > 0)
        if not (is_missing or low <= value <= high):
            cause = f"{reprlib.repr(cell)} is not a number from {low} to {high}"
            raise InputError(cause, Location(path, line, title), _COPY_AGAIN)
        values.append(math.nan if is_missing else value)
    return [*values, _KINDS.index(kind)]


def _csv_rows(text: str, path: Path) -> Iterator[_Row]:
    if (table := read_rows(text, lambda titles: {"DATE", "AP_AVG"} <= set(map(str.upper, titles)))) is None:
        mend = "Give one such as SW-All.csv or SW-All.txt, with its header."
        raise InputError("is not a CelesTrak space-weather file", Location(path, 1), mend)
    titles, wanted = [title.upper() for title in table.titles], ("DATE", "F10.7_DATA_TYPE", *_RANGES)
    for title in wanted:
        if titles.count(title) != 1:
            raise InputError(f"needs one column {title}", Location(path, table.header_line), _COPY_AGAIN)
    columns = [titles.index(title) for title in wanted]
    table.require_whole(path, _COPY_AGAIN)
    for line, cells in table.cells.items():
        day, kind, *values = (cells[column] for column in columns)
        yield line, day, kind.upper(), values


def _text_rows(text: str, path: Path) -> Iterator[_Row]:
    kind = None
    for line, row in enumerate(text.split("\n"), 1):
        match words := row.split():
            case ["BEGIN", section] if section in _SECTIONS:
                kind = _SECTIONS[section]
            case ["END", _]:
                kind = None
            case [word, *_] if kind and not word.startswith("#"):
                if not (found := _TEXT_ROW.fullmatch(" ".join(words))):
                    raise InputError("is cut short or malformed", Location(path, line), _COPY_AGAIN)
                values = (found["ap"].split() if found["ap"] else [""] * 9) + found["flux"].split()
                day = "-".join(part.zfill(2) for part in found["date"].split())
                yield line, day, "INT" if kind == "OBS" and found["quality"] == "4" else kind, values
