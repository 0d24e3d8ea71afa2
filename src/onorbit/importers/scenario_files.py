"""Reads a scenario from whichever kind of file holds it, or from a mapping."""

import os
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from onorbit.base.errors import Location
from onorbit.base.notes import Notes
from onorbit.documents.document import Document, as_plain, read_document
from onorbit.orbit.reference import ReferenceOrbit
from onorbit.scenario.scenario import Scenario, is_launch_file, refuse_other_files, scenario_of

ScenarioSource = str | os.PathLike[str] | Mapping[str, Any]
MAPPING = Location("the scenario")  # stands for the file in messages


def read_scenario(
    source: ScenarioSource, overrides: Mapping[str, Any], notes: Notes, custom_orbit: ReferenceOrbit | None = None
) -> Scenario:
    if isinstance(source, Mapping):
        document = Document(Path.cwd() / "scenario", as_plain(source, MAPPING), {(): MAPPING})
        return scenario_of(document.with_overrides(overrides), notes, custom_orbit)
    refuse_other_files(path := Path(source))
    if is_launch_file(path):
        from onorbit.importers.launch.parameter_server import parameter_values
        from onorbit.importers.launch.translation import translate_launch

        document, launch = translate_launch(path, overrides, notes)
        return replace(scenario_of(document, notes, custom_orbit), ros_parameters=partial(parameter_values, launch))
    return scenario_of(read_document(path.absolute(), notes).with_overrides(overrides), notes, custom_orbit)
