"""Reads a scenario's `orbit`, or an orbit file, into a reference orbit and its settings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from operator import attrgetter
from typing import Any

import numpy as np

from onorbit.base.errors import InputError, Location, list_choices
from onorbit.base.keys import Keys
from onorbit.base.notes import Notes
from onorbit.documents.document import Document
from onorbit.documents.inputs import Inputs
from onorbit.documents.validation import validate
from onorbit.environment.gravity import GravityField
from onorbit.orbit.constants import EARTH_RADIUS, EARTH_ROTATION_RATE, KILOMETRE, MU
from onorbit.orbit.geodetic import altitude
from onorbit.orbit.reference import ReferenceOrbit
from onorbit.scenario.orbits.files import gather_keys, with_keys
from onorbit.scenario.orbits.types.keys import DatedKeys, OrbitContext, OrbitKeys
from onorbit.scenario.orbits.types.registry import ORBIT_TYPES, TYPE_OF_KEY, load_orbit_type

_CUSTOM = "custom"  # the `type` that a run's copy of its scenario gives an orbit from Python


@dataclass(frozen=True)
class OrbitSetup:
    """An orbit and the settings written beside it. `read_orbit` reads `resolved` back to the same bits."""

    orbit: ReferenceOrbit
    publish_rate: float  # Hz
    publish_orbit_parameters: bool
    drag_coefficient: float
    atmosphere_angular_velocity: float  # rad/s about eci's z
    resolved: dict[str, Any]
    mu: float  # of its elements

    @property
    def is_custom(self) -> bool:
        return bool(self.resolved["type"] == _CUSTOM)


def read_orbit(
    document: Document,
    at: Sequence[str | int],
    gravity: GravityField,
    notes: Notes,
    custom: ReferenceOrbit | None = None,
    inputs: Inputs | None = None,
) -> OrbitSetup:
    """Read the mapping or the file's name at `at`. If there is neither, the orbit is free space.

    `custom` replaces the trajectory, and keeps the settings that every type shares.
    """
    first = OrbitContext(document, tuple(at), gravity, notes, inputs or Inputs())
    document, at = first.inputs.get(("orbit keys",), lambda: attrgetter("document", "at")(gather_keys(first)))
    context = replace(first, document=document, at=tuple(at))
    given = context.document.get(context.at)
    if custom is None:
        name = _type_name(context)
        keys = _validated(load_orbit_type(name), given | {"type": name}, context)
        orbit = keys.build(context)
        keys = keys.as_built(orbit, context)
    else:
        shared = {key: value for key, value in given.items() if key in OrbitKeys.model_fields}
        keys, orbit = _validated(OrbitKeys, shared | {"type": _CUSTOM}, context), _checked(custom)
        if replaced := [key for key in given if key not in shared]:
            notes.add("ignored", f"the orbit given from Python replaces {', '.join(replaced)}", context.where())
    if abs(keys.atmosphere_angular_velocity) > 10 * EARTH_ROTATION_RATE:
        text = f"is in rad/s, and is over ten times the Earth's {EARTH_ROTATION_RATE}"
        notes.add("warning", text, context.where("atmosphere_angular_velocity"))
    resolved = _as_plain(keys) | ({"time_start": orbit.epoch.isoformat()} if isinstance(keys, DatedKeys) else {})
    return OrbitSetup(
        orbit=orbit,
        publish_rate=keys.publish_rate,
        publish_orbit_parameters=keys.publish_orbit_parameters,
        drag_coefficient=keys.drag_coefficient,
        atmosphere_angular_velocity=keys.atmosphere_angular_velocity,
        resolved=resolved,
        mu=gravity.mu or MU,
    )


def _type_name(context: OrbitContext) -> str:
    given = context.document.get(context.at)
    if (name := given.get("type")) is None:
        if all(key in OrbitKeys.model_fields for key in given):
            return "fixed"
        return next((TYPE_OF_KEY[key] for key in given if key in TYPE_OF_KEY), "kepler")
    if name == _CUSTOM:
        raise context.error("type", "this orbit comes from Python", "Pass it as onorbit.load(path, orbit=...).")
    if (name := str(name).lower()) not in ORBIT_TYPES:
        raise context.error("type", f"'{given['type']}' is not an orbit type", list_choices(name, ORBIT_TYPES))
    return name


def _validated(section: type[OrbitKeys], keys: dict[str, Any], context: OrbitContext) -> OrbitKeys:
    if "altitude" in keys and "semi_major_axis" in section.model_fields:
        mend = f"Give semi_major_axis: the altitude plus {EARTH_RADIUS / KILOMETRE} km."
        raise context.error("altitude", "unknown key", mend)
    return validate(section, with_keys(context, keys).document, context.at)


def _checked(custom: ReferenceOrbit) -> ReferenceOrbit:
    """Try a user's orbit once, so that a slip in it is named here and not deep in a run."""
    if not isinstance(custom, ReferenceOrbit):
        raise InputError(f"{custom!r} is not an orbit", mend="Pass an instance of a subclass of ReferenceOrbit.")
    where = Location(key=type(custom).__name__)
    if not isinstance(custom.epoch, datetime):
        raise InputError("its epoch is not a datetime", where, "Give the UTC date of time 0.")
    if type(custom).states is ReferenceOrbit.states:
        if type(custom).motion is ReferenceOrbit.motion:
            raise InputError("gives no trajectory", where, "Implement motion(times).")
        if [np.shape(part) for part in custom.motion(np.zeros(2))] != [(2, 3)] * 3:
            mend = "Return position, velocity and acceleration, each of shape (len(times), 3)."
            raise InputError("motion(times) returns the wrong shapes", where, mend)
    if not custom.is_free_space and altitude(custom.states(np.zeros(1)).position)[0] < -KILOMETRE:
        raise InputError("starts inside the Earth", where, "Give metres from the Earth's centre, not kilometres.")
    return custom


def _as_plain(value: Any) -> Any:
    if isinstance(value, Keys):
        kept = [name for name, field in type(value).model_fields.items() if not field.exclude]
        return {name: _as_plain(getattr(value, name)) for name in kept if getattr(value, name) is not None}
    if isinstance(value, list | tuple):
        return [_as_plain(item) for item in value]
    return value.isoformat() if isinstance(value, datetime) else value
