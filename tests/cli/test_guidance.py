"""What the command tells someone who is new to it."""

import sys

import numba
import pytest
import typer.main
from typer.testing import CliRunner

from onorbit.cli.compile_notice import compile_notice
from onorbit.cli.main import app


@pytest.mark.parametrize("command", ["", *typer.main.get_command(app).commands])
def test_help_gives_flags_no_value(command):
    done = CliRunner().invoke(app, [*command.split(), "--help"])
    assert done.exit_code == 0
    assert "Show this message" in done.output
    assert "bool" not in done.output.lower()


@pytest.mark.parametrize("is_terminal", [True, False])
def test_compiling_is_announced_once_and_only_at_a_terminal(is_terminal, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: is_terminal)
    double = numba.njit(lambda x: 2 * x)
    with compile_notice():
        double(1), double(1.0)
    assert capsys.readouterr().err.count("Compiling") == is_terminal
    with compile_notice():
        double(2)
    assert capsys.readouterr().err == ""
