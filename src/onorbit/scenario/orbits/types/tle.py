"""`type: tle`: a two-line element set."""

from typing import Any

import numpy as np
from pydantic import field_validator

from onorbit.orbit.constants import DAY
from onorbit.orbit.reference import ReferenceOrbit
from onorbit.orbit.tle_text import parse_tle
from onorbit.scenario.orbits.types.keys import DatedKeys, OrbitContext

STALE_AGE = 30 * DAY


class TleKeys(DatedKeys):
    lines: tuple[str, ...]
    """A two-line element set, as a block of text or a list of lines. A name may come first."""

    @field_validator("lines", mode="before", json_schema_input_type=tuple[str, ...] | str)
    @classmethod
    def _split_block(cls, given: Any) -> Any:
        return given.strip().splitlines() if isinstance(given, str) else given

    def build(self, context: OrbitContext) -> ReferenceOrbit:
        from onorbit.orbit.tle import TleOrbit

        elements = parse_tle("\n".join(self.lines), context.where("lines"), context.notes)
        orbit = TleOrbit(elements, self.time_start)
        epoch = f"{elements.epoch:%Y-%m-%dT%H:%M:%S}"
        if orbit.is_down(np.array([-orbit.age]))[0]:
            cause = "describes a satellite that has decayed by its own epoch"
            raise context.error("lines", cause, "Check the eccentricity and the mean motion.")
        # Long after a decay SGP4 reports no error and gives nonsense, so the whole time since the epoch is tried.
        if orbit.age and orbit.is_down(np.linspace(-orbit.age, 0.0, 2000)).any():
            cause = "SGP4 has the satellite decay between the element set's epoch and this date"
            raise context.error("time_start", cause, f"Start nearer to {epoch}, or give another element set.")
        if abs(orbit.age) > STALE_AGE:
            text = f"is {abs(orbit.age) / DAY:.0f} days from the element set's epoch, {epoch}; SGP4 suits a few days"
            context.notes.add("warning", text, context.where("time_start"))
        return orbit
