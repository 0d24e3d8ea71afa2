"""What a live run does, whichever transport carries it."""

import itertools
import math
import random
import signal

import numpy as np
import pytest

import onorbit
from onorbit.live import pace
from onorbit.live.subscriptions import MAX_COMMAND_BYTES
from onorbit.live.transports.transport import Message
from onorbit.parts.outputs import PythonOutput
from onorbit.results.exports.ros1_bag import export_bag
from onorbit.results.exports.tables import export
from tests.live.craft import EFFORT, IMAGE, THRUST
from tests.live.peers import notes
from tests.scenes import load_quietly

pytestmark = pytest.mark.filterwarnings("ignore::onorbit.OnorbitWarning")
STATES, TRAJECTORY = "/joint_states", "/craft/trajectory_controller/command"


def test_every_sample_goes_out_once_and_the_run_is_the_one_without_ros(peers, fly, craft, tmp_path):
    for topic in (STATES, "/clock", "/tf", IMAGE):
        peers.listen(topic)
    spinning = {"models.0.joint_velocities": {"j": 0.5}}
    [live] = fly(2, load_quietly(craft, spinning), rate=20)
    plain = onorbit.run(load_quietly(craft, spinning), tmp_path / "plain", 2, report=False)
    assert peers.stamps(STATES) == (np.arange(41) / 20).tolist()
    assert peers.stamps(IMAGE) == [0, 0.5, 1, 1.5, 2]
    assert peers.stamps("/clock") == sorted(set(peers.stamps("/clock")))
    assert peers.stamps("/clock")[-1] == 2
    recorded = onorbit.read_recording(plain.folder)[STATES]["position"]
    assert np.array_equal(onorbit.read_recording(live.folder)[STATES]["position"], recorded)
    assert np.array_equal([state.position for state in peers.sent[STATES][::2]], recorded)
    assert len(peers.sent["/tf_static"]) == 1
    assert {"/tf_static", "/robot_description"} <= peers.latched


def test_a_late_sample_goes_out_as_it_arrives_with_the_stamp_of_its_measurement(peers, fly, craft):
    peers.listen("/craft/late")
    fly(1.8, load_quietly(craft, {"models.0.sensors.late": {"type": "imu", "rate": 2, "latency": 0.75}}), rate=20)
    assert peers.stamps("/craft/late") == [0, 0.5, 1]
    assert peers.depths[IMAGE] == 5
    assert peers.is_closed


def test_a_camera_renders_only_while_somebody_subscribes(peers, fly, monkeypatch):
    taps, tap = [], PythonOutput._tap
    monkeypatch.setattr(PythonOutput, "_tap", lambda *given: taps.append(tap(*given)) or taps[-1])

    def script():
        yield from peers.call("/onorbit/step")
        assert not taps
        peers.listen(IMAGE)
        yield from peers.until(lambda: peers.sent[IMAGE])
        peers.listeners[IMAGE].clear()
        yield from peers.until(lambda: not taps[0].is_open)
        peers.say("/onorbit/resume")

    peers.script = script()
    fly(3, paused=True)
    assert peers.stamps(IMAGE) == [0.01]
    assert len(taps) == 1


def test_a_flood_of_anything_ends_neither_the_run_nor_its_readers(peers, fly, tmp_path):
    chance = random.Random(2)

    def script():
        peers.inbox.append(Message(EFFORT, bytes(MAX_COMMAND_BYTES + 1)))
        for _ in range(300):
            topic = chance.choice([EFFORT, THRUST, TRAJECTORY])
            numbers = [chance.choice([0.1, -0.2, math.nan, math.inf]) for _ in range(chance.randrange(4))]
            points = [
                {"positions": numbers, "time_from_start": {"sec": second}} for second in range(chance.randrange(3))
            ]
            peers.say(topic, data=numbers, joint_names=chance.choice([["j"], ["=x\x1b[2J", "j"], []]), points=points)
            spoilt = bytearray(peers.inbox[-1].cdr)
            spoilt[chance.randrange(len(spoilt))] = chance.randrange(256)
            peers.inbox.append(Message(topic, bytes(spoilt[: chance.choice([None, -3, 2])])))
            peers.inbox.append(Message("/onorbit/step", b"\0\1\0"))
        peers.say("/onorbit/resume")
        while True:
            yield
            for _ in range(100 - len(peers.inbox)):
                peers.say(EFFORT, data=[0.0])

    peers.script = script()
    [result] = fly(0.5, paused=True, report=True)
    assert result.status == "completed"
    told = notes(result)
    assert f"{EFFORT}: dropped a malformed message at 0 s: its 4,194,305 bytes are more than" in told
    assert "/onorbit/step: dropped a malformed message 300 times in all" in told
    assert told.count("dropped") == 14  # the first and the count, for each topic and kind
    assert "\x1b" not in told
    assert export_bag(result.folder)[1] == result.message_count
    export(result.folder, "parquet")
    table = (export(result.folder)[0] / "craft.trajectory_controller.command.csv").read_text()
    assert "\"'=x" in table
    assert '"=x' not in table


def test_commands_of_several_sizes_are_read_back_padded(peers, fly):
    def script():
        peers.say(TRAJECTORY, joint_names=["j"], points=[{"positions": [0.1], "time_from_start": {"sec": 1}}])
        yield from peers.call("/onorbit/step")
        peers.say(TRAJECTORY, joint_names=["k", "j"], points=[{"positions": [1, 2]}, {"positions": [3]}])
        peers.say(TRAJECTORY)
        for label, numbers in (("a", [1, 2]), ("b", [3, 4])):  # of one size, with different texts
            peers.say(THRUST, layout={"dim": [{"label": label}]}, data=numbers)
        peers.say("/onorbit/resume")

    peers.script = script()
    [result] = fly(0.1, paused=True)
    recording = onorbit.read_recording(result.folder)
    commands, nan = recording[TRAJECTORY], math.nan
    assert commands.time.tolist() == [0, 0.01, 0.01]
    assert commands["joint_names"].tolist() == [["j", ""], ["k", "j"], ["", ""]]
    expected = [[[0.1, nan], [nan, nan]], [[1, 2], [3, nan]], [[nan, nan], [nan, nan]]]
    np.testing.assert_array_equal(commands["points.positions"], expected)
    assert recording[THRUST]["layout.dim.label"].tolist() == [["a"], ["b"]]
    assert recording[THRUST]["data"].tolist() == [[1, 2], [3, 4]]
    assert not len(recording[EFFORT].time)


def test_controls_reply_when_they_are_done_and_a_failed_reset_loses_nothing(peers, fly, craft):
    def script():
        assert (yield from peers.call("/onorbit/reset")) == (True, "Nothing has happened yet.")
        peers.say("/onorbit/step", data=4)
        assert (yield from peers.call("/onorbit/step")) == (True, "Paused at 0.05 s.")
        craft.write_text("models: [")
        success, text = yield from peers.call("/onorbit/reset")
        assert not success
        assert craft.name in text
        yield from peers.answer("/gazebo/reset_simulation")
        peers.say("/onorbit/step", data=1000)
        last.append(peers.ask("/onorbit/step"))

    peers.script, last = script(), []
    [result] = fly(1, paused=True)
    assert (result.status, result.end_time) == ("completed", 1)
    assert (last[0][0].success, last[0][0].message) == (False, "The run has ended.")
    assert [state.data for state in peers.sent["/onorbit/paused"]] == [True]


def test_with_no_duration_it_runs_until_ctrl_c_also_while_paused(peers, fly, craft):
    def script():
        yield from peers.call("/onorbit/step")
        yield from peers.call("/onorbit/reset")
        signal.raise_signal(signal.SIGINT)

    peers.script = script()
    results = fly(None, load_quietly(craft), check=False)
    assert [(each.status, each.signal) for each in results] == [("stopped", 2), ("interrupted", 2)]


def test_types_that_ros_lacks_are_named(peers, fly):
    peers.missing_types.add("gazebo_msgs/msg/LinkStates")
    assert "not on the wire: /gazebo/link_states. Install" in notes(fly(0.01)[0])
    peers.missing_types.add("trajectory_msgs/msg/JointTrajectory")
    with pytest.raises(onorbit.InputError, match="lockstep needs"):
        fly(0.01, lockstep=TRAJECTORY)


@pytest.mark.parametrize("factor", [0.001, 1, 250])
def test_pace_does_not_drift_and_forgives_a_long_hold_up(monkeypatch, factor):
    now = 0.0
    monkeypatch.setattr(pace, "perf_counter", lambda: now)
    kept = pace.Pace(0.01)
    for late in itertools.islice(itertools.cycle([0.002, 0, 0, 0]), 1000):
        now += kept.delay(100, factor) + late
        kept.stepped(100, factor)
    assert now == pytest.approx(1000 / factor, rel=1e-9)
    now += 60 + 1 / factor
    kept.stepped(100, factor)
    assert kept.steps_due(factor) * 0.01 / factor == pytest.approx(pace.MAX_LAG_SECONDS, rel=1e-6)
