"""Reads a path from a table with a header, as spreadsheets and scripts write it."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from onorbit.base.errors import InputError, Location, list_choices
from onorbit.base.notes import Notes
from onorbit.documents.csv_rows import read_rows
from onorbit.orbit.constants import DAY, KILOMETRE
from onorbit.scenario.orbits.path_points.points import Points, Stamp, parse_number, parse_stamp

_LENGTHS = {"": KILOMETRE, "km": KILOMETRE, "m": 1.0}
# The columns that come together, and the factor to SI of each unit that their header may name.
_GROUPS: dict[tuple[str, ...], dict[str, float]] = {
    ("x", "y", "z"): _LENGTHS,
    ("vx", "vy", "vz"): {unit and f"{unit}/s": factor for unit, factor in _LENGTHS.items()},
    ("ax", "ay", "az"): {unit and f"{unit}/s2": factor for unit, factor in _LENGTHS.items()},
    ("qx", "qy", "qz", "qw"): {"": 1.0},
}
_VALUES = [name for group in _GROUPS for name in group]
_UNITS = {name: units for group, units in _GROUPS.items() for name in group}
_UNITS["time"] = {"": 1.0, "s": 1.0, "sec": 1.0, "seconds": 1.0, "min": 60.0, "h": 3600.0, "d": DAY, "utc": 1.0}
_UNITS["time"] |= {"epsec": 1.0, "epmin": 60.0, "ephr": 3600.0, "epday": DAY, "utcg": 1.0, "iso/ymd": 1.0}  # STK's
_SYNONYMS = {"t": "time", "epoch": "time", "date": "time", "utc": "time"}
_PREFIXES = {"pos": "", "position": "", "vel": "v", "velocity": "v", "v": "v", "acc": "a", "acceleration": "a"}
_PREFIXES |= {"a": "a", "orientation": "q", "q": "q"}
_NOT_GIVEN = ("", "nan", "na", "n/a", "#n/a", "null", "none")
_OTHER_FRAME = re.compile(r"\b(Fixed|ECE?F|ITRF\d*|TEME\w*|TOD|MOD|(True|Mean)Of\w+|B1950)\b")  # as STK titles a report
_DATE = re.compile(r"\d{4}-\d|.*[:/]")


@dataclass(frozen=True)
class _Column:
    index: int
    title: str
    factor: float


def read_csv(text: str, path: Path, notes: Notes) -> list[Points]:
    if (table := read_rows(text, _is_header)) is None:
        mend = "Begin a table with the header time,x,y,z, or give a CCSDS OEM, an OMM or a TLE."
        raise InputError("has no header that names the columns time, x, y and z", Location(path, 1), mend)
    header_line, titles, rows = table.header_line, table.titles, table.cells
    for line, heading in enumerate(text.split("\n", header_line)[: header_line - 1], 1):
        if frame := _OTHER_FRAME.search(heading):
            notes.add("warning", f"names the frame {frame[0]}, but a table is read as eci", Location(path, line))
    columns = _columns(titles, Location(path, header_line), notes)
    numeric = [cells[column.index] for cells in rows.values() for column in columns.values() if cells[column.index :]]
    # With no point anywhere, a comma inside a cell can only be the decimal mark.
    decimal_comma = not any("." in cell and not _DATE.match(cell) for cell in numeric)

    def number_in(cell: str, column: _Column, line: int) -> float:
        cell = cell.replace(",", ".") if decimal_comma else cell
        return column.factor * parse_number(cell, Location(path, line, column.title))

    width = max(index for index, title in enumerate(titles) if title) + 1
    stamps, values = [], np.full((len(rows), len(_VALUES)), math.nan)
    for row, (line, cells) in zip(values, rows.items(), strict=True):
        if any(cells[len(titles) :]) or (len(cells) < width and len(cells) not in (4, 7, 10)):
            cause = f"has {len(cells)} cells, but the header has {width}"
            raise InputError(cause, Location(path, line), "Give one cell for each column.")
        cells += [""] * width
        time = columns["time"]
        if _DATE.match(cell := cells[time.index]):
            stamps.append(parse_stamp(cell, Location(path, line, time.title)))
        else:
            stamps.append(Stamp(number_in(cell, time, line)))
        for slot, name in enumerate(_VALUES):
            if (column := columns.get(name)) and cells[column.index].lower() not in _NOT_GIVEN:
                row[slot] = number_in(cells[column.index], column, line)
    numbers = list(rows) or [header_line]
    return [Points(stamps, values, lambda index: Location(path, numbers[index]))]


def _name_and_unit(title: str) -> tuple[str, str]:
    """Split titles such as "vx_km_s", "VX (km/s)", "X_DDOT [km/s**2]" and "velocity.x [m/s]"."""
    title = re.sub(r"\^|\*\*", "", title.lower().replace("²", "2"))
    title = re.sub(r"^([xyz])[ _]?(d?)dot(?![a-z])", lambda found: ("a" if found[2] else "v") + found[1], title)
    words = re.findall(r"[a-z0-9]+", title) or [""]
    if words[0] in _PREFIXES and words[1:2] in (["x"], ["y"], ["z"], ["w"]):
        words[:2] = [_PREFIXES[words[0]] + words[1]]
    return _SYNONYMS.get(words[0], words[0]), "/".join(words[1:]).replace("/sec", "/s")


def _is_header(titles: list[str]) -> bool:
    return {"time", "x", "y", "z"} <= {_name_and_unit(title)[0] for title in titles}


def _columns(titles: list[str], header: Location, notes: Notes) -> dict[str, _Column]:
    columns: dict[str, _Column] = {}
    for index, title in enumerate(titles):
        name, unit = _name_and_unit(title)
        where = Location(header.file, header.line, title)
        if name not in _UNITS:
            if title:
                notes.add("ignored", "this column is not used", where)
        elif name in columns:
            raise InputError(f"is a second column for {name}", where, "Keep one.")
        elif unit not in _UNITS[name]:
            raise InputError(
                f"'{unit}' is not a unit for {name}", where, list_choices(unit, filter(None, _UNITS[name]))
            )
        else:
            columns[name] = _Column(index, title, _UNITS[name][unit])
    for group in _GROUPS:
        if 0 < len(missing := [name for name in group if name not in columns]) < len(group):
            raise InputError(f"has no column {missing[0]}", header, f"Give all of {', '.join(group)}, or none.")
    return columns
