"""A separate package's actuator works with all that a built-in one does, with no edit to onorbit."""

import json
import math
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from scenes import link, robot
from viewer_scenes import Watched

import onorbit
from onorbit.learning import ScenarioEnv, Task
from onorbit.ros.table import subscription_table

SCENARIO = """\
duration: 6
models:
  - name: tug
    file: ball.urdf
    parts:
      reel:
        type: tether_reel
        end: debris::ball
        stiffness: 4000
        damping: 400
        max_speed: 0.5
  - {name: debris, file: ball.urdf, position: [10, 0, 0]}
phases:
  - {name: rest, duration: 1}
  - {name: wind, set: {tug::reel: {speed: -0.2}}}
requirements:
  - {name: gentle, of: tug::reel, measure: tension, below: 100}
"""
LAG = 0.2


def wound_in(speed, seconds):
    """By a first-order lag, from rest."""
    return speed * (seconds - LAG * (1 - math.exp(-seconds / LAG)))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = tmp_path_factory.mktemp("installed") / "site-packages"
    flags = ["--quiet", "--no-index", "--no-deps", "--no-build-isolation", "--target", site]
    subprocess.run(
        [sys.executable, "-m", "pip", "install", *flags, Path(__file__).with_name("tether_package")], check=True
    )
    return site


@pytest.fixture
def scenario(site, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(site)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(site), *filter(None, [os.environ.get("PYTHONPATH")])]))
    (tmp_path / "ball.urdf").write_text(robot(link("ball", 20, (1, 1, 1))))
    (tmp_path / "scenario.yaml").write_text(SCENARIO)
    return tmp_path / "scenario.yaml"


@pytest.mark.parametrize("compiled", [False, True])
def test_a_phase_commands_it_and_the_tether_keeps_the_pair_s_momentum(scenario, compiled):
    sim = onorbit.load(scenario, {"models.tug.parts.reel.compiled": compiled})
    sim.advance(4)
    assert sim.device("tug::reel").read().length == pytest.approx(10 - wound_in(0.2, 3), abs=1e-7)
    tug, debris = (sim.model(name).momentum.linear[0] for name in ("tug", "debris"))
    assert tug > 20 * 0.1
    assert tug + debris == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize(
    ("right", "wrong", "line", "text"),
    [
        ("stiffness: 4000", "stiffness: -1", 9, "greater than 0"),
        ("damping:", "dampnig:", 10, "Did you mean 'damping'"),
        ("max_speed: 0.5", "max_length: 0.05", 11, "is not above `min_length`"),
        ("debris::ball", "debris::bal", 8, "Did you mean 'debris::ball'"),
        ("tether_reel", "tether_real", 7, "Did you mean 'tether_reel'"),
        ("{speed: -0.2}", "{sped: -0.2}", 15, "Did you mean 'speed'"),
        ("measure: tension", "measure: tensoin", 17, "Did you mean 'tension'"),
    ],
)
def test_its_keys_are_checked_with_file_and_line(scenario, right, wrong, line, text):
    scenario.write_text(SCENARIO.replace(right, wrong))
    with pytest.raises(onorbit.InputError, match=text) as refusal:
        onorbit.load(scenario)
    assert (refusal.value.where.file, refusal.value.where.line) == (scenario, line)


def test_ros_and_a_slider_command_it(scenario):
    sim = onorbit.load(scenario, {"phases": []})
    subscription = subscription_table(sim)["/tug/reel/speed/command"]
    assert subscription.type == "std_msgs/msg/Float64"
    subscription.apply(SimpleNamespace(data=0.3))
    sim.advance(1)
    assert sim.state["tug::reel.length"] == pytest.approx(10 + wound_in(0.3, 1), abs=1e-7)

    live = Watched(sim)
    [slider] = live.setpoints
    assert (slider.folder, slider.name, slider.limits, live.commands.setpoints[0].value) == (
        "tug: reel speed (m/s)",
        "speed",
        (-0.5, 0.5),
        0.3,
    )
    live.set_setpoint(0, -0.5)
    live.step_once()
    assert sim.state["tug::reel.line_speed"] == pytest.approx(-0.5 + (0.5 + 0.3 * (1 - math.exp(-5))) * math.exp(-0.5))


def test_it_is_recorded_plotted_and_in_the_saved_scenario(scenario, tmp_path):
    result = onorbit.run(scenario, tmp_path / "run")
    recording = onorbit.read_recording(result.folder)
    length, tension = recording["/tug/reel/length"], recording["/tug/reel/tension"]
    assert length["data"][-1] == pytest.approx(10 - wound_in(0.2, 5), abs=1e-7)
    assert (length.topic.unit, tension.topic.unit) == ("m", "N")
    assert recording["/tug/reel/wrench/debris/ball"]["wrench.force.x"] == pytest.approx(-tension["data"])
    assert result.verdicts[0].demand == "tension of tug::reel ≤ 100 N"
    assert "tension (N)" in result.report.read_text()
    again = onorbit.run(result.folder / "scenario.yaml", tmp_path / "again", report=False)
    assert np.array_equal(onorbit.read_recording(again.folder)["/tug/reel/tension"]["data"], tension["data"])


def test_its_keys_are_swept(scenario, tmp_path):
    metrics = [{"name": "left", "of": "tug::reel", "measure": "length", "take": "end"}]
    grid = {"models.tug.parts.reel.max_speed": [0.05, 0.1]}
    (tmp_path / "sweep.yaml").write_text(json.dumps({"scenario": "scenario.yaml", "grid": grid, "metrics": metrics}))
    result = onorbit.sweep(tmp_path / "sweep.yaml", tmp_path / "swept", workers=1, report=False)
    assert result.table["metric.left"].to_pylist() == pytest.approx([10 - wound_in(top, 5) for top in (0.05, 0.1)])


def test_a_policy_can_act_on_it_and_observe_it(scenario):
    observations = {"reel": {"device": "tug::reel", "fields": ["length"]}}
    task = Task(scenario, actions={"tug::reel": "speed"}, observations=observations, overrides={"phases": []})
    env = ScenarioEnv(task)
    assert env.action_names == ("tug::reel/speed",)
    for action in (1.0, 0.4):
        assert env.reset(seed=0)[0] == pytest.approx([10])
        lengths = [env.step([action])[0][0] for _ in range(10)]
        assert lengths[-1] == pytest.approx(10 + wound_in(0.5 * action, 1))


@pytest.mark.parametrize("compiled", [False, True])
def test_it_goes_on_from_snapshots_bit_for_bit(scenario, tmp_path, compiled):
    hold = {"type": "tension_hold", "reel": "reel", "tension": 1.0, "gain": 0.01, "integral_gain": 0.02}
    changes = {"reel.compiled": compiled, "reel.breaking_load": 1.2, "hold": hold}
    sim = onorbit.load(scenario, {"phases": []} | {f"models.tug.parts.{key}": value for key, value in changes.items()})
    sim.advance(1.5)
    sim.device("tug::hold").update(tension=10.0)  # the free pair settles at a sixth of that
    snapshot, twin = sim.snapshot(), sim.copy()
    snapshot.save(tmp_path / "kept.snapshot")

    def ending(each):
        assert each.state["tug::reel.is_broken"] == 0
        each.advance(4)
        assert each.state["tug::reel.is_broken"] == 1
        return np.hstack(list(each.state.values())).tobytes()

    expected = ending(sim)
    sim.restore(snapshot)
    assert [ending(each) for each in (sim, twin, onorbit.load_snapshot(tmp_path / "kept.snapshot"))] == [expected] * 3
