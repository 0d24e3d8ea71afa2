"""`onorbit convert`"""

import shlex
from pathlib import Path
from typing import Annotated

import typer


def convert_launch(
    launch_file: Annotated[Path, typer.Argument(metavar="LAUNCH", help="A ROS 1 launch file.")],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The scenario to write. By default, NAME.yaml in this folder.")
    ] = None,
    overrides: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Set a launch arg, as in args.gui=false, or a scenario key."),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Overwrite the scenario if it exists.")] = False,
) -> None:
    """Write the scenario that is equivalent to a launch file."""
    from onorbit.base.notes import Notes
    from onorbit.scenario.document import parse_override
    from onorbit.scenario.launch.conversion import convert

    notes, out = Notes(), (out or Path(f"{launch_file.stem.removesuffix('.launch')}.yaml")).expanduser()
    convert(launch_file.expanduser(), out, dict(map(parse_override, overrides or ())), notes, force)
    for note in notes:
        if note.is_warning:
            typer.echo(f"{typer.style('warning:', fg='yellow')} {note}", err=True)
    typer.echo(f"Wrote {out}. Run it with: onorbit run {shlex.quote(str(out))}")
