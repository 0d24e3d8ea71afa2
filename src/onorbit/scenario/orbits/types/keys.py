"""The keys that every orbit type takes, and what a type is given to build its orbit."""

from dataclasses import dataclass
from typing import Any, Literal, Self

from pydantic import Field, field_validator

from onorbit.base.errors import InputError, Location
from onorbit.base.keys import KeyPath, KeyProblem, Keys
from onorbit.base.notes import Notes
from onorbit.base.pose import Vector
from onorbit.documents.document import Document
from onorbit.documents.inputs import Inputs
from onorbit.environment.gravity import GravityField
from onorbit.orbit.constants import EARTH_ROTATION_RATE
from onorbit.orbit.reference import ReferenceOrbit
from onorbit.scenario.orbits.types.values import Date

_Axis = Literal["x", "y", "z"]


@dataclass(frozen=True)
class OrbitContext:
    """Where an orbit's keys were written, and the scenario's gravity."""

    document: Document
    at: KeyPath
    gravity: GravityField
    notes: Notes
    inputs: Inputs

    def where(self, *key: str | int) -> Location:
        return self.document.where((*self.at, *key))

    def error(self, key: str, cause: str, mend: str) -> InputError:
        return InputError(cause, self.where(key), mend)


class OrbitKeys(Keys):
    """The base of every orbit type. A type adds its keys and implements `build`."""

    type: str
    """The kind of trajectory. By default, the other keys imply it."""
    publish_rate: float = Field(10.0, gt=0)
    """The rate of the /Orbit* topics, in Hz."""
    publish_orbit_parameters: bool = False
    """Add the seven topics of the orbital elements."""
    drag_coefficient: float = Field(2.2, ge=0)
    """C_D in the Earth's atmosphere, of every model that has none of its own."""
    atmosphere_angular_velocity: float = EARTH_ROTATION_RATE
    """In rad/s about eci's z: a number, or [0, 0, rate]."""

    @field_validator(
        "atmosphere_angular_velocity", mode="before", json_schema_input_type=float | Vector | dict[_Axis, float]
    )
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

    def as_built(self, orbit: ReferenceOrbit, context: OrbitContext) -> Self:
        """Return the keys that a run's copy of its scenario keeps: these, with what `build` chose."""
        return self


class DatedKeys(OrbitKeys):
    """An orbit whose start can be chosen. Each type has its own default."""

    time_start: Date | None = None
    """The date of time 0, such as 2024-04-17T08:30:00. By default the orbit's own epoch, or J2000."""
