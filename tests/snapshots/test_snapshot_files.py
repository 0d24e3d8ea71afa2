import itertools
import sys

import numpy as np
import pytest
from scenes import link, load_quietly, robot, rotor, write_scenario

import onorbit
from onorbit import InputError
from onorbit.snapshots import file as snapshot_file
from tests.snapshots.busy_scene import TETRAHEDRON, angle_after


def test_a_damaged_file_is_refused(sim, tmp_path):
    path, random = tmp_path / "file", np.random.default_rng(0)
    sim.snapshot().save(path)
    whole = path.read_bytes()
    places = itertools.chain(range(0, 60, 6), random.integers(len(whole), size=20).tolist())
    for damaged in (
        each for at in places for each in (whole[:at], whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :])
    ):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match=r"is damaged|is not a snapshot"):
            onorbit.load_snapshot(path)
    for damaged in (b"", whole.replace(b"\n", b"\r\n")):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="is damaged"):
            onorbit.load_snapshot(path)
    for missing in (tmp_path, tmp_path / "none"):
        with pytest.raises(InputError, match="no such file"):
            onorbit.load_snapshot(missing)
    with pytest.raises(InputError, match="cannot be written"):
        sim.snapshot().save(path / "file")
    with pytest.raises(InputError, match="is a folder"):
        sim.snapshot().save(".")


def test_another_version_is_refused(sim, tmp_path, monkeypatch):
    sim.snapshot().save(tmp_path / "file")
    versions = snapshot_file._versions() | {"onorbit": "99.0"}
    monkeypatch.setattr(snapshot_file, "_versions", lambda: versions)
    with pytest.raises(InputError, match=f"saved with onorbit {onorbit.__version__}, and this is 99.0"):
        onorbit.load_snapshot(tmp_path / "file")


@pytest.mark.parametrize("name", ["model0.xml", "part.obj"])
def test_changed_model_files_are_refused_but_the_scenario_may_change(tmp_path, name):
    (tmp_path / "part.obj").write_text(TETRAHEDRON)
    scenario = write_scenario(tmp_path, robot(link("base", shape='<mesh filename="part.obj"/>')))
    load_quietly(scenario).snapshot().save(tmp_path / "file")
    scenario.write_text("format: 1")
    assert onorbit.load_snapshot(tmp_path / "file").time == 0
    (tmp_path / name).write_text((tmp_path / name).read_text().replace("0.", "1."))
    with pytest.raises(InputError, match=f"{name} has changed"):
        onorbit.load_snapshot(tmp_path / "file")
    (tmp_path / name).unlink()
    with pytest.raises(InputError, match=f"{name} has gone"):
        onorbit.load_snapshot(tmp_path / "file")


def test_a_controllers_neighbours_are_found_again(tmp_path):
    (tmp_path / "own.py").write_text("from neighbour import push\ndef control(sim): push(sim)\n")
    (tmp_path / "neighbour.py").write_text("def push(sim): sim.joint('craft::j').set_effort(1)\n")
    sim = load_quietly(write_scenario(tmp_path, rotor(), controllers=[{"python": "own.py:control", "rate": 1}]))
    sim.snapshot().save(tmp_path / "file")
    del sys.modules["neighbour"]
    assert angle_after(onorbit.load_snapshot(tmp_path / "file")) == pytest.approx(1)
    assert str(tmp_path) not in sys.path
    del sys.modules["neighbour"]
    (tmp_path / "neighbour.py").write_text("1 / 0")
    with pytest.raises(InputError, match="cannot be opened: ZeroDivisionError"):
        onorbit.load_snapshot(tmp_path / "file")
