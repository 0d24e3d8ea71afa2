import shutil

import numpy as np
import pytest
from launch_samples import command
from scenes import history, load_quietly
from typer.testing import CliRunner

import onorbit
from onorbit.cli.main import app
from onorbit.ros.table import topic_table


def test_the_converted_scenario_gives_the_same_bits_even_when_the_workspace_is_moved(main, tmp_path):
    out = main.with_name("scenarios") / "flight.yaml"
    words = ["convert", str(main), "--out", str(out), "--set", "args.x=0.1", "--set", "environment.gravity=j2"]
    assert CliRunner().invoke(app, words).exit_code == 0
    text = out.read_text()
    assert "/pilot" in text
    assert "exists already" in str(CliRunner().invoke(app, words[:4]).exception)
    assert out.read_text() == text
    assert CliRunner().invoke(app, [*words, "--overwrite"]).exit_code == 0
    launched = load_quietly(main, {"args.x": 0.1, "environment.gravity": "j2"})
    shutil.move(main.parents[1], tmp_path / "moved")
    converted = load_quietly(tmp_path / "moved/flight/scenarios/flight.yaml")
    for sim in (launched, converted):
        command(sim, "/spin", 0.5)
    np.testing.assert_array_equal(history(converted, 2).links, history(launched, 2).links)
    assert (list(topic_table(converted)), converted._scenario.duration) == (list(topic_table(launched)), 60)


def test_onorbitros_launch_files_run_unchanged(shared, tmp_path):
    root = shared / "models/onorbitros"
    refusals = {"axis_by_axis": "nothing to", "default": "merge"}
    for file in sorted(root.glob("*/launch/*.launch")):
        if file.stem in refusals:
            with pytest.raises(onorbit.InputError, match=refusals[file.stem]):
                load_quietly(file)
            continue
        out = tmp_path / f"{file.stem}.yaml"
        assert CliRunner().invoke(app, ["convert", str(file), "--out", str(out)]).exit_code == 0
        np.testing.assert_array_equal(history(load_quietly(out), 1).links, history(load_quietly(file), 1).links)
    sim = load_quietly(root / "ets_vii/launch/effort_controllers_wgg.launch")
    command(sim, "/joint2_position_controller/command", 0.2)
    sim.advance(15)
    assert sim.joint("robot::joint2").position == pytest.approx(0.2, abs=1e-3)
    assert "/orbit_IIS/OrbitInclination" in topic_table(sim)
