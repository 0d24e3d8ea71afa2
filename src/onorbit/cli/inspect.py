"""`onorbit inspect`."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from onorbit.base.errors import InputError, Location


def inspect_model(
    model: Annotated[Path, typer.Argument(help="A URDF, xacro or SDF file, or a Gazebo model's folder.")],
    arg: Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE", help="A xacro argument.")] = None,
    package: Annotated[list[str] | None, typer.Option(metavar="NAME=DIR", help="Where a package is.")] = None,
    search_path: Annotated[
        list[Path] | None, typer.Option(metavar="DIR", help="A folder of packages, models or meshes.")
    ] = None,
) -> None:
    """Show a model's or world's links, joints, sensors and plugins, and all that was repaired or ignored."""
    from rich.console import Console

    from onorbit.base.notes import Notes
    from onorbit.model.convex import prepare_collisions
    from onorbit.model.description import World
    from onorbit.model.files import read_description
    from onorbit.model.outline import describe
    from onorbit.model.resources import Resources

    packages = {name: _folder(Path(folder), "--package") for name, folder in _pairs(package or (), "--package").items()}
    search_paths = [_folder(folder, "--search-path") for folder in search_path or ()]
    notes = Notes()
    # A missing mesh is listed with the other findings, so that the rest can still be looked at.
    resources = Resources(packages, search_paths, allow_missing_meshes=True)
    description = read_description(model, resources, notes, _pairs(arg or (), "--arg"))
    for one in description.models if isinstance(description, World) else (description,):
        prepare_collisions(one, False, notes)
    console = Console(highlight=False)
    for line in describe(description, list(notes)):
        console.print(line, soft_wrap=True)


def _pairs(given: Iterable[str], option: str) -> dict[str, str]:
    pairs = {}
    for text in given:
        name, equals, value = text.partition("=")
        name = name.removesuffix(":").strip()  # xacro's own command line has NAME:=VALUE.
        if not (name and equals):
            raise InputError(f"'{text}' is not a pair", Location(key=option), "Write NAME=VALUE.")
        pairs[name] = value
    return pairs


def _folder(path: Path, option: str) -> Path:
    folder = Path(os.path.abspath(os.path.expanduser(path)))
    if not os.path.isdir(folder):
        raise InputError(f"{path} is no folder", Location(key=option), "Check the path.")
    return folder
