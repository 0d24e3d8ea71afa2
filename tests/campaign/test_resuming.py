import shutil
import subprocess
import sys
import time
from dataclasses import replace

import psutil
import pyarrow.parquet
import pytest

import onorbit
from benchmarks.sweep import results_of
from onorbit import InputError
from onorbit.base.versions import installed_versions
from onorbit.campaign import manifest
from tests.campaign.project import write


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


def test_a_sweep_of_an_earlier_release_opens_and_its_new_runs_are_marked(first, tmp_path):
    folder = shutil.copytree(first.folder, tmp_path / "copy", symlinks=True)
    begun = manifest.read_manifest(folder)
    manifest.write_manifest(folder, replace(begun, versions=begun.versions | {"onorbit": "0.1.0", "numpy": "2.0"}))
    assert results_of(onorbit.sweep(folder).table) == results_of(first.table)
    with pytest.warns(onorbit.OnorbitWarning, match=r"began with onorbit 0\.1\.0"):
        grown = onorbit.sweep(folder, runs=begun.definition["runs"] + 1, workers=1)
    marked = ["began with" in (text or "") for text in grown.table["warnings"].to_pylist()]
    assert sum(marked) == grown.runs - first.runs > 0
