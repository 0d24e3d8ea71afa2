"""Gives every model its devices, and sets up the scenario's profiles."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from onorbit.base.errors import InputError, Location
from onorbit.devices.profiles.keys import ProfileKeys
from onorbit.devices.profiles.registry import Profiles
from onorbit.documents.document import Document
from onorbit.documents.validation import validate
from onorbit.parts.kind import DeviceContext
from onorbit.scenario.scenario import Scenario


def set_up_profiles(scenario: Scenario, context: DeviceContext) -> Profiles:
    profiles = Profiles(context)
    for name in scenario.keys.profiles:
        _add_profile(scenario, context, profiles, name)
    return profiles


def _add_profile(scenario: Scenario, context: DeviceContext, profiles: Profiles, name: str) -> None:
    entry, at = scenario.keys.profiles[name], ("profiles", name)
    keys: ProfileKeys = entry
    document, start = scenario.document, list(at)
    if entry.file is not None:
        document, start = scenario.inputs.document(scenario.file_at(*at, "file"), context.notes), []
        keys = validate(ProfileKeys, document)
    if keys.model is None:
        raise InputError("is missing", document.where((*start, "model")), "Name the model that the profile is for.")
    # Which model a profile's file stands for is the scenario's business.
    with _blaming(lambda *key: scenario.where(*at, *(key if entry.instance or not entry.file else ()))):
        profile = profiles.add(name, keys.model, entry.instance, keys.prefix_device_with_name is not False)
    for heading, exports, add in (
        ("links", keys.links, profile.export_link),
        ("joints", keys.joints, profile.export_joint),
    ):
        for export, given in (exports or {}).items():
            arguments: dict[str, Any] = dict(given, timeout=math.inf if given.timeout == "never" else given.timeout)
            with _blaming(partial(_place, document, *start, heading, export)):
                add(export, **arguments)


def _place(document: Document, *key_path: str) -> Location:
    return document.where(key_path)


@contextmanager
def _blaming(place: Callable[..., Location]) -> Iterator[None]:
    """Turn the name of the argument at fault into the place of its key."""
    try:
        yield
    except InputError as problem:
        raise InputError(problem.cause, place(*filter(None, [problem.where.key])), problem.mend) from None
