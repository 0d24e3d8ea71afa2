import numpy as np
import pytest
from ros_arm import ARM, ROS2, newest
from rosbags.typesys import Stores, get_typestore
from scenes import history, simulate
from scipy.interpolate import BPoly

import onorbit
from onorbit.ros.messages import build_message
from onorbit.ros.table import subscription_table, topic_table

ROS1 = get_typestore(Stores.ROS1_NOETIC)


def arm(kind="trajectory", **keys):
    return simulate(ARM, ros={"controllers": {"arm": {"type": kind, "joints": ["a", "b"]}}}, **keys)


def send(sim, topic, store=ROS2, **content):
    subscription = subscription_table(sim)[topic]
    subscription.apply(build_message(store, subscription.type, content))


def as_time(seconds):
    return dict(zip(("sec", "nanosec"), divmod(round(seconds * 1e9), 10**9), strict=True))


def send_points(sim, names, *points, stamp=0, topic="/arm/command", store=ROS2):
    """A point is its time, and then positions, velocities and accelerations."""
    fields = ("positions", "velocities", "accelerations")
    listed = [{"time_from_start": as_time(time), **dict(zip(fields, rest, strict=False))} for time, *rest in points]
    send(sim, topic, store, header={"stamp": as_time(stamp)}, joint_names=list(names), points=listed)


def wanted(sim, seconds):
    tap = topic_table(sim)["/arm/state"].source.tap(100)
    sim.advance(seconds)
    tap.close()
    return tap.drain()


@pytest.mark.parametrize("store", [ROS1, ROS2], ids=["ros1", "ros2"])
@pytest.mark.parametrize("given", [1, 2, 3])
def test_the_derivatives_that_are_given_set_the_order_of_the_spline(given, store):
    sim, times = arm(), [0.7, 1.5, 2]
    motions = np.random.default_rng(given).uniform(-1, 1, (3, given, 2))
    send_points(sim, "ba", *((time, *motion) for time, motion in zip(times, motions, strict=True)), store=store)
    samples = wanted(sim, 3)
    spline, during = BPoly.from_derivatives([0, *times], [0 * motions[0], *motions]), samples.time < 1.995
    np.testing.assert_allclose(samples.wanted_position[during, ::-1], spline(samples.time[during]), atol=1e-12)
    np.testing.assert_allclose(samples.wanted_position[-1, ::-1], motions[-1, 0])
    np.testing.assert_allclose(samples.position[-1], samples.wanted_position[-1], atol=1e-3)


@pytest.mark.parametrize(("stamp", "takes_over"), [(0, 1), (1.5, 1.5), (0.5, 1)])
def test_a_new_trajectory_takes_over_from_the_reference_and_leaves_other_joints_alone(stamp, takes_over):
    sim = arm()
    send_points(sim, "ab", (4, [1, 1], [0, 0], [0, 0]))
    sim.advance(1)
    send_points(sim, "a", (0, [2], [0], [0]), (2, [-1], [0], [0]), stamp=stamp, topic="/arm/joint_trajectory")
    samples, end = wanted(sim, 3), (stamp or 1) + 2
    old = BPoly.from_derivatives([0, 4], [[0, 0, 0], [1, 0, 0]])
    new = BPoly.from_derivatives([takes_over, end], [[old(takes_over, order) for order in range(3)], [-1, 0, 0]])
    expected = np.where(samples.time < takes_over, old(samples.time), new(np.minimum(samples.time, end)))
    np.testing.assert_allclose(samples.wanted_position, np.column_stack([expected, old(samples.time)]), atol=1e-12)


def test_an_empty_trajectory_stops_the_joints_where_they_are():
    sim = arm()
    send_points(sim, "ab", (4, [1, 1]))
    sim.advance(1)
    here = [joint.position for joint in sim.joints.values()]
    send_points(sim, "")
    np.testing.assert_allclose(wanted(sim, 3).position[-1], here, atol=1e-6)


def test_positions_keep_within_limits_and_an_endless_joint_goes_the_shorter_way():
    sim = arm()
    send_points(sim, "ab", (0, [5, 6]))
    np.testing.assert_allclose(wanted(sim, 0.1).wanted_position[-1], [2, 6 - 2 * np.pi])


def test_a_sent_trajectory_gives_the_bits_of_the_scenarios_own_however_time_is_split():
    points = [{"time": 1, "positions": [0.5, -1]}, {"time": 2, "positions": [0, 1]}]
    trajectory = {"joints": ["a", "b"], "interpolation": "linear", "points": points}
    own, sent = simulate({"xml": ARM, "trajectories": [trajectory]}), arm()
    send_points(sent, "ab", (1, [0.5, -1]), (2, [0, 1]))
    own.advance(1.5)
    for _ in range(15):
        wanted(sent, 0.1)
    assert [joint.position for joint in own.joints.values()] == [joint.position for joint in sent.joints.values()]


@pytest.mark.parametrize(
    ("names", "points", "stamp", "message"),
    [
        ("ac", [(1, [1, 1])], 0, "no joint 'c'"),
        ("aa", [(1, [1, 1])], 0, "twice"),
        ("", [(1, [])], 0, "names no joints"),
        ("ab", [(1, [1])], 0, "1 positions for 2"),
        ("ab", [(1, [1, 1], [1])], 0, "1 velocities for 2"),
        ("ab", [(1, [1, np.nan])], 0, "NaN"),
        ("ab", [(1, [1, 1], [0, np.inf])], 0, "infinite"),
        ("ab", [(1, [1, 1]), (1, [0, 0])], 0, "do not rise"),
        ("ab", [(0.1, [1, 1])], 0.2, "ended at 0.3 s"),
        ("ab", [(1, [1, 1])], 1.7e9, "use_sim_time"),
    ],
)
def test_a_bad_trajectory_changes_nothing(names, points, stamp, message):
    sim = arm()
    send_points(sim, "ab", (4, [1, 1]))
    sim.advance(1)
    with pytest.raises(onorbit.InputError, match=message):
        send_points(sim, names, *points, stamp=stamp)
    np.testing.assert_allclose(wanted(sim, 1).wanted_position[-1], [0.5, 0.5])


@pytest.mark.parametrize("topic", ["/arm/command", "/arm/commands"])
@pytest.mark.parametrize("kind", ["position", "velocity", "effort"])
def test_a_group_takes_an_array_and_refuses_a_bad_one(kind, topic):
    sim = arm(kind)
    send(sim, topic, data=[0.01, -0.02])
    for bad in ([1], [1, np.nan], [1, 1e300]):
        with pytest.raises(onorbit.InputError):
            send(sim, topic, data=bad)
    sim.advance(3)
    assert [getattr(joint, kind) for joint in sim.joints.values()] == pytest.approx([0.01, -0.02], rel=1e-4)


def test_a_controller_file_gives_command_and_state_topics(tmp_path):
    text = "craft:\n  elbow: {type: effort_controllers/JointPositionController, joint: b, pid: {p: 8, d: 1}}"
    (tmp_path / "control.yaml").write_text(text)
    entry = {"xml": ARM, "servos": str(tmp_path / "control.yaml")}
    sim = simulate(entry, entry)
    assert {"/craft/elbow/command", "/craft1/craft/elbow/command"} <= set(subscription_table(sim))
    send(sim, "/craft/elbow/command", data=0.5)
    state = newest(sim, "/craft/elbow/state")
    assert (state.set_point, state.error, state.command, state.p, state.d) == (0.5, 0.5, 4, 8, 1)
    assert sim.joint("craft1::b").effort == 0


def test_the_gains_of_a_controller_that_commands_velocities_are_not_taken_as_efforts(tmp_path):
    text = "arm: {type: velocity_controllers/JointTrajectoryController, joints: [a], gains: {a: {p: 1e-3}}}"
    (tmp_path / "control.yaml").write_text(text)
    sim = simulate({"xml": ARM, "servos": str(tmp_path / "control.yaml")})
    send_points(sim, "a", (1, [1]))
    sim.advance(3)
    assert newest(sim, "/arm/state").actual.positions == pytest.approx([1], abs=1e-4)


def test_a_model_with_plain_servos_can_be_driven():
    sim = simulate({"xml": ARM, "servos": {"a": {}}})
    send(sim, "/a_position_controller/command", data=1.0)
    assert history(sim, 3).joint_positions[-1, 0] == pytest.approx(1, abs=1e-4)
    send_points(sim, "b", (1, [1]), topic="/craft/trajectory_controller/command")
    assert history(sim, 3).joint_positions[-1] == pytest.approx([1, 1], abs=1e-4)
    send(sim, "/craft/effort_controller/commands", data=[0.1, 0.2])
    assert sim.joint("craft::b").effort == 0.2


@pytest.mark.parametrize(
    ("ros", "message"),
    [
        ({"controllers": {"c": {"type": "position", "joint": "a"}}}, "Name the `model`"),
        ({"controllers": {"c": {"type": "position", "joint": "z"}}}, "no model has a joint 'z'"),
        ({"controllers": {"c": {"type": "position", "model": "raft", "joint": "a"}}}, "Did you mean 'craft'"),
        ({"controllers": {"c": {"type": "position"}}}, "either `joint` or `joints`"),
        ({"controllers": {"my c": {"type": "position", "joint": "a"}}}, "not a ROS name"),
        ({"namespaces": {"raft": "/raft"}}, "no model 'raft'"),
    ],
)
def test_a_bad_ros_section_is_refused(ros, message):
    with pytest.raises(onorbit.InputError, match=rf"scenario.yaml:\d+: ros.*{message}"):
        simulate(ARM, ARM, ros=ros)


def test_namespaces_repeat_topics_and_remaps_rename_them():
    ros = {
        "orbit_namespace": "iss",
        "namespaces": {"craft1": "two"},
        "remap": {"craft/effort_controller/command": "go"},
    }
    sim = simulate(ARM, {"xml": ARM, "joint_positions": {"b": 1}}, ros=ros, orbit={"semi_major_axis": 7000})
    assert newest(sim, "/iss/OrbitPosition").position.x == pytest.approx(7000)
    states = newest(sim, "/two/joint_states")
    assert (states.name, states.position.tolist()) == (["a", "b"], [0, 1])
    assert not topic_table(sim)["/iss/OrbitPosition"].recorded_by_default
    assert "/go" in subscription_table(sim)
