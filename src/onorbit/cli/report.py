"""`onorbit report`"""

from pathlib import Path
from typing import Annotated

import typer

from onorbit.cli.shown_warnings import shown_warnings


def report_run(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder, or its recording.")],
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="The page. By default, RUN/report.html.")] = None,
) -> None:
    """Build a run's HTML report again from its recording."""
    from onorbit.results.report.page import write_report

    with shown_warnings():
        typer.echo(f"Wrote {write_report(run, out)}")
