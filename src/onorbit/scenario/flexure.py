"""Makes the links of a model flexible, as its entry's `links` asks."""

from functools import partial

from onorbit.base.errors import InputError, Location
from onorbit.base.notes import Notes
from onorbit.model.description import Model
from onorbit.parts.flexure.beams import with_beam
from onorbit.parts.flexure.keys import ModeKeys
from onorbit.parts.flexure.modal_links import with_modes
from onorbit.parts.flexure.mode_table import read_mode_table
from onorbit.parts.kind import Craft
from onorbit.scenario.link_changes import link_patterns
from onorbit.scenario.scenario import Scenario


def with_flexure(model: Model, craft: Craft, scenario: Scenario, notes: Notes) -> Model:
    entries = {pattern: keys for pattern, keys in craft.keys.links.items() if keys.gives_flexure}
    for name, pattern in link_patterns(craft, entries).items():
        link = next(link for link in model.links if link.name == name)
        keys, where = entries[pattern], partial(craft.where, "links", pattern)
        if model.static or not link.inertial.mass:
            cause = f"'{craft.name}' is static" if model.static else f"link '{name}' has no mass"
            raise InputError(f"{cause}, so it cannot bend", where(), "Name another link.")
        if keys.beam:
            model = with_beam(model, link, keys.beam, where("beam"), notes)
        else:
            model = with_modes(model, link, keys.wing or _modes(craft, pattern, scenario, notes), keys.points, where)
    return model


def _modes(craft: Craft, pattern: str, scenario: Scenario, notes: Notes) -> list[tuple[ModeKeys, Location]]:
    given, at = craft.keys.links[pattern].modes, (*craft.at, "links", pattern, "modes")
    if not isinstance(given, str):
        return [(mode, scenario.where(*at, index)) for index, mode in enumerate(given)]
    path = scenario.file_at(*at)
    rows = scenario.inputs.get(("modes", path), lambda: read_mode_table(path, notes))
    return [(ModeKeys.model_validate(mode), Location(path, line)) for line, mode in rows]
