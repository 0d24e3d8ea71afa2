"""`onorbit inspect`."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from onorbit.base.errors import InputError, Location, OnorbitError
from onorbit.cli.run import scenario_path

if TYPE_CHECKING:
    from rich.text import Text

SCENARIO_SUFFIXES = (".yaml", ".yml", ".json", ".launch")


def inspect_model(
    file: Annotated[
        Path,
        typer.Argument(metavar="MODEL|SCENARIO|EXAMPLE", help="A model or world, a scenario, or an example's name."),
    ],
    arg: Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE", help="A xacro argument.")] = None,
    package: Annotated[list[str] | None, typer.Option(metavar="NAME=DIR", help="Where a package is.")] = None,
    search_path: Annotated[
        list[Path] | None, typer.Option(metavar="DIR", help="A folder of packages, models or meshes.")
    ] = None,
    every_topic: Annotated[
        bool, typer.Option("--all", help="List every topic, also those that each link has.")
    ] = False,
) -> None:
    """Show links, joints, sensors, plugins, devices and topics, and all that was repaired or ignored."""
    packages = {
        name: folder_option(Path(folder), "--package")
        for name, folder in pair_options(package or (), "--package").items()
    }
    search_paths = [folder_option(folder, "--search-path") for folder in search_path or ()]
    args, path = pair_options(arg or (), "--arg"), scenario_path(str(file))
    if path.suffix.lower() not in SCENARIO_SUFFIXES:
        _inspect_description(path, args, packages, search_paths, every_topic)
    elif args or packages or search_paths:
        mend = "Give `args`, `packages` and `search_paths` in the scenario."
        raise InputError("is a scenario, which takes no --arg, --package or --search-path", Location(path), mend)
    else:
        _inspect_scenario(path, every_topic)


def _inspect_description(
    path: Path, args: Mapping[str, str], packages: Mapping[str, Path], search_paths: list[Path], every_topic: bool
) -> None:
    from rich.text import Text

    from onorbit.base.notes import Notes
    from onorbit.cli.outline.layout import section
    from onorbit.cli.outline.models import describe
    from onorbit.cli.outline.notes import describe_notes
    from onorbit.model.convex import prepare_collisions
    from onorbit.model.files import models_of, read_description
    from onorbit.model.resources import Resources

    notes, run_notes = Notes(), Notes()
    # A missing mesh is listed with the other findings, so that the rest can still be looked at.
    description = read_description(path, Resources(packages, search_paths, allow_missing_meshes=True), notes, args)
    for model in models_of(description):
        prepare_collisions(model, False, notes)
    _show(describe(description))

    from onorbit.cli.outline.interface import describe_interface
    from onorbit.scenario.lone_model import lone_scenario
    from onorbit.simulation import Simulation

    try:
        scenario = lone_scenario(path, description, args, packages, search_paths, run_notes)
        _show(list(describe_interface(Simulation(scenario, run_notes), every_topic)))
    except OnorbitError as problem:
        _show(section("No devices or topics, as it cannot be simulated alone", [Text(str(problem))], "bold red"))
    known = {note.text for note in notes}
    for note in run_notes:
        is_about_scenario = note.where.file == path.absolute() and note.where.line is None
        if note.text not in known and not is_about_scenario and note.where != description.where:
            notes.add(note.kind, note.text, note.where)
    _show(describe_notes(list(notes), Path(description.where.file or "").parent))


def _inspect_scenario(path: Path, every_topic: bool) -> None:
    from dataclasses import replace

    from onorbit.base.notes import Notes
    from onorbit.cli.outline.interface import describe_interface
    from onorbit.cli.outline.models import describe
    from onorbit.cli.outline.notes import describe_notes
    from onorbit.model.files import read_description
    from onorbit.scenario.scenario import read_scenario
    from onorbit.simulation import Simulation

    notes = Notes()
    scenario = read_scenario(path, {"controllers": []}, notes)  # looking at a scenario runs none of its Python
    if scenario.world:
        _show([*describe(scenario.world), ""])
    lenient = replace(scenario.resources, allow_missing_meshes=True)
    for index, entry in enumerate(scenario.keys.models):
        if entry.file is not None:
            model = read_description(scenario.file_at("models", index, "file"), lenient, Notes(), entry.args)
            _show([*[""] * bool(index), *describe(replace(model, name=entry.name or model.name))])
    _show(describe_interface(Simulation(scenario, notes), every_topic))
    _show(describe_notes(list(notes), scenario.path.parent))


def _show(lines: Iterable["Text | str"]) -> None:
    from rich.console import Console

    console = Console(highlight=False)
    for line in lines:
        console.print(line, soft_wrap=True)


def pair_options(given: Iterable[str], option: str) -> dict[str, str]:
    pairs = {}
    for text in given:
        name, equals, value = text.partition("=")
        name = name.removesuffix(":").strip()  # xacro's own command line has NAME:=VALUE.
        if not (name and equals):
            raise InputError(f"'{text}' is not a pair", Location(key=option), "Write NAME=VALUE.")
        pairs[name] = value
    return pairs


def folder_option(path: Path, option: str) -> Path:
    folder = Path(os.path.abspath(os.path.expanduser(path)))
    if not os.path.isdir(folder):
        raise InputError(f"{path} is no folder", Location(key=option), "Check the path.")
    return folder
