"""A run of the first release opens, whole, in every later one. So tests/stored/format-1 is never made anew.

A craft of 50 kg turns its wrist by 0.5 rad and coasts for 1 s. Then it fires 2 N for 1 s towards a red buoy.
"""

import csv
import shutil
from pathlib import Path

import numpy as np
import pytest
from lxml import html
from PIL import Image
from typer.testing import CliRunner

import onorbit
from onorbit.cli.main import app
from onorbit.results.scene_file import read_scene

BURNT = 2 / (100 * 9.80665)  # kg: the impulse over the exhaust's speed
MESSAGES = 375


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(Path(__file__).parents[1] / "stored/format-1", tmp_path / "stored")


def command(*words):
    result = CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0
    return result.output


def assert_known_values(recording):
    info, outcome, data = recording.info, recording.outcome, recording.read()
    assert (info.step, info.epoch[:19], info.joint_units) == (0.01, "2026-03-20T12:00:00", {"craft::wrist": "rad"})
    assert [(each.name, each.mass, each.is_held) for each in info.models] == [("craft", 50, False), ("buoy", 5, True)]
    assert (outcome.status, outcome.end_time, outcome.passed) == ("completed", 2, True)
    assert [(phase.name, phase.start) for phase in outcome.phases] == [("coast", 0), ("burn", 1)]
    assert [(each.name, each.status, each.value) for each in outcome.verdicts] == [
        ("thrift", "passed", pytest.approx(BURNT))
    ]
    assert data["/joint_states"].time == pytest.approx(np.arange(11) / 5)
    assert data["/joint_states"]["position"][-1] == pytest.approx([0.5], abs=1e-4)
    assert data["/craft/thruster_state"]["thrust"][:, 0] == pytest.approx([0] * 6 + [2] * 5)
    assert data["/craft/propellant"]["data"][-1] == pytest.approx([1 - BURNT])
    assert data["/centerOfMassTwist/craft"]["twist.linear.x"][-1] == pytest.approx(2 / 50, rel=1e-3)
    assert data["/craft/imu"]["angular_velocity.z"][0] == pytest.approx((3.986004418e14 / 6928137.0**3) ** 0.5)
    pixels = data["/craft/camera/image_raw"]["pixels"]
    assert pixels.shape == (3, 12, 16, 3)
    assert (pixels[:, 6, 8] > 50).tolist() == [[True, False, False]] * 3


def test_it_reads_back(stored):
    recording = onorbit.read_recording(stored)
    assert_known_values(recording)
    assert sum(len(piece.time) for piece in recording.pieces()) == MESSAGES
    assert "whole and indexed" in command("recover", stored)


def test_its_scenario_runs_again(stored, tmp_path):
    again = onorbit.read_recording(onorbit.run(stored / "scenario.yaml", tmp_path / "again", report=False).folder)
    assert_known_values(again)
    kinds = [
        {(each.name, each.type) for each in one.topics.values()} for one in (onorbit.read_recording(stored), again)
    ]
    assert kinds[0] <= kinds[1]


def test_it_exports(stored):
    assert f"{MESSAGES} messages" in command("export", stored, "--format", "bag")
    command("export", stored)
    *_, last = csv.DictReader((stored / "csv/joint_states.csv").read_text().splitlines())
    assert float(last["position[craft::wrist]"]) == pytest.approx(0.5, abs=1e-4)
    assert len(list((stored / "csv/craft.camera.image_raw.frames").glob("*.png"))) == 3


def test_it_reports(stored):
    command("report", stored)
    page = html.fromstring((stored / "report.html").read_text(encoding="utf-8"))
    assert {"Cameras and lidars", "Joints", "Actuators"} <= set(page.xpath("//section[.//figure]/h2/text()"))
    assert {"thrift", "The phase “burn” begins."} <= set(page.xpath("//td/text()"))


def test_it_replays(stored):
    scene = read_scene(stored)
    shapes = [[type(visual.shape).__name__ for visual in link.seen] for link in scene.shapes]
    assert shapes == [["Box"], ["Cylinder", "Mesh"], ["Sphere"]]
    assert scene.shapes[0].seen[0].shape.size == (0.6, 0.5, 0.4)
    assert [(each.name, each.top_thrust) for each in scene.facts.thrusters] == [("craft::main", 4)]
    command("view", stored, "--save", stored / "still.png", "--size", "160x120")
    red, green, blue = np.asarray(Image.open(stored / "still.png").convert("RGB"), int).T
    assert (red > 3 * (green + blue) + 30).any()


def test_a_later_format_of_scenario_asks_for_an_upgrade(stored):
    scenario = stored / "scenario.yaml"
    scenario.write_text(scenario.read_text().replace("format: 1", "format: 2\nsomething_new: true", 1))
    with pytest.raises(onorbit.InputError, match=r"(?i)format.*upgrade"):
        onorbit.load(scenario)
