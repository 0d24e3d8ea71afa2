"""Reads just the orbit from a scenario or an orbit file, with no models."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, Field

from onorbit.base.errors import InputError, Location
from onorbit.base.keys import Keys
from onorbit.base.notes import Notes
from onorbit.documents.document import Document, read_document
from onorbit.documents.inputs import Inputs
from onorbit.documents.paths import resolve_path
from onorbit.documents.validation import validate
from onorbit.environment.gravity import GravityField
from onorbit.importers.scenario_files import read_scenario
from onorbit.orbit.reference import ReferenceOrbit
from onorbit.scenario.gravity import GRAVITY_AT, GravityChoice, read_gravity
from onorbit.scenario.keys.headings import HeadingKeys
from onorbit.scenario.orbits.files import is_data_file
from onorbit.scenario.orbits.reader import read_orbit
from onorbit.scenario.scenario import is_launch_file, refuse_other_files

_SCENARIO_KEYS = {"orbit", "format", "models", "world", "environment", "duration"}


class _Environment(HeadingKeys):
    model_config = ConfigDict(extra="ignore")
    gravity: GravityChoice = "point_mass"


class _Scenario(Keys):
    """The only keys beside `orbit` that bear on it."""

    model_config = ConfigDict(extra="ignore")
    duration: float | None = Field(None, ge=0)
    environment: _Environment | None = None


def read_orbit_alone(
    path: Path, overrides: Mapping[str, Any], notes: Notes
) -> tuple[ReferenceOrbit, float | None, GravityField]:
    """Return the orbit, any duration, and the field. An override's key may leave out `orbit.`."""
    refuse_other_files(path)
    if is_launch_file(path):
        launched = read_scenario(path, _in_full(overrides, "args", "packages", "search_paths"), notes)
        return launched.orbit.orbit, launched.keys.duration, launched.environment.gravity
    document = None if is_data_file(path) else read_document(path, notes)
    if document is None or not _SCENARIO_KEYS & set(document.data):
        document = Document(path, {"orbit": path.name})
    elif document.get(["orbit"]) is None and not overrides:
        raise InputError("has no orbit", Location(path), "Add the key orbit: a scenario without it is in free space.")
    document = document.with_overrides(_in_full(overrides))
    scenario = validate(_Scenario, document)
    keys, at = (scenario.environment or _Environment()).gravity, (*GRAVITY_AT, "file")
    field_file = partial(resolve_path, getattr(keys, "file", ""), document.where(at), document)
    gravity = read_gravity(keys, field_file, document, Inputs(), notes)
    return read_orbit(document, ["orbit"], gravity, notes).orbit, scenario.duration, gravity


def _in_full(overrides: Mapping[str, Any], *other_headings: str) -> dict[str, Any]:
    def is_in_full(key: str) -> bool:
        return key.startswith("environment.gravity") or key.split(".")[0] in ("duration", "orbit", *other_headings)

    return {key if is_in_full(key) else f"orbit.{key}": value for key, value in overrides.items()}
