"""Scenarios and models that ship in the package."""

from pathlib import Path

from onorbit.base.errors import InputError, list_choices

_FOLDER = Path(__file__).parent


def example_names() -> list[str]:
    return sorted(scenario.parent.name for scenario in _FOLDER.glob("*/scenario.yaml"))


def example_path(name: str) -> Path:
    """Return the scenario file of an example."""
    if name not in example_names():
        raise InputError(f"there is no example '{name}'", mend=list_choices(name, example_names()))
    return _FOLDER / name / "scenario.yaml"
