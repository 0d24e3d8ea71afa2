"""Angles, dates and positions as orbit files write them."""

import math
import re
import reprlib
from datetime import UTC, date, datetime, timedelta
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, PlainValidator

from onorbit.base.arithmetic import BadArithmetic, evaluate
from onorbit.base.errors import list_choices
from onorbit.base.keys import KeyProblem
from onorbit.base.pose import Quaternion, Vector
from onorbit.orbit.constants import KILOMETRE
from onorbit.orbit.descent import GROUND
from onorbit.orbit.geodetic import altitude
from onorbit.orbit.time_scales import as_utc

MAX_DISTANCE = 1.5e6  # km: about where the Sun's pull takes over from the Earth's
QUATERNION_SLACK = 0.02  # lets [0, 0, 0.7, 0.7] pass
YEARS = range(1900, 2200)

DateField = Literal["year", "mon", "mday", "hour", "min", "sec"]

_DATE_FIELDS: dict[DateField, int] = {"year": 2000, "mon": 1, "mday": 1, "hour": 0, "min": 0, "sec": 0}
_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_NAMED_MONTH = re.compile(rf"(\d\d?)[ -]({'|'.join(_MONTHS)})[ -](\d{{4}})")  # as GMAT and STK write dates
_DAY_OF_YEAR = re.compile(r"(\d{4})-(\d{3})(?!\d)")


def _degrees(given: Any) -> Any:
    """Read arithmetic. It is in radians if it holds pi, deg() or rad(), as in rosparam, and otherwise in degrees."""
    if not isinstance(given, str):
        return given
    if whole := re.fullmatch(r"deg\((-?\d+\.?\d*)\)", given):  # spared a round trip through radians
        return whole[1]
    text = given.strip().lower().replace("π", "pi").replace("m_pi", "pi")
    try:
        value = evaluate(text, {"pi": math.pi, "deg": math.radians, "rad": float})
    except BadArithmetic:
        mend = "Give degrees as a number with a decimal point, or radians as arithmetic with pi, such as pi/3."
        raise KeyProblem(f"{reprlib.repr(given)} is not an angle", mend) from None
    return math.degrees(value) if re.search("pi|deg|rad", text) else value


def parse_date(given: Any) -> datetime:
    """Read an ISO 8601 date, one like 17 Apr 2024 08:30, or OnOrbitROS's mapping. Without a zone it is UTC."""
    try:
        moment = as_utc(_date_of_fields(given) if isinstance(given, dict) else _date_of_text(given))
    except KeyProblem:
        raise
    except (ValueError, OverflowError) as problem:
        reason = "" if "isoformat" in str(problem) else f" ({problem})"
        mend = "Write it like 2024-04-17T08:30:00."
        raise KeyProblem(f"{reprlib.repr(given)} is not a date{reason}", mend) from None
    if moment.year not in YEARS:
        raise KeyProblem(f"the year {moment.year} is out of range", f"Give one from {YEARS[0]} to {YEARS[-1]}.")
    return moment


def _date_of_text(given: Any) -> datetime:
    if not isinstance(given, str | date):
        raise ValueError("it is not text")
    text = str(given).strip().upper().removesuffix("UTC").strip()
    text = re.sub(r"^(\d{4})/(\d\d)/", r"\1-\2-", text)
    if found := _NAMED_MONTH.match(text):
        text = f"{found[3]}-{_MONTHS.index(found[2]) + 1:02}-{int(found[1]):02}{text[found.end() :]}"
    if found := _DAY_OF_YEAR.match(text):
        day = date(int(found[1]), 1, 1) + timedelta(days=int(found[2]) - 1)
        if day.year != int(found[1]):
            raise ValueError("the year has no such day")
        text = day.isoformat() + text[found.end() :]
    return datetime.fromisoformat(text)


def _date_of_fields(given: dict[Any, Any]) -> datetime:
    for key, value in given.items():
        if key not in _DATE_FIELDS:
            raise KeyProblem("unknown key", list_choices(key, _DATE_FIELDS), [key])
        if not re.fullmatch(r"\d+(\.\d*)?" if key == "sec" else r"\d+(\.0*)?", str(value)):
            shown = "nothing" if value is None else reprlib.repr(value)
            raise KeyProblem(f"{shown} is not allowed", "Give a whole number, 0 or more.", [key])
    year, month, day, hour, minute, second = (float(value) for value in (_DATE_FIELDS | given).values())
    whole = datetime(int(year), int(month) or 1, int(day) or 1, int(hour), int(minute), int(second), tzinfo=UTC)
    return whole + timedelta(seconds=second % 1)


def check_position(position: Vector) -> Vector:
    """Refuse a position (km) that is inside the Earth, or so far away that it must be in metres."""
    if (distance := math.hypot(*position)) > MAX_DISTANCE:
        raise KeyProblem(f"{distance:.7g} km is too far away to orbit the Earth", "Give kilometres, not metres.")
    if altitude([KILOMETRE * part for part in position]) < GROUND:
        mend = "Give kilometres from the Earth's centre, not from its surface."
        raise KeyProblem(f"{distance:.7g} km from the centre is inside the Earth", mend)
    return position


def check_quaternion(quaternion: Quaternion) -> Quaternion:
    if abs((length := math.hypot(*quaternion)) - 1) > QUATERNION_SLACK:
        raise KeyProblem(f"the quaternion has length {length:.4g}", "Give x, y, z, w with length 1.")
    return quaternion


Degrees = Annotated[float, BeforeValidator(_degrees, json_schema_input_type=float | str)]
Date = Annotated[datetime, PlainValidator(parse_date, json_schema_input_type=str | dict[DateField, float])]
Position = Annotated[Vector, AfterValidator(check_position)]
