"""The keys that every orbit type takes, and what a type is given to build its orbit."""

from dataclasses import dataclass
from typing import Any, Literal

from pydantic import Field, field_validator

from onorbit.base.errors import InputError, Location
from onorbit.base.notes import Notes
from onorbit.orbit.constants import EARTH_ROTATION_RATE
from onorbit.orbit.reference import ReferenceOrbit
from onorbit.scenario.document import Document
from onorbit.scenario.orbit_types.values import Date
from onorbit.scenario.validation import KeyProblem, Section

Gravity = Literal["point_mass", "j2", "none"]


@dataclass(frozen=True)
class OrbitContext:
    """Where an orbit's keys were written, and the scenario's gravity."""

    document: Document
    at: tuple[str | int, ...]
    gravity: Gravity
    notes: Notes

    def where(self, *key: str | int) -> Location:
        return self.document.where((*self.at, *key))

    def error(self, key: str, cause: str, mend: str) -> InputError:
        return InputError(cause, self.where(key), mend)


class OrbitKeys(Section):
    """The base of every orbit type. A type adds its keys and implements `build`."""

    type: str
    publish_rate: float = Field(10.0, gt=0)  # Hz
    publish_orbit_parameters: bool = False
    drag_coefficient: float = Field(2.2, ge=0)
    atmosphere_angular_velocity: float = EARTH_ROTATION_RATE  # rad/s about eci's z

    @field_validator("atmosphere_angular_velocity", mode="before")
    @classmethod
    def _take_z(cls, given: Any) -> Any:
        if isinstance(given, dict) and set(given) == set("xyz"):
            given = [given[axis] for axis in "xyz"]
        if not isinstance(given, list):
            return given
        if len(given) != 3 or given[:2] != [0, 0] or isinstance(given[2], bool):
            raise KeyProblem("the atmosphere turns about eci's z only", "Give one number in rad/s, or [0, 0, rate].")
        return given[2]

    def build(self, context: OrbitContext) -> ReferenceOrbit:
        raise NotImplementedError


class DatedKeys(OrbitKeys):
    """An orbit whose start can be chosen. Each type has its own default."""

    time_start: Date | None = None
