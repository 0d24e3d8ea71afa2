import io
from pathlib import Path

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from onorbit.base.errors import InputError
from onorbit.cli.orbit import show_orbit
from validation.orbit_cases import farthest


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("low.yaml").write_text("semi_major_axis: 7000\ninclination: 51.6\n")
    app = typer.Typer()
    app.command()(show_orbit)
    return lambda *arguments: CliRunner().invoke(app, arguments, catch_exceptions=False)


def table(result):
    return np.loadtxt(io.StringIO(result.stdout), delimiter=",", skiprows=1)


def test_prints_one_period_and_keeps_existing_pictures(run):
    Path("low.png").write_text("mine")
    rows = table(run("low.yaml"))
    assert rows[-1, 0] == pytest.approx(5828.5166)
    assert rows[[0, -1], 1:4] == pytest.approx(np.array([[7000, 0, 0]] * 2), abs=1e-6)
    assert Path("low-2.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(InputError, match="--overwrite"):
        run("low.yaml", "--plot", "low.png")
    assert Path("low.png").read_text() == "mine"


def test_reads_a_scenario_with_overrides(run):
    Path("scenario.yaml").write_text("duration: 25\norbit: low.yaml\nmodels: [{file: absent.urdf}]\n")
    rows = table(run("scenario.yaml", "--no-plot", "--step", "10", "--set", "orbit.inclination=0"))
    assert rows[:, 0].tolist() == [0, 10, 20, 25]
    assert not rows[:, 3].any()


def test_a_key_with_no_value_is_absent_as_in_a_run(run):
    Path("scenario.yaml").write_text("duration: 10\norbit: low.yaml\nenvironment:\n  gravity:\n")
    assert table(run("scenario.yaml", "--no-plot"))[-1, 0] == 10


def test_its_table_reads_back_as_a_path_that_ends(run):
    Path("low.csv").write_text(run("low.yaml", "--no-plot", "--duration", "600", "--step", "60").stdout)
    result = run("low.csv", "--no-plot", "--duration", "900", "--step", "7")
    assert "the path ended at 600 s" in result.stderr
    assert farthest(table(result), table(run("low.yaml", "--no-plot", "--duration", "600", "--step", "7"))) < 1e-5


@pytest.mark.parametrize("option", ["--step=0", "--step=1e-9", "--step=nan", "--duration=-1", "--duration=inf"])
def test_refuses_impossible_sampling(run, option):
    with pytest.raises(InputError, match=option.split("=")[0]):
        run("low.yaml", option)


def test_an_example_gives_its_name_to_the_plot(run):
    assert table(run("ets7"))[-1, 0] == 850
    assert Path("ets7.png").exists()


def test_a_model_is_named_as_one(run):
    Path("robot.urdf").write_text('<robot name="a: b"/>')
    with pytest.raises(InputError, match="is a model or world"):
        run("robot.urdf")
