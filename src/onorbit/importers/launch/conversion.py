"""The scenario that a launch file stands for, for people to read and edit."""

import copy
import os
import textwrap
from collections.abc import Mapping
from io import StringIO
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from onorbit.base.errors import InputError, Location
from onorbit.base.notes import Notes
from onorbit.importers.launch.translation import translate_launch
from onorbit.scenario.scenario import Scenario, is_launch_file, scenario_of

_AS_WRITTEN = ("environment", "models", "ros", "recording")  # the rest are resolved, since they may name files
_FIRST_KEYS = ("format", "duration", "step", "packages", "search_paths", "orbit", "environment", "world", "models")


def converted_text(launch_file: Path, folder: Path, overrides: Mapping[str, Any], notes: Notes) -> str:
    """Return the scenario as YAML, for a file in `folder`."""
    if not is_launch_file(launch_file):
        raise InputError("is not a launch file", Location(launch_file), "Give a roslaunch file, such as robot.launch.")
    scenario = scenario_of(translate_launch(launch_file, overrides, notes)[0], notes)
    return _heading(launch_file, notes) + _as_text(_portable(scenario, folder.resolve()))


def _portable(scenario: Scenario, folder: Path) -> dict[str, Any]:
    """Return only the keys that were set, with paths that hold from `folder`."""

    def from_folder(name: str | Path) -> str:
        path = Path(name)
        if path.anchor != folder.anchor or len(Path(os.path.commonpath([path, folder])).parts) < 2:
            return str(path)
        return Path(os.path.relpath(path, folder)).as_posix()

    data, resolved = copy.deepcopy(scenario.document.data), scenario.resolved()
    data |= {key: resolved[key] for key in data if key in resolved and key not in _AS_WRITTEN}
    data["duration"] = scenario.duration
    data["packages"] = {name: from_folder(path) for name, path in scenario.resources.packages.items()}
    data["search_paths"] = list(map(from_folder, scenario.resources.search_paths))
    if scenario.world:
        data["world"] = {key: value for key, value in data["world"].items() if value}
        data["world"]["file"] = from_folder(data["world"]["file"])
    for model, full in zip(data.get("models", ()), resolved["models"], strict=True):
        model |= {key: from_folder(full[key]) for key in ("file", "servos") if isinstance(full.get(key), str)}
    return {key: data[key] for key in (*_FIRST_KEYS, *data) if data.get(key) not in (None, {}, [])}


def _heading(launch_file: Path, notes: Notes) -> str:
    remarks = [note.text for note in notes if note.is_warning and "not started" in note.text]
    paragraphs = [f"Converted from {launch_file.name}.", *(f"Note: {remark}." for remark in remarks)]
    printable = ("".join(letter if letter.isprintable() else " " for letter in text) for text in paragraphs)
    return "".join(f"# {line}\n" for text in printable for line in textwrap.wrap(text, 110))


def _as_text(data: dict[str, Any]) -> str:
    """One block for each key, in which only the innermost lists and mappings are on one line."""
    yaml, blocks = YAML(typ="safe", pure=True), []
    yaml.width, yaml.representer.sort_base_mapping_type_on_output = 120, False
    yaml.indent(mapping=2, sequence=4, offset=2)
    for key, value in data.items():
        is_nested = key not in ("orbit", "packages", "world") and isinstance(value, dict | list)
        yaml.default_flow_style = yaml.representer.default_flow_style = None if is_nested else False
        yaml.dump({key: value}, text := StringIO())
        blocks.append(("\n" if isinstance(value, dict | list) else "") + text.getvalue())
    return "".join(blocks)
