"""Reads a link's modes from a CSV table."""

import math
import re
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from onorbit.base.errors import InputError, Location
from onorbit.base.notes import Notes
from onorbit.base.text_files import MEGABYTE, read_text
from onorbit.documents.csv_rows import Rows, read_rows
from onorbit.parts.flexure.keys import MAX_MODES, ModeKeys

PARTS = ("tx", "ty", "tz", "rx", "ry", "rz")
HEADER = f"frequency,damping_ratio,{','.join(PARTS)}"
_SYNONYMS = {"f": "frequency", "freq": "frequency", "zeta": "damping", "ζ": "damping", "number": "mode", "no": "mode"}
_SYNONYMS |= dict(zip(("t1", "t2", "t3", "r1", "r2", "r3"), PARTS, strict=True))  # as Nastran has them
_FACTORS = {
    "frequency": {"": 1.0, "hz": 1.0, "rad s": 1 / math.tau},
    "damping": {"": 1.0, "ratio": 1.0, "%": 0.01, "ratio %": 0.01},
}


def read_mode_table(path: Path, notes: Notes) -> list[tuple[int, dict[str, Any]]]:
    """Return each mode's line and its keys."""
    table = read_rows(
        read_text(path, 5 * MEGABYTE, notes), lambda titles: {"frequency", "tx"} <= {_words(t)[0] for t in titles}
    )
    if table is None:
        raise InputError("has no header that names the columns", Location(path, 1), f"Begin it with {HEADER}.")
    if not 0 < len(table.cells) <= MAX_MODES:
        raise InputError(f"has {len(table.cells)} modes", Location(path), f"Give from 1 to {MAX_MODES}.")
    columns = _columns(table, path, notes)
    # With no point anywhere, a comma inside a cell can only be the decimal mark.
    mark = "." if any("." in cell for cells in table.cells.values() for cell in cells) else ","
    modes = []
    for line, cells in table.cells.items():
        if len(cells) <= max(index for index, _ in columns.values()) or any(cells[len(table.titles) :]):
            cause = f"has {len(cells)} cells, but the header has {len(table.titles)}"
            raise InputError(cause, Location(path, line), "Give one cell for each column.")
        values = {
            key: factor * _number(cells[index].replace(mark, "."), Location(path, line, table.titles[index]))
            for key, (index, factor) in columns.items()
        }
        sixes = {point: [values[point, part] for part in PARTS] for point, part in values if part == "tx"}
        mode = {"frequency": values["", "frequency"], "damping_ratio": values.get(("", "damping"), 0.0)}
        modes.append((line, _checked(mode | {"participation": sixes.pop(""), "shapes": sixes}, Location(path, line))))
    return modes


def _words(title: str) -> tuple[str, str]:
    first, *rest = re.findall(r"[^\W_]+|%", title.lower()) or [""]
    return _SYNONYMS.get(first, first), " ".join(rest)


def _columns(table: Rows, path: Path, notes: Notes) -> dict[tuple[str, str], tuple[int, float]]:
    """Return each one's place and factor, by its point, which is blank for the link itself, and its quantity."""
    columns: dict[tuple[str, str], tuple[int, float]] = {}
    for index, title in enumerate(table.titles):
        point, _, own = title.rpartition(".") if _words(title.rpartition(".")[2])[0] in PARTS else ("", "", title)
        (name, unit), where = _words(own), Location(path, table.header_line, title)
        if (point, name) in columns:
            raise InputError(f"is a second column for {name}", where, "Keep one.")
        if name in _FACTORS and unit not in _FACTORS[name]:
            raise InputError(f"'{unit}' is not a unit of {name}", where, "Use Hz or rad/s, and a ratio or %.")
        if name in _FACTORS or name in PARTS:
            columns[point, name] = index, _FACTORS.get(name, {}).get(unit, 1.0)
        elif name not in ("", "mode"):
            notes.add("warning", "this column is not used", where)
    for point, part in ((point, part) for point, _ in columns for part in PARTS if (point, part) not in columns):
        cause = f"has no column {point}{'.' * bool(point)}{part}"
        raise InputError(cause, Location(path, table.header_line), f"Give all of {', '.join(PARTS)}.")
    return columns


def _number(cell: str, where: Location) -> float:
    try:
        return float(cell.replace("\N{MINUS SIGN}", "-").lower().replace("d", "e"))
    except ValueError:
        raise InputError(f"'{cell[:40]}' is not a number", where, "Give one, if only 0.") from None


def _checked(mode: dict[str, Any], where: Location) -> dict[str, Any]:
    try:
        ModeKeys.model_validate(mode)
    except ValidationError as problem:
        first = problem.errors()[0]
        raise InputError(f"its {first['loc'][0]} is {first['input']}: {first['msg'].lower()}", where) from None
    return mode
