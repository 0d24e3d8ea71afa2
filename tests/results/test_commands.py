import pytest

from onorbit.results.recording import read_recording


def test_from_an_example_to_tables(command, tmp_path):
    status, output = command("run", "ets7", "--duration", 0.5, "--set", "recording.topics=/joint_states")
    (folder,) = (tmp_path / "runs").glob("ets7-*")
    assert (status, "Completed at 0.5 s" in output) == (0, True)
    assert {path.name for path in folder.iterdir()} == {
        "scenario.yaml",
        "recording.mcap",
        "report.html",
        "replay-scene.zip",
    }
    assert command("export", folder, "--format", "parquet") == (0, f"Wrote 1 table to {folder / 'parquet'}\n")
    assert command("report", folder, "--out", "again.html")[0] == 0
    assert "joint6" in (tmp_path / "again.html").read_text(encoding="utf-8")
    assert "left as it is" in command("recover", folder)[1]
    assert f"The latest run in it is runs/{folder.name}" in command("export", "runs")[1]


def test_the_end_of_an_orbit_is_a_clean_stop(command, scenario):
    points = "[{time: 0, position: [7000, 0, 0]}, {time: 2, position: [7000, 15, 0]}]"
    status, output = command("run", scenario, "--out", "a", "--set", f"orbit={{type: path, points: {points}}}")
    assert (status, "Stopped at 2 s" in output) == (0, True)
    assert read_recording("a")["/tf"].time[-1] == 2


@pytest.mark.parametrize(
    ("arguments", "status", "text"),
    [
        (["--set", "models.sat.angular_velocity=[1e5, 6e4, 3e4]"], 1, "diverged"),
        (["--duration", "-1"], 2, "cannot last -1 s"),
        (["--set", "duration=null"], 2, "give --duration"),
        (["--set", "recording.rate=0"], 2, "recording.rate"),
    ],
)
def test_exit_statuses(command, scenario, arguments, status, text):
    found, output = command("run", scenario, *arguments)
    assert found == status
    assert text in output


def test_a_misspelt_example_gets_a_suggestion(command):
    assert "Did you mean 'ets7'" in command("run", "ets-7")[1]
