"""Reads a CCSDS Orbit Ephemeris Message (502.0-B), in its keyword or its XML form."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import erfa
import numpy as np

from onorbit.base.errors import InputError, Location, list_choices
from onorbit.base.notes import Notes
from onorbit.orbit import frames
from onorbit.orbit.constants import DAY, KILOMETRE
from onorbit.orbit.earth_orientation import note_if_unmeasured
from onorbit.orbit.time_scales import J2000, J2000_JULIAN_DATE, TT_MINUS_TAI, utc_from_tai
from onorbit.scenario.orbits.ccsds_xml import name_of, parse_xml
from onorbit.scenario.orbits.path_points.points import Points, Stamp, parse_number, parse_stamp
from onorbit.scenario.orbits.satellites import Satellite, pick

_FRAMES = {
    "GCRF": None,
    "ICRF": None,
    "EME2000": frames.eci_from_eme2000,
    "J2000": frames.eci_from_eme2000,
    "MOD": frames.eci_from_mean_of_date,
    "TOD": frames.eci_from_true_of_date,
    "TEME": frames.eci_from_teme,
    "ITRF": frames.eci_from_earth_fixed,
}
_AHEAD_OF_TAI = {"TAI": 0.0, "TT": TT_MINUS_TAI, "TDB": TT_MINUS_TAI, "GPS": -19.0}  # s
_TIME_SYSTEMS = ("UTC", "UT1", *_AHEAD_OF_TAI)
_XML_STATE = ("EPOCH", "X", "Y", "Z", "X_DOT", "Y_DOT", "Z_DOT", "X_DDOT", "Y_DDOT", "Z_DDOT")


@dataclass
class _Segment:
    start: Location
    metadata: dict[str, tuple[str, Location]] = field(default_factory=dict)
    rows: list[tuple[list[str], Location]] = field(default_factory=list)

    @property
    def satellite(self) -> Satellite:
        name, designator = (
            self.metadata[key][0] if key in self.metadata else "" for key in ("OBJECT_NAME", "OBJECT_ID")
        )
        return Satellite(name, "", designator)

    def choice(self, key: str, known: tuple[str, ...]) -> str:
        if key not in self.metadata:
            raise InputError(f"this segment has no {key}", self.start, "Add it after META_START.")
        text, where = self.metadata[key]
        name = re.sub(r"^(I[CT]RF)[-_ ]?\d+$", r"\1", text.upper())  # realisations differ by centimetres
        if name not in known:
            raise InputError(f"'{text}' is not supported", where, list_choices(name, known))
        return name

    def stamp(self, text: str, where: Location, system: str) -> Stamp:
        read = parse_stamp(text, where)
        if system not in _AHEAD_OF_TAI or read.date is None:
            return read
        seconds = read.seconds - _AHEAD_OF_TAI[system]
        if system == "TDB":
            seconds -= erfa.dtdb(J2000_JULIAN_DATE, (read.date - J2000).total_seconds() / DAY, 0.0, 0.0, 0.0, 0.0)
        return Stamp(seconds, utc_from_tai(read.date))

    def bound(self, key: str, system: str) -> Stamp | None:
        return self.stamp(*self.metadata[key], system) if key in self.metadata else None


def read_oem(text: str, path: Path, satellite: str | None, named_at: Location, notes: Notes) -> list[Points]:
    lines = _xml_as_keywords(text, path) if text.lstrip().startswith("<") else enumerate(text.split("\n"), 1)
    segments = _segments(lines, path)
    objects = [segment.satellite for segment in segments]
    if satellite is None and len({each.identity for each in objects if each.designator}) <= 1:
        return [_points(segment, notes) for segment in segments]  # writers may name each segment after its phase
    return [_points(segments[place], notes) for place in pick(objects, satellite, path.name, named_at)]


def _segments(lines: Iterator[tuple[int, str]], path: Path) -> list[_Segment]:
    segments: list[_Segment] = []
    in_covariance = False
    for number, line in lines:
        words = line.strip("\x1a").split()
        if not words or words[0].startswith("COMMENT"):
            continue
        if words[0] in ("COVARIANCE_START", "COVARIANCE_STOP", "META_STOP"):
            in_covariance = words[0] == "COVARIANCE_START"
        elif words[0] == "META_START":
            segments.append(_Segment(Location(path, number)))
            in_covariance = False
        elif in_covariance or not segments:
            continue
        elif "=" in line:
            key, _, value = (part.strip() for part in line.partition("="))
            if key.upper() in segments[-1].metadata:
                raise InputError("is given twice in one segment", Location(path, number, key), "Keep one.")
            segments[-1].metadata[key.upper()] = value, Location(path, number, key)
        elif len(words) in (7, 10):
            segments[-1].rows.append((words, Location(path, number)))
        else:
            mend = "Give a date, a position and a velocity, and optionally an acceleration."
            raise InputError(f"has {len(words)} fields, not 7 or 10", Location(path, number), mend)
    if not segments:
        raise InputError("has no segment", Location(path), "Begin each segment with META_START.")
    return segments


def _points(segment: _Segment, notes: Notes) -> Points:
    segment.choice("CENTER_NAME", ("EARTH",))
    frame, system = segment.choice("REF_FRAME", tuple(_FRAMES)), segment.choice("TIME_SYSTEM", _TIME_SYSTEMS)
    if system == "UT1":
        notes.add("warning", "UT1 is read as UTC, which is up to 0.9 s off", segment.metadata["TIME_SYSTEM"][1])
    if not segment.rows:
        raise InputError("this segment has no states", segment.start, "Give at least two, or remove it.")
    stamps = [segment.stamp(words[0], where, system) for words, where in segment.rows]
    values = np.full((len(stamps), 13), np.nan)
    for row, (words, where) in zip(values, segment.rows, strict=True):
        row[: len(words) - 1] = [KILOMETRE * parse_number(word, where) for word in words[1:]]
    if (stop := segment.bound("STOP_TIME", system)) and stop.since(J2000) > stamps[-1].since(J2000) + 1:
        notes.add(
            "warning", "the states end before this, so the file may be cut short", segment.metadata["STOP_TIME"][1]
        )
    if eci_from_frame := _FRAMES[frame]:
        epoch = stamps[0].date or J2000
        times = np.array([stamp.since(epoch) for stamp in stamps])
        if frame == "ITRF":
            note_if_unmeasured(epoch, float(times.max()), notes, segment.metadata["REF_FRAME"][1])
        motion = values[:, 0:3], values[:, 3:6], values[:, 6:9]
        if frame != "ITRF" and (frozen_at := segment.bound("REF_FRAME_EPOCH", system)):
            rotation = eci_from_frame(epoch, np.array([frozen_at.since(epoch)]))
            values[:, :9] = np.hstack([frames.rotated(rotation, part) for part in motion])
        else:
            values[:, :9] = np.hstack(frames.motion_in_eci(eci_from_frame, epoch, times, motion))
    usable = segment.bound("USEABLE_START_TIME", system), segment.bound("USEABLE_STOP_TIME", system)
    return Points(stamps, values, lambda index: segment.rows[index][1], usable)


def _xml_as_keywords(text: str, path: Path) -> Iterator[tuple[int, str]]:
    """Yield the lines that the keyword form would hold, each with its line number in the XML."""
    for element in parse_xml(text, path).iter("{*}metadata", "{*}stateVector"):
        children = {name_of(child): child for child in element.iterchildren("*")}
        texts = {name: (child.text or "").strip() for name, child in children.items()}
        if name_of(element) == "metadata":
            yield element.sourceline, "META_START"
            yield from ((child.sourceline, f"{name} = {texts[name]}") for name, child in children.items())
            continue
        for name, child in children.items():
            if not child.get("units", "km").lower().startswith("km"):
                raise InputError(
                    "is not in kilometres", Location(path, child.sourceline, name), "Give km, as OEM asks."
                )
        yield element.sourceline, " ".join(texts.get(name, "") for name in _XML_STATE)
