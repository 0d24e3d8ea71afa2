"""Videos and pictures, and the command that makes them."""

import shutil
import sys

import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner
from viewer_scenes import red_height, swinging

import onorbit
from onorbit.cli.main import app
from onorbit.viewer.colors import PALETTE, rgb


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    inputs = tmp_path_factory.mktemp("inputs")
    folder = onorbit.run(swinging(inputs), tmp_path_factory.mktemp("run"), report=False).folder
    shutil.rmtree(inputs)
    return folder


def command(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).output


def test_a_gif_shows_the_arm_swing_down(run, tmp_path):
    assert "21 frames" in command("view", run, "--save", tmp_path / "a.gif", "--size", "160x120", "--speed", 2)
    with Image.open(tmp_path / "a.gif") as gif:
        first = red_height(np.asarray(gif.convert("RGB")))
        gif.seek(gif.n_frames - 1)
        assert red_height(np.asarray(gif.convert("RGB"))) < first - 0.25


def test_an_mp4_of_odd_size_plays_back(run, tmp_path):
    import cv2

    command("view", run, "--save", tmp_path / "-a b.mp4", "--size", "161x121", "--speed", 4)
    video, frames = cv2.VideoCapture(str(tmp_path / "-a b.mp4")), []
    while (frame := video.read()[1]) is not None:
        frames.append(frame[..., ::-1])
    assert np.shape(frames) == (11, 122, 162, 3)
    assert red_height(frames[-1]) < red_height(frames[0]) - 0.25


def test_export_writes_a_picture_into_the_run(run):
    command("export", run, "--format", "png")
    with Image.open(run / "replay.png") as picture:
        assert picture.size == (1280, 720)
        assert red_height(np.asarray(picture)) > 0.5


def test_a_video_s_trails_begin_where_it_does(run, tmp_path):
    shot = "--size 400x400 --start 1.5 --speed 5 --zoom 0.4 --azimuth 0 --elevation 0"
    counts = []
    for name in ("a.png", "a.gif"):
        command("view", run, "--save", tmp_path / name, *shot.split())
        with Image.open(tmp_path / name) as first:
            counts.append((np.abs(np.asarray(first.convert("RGB"), int) - rgb(PALETTE[1])).max(axis=2) < 20).sum())
    assert counts[0] > 20
    assert counts[1] < 5


def test_a_trail_follows_the_tip_except_where_something_hides_it(run, tmp_path):
    def trail_from(azimuth):
        path = tmp_path / f"{azimuth}.png"
        shot = f"--size 800x800 --start 2 --zoom 0.4 --azimuth {azimuth} --elevation 0"
        command("view", run, "--save", path, *shot.split())
        with Image.open(path) as picture:
            return np.argwhere(np.abs(np.asarray(picture, int) - rgb(PALETTE[1])).max(axis=2) < 40)

    # Along the joint's axis, the tip has drawn 2.5 rad of a circle.
    height, width = np.ptp(trail_from(0), axis=0)
    assert height / width == pytest.approx(1 - np.cos(2.5), rel=0.03)
    # From behind, the base and the arm stand before its lower part.
    assert trail_from(90)[:, 0].max() < 400 < trail_from(-90)[:, 0].max()


def test_an_mp4_with_no_ffmpeg_says_how_to_get_it(run, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setitem(sys.modules, "imageio_ffmpeg", None)
    with pytest.raises(onorbit.InputError, match="pip install imageio-ffmpeg"):
        command("export", run, "--format", "mp4")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--save a.avi", "suffix"),
        ("--save a.png --size big", "not a size"),
        ("--save a.png --size 0x10", "pixels a side"),
        ("--save a.png --start 3", "from 0 to 2 s"),
        ("--save a.png --start nan", "from 0 to 2 s"),
        ("--save a.png --zoom 0", "not a zoom"),
        ("--save a.png --azimuth inf", "not finite"),
        ("--save a.png --follow crafty", "Did you mean 'craft'"),
        ("--save a.gif --speed 0.0001", "more than the limit"),
        ("--save a.gif --speed 0.01 --size 4000x4000", "too many for one GIF"),
        ("--save a.png --port 1234", "is for the browser"),
        ("--zoom 2", "Add --save"),
        ("--frame eci", "no frame to watch from"),
        ("--speed -1", "not a speed"),
        ("--arg a=1", "is for a model"),
    ],
)
def test_bad_options_are_refused_and_leave_no_file(run, tmp_path, monkeypatch, words, message):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(onorbit.InputError, match=message):
        command("view", run, *words.split())
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("my study", "is a sweep.*Open file:.*my%20study/report.html.*`onorbit sweep 'my study' --rerun N`"),
        ("my study/report.html", "is a web page.*Open file:.*`onorbit view 'my study/run-N'`"),
        ("my study/runs.parquet", "is a table.*--rerun N"),
        ("my study/run-3/report.html", "is a web page.*Open file:.*`onorbit view 'my study/run-3'` replays"),
        ("my study/run-3/replay-scene.zip", "is an archive.*`onorbit view 'my study/run-3'` replays"),
        ("sent.HTML", "is a web page.*Open file:"),
    ],
)
def test_viewing_what_is_no_run_says_what_to_do(tmp_path, monkeypatch, given, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my study/run-3").mkdir(parents=True)
    of_run = (f"run-3/{name}" for name in ("recording.mcap", "report.html", "replay-scene.zip"))
    for name in ("sweep.json", "report.html", "runs.parquet", "../sent.HTML", *of_run):
        (tmp_path / "my study" / name).write_text("<!doctype html>")
    with pytest.raises(onorbit.InputError, match=message):
        command("view", given)


@pytest.mark.parametrize("name", ["view", "run", "inspect"])
def test_a_sweep_file_is_not_taken_for_a_scenario(name):
    with pytest.raises(
        onorbit.InputError, match=r"sweep.yaml.*is a sweep, not a scenario. Run it with `onorbit sweep`"
    ):
        command(name, onorbit.example_path("docking").with_name("sweep.yaml"))


@pytest.mark.parametrize("name", ["run", "inspect", "report", "export", "recover"])
def test_other_commands_know_a_sweep_s_folder_too(tmp_path, name):
    (tmp_path / "sweep.json").touch()
    with pytest.raises(onorbit.InputError, match=r"is a sweep.*--rerun N"):
        command(name, tmp_path)


def test_a_run_that_recorded_no_poses_says_so(tmp_path):
    path = swinging(tmp_path, recording={"topics": ["/joint_states"]})
    with pytest.raises(onorbit.InputError, match="Record /gazebo/link_states"):
        command("export", onorbit.run(path, tmp_path / "run", report=False).folder, "--format", "gif")
