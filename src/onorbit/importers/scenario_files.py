"""Reads a scenario from whichever kind of file holds it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from onorbit.base.errors import InputError, Location
from onorbit.base.notes import Notes
from onorbit.documents.document import read_document
from onorbit.orbit.reference import ReferenceOrbit
from onorbit.scenario.scenario import Scenario, is_launch_file, scenario_of

_MODEL_SUFFIXES = (".urdf", ".xacro", ".sdf", ".world", ".scn")


def refuse_other_files(path: Path) -> None:
    """Name what the file is, where reading it as YAML would only find bad syntax."""
    if path.suffix.lower() in _MODEL_SUFFIXES:
        mend = f"Name it in a scenario, as `models: [{{file: {path.name}}}]` or `world:`, or try `onorbit inspect`."
        raise InputError("is a model or world, not a scenario", Location(path), mend)
    if path.name.lower().endswith((".launch.py", "_launch.py")):
        raise InputError("is a ROS 2 launch file, and only ROS 1's are read", Location(path), "Write a scenario.")


def read_scenario(
    path: Path, overrides: Mapping[str, Any], notes: Notes, custom_orbit: ReferenceOrbit | None = None
) -> Scenario:
    refuse_other_files(path)
    if is_launch_file(path):
        from onorbit.importers.launch.translation import read_launch_document

        return scenario_of(read_launch_document(path, overrides, notes), notes, custom_orbit)
    return scenario_of(read_document(path.absolute(), notes).with_overrides(overrides), notes, custom_orbit)
