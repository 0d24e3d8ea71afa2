"""`onorbit examples` and `onorbit schema`"""

import json
import shlex
from pathlib import Path
from typing import Annotated

import typer

from onorbit.examples import example_names
from onorbit.examples.projects import copy_example, summary_of


def show_examples(
    name: Annotated[
        str | None, typer.Argument(metavar="NAME", help="The example to copy. With none, they are listed.")
    ] = None,
    folder: Annotated[
        Path | None, typer.Argument(metavar="FOLDER", help="A new folder for it. By default, ./NAME.")
    ] = None,
) -> None:
    """List the examples, or copy one out as a starting project."""
    if name is not None:
        scenario = copy_example(name, (folder or Path(name)).expanduser(), _schema_text())
        typer.echo(f"Wrote {scenario}. Run it with: onorbit run {shlex.quote(str(scenario))}")
        return
    from rich.console import Console
    from rich.table import Table

    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", no_wrap=True)
    for example in example_names():
        table.add_row(example, summary_of(example))
    Console(markup=False, highlight=False).print(table)
    typer.echo("\nRun one with `onorbit run NAME`, or copy it with `onorbit examples NAME`.")


def print_schema() -> None:
    """Print the JSON Schema of scenarios, which gives editors completion."""
    typer.echo(_schema_text(), nl=False)


def _schema_text() -> str:
    from onorbit.scenario.json_schema import scenario_json_schema

    return json.dumps(scenario_json_schema(), indent=1, allow_nan=False) + "\n"
