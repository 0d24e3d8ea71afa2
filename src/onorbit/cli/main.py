"""The `onorbit` command: its subcommands, and its exit status."""

import sys
from typing import Annotated

import typer

from onorbit import __version__
from onorbit.base.errors import InputError, OnorbitError
from onorbit.cli.convert import convert_launch
from onorbit.cli.examples import print_schema, show_examples
from onorbit.cli.export import export_run
from onorbit.cli.help_page import Command, Group
from onorbit.cli.inspect import inspect_model
from onorbit.cli.messages import write_messages
from onorbit.cli.orbit import show_orbit
from onorbit.cli.recover import recover_run
from onorbit.cli.report import report_run
from onorbit.cli.run import run_scenario
from onorbit.cli.sweep import sweep_scenario
from onorbit.cli.view import view

RUN_FAILED, BAD_INPUT = 1, 2

app = typer.Typer(cls=Group, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command("run", cls=Command)(run_scenario)
app.command("view", cls=Command)(view)
app.command("examples", cls=Command)(show_examples)
app.command("inspect", cls=Command)(inspect_model)
app.command("orbit", cls=Command)(show_orbit)
app.command("export", cls=Command)(export_run)
app.command("report", cls=Command)(report_run)
app.command("recover", cls=Command)(recover_run)
app.command("sweep", cls=Command)(sweep_scenario)
app.command("convert", cls=Command)(convert_launch)
app.command("messages", cls=Command)(write_messages)
app.command("schema", cls=Command)(print_schema)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"onorbit {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Simulate robots that work in orbit. Start with `onorbit run ets7`."""


def main() -> None:
    try:
        app(prog_name="onorbit")
    except OnorbitError as problem:
        typer.echo(f"{typer.style('error:', fg='red')} {problem}", err=True)
        sys.exit(BAD_INPUT if isinstance(problem, InputError) else RUN_FAILED)
