"""Reads a scenario from whichever kind of file holds it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from onorbit.base.notes import Notes
from onorbit.documents.document import read_document
from onorbit.orbit.reference import ReferenceOrbit
from onorbit.scenario.scenario import Scenario, is_launch_file, refuse_other_files, scenario_of


def read_scenario(
    path: Path, overrides: Mapping[str, Any], notes: Notes, custom_orbit: ReferenceOrbit | None = None
) -> Scenario:
    refuse_other_files(path)
    if is_launch_file(path):
        from onorbit.importers.launch.translation import read_launch_document

        return scenario_of(read_launch_document(path, overrides, notes), notes, custom_orbit)
    return scenario_of(read_document(path.absolute(), notes).with_overrides(overrides), notes, custom_orbit)
