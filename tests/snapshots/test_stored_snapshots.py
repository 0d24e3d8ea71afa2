"""Snapshots and checkpoints of every released format open, whole. So those in tests/stored are never made anew.

To store a new format's, run this file with its folder as the argument. Their paths are relative to that folder.
"""

import hashlib
import json
import os
import shutil
import signal
import sys
from pathlib import Path

import numpy as np
import pytest
import zstandard
from scenes import load_quietly, rotor, write_scenario

import onorbit
from tests.snapshots import busy_scene as scene

STORED = Path(__file__).parents[1] / "stored"
STORING_PYTHON = (3, 11)
SCENES = {
    "busy": (scene.write_busy_scene, {"step": 0.01}),
    "controlled": (scene.write_controlled_scene, {"step": "auto", "controllers": []}),
}

pytestmark = pytest.mark.filterwarnings("ignore::onorbit.OnorbitWarning")


@pytest.fixture(params=["snapshots-1", "snapshots-2"])
def stored(request, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(STORED / request.param, tmp_path / "stored"))
    return request.param


def readings(sim):
    links = {name: [*link.state().position, *link.state().orientation, link.mass] for name, link in sim.links.items()}
    joints = {name: [*np.ravel(joint.position), *np.ravel(joint.velocity)] for name, joint in sim.joints.items()}
    return links | joints | {"time": [sim.time], "wheels": sim.device("craft::wheels").read().speed.tolist()}


def facts(sim):
    switches = {name: getattr(one, "active", getattr(one, "latched", None)) for name, one in sim.devices.items()}
    return [switches, [span.name for span in sim.mission.history], [each.status for each in sim.mission.verdicts]]


def assert_near(sim, expected, tolerance):
    found = readings(sim)
    assert {name: found[name] for name in expected} == {
        name: pytest.approx(values, abs=tolerance) for name, values in expected.items()
    }


@pytest.mark.parametrize("name", SCENES)
def test_a_snapshot_opens_goes_on_and_resets(stored, name):
    if name == "busy" and sys.version_info[:2] != STORING_PYTHON:
        with pytest.raises(onorbit.InputError, match=r"holds the code .* for Python 3\.11"):
            onorbit.load_snapshot("busy/kept.snapshot")
        return
    sim, expected = onorbit.load_snapshot(f"{name}/kept.snapshot"), json.loads(Path(name, "readings.json").read_text())
    switches, *mission = facts(sim)
    assert [{name: switches[name] for name in expected["facts"][0]}, *mission] == expected["facts"]
    assert_near(sim, expected["then"], 1e-12)
    sim.advance(0.6)
    if (stored, name) == ("snapshots-1", "busy"):
        # Version 0.1 misjudged a bounce off a limit. These are its own numbers with 250 substeps in each step.
        expected["later"]["craft::hinge"] = [0.396594, -0.030768]
        del expected["later"]["wheels"]  # their torque is the sine of a sum of an IMU's samples, which are means now
    assert_near(sim, expected["later"], 1e-3)
    sim.reset()
    assert_near(sim, expected["start"], 1e-12)


def test_an_interrupted_run_resumes_with_its_variant(stored):
    assert 0 < onorbit.load_snapshot("run/checkpoint.snapshot").time < 600
    assert onorbit.resume("run").status == "completed"
    for folder, speed in (("run", 1), ("run/fast", 2)):
        joints = onorbit.read_recording(folder)["/joint_states"]
        assert joints.time == pytest.approx(np.arange(61) * 10)
        assert joints["position"][:, 0] == pytest.approx(speed * joints.time)


def shrink(path):
    first, header, content = path.read_bytes()[:-32].split(b"\n", 2)
    body = b"\n".join([first, header, zstandard.compress(zstandard.decompress(content), 19)])
    path.write_bytes(body + hashlib.sha256(body).digest())


def store(folder):
    folder.mkdir()
    os.chdir(folder)
    Path.absolute, os.path.abspath = lambda path: path, os.path.normpath
    for name, (write, keys) in SCENES.items():
        Path(name).mkdir()
        sim = load_quietly(write(Path(name), **keys))
        expected = {"start": readings(sim)}
        scene.play(sim, 7, 6, 1.5, True)
        sim.snapshot().save(f"{name}/kept.snapshot")
        expected |= {"facts": facts(sim), "then": readings(sim)}
        sim.advance(0.6)
        Path(name, "readings.json").write_text(json.dumps(expected | {"later": readings(sim)}))
    model, fast = {"xml": rotor(), "joint_velocities": {"j": 1}}, {"models.craft.joint_velocities.j": 2}
    recording = {"rate": 0.1, "topics": ["/joint_states"]}
    scenario = write_scenario(".", model, duration=600, step=0.001, recording=recording, compare={"fast": fast})
    onorbit.run(
        scenario, "run", check=False, report=False, progress=lambda time, _: time > 100 and signal.raise_signal(2)
    )
    for path in Path().rglob("*.snapshot"):
        shrink(path)


if __name__ == "__main__":
    store(Path(sys.argv[1]))
