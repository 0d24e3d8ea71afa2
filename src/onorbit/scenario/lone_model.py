"""A scenario of one model or world in free space, for commands that are given no scenario."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from onorbit.base.notes import Notes
from onorbit.documents.document import Document
from onorbit.model.description import Model, World
from onorbit.scenario.scenario import Scenario, scenario_of


def lone_scenario(
    path: Path,
    description: Model | World,
    args: Mapping[str, str],
    packages: Mapping[str, Path],
    search_paths: Sequence[Path],
    notes: Notes,
) -> Scenario:
    """A missing mesh only warns, so that the rest can be looked at."""
    entry = {"file": os.path.abspath(path), "args": dict(args)}
    keys = {
        **({"world": entry} if isinstance(description, World) else {"models": [entry]}),
        "packages": {name: os.path.abspath(folder) for name, folder in packages.items()},
        "search_paths": [os.path.abspath(folder) for folder in search_paths],
        "allow_missing_meshes": True,
    }
    return scenario_of(Document(path.absolute(), keys), notes)
