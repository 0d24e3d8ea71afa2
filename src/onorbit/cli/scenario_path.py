"""Finds the scenario that a command's argument stands for: a file, a folder that holds one, or an example."""

import os
from pathlib import Path

from onorbit.base.errors import InputError, Location, list_choices


def scenario_path(given: str) -> Path:
    from onorbit.examples import example_names, example_path
    from onorbit.results.run_folder import SCENARIO, refuse_sweep

    path = Path(os.path.expanduser(given))
    if os.path.isfile(path / SCENARIO):
        return path / SCENARIO
    if given in example_names() and not os.path.isfile(path):
        return example_path(given)
    refuse_sweep(path)
    if not os.path.exists(path) and not path.suffix and len(path.parts) == 1:
        raise InputError("is neither a file nor an example", Location(given), list_choices(given, example_names()))
    return path
