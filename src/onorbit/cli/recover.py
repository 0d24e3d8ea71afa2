"""`onorbit recover`"""

from pathlib import Path
from typing import Annotated

import typer

from onorbit.cli.shown_warnings import shown_warnings


def recover_run(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="The folder of a run that was killed, or its MCAP.")],
) -> None:
    """Rebuild the index of a killed run's recording, which other tools need."""
    from onorbit.results.recovery import recover

    with shown_warnings():
        recovery = recover(run)
    if recovery is None:
        typer.echo(f"{run} is whole and indexed, so it was left as it is.")
        return
    typer.echo(f"Indexed {recovery.message_count:,} messages, up to {recovery.end_time:,.10g} s, in {recovery.path}")
    if recovery.original:
        typer.echo(f"Some bytes were torn or damaged, so the old file is kept as {recovery.original}")
