import importlib.util
import json
import os
import shutil
import subprocess
import sys
import time
from datetime import datetime

import numpy as np
import psutil
import pyarrow.parquet
import pytest
import trimesh
from lxml import html
from scenes import link, load_quietly, robot

import onorbit
from benchmarks.sweep import results_of, separate_cluster
from onorbit import InputError
from onorbit.campaign import manifest
from onorbit.campaign.jobs import installed_versions

# It depends on a neighbour that remembers, on a data file and on NumPy's global generator, and misbehaves on request.
CONTROLLER = """
import ctypes, os, re, sys, time
from pathlib import Path
import numpy as np
import counter

class Pilot:
    def __init__(self, fault="none"):
        self.fault, self.gain = fault, float(Path(__file__).with_name("gain.txt").read_text())
        counter.calls.append(1)

    def __call__(self, sim):
        print("chatter")
        sim.joint("craft::j").set_effort(self.gain * len(counter.calls) + np.random.rand())
        if sim.time > 0.5:
            if self.fault == "raise": raise ValueError("<b>boom</b>")
            if self.fault == "exit": sys.exit(3)
            if self.fault == "crash": ctypes.string_at(0)
            if self.fault == "hang": re.match("(a*)*b", "a" * 99)
            if self.fault == "slow": time.sleep(0.03)
"""
MODEL = """<robot name="craft" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:include filename="$(find parts)/wheel.xacro"/>
  <xacro:arg name="hull" default="small"/>
  <link name="bus">
    <inertial><mass value="$(env BUS_MASS)"/><inertia ixx="1" iyy="2" izz="2.5" ixy="0" ixz="0" iyz="0"/></inertial>
    <collision><geometry><mesh filename="package://parts/$(arg hull).stl"/></geometry></collision>
    <collision><geometry><mesh filename="file://{project}/linked/panel.stl"/></geometry></collision>
  </link>
  <joint name="j" type="continuous"><parent link="bus"/><child link="wheel"/></joint>
</robot>"""
SWEEP = {
    "scenario": "scenario.yaml",
    "runs": 5,
    "grid": {"models.craft.args.hull": ["small", "large"]},
    "vary": {
        "models.craft.links.*.mass_scale": {"type": "uniform", "within": 0.2},
        "models.craft.velocity": {"type": "direction", "length": [0.5, 1.5]},
        "orbit.inclination": {"type": "normal", "sigma": 1},
    },
    "metrics": [{"name": take, "measure": "distance", "of": "craft", "take": take} for take in ("max", "mean", "rms")],
}


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def rows_of(result):
    return result.table.to_pylist()


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Its files are named in every way there is: relative, absolute, through a link and through ROS's search path."""
    folder = tmp_path_factory.mktemp("driver") / "project"
    parts = folder / "workspace" / "src" / "some_folder"
    write(parts / "package.xml", "<package><name>parts</name></package>")
    write(parts / "wheel.xacro", robot(link("wheel", 2)))
    for name, size in (("small", 1), ("large", 3), ("panel", 0.5)):
        trimesh.creation.box([size] * 3).export(parts / f"{name}.stl")
    (folder / "linked").symlink_to(parts)
    write(folder / "models" / "craft.urdf.xacro", MODEL.format(project=folder))
    write(folder / "orbit.yaml", {"semi_major_axis": 6700, "inclination": 35})
    for name, text in (("pilot.py", CONTROLLER), ("counter.py", "calls = []"), ("gain.txt", "0.1")):
        write(folder / "code" / name, text)
    scenario = {
        "duration": 2,
        "orbit": str(folder / "orbit.yaml"),
        "models": [{"name": "craft", "file": "../models/craft.urdf.xacro"}],
        "controllers": [{"python": f"{folder}/code/pilot.py:Pilot", "rate": 10}],
        "requirements": [{"name": "<i>near</i>", "measure": "distance", "of": "craft", "below": 2}],
    }
    write(folder / "study" / "scenario.yaml", scenario)
    write(folder / "study" / "sweep.yaml", SWEEP)
    return folder


@pytest.fixture(scope="module")
def surroundings(project):
    return {"ROS_PACKAGE_PATH": str(project / "workspace"), "BUS_MASS": "10"}


@pytest.fixture
def study(project, surroundings, monkeypatch):
    for name, value in surroundings.items():
        monkeypatch.setenv(name, value)
    return project / "study"


@pytest.fixture(scope="module")
def first(project, surroundings, tmp_path_factory):
    listening = set()

    def progress(done, _):
        listening.update(one.laddr.ip for one in psutil.Process().net_connections() if one.status == "LISTEN")

    with pytest.MonkeyPatch.context() as patch:
        for name, value in surroundings.items():
            patch.setenv(name, value)
        result = onorbit.sweep(project / "study", tmp_path_factory.mktemp("first"), workers=1, progress=progress)
    assert listening == {"127.0.0.1"}
    return result


def test_rows_hold_what_a_coasting_craft_must_do(first):
    assert pyarrow.parquet.read_table(first.folder / "runs.parquet").to_pylist() == rows_of(first)
    assert [row["input.models.craft.args.hull"] for row in rows_of(first)] == ["small", "large"] * 5
    for row in rows_of(first):
        reach = 2 * np.linalg.norm([row[f"input.models.craft.velocity.{axis}"] for axis in range(3)])
        expected = [reach, reach, reach / 2, reach / 3**0.5]
        found = [row["requirement.<i>near</i>.worst"], row["metric.max"], row["metric.mean"], row["metric.rms"]]
        assert found == pytest.approx(expected, rel=2e-3)
        assert row["history.metric.max"] == pytest.approx(np.linspace(0, reach, 201), abs=1e-3)
        assert (row["status"], row["success"]) == ("completed", reach < 2)
        scales = [row[f"input.models.craft.links.{name}.mass_scale"] for name in ("bus", "wheel")]
        assert row["final.craft.mass"] == pytest.approx(np.dot(scales, [10, 2]))
    assert 0 < first.interval[0] < first.success_rate < first.interval[1] < 1


def test_the_report_stands_alone_and_keeps_text_as_text(first):
    page = html.parse(first.report).getroot()
    assert f"{100 * first.success_rate:.1f} %" in page.text_content()
    assert "requirement failed: <i>near</i>" in page.text_content()
    assert all(source.startswith("data:") for source in page.xpath("//@src"))
    assert page.xpath("//section[h2='Envelopes']//img")
    strongest = page.xpath("//figure[figcaption='Metric: max']//td")[0].text
    assert strongest == "models.craft.velocity, length"


def test_workers_with_none_of_the_files_give_the_same_bits_though_one_is_killed(first, project, surroundings, tmp_path):
    hidden = project.with_name("hidden")
    with separate_cluster(tmp_path / "cluster") as (address, workers), pytest.MonkeyPatch.context() as patch:
        for name, value in surroundings.items():
            patch.setenv(name, value)

        def progress(done, _):
            if done == 0:  # before any worker has heard of the sweep
                project.rename(hidden)
                shutil.rmtree(tmp_path / "out" / "files")
            if done == 3:
                workers[0].kill()

        try:
            result = onorbit.sweep(
                project / "study", tmp_path / "out", scheduler=address, progress=progress, report=False
            )
        finally:
            hidden.rename(project)
    assert results_of(result.table) == results_of(first.table)


def test_a_row_is_rerun_to_the_bit_and_matches_a_plain_run(first, study, tmp_path, recwarn, monkeypatch):
    row = rows_of(first)[7]
    result = onorbit.rerun(first.folder, 7, tmp_path / "again")
    assert not [str(one.message) for one in recwarn if issubclass(one.category, onorbit.OnorbitWarning)]
    assert result.verdicts[0].value == row["requirement.<i>near</i>.worst"]
    assert onorbit.read_recording(result.folder).info.seed == row["seed"]
    assert result.report.exists()

    cells = {name.removeprefix("input."): cell for name, cell in row.items() if name.startswith("input.")}
    monkeypatch.delitem(sys.modules, "counter", raising=False)
    np.random.seed(row["seed"])
    sim = load_quietly(study / "scenario.yaml", {"models.craft.velocity": [0, 0, 0], "seed": row["seed"]} | cells)
    del sys.modules["counter"]
    sim.advance(2)
    assert sim.joint("craft::j").position == row["final.craft::j.position"]
    assert sim.model("craft").state().position[1] == row["final.craft.position.y"]
    with pytest.raises(InputError, match="from 0 to 9"):
        onorbit.rerun(first.folder, 10)


def test_a_killed_driver_loses_nothing_and_the_sweep_resumes_and_grows(first, study, tmp_path):
    journal, slow = tmp_path / "journal.jsonl", "controllers.0.args.fault=slow"
    command = [sys.executable, "-m", "onorbit", "sweep"]
    driver = subprocess.Popen([*command, study, "--out", tmp_path, "--runs", "4", "--workers", "1", "--set", slow])
    while driver.poll() is None and not (journal.exists() and journal.read_bytes().count(b"\n") >= 2):
        time.sleep(0.02)
    with pytest.raises(InputError, match="still running"):
        onorbit.sweep(tmp_path)
    children = psutil.Process(driver.pid).children()
    driver.kill()
    driver.wait()
    finished = journal.read_bytes()
    journal.write_bytes(finished + b'{"run": 5, "sta')

    resumed = subprocess.run([*command, tmp_path, "--runs", "5", "--workers", "2"], capture_output=True, text=True)
    assert resumed.returncode == 0, resumed.stderr
    assert f"{first.successes} of 10 runs succeeded" in resumed.stdout
    assert journal.read_bytes().startswith(finished)
    assert journal.read_bytes().count(b"\n") == 10
    assert results_of(pyarrow.parquet.read_table(tmp_path / "runs.parquet")) == results_of(first.table)
    assert not [child for child in children if child.is_running() and child.status() != psutil.STATUS_ZOMBIE]


def test_a_different_sweep_is_not_resumed(first, study, project, tmp_path, monkeypatch):
    folder = shutil.copytree(first.folder, tmp_path / "copy", symlinks=True)
    with pytest.raises(InputError, match="different sweep: `set` differs"):
        onorbit.sweep(folder, overrides={"duration": 3})
    gain = write(project / "code" / "gain.txt", "0.2")
    try:
        with pytest.raises(InputError, match=r"different sweep: gain\.txt differs"):
            onorbit.sweep(study, folder)
    finally:
        write(gain, "0.1")
    write(next(folder.rglob("gain.txt")), "0.3")
    with pytest.raises(InputError, match="has been changed"):
        onorbit.sweep(folder, runs=6)
    monkeypatch.setattr(manifest, "installed_versions", lambda: installed_versions() | {"mujoco": "99"})
    with pytest.raises(InputError, match=r"made with mujoco \S+ \(now 99\)"):
        onorbit.sweep(folder)


def test_a_damaged_entry_is_run_again_and_a_damaged_manifest_is_refused(first, tmp_path):
    folder = shutil.copytree(first.folder, tmp_path / "copy", symlinks=True)
    journal = folder / "journal.jsonl"
    write(journal, journal.read_text().replace('"end_time": 2.0', '"end_time": 3.0', 1) + "[]\n{}\n\0\n")
    told = []
    assert results_of(onorbit.sweep(folder, report=False, log=told.append).table) == results_of(first.table)
    assert told == [f"10 runs in {folder}, of which 9 are done"]
    write(folder / "sweep.json", (folder / "sweep.json").read_text().replace('"within": 0.2', '"within": 0.3'))
    with pytest.raises(InputError, match=r"sweep\.json: is damaged"):
        onorbit.sweep(folder)


def test_a_value_that_cannot_be_kept_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"grid.orbit.time_start: cannot be kept: .* datetime"):
        onorbit.sweep({"scenario": "ets7", "grid": {"orbit.time_start": [datetime.now()]}}, tmp_path)


def test_each_way_of_failing_is_a_row_with_its_reason(study, project, tmp_path):
    cases = [{"fault": fault} for fault in ("raise", "exit", "crash", "hang", "none")] + [{"wrong": 1}]
    keys = {"scenario": study / "scenario.yaml", "grid": {"controllers.0.args": cases}, "timeout": 2}
    result = onorbit.sweep(keys, tmp_path, workers=2)
    pilot = os.path.join(project, "code", "pilot.py")
    expected = [
        f"<b>boom</b> ({pilot}:16)",
        "SystemExit(3)",
        f"fault), at {pilot}:18",
        f"2 s of wall time, at {pilot}:19",
    ]
    for row, reason in zip(rows_of(result), [*expected, "", "cannot be set up"], strict=True):
        assert reason in row["reason"]
        assert (row["status"], row["success"]) == (("failed", False) if reason else ("completed", True))
    assert result.interval is None
    assert "<b>boom</b>" in html.parse(result.report).getroot().text_content()


def test_a_misspelt_key_is_told_before_anything_runs(study, tmp_path):
    text = f"scenario: {study / 'scenario.yaml'}\ngrid:\n  environment.dragg: [true, false]\n"
    with pytest.raises(InputError, match=r"typo.yaml:3: environment.dragg: unknown key. Did you mean 'drag'"):
        onorbit.sweep(write(tmp_path / "typo.yaml", text), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_it_says_how_to_install_dask(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"pip install .*\[sweep\]"):
        onorbit.sweep("capture")
