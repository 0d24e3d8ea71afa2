"""`onorbit messages`"""

from pathlib import Path
from typing import Annotated

import typer


def write_messages(
    folder: Annotated[
        Path | None, typer.Argument(metavar="DIR", help="Write packages to build there, as in a workspace's src.")
    ] = None,
    ros1: Annotated[bool, typer.Option("--ros1", help="Write them for ROS 1, not ROS 2.")] = False,
) -> None:
    """List the definitions of types that plain ROS lacks, or write them as packages."""
    from onorbit.ros.definitions import DEFINITIONS_FOLDER
    from onorbit.ros.packages import write_packages

    for path in write_packages(folder.expanduser(), ros1) if folder else sorted(DEFINITIONS_FOLDER.glob("*/*")):
        typer.echo(path)
