"""An interrupted or killed run, once resumed, leaves what an uninterrupted one does."""

import json
import os
import re
import signal
import subprocess
import sys

import pytest
from load_scenes import BOOM, contact_time, hitting
from mcap.reader import make_reader
from scenes import load_quietly, rotor, simulate, write_scenario
from typer.testing import CliRunner

import onorbit
from onorbit import InputError, OnorbitWarning
from onorbit.cli.main import app
from onorbit.results.checkpoints import CHECKPOINT
from onorbit.results.execution import resume
from onorbit.results.recovery import recover
from tests.snapshots.busy_scene import write_busy_scene

# It sends its own process the signal that a file names, once, at the time that the file gives.
SABOTEUR = """
import os, pathlib

def control(sim, folder):
    order = pathlib.Path(folder, "order")
    if order.exists():
        number, time, seed = map(float, order.read_text().split())
        if sim.time >= time and sim._scenario.seed == seed:
            order.unlink()
            os.kill(os.getpid(), int(number))
"""

pytestmark = pytest.mark.filterwarnings("ignore::onorbit.OnorbitWarning")


def with_saboteur(folder):
    (folder / "saboteur.py").write_text(SABOTEUR)
    return {"python": "saboteur.py:control", "rate": 2, "args": {"folder": str(folder)}}


def order(scenario, number, time, seed=0):
    scenario.with_name("order").write_text(f"{int(number)} {time} {seed}")


def small_scenario(folder, **keys):
    model = {"xml": rotor(), "joint_velocities": {"j": 1}}
    return write_scenario(folder, model, duration=6, seed=0, controllers=[with_saboteur(folder)], **keys)


def content(folder):
    """As the `mcap` library reads it through the index, with its checksums."""
    with (folder / "recording.mcap").open("rb") as file:
        reader = make_reader(file, validate_crcs=True)
        messages = sorted((channel.topic, each.log_time, each.data) for _, channel, each in reader.iter_messages())
        [outcome] = [
            json.loads(each.metadata["outcome"]) for each in reader.iter_metadata() if "outcome" in each.metadata
        ]
        return messages, reader.get_summary().statistics.channel_message_counts, outcome | {"wall_time": 0}


def curves(folder):
    return re.findall(r'data-arrays="([^"]*)"', (folder / "report.html").read_text())


def interrupted(scenario, out, time=2.0, seed=0, **options):
    order(scenario, signal.SIGINT, time, seed)
    result = onorbit.run(load_quietly(scenario), out, check=False, report=False, **options)
    assert result.status == "interrupted"
    return result


@pytest.mark.parametrize("step", [0.01, "auto"])
def test_a_run_that_is_interrupted_twice_ends_as_a_whole_one_does(tmp_path, step):
    controllers = [{"python": "jitter.py:Jitter", "rate": 2}, with_saboteur(tmp_path)]
    scenario = write_busy_scene(tmp_path, duration=8.03, seed=0, step=step, controllers=controllers)
    whole = onorbit.run(scenario, tmp_path / "whole", report=False)
    interrupted(scenario, tmp_path / "cut", 2.5)
    assert onorbit.load_snapshot(tmp_path / "cut" / CHECKPOINT).time == content(tmp_path / "cut")[2]["end_time"] < 8
    order(scenario, signal.SIGTERM, 5.5)
    assert resume(tmp_path / "cut", report=False, check=False).status == "interrupted"
    moved, told = (tmp_path / "cut").rename(tmp_path / "moved"), []
    result = resume(moved, report=False, progress=lambda *times: told.append(times))
    assert (result.status, result.folder, result.message_count) == ("completed", moved, whole.message_count)
    assert content(moved) == content(whole.folder)
    loads, expected = (onorbit.read_recording(folder)._peaks().loads for folder in (moved, whole.folder))
    assert loads == expected
    assert loads.joints
    assert sorted(os.listdir(moved)) == sorted(os.listdir(whole.folder))
    assert told[0][0] >= 5.5
    assert told[-1] == pytest.approx((8.03, 8.03))


def test_an_impact_that_is_interrupted_keeps_its_curve(tmp_path):
    cell = {"xml": BOOM, "sensors": {"cell": {"type": "force_torque", "joint": "root"}}}
    scenario = write_scenario(tmp_path, cell, hitting(2), duration=4, seed=0, controllers=[with_saboteur(tmp_path)])
    whole = onorbit.run(scenario, tmp_path / "whole", report=False)
    assert interrupted(scenario, tmp_path / "cut").end_time < 0.123 + contact_time(2)
    [under_way] = onorbit.read_recording(tmp_path / "cut")._peaks().loads.impacts
    assert under_way.forces[-1] > 0
    resume(tmp_path / "cut", report=False)
    assert onorbit.read_recording(tmp_path / "cut")._peaks() == onorbit.read_recording(whole.folder)._peaks()


@pytest.mark.parametrize("is_recovered", [False, True])
def test_a_killed_command_resumes(tmp_path, is_recovered):
    scenario, out = small_scenario(tmp_path), tmp_path / "killed"
    whole = onorbit.run(scenario, tmp_path / "whole")
    order(scenario, signal.SIGKILL, 4)
    command = [sys.executable, "-m", "onorbit", "run", scenario, "--out", out, "--checkpoint-every", "0.001"]
    assert subprocess.run(command, capture_output=True, check=False).returncode == -signal.SIGKILL
    if is_recovered:
        recover(out)
    resumed = CliRunner().invoke(app, ["run", str(out), "--resume"])
    assert resumed.exit_code == 0, resumed.output
    assert content(out) == content(whole.folder)
    assert curves(out) == curves(whole.folder) != []
    assert not (out / CHECKPOINT).exists()


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_variants_resume_wherever_the_run_was(tmp_path, seed):
    scenario = small_scenario(tmp_path, compare={"a": {"seed": 1}, "b": {"seed": 2, "step": 0.02}})
    whole, cut = onorbit.run(scenario, tmp_path / "whole", report=False).folder, tmp_path / "cut"
    interrupted(scenario, cut, seed=seed)
    checkpoint = (cut / CHECKPOINT).read_bytes()
    for _ in range(2):  # the second time, as if it had been killed long after that checkpoint
        (cut / CHECKPOINT).write_bytes(checkpoint)
        assert resume(cut, report=False).status == "completed"
        assert [content(cut / name) for name in ("", "a", "b")] == [content(whole / name) for name in ("", "a", "b")]


def test_what_cannot_be_resumed_is_refused_and_left_alone(tmp_path):
    scenario = small_scenario(tmp_path)
    with pytest.raises(InputError, match="holds no recording"):
        resume(tmp_path)
    with pytest.raises(InputError, match="has no checkpoint"):
        resume(interrupted(scenario, tmp_path / "none", checkpoint_every=float("inf")).folder)
    recording = interrupted(scenario, tmp_path / "cut").recording
    whole = recording.read_bytes()
    for wrong in (whole[: len(whole) // 4], whole.replace(b"craft", b"kraft")):
        recording.write_bytes(wrong)
        with pytest.raises(InputError, match="is not the recording"):
            resume(recording.parent)
        assert recording.read_bytes() == wrong
    simulate(rotor()).snapshot().save(recording.with_name(CHECKPOINT))
    with pytest.raises(InputError, match="no run's checkpoint"):
        resume(recording.parent)
    with pytest.raises(InputError, match="cannot be 0 s apart"):
        onorbit.run(scenario, tmp_path / "never", checkpoint_every=0)


def test_a_run_that_is_under_way_cannot_be_resumed(tmp_path):
    refusals = []

    def try_resuming(*_):
        if (tmp_path / "out" / CHECKPOINT).exists():
            with pytest.raises(InputError, match="still being written") as refusal:
                resume(tmp_path / "out")
            refusals.append(refusal)

    onorbit.run(
        small_scenario(tmp_path), tmp_path / "out", 0.05, report=False, progress=try_resuming, checkpoint_every=1e-9
    )
    assert refusals


@pytest.mark.parametrize("options", [["--duration", "1"], ["--out", "x"], ["--set", "seed=1"], ["--ros2"]])
def test_a_resumed_run_takes_no_changes(tmp_path, options):
    result = CliRunner().invoke(app, ["run", str(tmp_path), "--resume", *options])
    assert "goes on as it began" in f"{result.output}{result.exception}"


def test_a_controller_that_cannot_be_saved_costs_only_the_checkpoints(tmp_path):
    sim, steps = load_quietly(small_scenario(tmp_path)), (step for step in range(99))
    sim.attach_controller(lambda _: next(steps), 1)
    with pytest.warns(OnorbitWarning, match="no checkpoint was written.*generator") as warned:
        assert onorbit.run(sim, tmp_path / "out", 0.1, report=False, checkpoint_every=1e-9).status == "completed"
    assert len(warned) == 1
