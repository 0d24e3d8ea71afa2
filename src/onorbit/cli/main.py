"""The `onorbit` command: its subcommands, and its exit status."""

import io
import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from onorbit import __version__
from onorbit.base.errors import InputError, OnorbitError
from onorbit.cli.convert import convert_launch
from onorbit.cli.examples import print_schema, show_examples
from onorbit.cli.export import export_run
from onorbit.cli.inspect import inspect_model
from onorbit.cli.messages import write_messages
from onorbit.cli.node import run_node
from onorbit.cli.orbit import show_orbit
from onorbit.cli.recover import recover_run
from onorbit.cli.report import report_run
from onorbit.cli.run import run_scenario
from onorbit.cli.sweep import sweep_scenario
from onorbit.cli.view import view

RUN_FAILED, BAD_INPUT = 1, 2

_COMMANDS: dict[str, Callable[..., None]] = {
    "run": run_scenario,
    "view": view,
    "examples": show_examples,
    "inspect": inspect_model,
    "orbit": show_orbit,
    "export": export_run,
    "report": report_run,
    "recover": recover_run,
    "sweep": sweep_scenario,
    "convert": convert_launch,
    "node": run_node,
    "messages": write_messages,
    "schema": print_schema,
}


class _Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _with_bare_flags(super().get_params(ctx))


class _Group(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _with_bare_flags(super().get_params(ctx))


def _with_bare_flags(parameters: list[Any]) -> list[Any]:
    """Keep "<bool>" out of the help, where it would suggest that a flag takes a value."""
    for parameter in parameters:
        if getattr(parameter, "is_flag", False):
            parameter.metavar = ""
    return parameters


app = typer.Typer(cls=_Group, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for _name, _function in _COMMANDS.items():
    # ROS's own options come as plain words.
    app.command(_name, cls=_Command, context_settings={"ignore_unknown_options": _function is run_node})(_function)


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
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows has no ≤, and would end a finished run in an error
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="onorbit")
    except OnorbitError as problem:
        typer.echo(f"{typer.style('error:', fg='red')} {problem}", err=True)
        sys.exit(BAD_INPUT if isinstance(problem, InputError) else RUN_FAILED)
