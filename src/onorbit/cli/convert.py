"""`onorbit convert`"""

import os
import shlex
from pathlib import Path
from typing import Annotated

import typer

from onorbit.base.errors import InputError, Location
from onorbit.cli.new_file import write_new_file


def convert_launch(
    launch_file: Annotated[Path, typer.Argument(metavar="LAUNCH", help="A ROS 1 launch file.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The scenario to write. By default, NAME.yaml in this folder.")
    ] = None,
    overrides: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Set a launch arg, as in args.gui=false, or a scenario key."),
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the scenario if it exists.")] = False,
) -> None:
    """Write the scenario that is equivalent to a launch file."""
    from onorbit.base.notes import Notes
    from onorbit.documents.document import parse_override
    from onorbit.importers.launch.conversion import converted_text
    from onorbit.scenario.scenario import is_launch_file

    notes, out = Notes(), (out or Path(f"{launch_file.stem.removesuffix('.launch')}.yaml")).expanduser()
    if is_launch_file(out) or os.path.isdir(out):
        raise InputError("cannot be the scenario's name", Location(out), "Give a name that ends in .yaml.")
    text = converted_text(launch_file.expanduser(), out.parent, dict(map(parse_override, overrides or ())), notes)
    write_new_file(out, text.encode(errors="backslashreplace"), overwrite, "--out")
    for note in notes:
        if note.is_warning:
            typer.echo(f"{typer.style('warning:', fg='yellow')} {note}", err=True)
    typer.echo(f"Wrote {out}. Run it with: onorbit run {shlex.quote(str(out))}")
