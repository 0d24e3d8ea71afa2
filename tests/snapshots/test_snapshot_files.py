import itertools
import shutil
import sys
import warnings

import numpy as np
import pytest
from scenes import load_quietly, rotor, write_scenario

import onorbit
from onorbit import InputError
from onorbit.snapshots import file as snapshot_file
from onorbit.snapshots import packing
from tests.snapshots.busy_scene import angle_after, busy_scene, play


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


def test_another_version_opens_with_a_warning(sim, tmp_path, monkeypatch):
    sim.snapshot().save(tmp_path / "file")
    versions = snapshot_file.installed_versions() | {"onorbit": "99.0"}
    monkeypatch.setattr(snapshot_file, "installed_versions", lambda: versions)
    with pytest.warns(onorbit.OnorbitWarning, match=f"saved with onorbit {onorbit.__version__}, so it may not"):
        assert angle_after(onorbit.load_snapshot(tmp_path / "file")) == pytest.approx(1)


def test_a_package_that_the_file_does_not_list_earns_no_warning(sim, tmp_path, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(snapshot_file, "installed_versions", lambda: {"onorbit": onorbit.__version__})
        sim.snapshot().save(tmp_path / "file")
    with warnings.catch_warnings(action="error", category=onorbit.OnorbitWarning):
        assert angle_after(onorbit.load_snapshot(tmp_path / "file")) == pytest.approx(1)


def test_a_later_format_is_refused(sim, tmp_path, monkeypatch):
    with monkeypatch.context() as later:
        later.setattr(snapshot_file, "FORMAT", 99)
        sim.snapshot().save(tmp_path / "file")
    with pytest.raises(InputError, match="saved by a later onorbit"):
        onorbit.load_snapshot(tmp_path / "file")


def test_only_users_code_ties_a_file_to_one_python(sim, tmp_path, monkeypatch):
    sim.snapshot().save(tmp_path / "plain")
    sim.attach_controller(lambda sim: None, 1)
    sim.snapshot().save(tmp_path / "with code")
    monkeypatch.setattr(packing, "PYTHON", "4.0")
    assert angle_after(onorbit.load_snapshot(tmp_path / "plain")) == pytest.approx(1)
    with pytest.raises(InputError, match=r"with code: holds the code .* and this is 4.0"):
        onorbit.load_snapshot(tmp_path / "with code")


def test_it_needs_none_of_the_files_that_the_scenario_read(tmp_path):
    (project := tmp_path / "project").mkdir()
    sim = busy_scene(project)
    play(sim, 0, 3, 1.0, True)
    sim.snapshot().save(tmp_path / "file")
    expected = play(sim, 1, 3, 1.0, True)
    for file in project.glob("*.*"):
        file.write_text("changed")
    assert play(onorbit.load_snapshot(tmp_path / "file"), 1, 3, 1.0, True) == expected
    shutil.rmtree(project)
    assert play(onorbit.load_snapshot(tmp_path / "file"), 1, 3, 1.0, True) == expected


def test_state_that_does_not_fit_is_refused_by_its_name(sim, tmp_path):
    def opened_after(change):
        packed = packing.pack(sim.copy().snapshot(), is_for_file=True)
        change(packed["states"][0]["engine"])
        snapshot_file.write_file(tmp_path / "file", packed)
        with pytest.raises(InputError, match="file: does not fit") as refusal:
            onorbit.load_snapshot(tmp_path / "file")
        return str(refusal.value)

    assert "it lacks engine/motion" in opened_after(lambda engine: engine.pop("motion"))
    assert "there is no engine/heat" in opened_after(lambda engine: engine.update(heat=1))
    assert "engine/motion is an array" in opened_after(lambda engine: engine.update(motion=np.zeros(1)))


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
