"""A controller's own signals, in the recording, the report, requirements and sweeps."""

import json

import numpy as np
import pytest
from mcap.reader import make_reader
from scenes import link, robot, simulate, write_scenario

import onorbit
from onorbit.results.exports.ros1_bag import export_bag
from onorbit.results.recovery import recover

BALL = robot(link("ball"))
CONTROLLER = """
def watch(sim, top=1.0):
    sim.log("error", top * sim.time * (2 - sim.time), "m")
    if sim.time > 0.95:
        sim.log("late <b>gains</b>", [3 * sim.time, 4 * sim.time])
"""
SMALL = {"name": "small", "of": "log", "measure": "error", "below": 0.9}


@pytest.fixture
def scenario(tmp_path):
    (tmp_path / "watch.py").write_text(CONTROLLER)
    controllers = [{"python": "watch.py:watch", "rate": 10}]
    return write_scenario(tmp_path, BALL, duration=2, controllers=controllers, requirements=[SMALL])


def test_each_value_is_recorded_plotted_and_judged(scenario, tmp_path):
    result = onorbit.run(scenario, tmp_path / "run")
    recording = onorbit.read_recording(result.folder)
    error, gains = recording["/log/error"], recording["/log/late_b_gains/b"]
    assert error.time == pytest.approx(np.arange(20) / 10)
    assert error["data"] == pytest.approx(error.time * (2 - error.time))
    assert gains["data"] == pytest.approx(np.outer(np.arange(10, 20) / 10, [3, 4]))
    assert (error.topic.unit, gains.topic.subjects) == ("m", ("late <b>gains</b>",))
    [verdict] = result.verdicts
    assert (verdict.status, verdict.value, verdict.time) == ("failed", pytest.approx(1), pytest.approx(1))
    page = result.report.read_text()
    assert "error (m)" in page
    assert "<b>gains" not in page
    with result.recording.open("rb") as file:
        assert len(list(make_reader(file).iter_messages("/log/error"))) == 20
    assert export_bag(result.folder, topics=["/log/*"])[1] == 30


def test_a_torn_recording_keeps_its_logged_signals_and_a_damaged_channel_is_told(scenario, tmp_path):
    path = onorbit.run(scenario, tmp_path / "run", report=False).recording
    whole = path.read_bytes()
    path.write_bytes(whole[:-100])
    assert recover(path)
    assert len(onorbit.read_recording(path)["/log/error"].time) == 20
    path.write_bytes(whole.replace(b'"unit": "m"', b'"unit": "N"', 1))
    with pytest.warns(onorbit.OnorbitWarning, match="damaged"):
        assert "/log/error" not in onorbit.read_recording(path).read()


def test_the_recording_can_leave_signals_out(scenario, tmp_path):
    sim = onorbit.load(scenario, {"recording": {"topics": ["/log/*", "/tf"], "exclude": "/log/late*"}})
    assert list(onorbit.read_recording(onorbit.run(sim, tmp_path / "run", report=False).folder)) == [
        "/tf",
        "/log/error",
    ]


def test_a_sweep_takes_metrics_of_them(scenario, tmp_path):
    metrics = [{"name": take, "of": "log", "measure": "error", "take": take} for take in ("max", "mean", "end")]
    sweep = {"scenario": "scenario.yaml", "grid": {"controllers.0.args.top": [0.5, 2]}, "metrics": metrics}
    (tmp_path / "sweep.yaml").write_text(json.dumps(sweep))
    table = onorbit.sweep(tmp_path / "sweep.yaml", tmp_path / "swept", workers=1, report=False).table.to_pydict()
    for take, of_one in (("max", 1), ("mean", 0.665), ("end", 0.19)):
        assert table[f"metric.{take}"] == pytest.approx([0.5 * of_one, 2 * of_one])
    assert table["success"] == [True, False]


def test_a_phase_waits_for_one_and_a_value_holds_into_the_next_phase():
    phases = [{"name": "wait", "until": {"of": "log", "measure": "ready", "above": 1}}, {"name": "go", "duration": 1}]
    sim = simulate(BALL, phases=phases, requirements=[SMALL | {"during": "go"}])
    sim.log("error", 5)
    sim.attach_controller(lambda sim: sim.log("ready", sim.time > 0.45), 10)
    sim.advance(5)
    assert sim.mission.history[1].start == pytest.approx(0.6)
    assert (sim.mission.verdicts[0].status, sim.mission.verdicts[0].value) == ("failed", 5)


def test_a_signal_that_is_never_logged_cannot_pass():
    sim = simulate(BALL, duration=1, requirements=[SMALL])
    sim.attach_controller(lambda sim: sim.log("eror", 0), 10)
    sim.advance(1)
    assert not sim.mission.passed
    assert sim.summary_lines() == ["'error' is measured, but was never logged. Logged: eror."]


@pytest.mark.parametrize(
    ("arguments", "text"),
    [
        (("a", "fast"), "Give a number"),
        (("a", [1, 2]), "changed its shape"),
        (("a", 1, "N"), "or unit"),
        ((1.0, 2), "Give a name"),
    ],
)
def test_what_cannot_be_logged_is_refused(arguments, text):
    sim = simulate(BALL)
    sim.log("a", 0.0, "m")
    with pytest.raises(onorbit.InputError, match=text):
        sim.log(*arguments)


def test_names_that_ros_cannot_have_stay_apart(scenario, tmp_path):
    (tmp_path / "watch.py").write_text(CONTROLLER + "    sim.log('θ', [1, 2])\n    sim.log('φ', 3)\n", "utf-8")
    recording = onorbit.read_recording(onorbit.run(scenario, tmp_path / "run", report=False).folder)
    assert recording["/log/phi"]["data"][0] == 3
    assert recording["/log/theta"].to_arrow().column_names == ["time", "data[0]", "data[1]"]
    sim = onorbit.load(scenario)
    sim.log("a b", 1)
    with pytest.raises(onorbit.InputError, match="'a_b' and 'a b' would both be /log/a_b"):
        sim.log("a_b", 2)
