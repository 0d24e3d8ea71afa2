"""`onorbit inspect`."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from onorbit.base.errors import InputError, Location
from onorbit.cli.compile_notice import compile_notice
from onorbit.cli.scenario_path import scenario_path

SCENARIO_SUFFIXES = (".yaml", ".yml", ".json", ".launch", ".launch.xml", ".launch.py")


def inspect_model(
    file: Annotated[
        Path,
        typer.Argument(metavar="FILE", help="A model, world, scenario or launch file, or an example's name."),
    ],
    arg: Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE", help="A xacro or Stonefish argument.")] = None,
    package: Annotated[list[str] | None, typer.Option(metavar="NAME=DIR", help="Where a package is.")] = None,
    search_path: Annotated[
        list[Path] | None, typer.Option(metavar="DIR", help="A folder of packages, models or meshes.")
    ] = None,
    every_topic: Annotated[
        bool, typer.Option("--all", help="List every topic, also those that each link has.")
    ] = False,
) -> None:
    """Show links, joints, frequencies, sensors, plugins, devices and topics, and all that was repaired or ignored."""
    # Imported here, so that every other command starts without them.
    from onorbit.cli.outline.inspection import show_description, show_scenario
    from onorbit.model.resources import Resources

    packages = {
        name: folder_option(Path(folder), "--package")
        for name, folder in pair_options(package or (), "--package").items()
    }
    search_paths = [folder_option(folder, "--search-path") for folder in search_path or ()]
    args, path = pair_options(arg or (), "--arg"), scenario_path(str(file))
    if is_scenario(path) and (args or packages or search_paths):
        mend = "Give `args`, `packages` and `search_paths` in the scenario."
        raise InputError("is a scenario, which takes no --arg, --package or --search-path", Location(path), mend)
    with compile_notice():
        if is_scenario(path):
            show_scenario(path, every_topic)
        else:
            # A missing mesh is listed with the other findings, so that the rest can still be looked at.
            show_description(path, args, Resources(packages, search_paths, allow_missing_meshes=True), every_topic)


def is_scenario(path: Path) -> bool:
    return path.name.lower().endswith(SCENARIO_SUFFIXES)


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
