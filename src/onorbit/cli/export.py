"""`onorbit export`"""

from pathlib import Path
from typing import Annotated

import typer

from onorbit.cli.shown_warnings import shown_warnings


def export_run(
    run: Annotated[Path, typer.Argument(help="A run's folder, or its recording.")],
    file_format: Annotated[str, typer.Option("--format", metavar="csv|parquet", help="The kind of table.")] = "csv",
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where to write. By default, RUN/csv or RUN/parquet.")
    ] = None,
    topics: Annotated[
        list[str] | None, typer.Option("--topic", metavar="GLOB", help="Only these topics. May be repeated.")
    ] = None,
) -> None:
    """Write a run's topics as CSV or Parquet tables."""
    from onorbit.results.export import export

    with shown_warnings():
        folder, count = export(run, file_format.lower(), out, topics or None)
    typer.echo(f"Wrote {count} table{'s' * (count != 1)} to {folder}")
