"""Reads CCSDS Orbit Mean-Elements Messages (502.0-B) for SGP4: as keywords or XML, or as catalogues' JSON or CSV."""

import json
import re
import reprlib
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from onorbit.base.errors import InputError, Location
from onorbit.base.keys import KeyProblem
from onorbit.base.notes import Notes
from onorbit.documents.csv_rows import read_rows
from onorbit.orbit.tle_text import ElementSet
from onorbit.scenario.orbits.ccsds_xml import name_of, parse_xml
from onorbit.scenario.orbits.path_points.points import parse_number
from onorbit.scenario.orbits.satellites import Satellite
from onorbit.scenario.orbits.types.values import parse_date

Message = dict[str, str]  # a value may end in its unit, as in "51.6 [deg]"

# In the order of `ElementSet`, each with its unit and range.
_ELEMENTS = {
    "BSTAR": ("1/ER", -1e3, 1e3),
    "INCLINATION": ("deg", 0, 180),
    "RA_OF_ASC_NODE": ("deg", -360, 360),
    "ECCENTRICITY": ("", 0, 0.9999999),
    "ARG_OF_PERICENTER": ("deg", -360, 360),
    "MEAN_ANOMALY": ("deg", -360, 360),
    "MEAN_MOTION": ("rev/day", 0.01, 20),
}
# Catalogues leave these out, and mean the first.
_CHOICES = {
    "MEAN_ELEMENT_THEORY": ("SGP4", "SGP/SGP4"),
    "EPHEMERIS_TYPE": ("0", "2", "3", "SGP4"),  # 4 is SGP4-XP
    "CENTER_NAME": ("EARTH",),
    "REF_FRAME": ("TEME",),
    "TIME_SYSTEM": ("UTC",),
}
_NAMES = ("OBJECT_NAME", "NORAD_CAT_ID", "OBJECT_ID")
_USED = {"EPOCH", *_ELEMENTS, *_CHOICES, *_NAMES}
_TELLING = ("MEAN_MOTION", "RA_OF_ASC_NODE", "ARG_OF_PERICENTER", "BSTAR", "NORAD_CAT_ID")
_KEYWORD_LINE = re.compile(r"^[ \t]*(CCSDS_OMM_VERS|EPOCH)[ \t]*=", re.MULTILINE | re.IGNORECASE)


def is_omm(head: str) -> bool:
    """Tell from the start of a file."""
    return "CCSDS_OMM_VERS" in head or sum(name in head.upper() for name in _TELLING) >= 3


def satellite_of(message: Message) -> Satellite:
    return Satellite(*(message.get(key, "") for key in _NAMES))


def used_fields(fields: Mapping[str, object]) -> Message:
    texts = {key.upper(): str(value).strip() for key, value in fields.items() if value is not None}
    for key in texts.keys() & {"EPHEMERIS_TYPE", "NORAD_CAT_ID"}:
        texts[key] = re.sub(r"[.,]0+$", "", texts[key])  # a data frame may have made it a float
    return {key: text for key, text in texts.items() if text and key in _USED}


def read_messages(text: str, path: Path) -> list[tuple[Message, Location]]:
    by_start = {"<": _from_xml, "[": _from_json, "{": _from_json}
    read = by_start.get(text.lstrip()[:1], _from_keywords if _KEYWORD_LINE.search(text) else _from_csv)
    return [(used_fields(fields), where) for fields, where in read(text, path)]


def parse_omm(message: Message, where: Location, notes: Notes) -> ElementSet:
    def at(key: str) -> Location:
        return replace(where, key=".".join(filter(None, (where.key, key))))

    for key, known in _CHOICES.items():
        if message.get(key, known[0]).upper() not in known:
            cause = f"{reprlib.repr(message[key])} is not supported"
            raise InputError(cause, at(key), f"Give elements for SGP4, which have {known[0]} here.")
    if missing := [key for key in ("EPOCH", *_ELEMENTS) if key not in message and key != "BSTAR"]:
        raise InputError(f"has no {', '.join(missing)}", where, "Give a whole OMM for SGP4.")
    if "BSTAR" not in message:
        notes.add("warning", "has no BSTAR, so the satellite feels no drag", where)
    values = []
    for key, (unit, low, high) in _ELEMENTS.items():
        number, _, given = (part.strip(" ]") for part in message.get(key, "0").partition("["))
        if given.lower() not in ("", "n/a", unit.lower()):
            raise InputError(f"is in {reprlib.repr(given)}", at(key), f"Give it in {unit or 'no unit'}, as OMM asks.")
        values.append(parse_number(number, at(key)))
        if not low <= values[-1] <= high:
            raise InputError(f"{number} is out of range", at(key), f"Give {low} to {high} {unit}".strip() + ".")
    try:
        return ElementSet(parse_date(message["EPOCH"]), *values)
    except KeyProblem as problem:
        raise InputError(problem.cause, at("EPOCH"), problem.mend) from None


def _from_keywords(text: str, path: Path) -> Iterator[tuple[Message, Location]]:
    fields: Message = {}
    start = 1
    for number, line in enumerate(text.rstrip("\x1a").split("\n"), 1):
        key, equals, value = (part.strip() for part in line.partition("="))
        if (key := key.upper()) == "CCSDS_OMM_VERS":
            if fields:
                yield fields, Location(path, start)
            fields, start = {}, number
        elif key in fields:
            mend = "Keep one, or begin each message with CCSDS_OMM_VERS."
            raise InputError("is given twice in one message", Location(path, number, key), mend)
        elif key in _USED and equals:
            fields[key] = value
    yield fields, Location(path, start)


def _from_xml(text: str, path: Path) -> Iterator[tuple[Message, Location]]:
    for segment in parse_xml(text, path).iterfind(".//{*}meanElements/../.."):
        fields: Message = {}
        for element in segment.iter("{*}metadata", "{*}meanElements", "{*}tleParameters"):
            for child in element.iterchildren("*"):
                unit = child.get("units")
                fields[name_of(child)] = (child.text or "").strip() + (f" [{unit}]" if unit else "")
        yield fields, Location(path, segment.sourceline)


def _from_json(text: str, path: Path) -> Iterator[tuple[Message, Location]]:
    try:
        data = json.loads(text, parse_float=str, parse_int=str)
    except json.JSONDecodeError as problem:
        raise InputError(f"is not valid JSON: {problem.msg}", Location(path, problem.lineno)) from None
    except RecursionError:
        raise InputError("is nested too deeply", Location(path), "Give a list of flat objects.") from None
    for index, fields in enumerate(data if isinstance(data, list) else [data]):
        where = Location(path, key=f"[{index}]")
        if not isinstance(fields, dict):
            raise InputError("is not an OMM", where, "Give an object with EPOCH, MEAN_MOTION and the other keywords.")
        yield fields, where


def _from_csv(text: str, path: Path) -> Iterator[tuple[Message, Location]]:
    if (table := read_rows(text, lambda titles: len(_USED.intersection(map(str.upper, titles))) >= 3)) is None:
        raise InputError("has no header", Location(path, 1), "Name the columns EPOCH, MEAN_MOTION and so on.")
    titles = [title.upper() for title in table.titles]
    for title in sorted(title for title in _USED if titles.count(title) > 1):
        raise InputError(f"has two columns {title}", Location(path, table.header_line), "Keep one.")
    table.require_whole(path, "Give one cell for each column.")
    for line, cells in table.cells.items():
        fields = dict(zip(titles, cells, strict=False))
        # No element reaches a thousand, so a comma can only be the decimal mark.
        yield fields | {key: fields[key].replace(",", ".") for key in _ELEMENTS if key in fields}, Location(path, line)
