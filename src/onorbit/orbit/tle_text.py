"""Reads a two-line element set by its fields and not its columns, since pasting collapses spaces."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from onorbit.base.errors import InputError, Location
from onorbit.base.notes import Notes

MAX_LENGTH = 1000

_DECIMAL = r"\d{1,3}\.\d+"
_POWER = r"[-+]?\d{5,6}[-+ ]\d{1,2}"  # 10830-2 is 0.10830e-2
_LINE_START = re.compile(r"(?<!\S)([12]) (?=[A-Z]?\d{1,5}(?: ?[A-Z] | \d{1,3}\.)|[A-Z]?\d{5} \d{5})")
_IDENTITY = re.compile(r"(?<!\S)1 (?P<number>[A-Z]?\d{1,5})(?: ?[A-Z] | (?=\d{5}))(?P<designator>\d{5}[A-Z]+)?")
_FIRST = re.compile(
    rf"1 (?P<number>[A-Z]?\d{{1,5}}) ?[A-Z]? (?:\S.{{0,9}}? )??(?P<year>\d\d) ?(?P<day>{_DECIMAL}) "
    rf"[-+]?\d?\.\d+ {_POWER} (?P<drag>{_POWER})(?: (?P<theory>\d)(?= ))?(?: \d+){{0,2}}"
)
_SECOND = re.compile(
    rf"2 (?P<number>[A-Z]?\d{{1,5}}) (?P<inclination>{_DECIMAL}) (?P<node>{_DECIMAL}) (?P<eccentricity>\d{{7}}) "
    rf"(?P<perigee>{_DECIMAL}) (?P<anomaly>{_DECIMAL}) (?P<motion>\d{{1,2}}\.\d{{8}})[\d ]*"
)
_FIELDS = {
    "1": "1, the catalogue number, the designator, the epoch, two derivatives of the mean motion and B*",
    "2": "2, the catalogue number, i, the node, e in 7 digits, the perigee, the anomaly and the mean motion",
}


@dataclass(frozen=True)
class ElementSet:
    """SGP4's mean elements, in the units of a TLE: degrees, turns a day, and B* per Earth radius."""

    epoch: datetime
    drag_term: float
    inclination: float
    right_ascension: float
    eccentricity: float
    argument_of_perigee: float
    mean_anomaly: float
    mean_motion: float


class ListedSet(NamedTuple):
    """One element set of a list, not yet checked."""

    text: str
    line: int
    name: str
    number: str
    designator: str


def split_tles(text: str) -> list[ListedSet]:
    """Cut a list of element sets apart. Text that holds no more than one stays whole, however it is folded."""
    lines = [" ".join(line.split()) for line in text.split("\n")]
    starts = [(index, found) for index, line in enumerate(lines) if line and (found := _IDENTITY.search(line))]
    sets = []
    for index, found in starts:
        before = next(filter(None, [lines[index][: found.start()], *lines[max(index - 2, 0) : index][::-1]]), "")
        name = "" if _LINE_START.match(before) else before.removeprefix("0 ").strip()
        own = [name, lines[index][found.start() :], *[line for line in lines[index + 1 : index + 3] if line][:1]]
        whole = text if len(starts) == 1 else "\n".join(own)
        sets.append(ListedSet(whole.strip(), index + 1, name, found["number"], found["designator"] or ""))
    return sets or [ListedSet(text.strip(), 1, "", "", "")]


def parse_tle(text: str, where: Location, notes: Notes) -> ElementSet:
    """Read two lines, which may follow a name, or may have been folded into one line."""
    words = " ".join(text.replace("\u2212", "-").split())
    starts = list(_LINE_START.finditer(words[:MAX_LENGTH]))
    if len(words) > MAX_LENGTH or [start[1] for start in starts] != ["1", "2"]:
        mend = "Give line 1 and line 2 of one satellite, in that order. A name may come first."
        raise InputError("is not one two-line element set", where, mend)
    first = _match(_FIRST, words[starts[0].start() : starts[1].start()].strip(), where, notes)
    second = _match(_SECOND, words[starts[1].start() :], where, notes)
    if first["number"].lstrip("0") != second["number"].lstrip("0"):
        cause = f"line 1 is for satellite {first['number']}, and line 2 for {second['number']}"
        raise InputError(cause, where, "Copy both lines from one element set.")
    if first["theory"] == "4":
        raise InputError("is for SGP4-XP (ephemeris type 4)", where, "Give an element set for SGP4.")
    if not (1 <= float(first["day"]) < 367 and float(second["inclination"]) <= 180 and float(second["motion"]) > 0):
        raise InputError("has an impossible epoch, inclination or mean motion", where, "Copy it again from its source.")
    year = 1957 + (int(first["year"]) - 57) % 100
    sign, digits, exponent = re.findall(r"([-+]?)(\d+)([-+ ]\d+)", first["drag"])[0]
    return ElementSet(
        epoch=datetime(year, 1, 1, tzinfo=UTC) + timedelta(days=float(first["day"]) - 1),
        drag_term=float(f"{sign}{int(digits)}e{int(exponent) - 5}"),
        inclination=float(second["inclination"]),
        right_ascension=float(second["node"]),
        eccentricity=float(f"0.{second['eccentricity']}"),
        argument_of_perigee=float(second["perigee"]),
        mean_anomaly=float(second["anomaly"]),
        mean_motion=float(second["motion"]),
    )


def _match(pattern: re.Pattern[str], line: str, where: Location, notes: Notes) -> re.Match[str]:
    if not (found := pattern.fullmatch(line)):
        mend = f"Copy it again from its source. It holds {_FIELDS[line[0]]}."
        raise InputError(f"line {line[0]} is cut short or malformed", where, mend)
    checksum = sum(int(character) if character.isdecimal() else character == "-" for character in line[:-1]) % 10
    if checksum != int(line[-1]):
        text = f"line {line[0]} ends in {line[-1]}, but its checksum is {checksum}, so it may hold a typing error"
        notes.add("warning", text, where)
    return found
