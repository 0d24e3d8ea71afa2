"""However a run ends, it leaves a readable recording and harms no earlier one."""

import resource
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from rosbags.rosbag2 import Reader, ReaderError

import onorbit
from onorbit.base.errors import InputError, SimulationError
from onorbit.results.recording import read_recording
from onorbit.results.recovery import recover
from onorbit.results.report.page import write_report
from onorbit.results.run import run
from onorbit.results.run_folder import claim_folder

# A killed run's last chunk may be torn.
pytestmark = pytest.mark.filterwarnings("ignore:.*torn or damaged")

ONORBIT = (sys.executable, "-c", "from onorbit.cli.main import main; main()")
# Prints the wall clock and the simulated time after each slice.
TRACED_RUN = """
import os, sys, time, onorbit
from onorbit.results.run import run
sim = onorbit.load(sys.argv[1], overrides={"recording.topics": "/joint_states"})
advance = sim.advance
def traced(seconds):
    advance(seconds)
    os.write(1, b"%r %r\\n" % (time.monotonic(), sim.time))
sim.advance = traced
run(sim, sys.argv[2], 1e8)
"""


def count_with_rosbags(folder):
    with Reader(folder / "recording.mcap") as reader:
        count = sum(1 for _ in reader.messages())
        assert count == reader.message_count
    return count


def assert_closed(folder, status):
    recording = read_recording(folder)
    assert recording.is_indexed
    assert recording.outcome.status == status
    assert recording["/joint_states"].time[-1] == pytest.approx(recording.outcome.end_time, abs=0.1)
    assert count_with_rosbags(folder) == sum(len(data.time) for data in recording.read().values())


def test_an_earlier_run_is_never_overwritten(scenario, finished, tmp_path):
    before = {path: path.read_bytes() for path in finished[1].folder.iterdir()}
    with pytest.raises(InputError, match="never overwritten"):
        run(scenario, finished[1].folder)
    assert before == {path: path.read_bytes() for path in finished[1].folder.iterdir()}
    (tmp_path / "scenario.yaml").write_text("the user's own")
    with pytest.raises(InputError, match=r"already holds a scenario\.yaml"):
        run(scenario, tmp_path)


@pytest.mark.parametrize(("shared_out", "folders"), [(False, 16), (True, 1)])
def test_runs_that_start_together_never_share_a_folder(tmp_path, monkeypatch, shared_out, folders):
    def claim(_):
        try:
            folder, file = claim_folder(tmp_path / "out" if shared_out else None, "same")
        except InputError:
            return None
        file.close()
        return folder

    monkeypatch.chdir(tmp_path)
    with ThreadPoolExecutor(16) as pool:
        claimed = [folder for folder in pool.map(claim, range(16)) if folder]
    assert len(claimed) == len(set(claimed)) == folders


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_closes_the_run(scenario, tmp_path, number):
    command = [*ONORBIT, "run", scenario, "--out", tmp_path, "--duration", "1e8", "--set", "recording.topics=joint*"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("Running"))
        process.send_signal(number)
        output, errors = process.communicate()
    assert (process.returncode, errors) == (128 + number, "")
    assert output.startswith("Interrupted at")
    assert (tmp_path / "report.html").exists()
    assert_closed(tmp_path, "interrupted")


def test_in_python_ctrl_c_takes_its_course_once_the_files_are_closed(scenario, tmp_path):
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            run(scenario, tmp_path, 1e8, report=False, progress=lambda *_: signal.raise_signal(signal.SIGINT))
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, previous)
    assert_closed(tmp_path, "interrupted")


def test_a_mistake_in_the_users_code_is_raised_once_the_files_are_closed(scenario, tmp_path):
    with pytest.raises(ZeroDivisionError):
        run(scenario, tmp_path, progress=lambda done, total: total / done)
    assert_closed(tmp_path, "failed")


def test_a_diverging_run_leaves_its_recording_and_report(scenario, tmp_path):
    sim = onorbit.load(scenario, overrides={"models.sat.angular_velocity": [1e5, 6e4, 3e4]})
    with pytest.raises(SimulationError, match="What was recorded is in"):
        run(sim, tmp_path)
    assert_closed(tmp_path, "failed")
    assert np.isfinite(read_recording(tmp_path)["/gazebo/link_states"]["pose"]).all()
    assert 'class="reason failed"' in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("room", [100_000, 1_500_000])
def test_a_full_disk_leaves_an_indexed_recording(scenario, tmp_path, room):
    sim, limits = onorbit.load(scenario), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        result = run(sim, tmp_path, 1e6, report=False, check=False)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "Free some space" in result.reason
    assert_closed(tmp_path, "failed")


def test_after_kill_9_all_but_the_last_second_is_there_and_recover_indexes_it(scenario, tmp_path):
    with subprocess.Popen([sys.executable, "-c", TRACED_RUN, scenario, tmp_path], stdout=subprocess.PIPE) as process:
        try:
            trace = [tuple(map(float, process.stdout.readline().split()))]
            while time.monotonic() < trace[0][0] + 2:
                trace.append(tuple(map(float, process.stdout.readline().split())))
            with pytest.raises(InputError, match="still being written"):
                recover(tmp_path)
        finally:
            process.kill()
        trace += [tuple(map(float, line.split())) for line in process.stdout]

    torn = read_recording(tmp_path)
    before = torn["/joint_states"]
    assert (torn.is_indexed, torn.outcome) == (False, None)
    assert before.time[-1] >= max(simulated for wall, simulated in trace if wall < trace[-1][0] - 1) - 0.1
    assert "incomplete</span>" in write_report(tmp_path).read_text(encoding="utf-8")
    with pytest.raises(ReaderError):
        count_with_rosbags(tmp_path)

    assert recover(tmp_path).message_count == count_with_rosbags(tmp_path) == len(before.time)
    assert np.array_equal(read_recording(tmp_path)["/joint_states"]["position"], before["position"])
    assert recover(tmp_path) is None


def test_recover_keeps_a_file_that_it_could_not_read_in_full(finished, tmp_path):
    damaged = bytearray(finished[1].recording.read_bytes())
    damaged[damaged.index(b"zstd") + 100] ^= 0xFF
    (tmp_path / "recording.mcap").write_bytes(damaged)
    with pytest.warns(UserWarning, match="torn or damaged"):
        readable = sum(len(data.time) for data in read_recording(tmp_path).read().values())
    assert "The plots join up across what is missing" in write_report(tmp_path).read_text(encoding="utf-8")
    assert recover(tmp_path).original.read_bytes() == damaged
    assert 0 < readable == count_with_rosbags(tmp_path) < finished[1].message_count
