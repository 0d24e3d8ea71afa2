"""`type: tle`: SGP4's mean elements, from a two-line element set or a CCSDS OMM."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import field_validator, model_validator

from onorbit.base.errors import InputError, Location
from onorbit.base.keys import KeyProblem
from onorbit.base.notes import Notes
from onorbit.orbit.constants import DAY
from onorbit.orbit.reference import ReferenceOrbit
from onorbit.orbit.tle_text import ElementSet, parse_tle, split_tles
from onorbit.scenario.orbits.files import SNIFFED_LENGTH, text_of
from onorbit.scenario.orbits.omm import Message, is_omm, parse_omm, read_messages, satellite_of, used_fields
from onorbit.scenario.orbits.satellites import Satellite, pick
from onorbit.scenario.orbits.types.keys import DatedKeys, OrbitContext

STALE_AGE = 30 * DAY

_Entry = tuple[str | Message, Location]  # a TLE's text or an OMM's fields, and where it stands


class TleKeys(DatedKeys):
    lines: tuple[str, ...] | None = None
    """Two-line element sets, as a block of text or a list of lines. A name may come before each."""
    omm: dict[str, Any] | None = None
    """The keywords of a CCSDS OMM, such as EPOCH and MEAN_MOTION, with their values."""
    file: str | None = None
    """A file of two-line element sets, or of OMMs as keywords, XML, JSON or CSV."""
    satellite: str | None = None
    """Which one of a list: its catalogue number, its name or its international designator."""

    @field_validator("lines", mode="before", json_schema_input_type=tuple[str, ...] | str)
    @classmethod
    def _split_block(cls, given: Any) -> Any:
        return given.strip().splitlines() if isinstance(given, str) else given

    @model_validator(mode="after")
    def _check(self) -> Self:
        given = [key for key in ("lines", "omm", "file") if getattr(self, key) is not None]
        if len(given) != 1:
            cause = f"cannot go with `{given[0]}`" if given else "is missing"
            raise KeyProblem(cause, "Give one of lines, omm and file.", given[1:2] or ["lines"])
        return self

    def build(self, context: OrbitContext) -> ReferenceOrbit:
        from onorbit.orbit.tle import TleOrbit

        given, where = self._chosen(context)
        elements = _parsed(given, where, context.notes)
        orbit = TleOrbit(elements, self.time_start)
        epoch = f"{elements.epoch:%Y-%m-%dT%H:%M:%S}"
        if orbit.is_down(np.array([-orbit.age]))[0]:
            cause = "describes a satellite that has decayed by its own epoch"
            raise InputError(cause, where, "Check the eccentricity and the mean motion.")
        # Long after a decay SGP4 reports no error and gives nonsense, so the whole time since the epoch is tried.
        if orbit.age and orbit.is_down(np.linspace(-orbit.age, 0.0, 2000)).any():
            cause = "SGP4 has the satellite decay between the element set's epoch and this date"
            raise context.error("time_start", cause, f"Start nearer to {epoch}, or give another element set.")
        if abs(orbit.age) > STALE_AGE:
            text = f"is {abs(orbit.age) / DAY:.0f} days from the element set's epoch, {epoch}; SGP4 suits a few days"
            context.notes.add("warning", text, context.where("time_start"))
        return orbit

    def as_built(self, orbit: ReferenceOrbit, context: OrbitContext) -> Self:
        """Catalogues change daily, so a run keeps the one set that it used."""
        given, _ = self._chosen(context)
        source = {"lines": tuple(given.splitlines())} if isinstance(given, str) else {"omm": given}
        return self.model_copy(update={"file": None, **source})

    def _chosen(self, context: OrbitContext) -> _Entry:
        if self.file is None:
            return self._choose(context)
        return context.inputs.get(("element set", Path(self.file)), lambda: self._choose(context))

    def _choose(self, context: OrbitContext) -> _Entry:
        """Of one satellite's sets, take the nearest to the start, or else the newest."""
        listed, source = self._listed(context), Path(self.file).name if self.file else "the list"
        if not listed:
            raise InputError("holds no element set", Location(self.file), "Copy it again from its source.")
        places = pick([satellite for satellite, _ in listed], self.satellite, source, context.where("satellite"))
        by_epoch = {_parsed(*listed[place][1], Notes()).epoch: listed[place][1] for place in places}
        start = self.time_start or max(by_epoch)
        epoch = min(by_epoch, key=lambda each: abs(each - start))
        if len(places) > 1:
            which = "nearest to time_start" if self.time_start else "newest, as there is no time_start"
            text = f"of its {len(places)} element sets, that of {epoch:%Y-%m-%dT%H:%M:%S} is used: the {which}"
            context.notes.add("info" if self.time_start else "warning", text, by_epoch[epoch][1])
        return by_epoch[epoch]

    def _listed(self, context: OrbitContext) -> list[tuple[Satellite, _Entry]]:
        if self.omm is not None:
            message = used_fields(self.omm)
            return [(satellite_of(message), (message, context.where("omm")))]
        if self.file is None:
            text, where = "\n".join(self.lines or ()), context.where("lines")
        else:
            text, where = text_of(path := Path(self.file), context), Location(path)
            if is_omm(text[:SNIFFED_LENGTH]) or text.lstrip().startswith(("[", "{", "<")):
                return [(satellite_of(entry[0]), entry) for entry in read_messages(text, path)]
        return [
            (
                Satellite(each.name, each.number, each.designator),
                (each.text, replace(where, line=each.line) if self.file else where),
            )
            for each in split_tles(text)
        ]


def _parsed(given: str | Message, where: Location, notes: Notes) -> ElementSet:
    return parse_tle(given, where, notes) if isinstance(given, str) else parse_omm(given, where, notes)
