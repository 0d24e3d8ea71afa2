"""What a live run does, whichever transport carries it."""

import itertools
import math
import random
import signal
import sys
import time

import numpy as np
import pytest

import onorbit
from onorbit.cli.main import main
from onorbit.devices.device import PythonOutput
from onorbit.live import lockstep, pace, run
from onorbit.live.inlets import MAX_COMMAND_BYTES
from onorbit.live.transports.connect import choose_library
from onorbit.live.transports.dds_settings import domain_id
from onorbit.live.transports.transport import Message
from onorbit.results.export import export
from onorbit.results.ros1_bag import export_bag
from tests.live.craft import EFFORT, IMAGE, THRUST
from tests.live.nodes.laws import RATE, servo_law
from tests.live.peers import Peers
from tests.scenes import load_quietly

pytestmark = pytest.mark.filterwarnings("ignore::onorbit.OnorbitWarning")
STATES, TRAJECTORY = "/joint_states", "/craft/trajectory_controller/command"


@pytest.fixture
def peers(monkeypatch):
    made = Peers()
    monkeypatch.setattr(run, "choose_library", str)
    monkeypatch.setattr(run, "connect", lambda *_: made)
    monkeypatch.setattr(lockstep, "SETTLE_SECONDS", 0.01)
    return made


@pytest.fixture
def fly(craft, tmp_path):
    def fly(duration, source=craft, **options):
        return run.run_live(
            source, tmp_path / "run", duration, **{"real_time_factor": math.inf, "report": False} | options
        )

    return fly


def notes(result):
    return "\n".join(text for _, text in onorbit.read_recording(result.folder).outcome.notes)


def close_loop(peers, law=None):
    """Return the list of laws, of which the last answers."""
    laws = [law or servo_law()]
    peers.talkers.add(EFFORT)
    peers.listen(STATES, lambda state: peers.say(EFFORT, data=laws[-1](state.position[0])))
    return laws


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


def test_lockstep_repeats_whatever_the_delays_pauses_and_resets(peers, fly, craft):
    laws, chance, receive = close_loop(peers), random.Random(1), peers.receive
    peers.receive = lambda timeout: receive(timeout) if chance.random() < 0.3 else []

    def script():
        yield from peers.until(lambda: len(peers.sent[STATES]) > 10)
        yield from peers.call("/onorbit/pause")
        peers.listen(STATES)  # must not make the controller hear a state twice
        peers.say("/onorbit/step", data=7)
        time.sleep(0.06)
        yield from peers.call("/onorbit/step")
        peers.say("/onorbit/resume")
        yield from peers.until(lambda: peers.stamps(STATES)[-1] > 1)
        yield from peers.call("/onorbit/reset")
        laws.append(servo_law())

    peers.script = script()
    first, second = fly(2, lockstep=EFFORT, rate=RATE)
    sim, law = load_quietly(craft), servo_law()
    sim.attach_controller(lambda _: sim.joint("craft::j").set_effort(law(sim.joint("craft::j").position)), RATE)
    tap = sim.tap(10)
    sim.advance(2)
    expected = tap.drain().joint_positions
    assert (first.status, first.reason, second.status) == ("stopped", "it was reset", "completed")
    assert second.folder == first.folder / "reset-1"
    assert np.array_equal(onorbit.read_recording(first.folder)[STATES]["position"][:11], expected[:11])
    assert np.array_equal(onorbit.read_recording(second.folder)[STATES]["position"], expected)


def test_a_silent_node_costs_one_timeout_and_can_come_back(peers, fly):
    def answer(state):
        if not 3 < len(peers.sent[STATES]) < 9:
            peers.say(EFFORT, data=[len(peers.sent[STATES])])

    peers.talkers.add(EFFORT)
    peers.listen(STATES, answer)
    [result] = fly(0.2, lockstep=[EFFORT], timeout=1)
    assert notes(result) == (
        f"{EFFORT}: lockstep went on without it at 0.03 s: no command came within 1 s. Its last command holds"
    )
    commands = onorbit.read_recording(result.folder)[EFFORT]
    assert commands["data"][:, 0].tolist() == [1, 2, 3, *range(9, 21)]
    assert commands.time == pytest.approx((commands["data"][:, 0] - 1) / 100)


def test_a_node_that_leaves_is_not_waited_for(peers, fly):
    peers.talkers.add(EFFORT)
    peers.listen(STATES, lambda _: peers.talkers.clear() if peers.sent[STATES][1:] else peers.say(EFFORT, data=[1]))
    [result] = fly(0.1, lockstep=EFFORT, timeout=math.inf)
    assert "at 0.01 s: its publisher has left" in notes(result)


def test_a_node_that_never_comes(peers, fly):
    [result] = fly(0.05, lockstep=EFFORT, timeout=0.05)
    assert "no node both published it and subscribed to a topic within 0.05 s" in notes(result)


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
        success, text = yield from peers.call("/gazebo/reset_simulation")
        assert not success
        assert craft.name in text
        peers.say("/onorbit/step", data=1000)
        yield from peers.call("/onorbit/step")

    peers.script = script()
    [result] = fly(1, paused=True)
    assert (result.status, result.end_time) == ("completed", 1)
    assert peers.replies[-1] == (False, "The run has ended.")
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


@pytest.mark.parametrize(
    ("options", "told"),
    [
        (["--paused"], "--paused is for a live run. Add --ros2 or --ros1."),
        (["--ros1", "--ros2"], "not to both"),
        (["--ros1", "--transport=rclpy"], "Give --ros2"),
        (["--ros2", "--timeout=1"], "--timeout is for lockstep"),
        (["--ros2", "--real-time-factor=0"], "0 is not a real-time factor"),
        (["--ros2", "--real-time-factor=nan"], "nan is not a real-time factor"),
        (["--ros2", "--rate=1000"], "--set step=0.001"),
        (["--ros2", "--rate=-1"], "is not a rate"),
        (["--ros2", "--duration=-1"], "cannot last"),
        (["--ros2", "--lockstep=/thrusts"], "Did you mean '/thrust'?"),
    ],
)
def test_bad_options_are_refused(peers, craft, tmp_path, monkeypatch, capsys, options, told):
    monkeypatch.setattr(sys, "argv", ["onorbit", "run", str(craft), f"--out={tmp_path / 'run'}", *options])
    with pytest.raises(SystemExit, match="2"):
        main()
    assert told in capsys.readouterr().err
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(("transport", "mend"), [("ros2", r"pip install '\.\[ros2\]'"), ("ros1", "apt install")])
def test_a_missing_library_says_how_to_install_it(monkeypatch, transport, mend):
    monkeypatch.setattr(sys, "path", list(sys.path))
    for library in ("rclpy", "cyclonedds", "rospy"):
        monkeypatch.setitem(sys.modules, f"onorbit.live.transports.{library}_transport", None)
    with pytest.raises(onorbit.InputError, match=mend):
        choose_library(transport)


@pytest.mark.parametrize("text", ["233", "-1", "one", "1.0", "²"])
def test_a_bad_domain_is_refused(monkeypatch, text):
    monkeypatch.setenv("ROS_DOMAIN_ID", text)
    with pytest.raises(onorbit.InputError, match="from 0 to 232"):
        domain_id()
