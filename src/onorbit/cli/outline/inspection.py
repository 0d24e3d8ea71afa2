"""Reads a model, a world or a scenario, and prints it. The links come first, as a simulation is slow to import."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from rich.console import Console
from rich.text import Text

from onorbit.base.errors import OnorbitError
from onorbit.base.notes import Notes
from onorbit.cli.outline.layout import section
from onorbit.cli.outline.models import describe
from onorbit.cli.outline.notes import describe_notes
from onorbit.model.description import Model, World
from onorbit.model.files import models_of, read_description
from onorbit.model.meshes.convex import prepare_collisions
from onorbit.model.resources import Resources


def show_description(path: Path, args: Mapping[str, str], resources: Resources, every_topic: bool) -> None:
    notes = Notes()
    description = read_description(path, resources, notes, args)
    for model in models_of(description):
        prepare_collisions(model, False, notes)
    _show(describe(description))
    known = {note.text for note in notes}
    for note in _show_interface_alone(path, description, args, resources, every_topic):
        is_about_scenario = note.where.file == path.absolute() and note.where.line is None
        if note.text not in known and not is_about_scenario and note.where != description.where:
            notes.add(note.kind, note.text, note.where)
    _show(describe_notes(list(notes), Path(description.where.file or "").parent))


def _show_interface_alone(
    path: Path, description: Model | World, args: Mapping[str, str], resources: Resources, every_topic: bool
) -> Notes:
    """Make up a scenario for the file, and return that scenario's notes."""
    from onorbit.cli.outline.interface import describe_interface
    from onorbit.scenario.lone_model import lone_scenario
    from onorbit.simulation import Simulation

    notes = Notes()
    try:
        scenario = lone_scenario(path, description, args, resources.packages, resources.search_paths, notes)
        _show(list(describe_interface(Simulation(scenario, notes), every_topic)))
    except OnorbitError as problem:
        _show(section("No devices or topics, as it cannot be simulated alone", [Text(str(problem))], "bold red"))
    return notes


def show_scenario(path: Path, every_topic: bool) -> None:
    from onorbit.cli.outline.interface import describe_interface
    from onorbit.importers.scenario_files import read_scenario
    from onorbit.simulation import Simulation

    notes = Notes()
    scenario = read_scenario(path, {"controllers": []}, notes)  # so that none of them is imported
    if scenario.world:
        _show([*describe(scenario.world), ""])
    lenient = replace(scenario.resources, allow_missing_meshes=True)
    for index, entry in enumerate(scenario.keys.models):
        if entry.file is not None:
            model = _robot_in(read_description(scenario.file_at("models", index, "file"), lenient, Notes(), entry.args))
            if index:
                _show([""])
            _show(describe(replace(model, name=entry.name or model.name)))
    _show(describe_interface(Simulation(scenario, notes), every_topic))
    _show(describe_notes(list(notes), scenario.path.parent))


def _robot_in(description: Model | World) -> Model | World:
    """Under `models`, a Stonefish file stands for its one robot."""
    if isinstance(description, World):
        return next((model for model in description.models if model.name == description.robot), description)
    return description


def _show(lines: Iterable[Text | str]) -> None:
    console = Console(highlight=False)
    for line in lines:
        console.print(line, soft_wrap=True)
