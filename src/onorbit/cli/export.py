"""`onorbit export`"""

from pathlib import Path
from typing import Annotated

import typer

from onorbit.base.errors import InputError, list_choices
from onorbit.cli.shown_warnings import shown_warnings
from onorbit.cli.view import export_pictures

_PICTURES = ("mp4", "gif", "png")


def export_run(
    run: Annotated[Path, typer.Argument(metavar="RUN", help="A run's folder, or its recording.")],
    file_format: Annotated[
        str, typer.Option("--format", metavar="csv|parquet|bag|mp4|gif|png", help="The kind of file.")
    ] = "csv",
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where to write. By default, RUN/FORMAT, or RUN for a video.")
    ] = None,
    topics: Annotated[
        list[str] | None, typer.Option("--topic", metavar="GLOB", help="Only these topics. May be repeated.")
    ] = None,
) -> None:
    """Write a run's topics as CSV or Parquet tables or a ROS 1 bag, or its motion as a video."""
    from onorbit.results.exports.ros1_bag import export_bag
    from onorbit.results.exports.tables import WRITERS, export

    if (kind := file_format.lower()) not in (known := [*WRITERS, "bag", *_PICTURES]):
        raise InputError(f"'{kind}' is not an export format", mend=list_choices(kind, known))
    if kind in _PICTURES:
        export_pictures(run, kind, out, topics)
        return
    with shown_warnings():
        path, count = export_bag(run, out, topics or None) if kind == "bag" else export(run, kind, out, topics or None)
    typer.echo(f"Wrote {count:,} {'message' if kind == 'bag' else 'table'}{'s' * (count != 1)} to {path}")
