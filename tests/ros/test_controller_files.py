"""Which of a file's controllers start, whose gains count, and the topic-based hardware interface."""

import math
from dataclasses import replace

import pytest
from ros_arm import ROS2, newest
from scenes import load_quietly, notes_text, simulate

import onorbit
from onorbit.base.notes import Notes
from onorbit.live.ros2_node import node_overrides, read_ros_arguments
from onorbit.ros.definitions import definitions, ros2_distribution
from onorbit.ros.messages import CONTROLLER_STATE, build_message
from onorbit.ros.ros1 import Ros1Types
from onorbit.ros.serializer import Serializer
from onorbit.ros.table import subscription_table, topic_table
from onorbit.ros.wire_types import wire_types
from tests.live.arm import CONTROLLERS, arm_urdf, write_arm

TRAJECTORY = "joint_trajectory_controller/JointTrajectoryController"


def send(sim, topic, **content):
    subscription = subscription_table(sim)[topic]
    subscription.apply(build_message(ROS2, subscription.type, content))


def stiffness(sim):
    sim.joint("craft::a").set_position(1e-3)
    return sim.joint("craft::a").effort / 1e-3


@pytest.mark.parametrize(
    ("text", "p"),
    [
        ("c: {type: position_controllers/JointTrajectoryController, joints: [a], gains: {a: {p: 8}}}", None),
        ("c: {type: pos_vel_controllers/JointTrajectoryController, joints: [a], gains: {a: {p: 8}}}", None),
        ("c: {type: position_controllers/JointPositionController, joint: a, pid: {p: 8}}", None),
        ("c: {type: effort_controllers/GripperActionController, joint: a, gains: {a: {p: 8}}}", 8),
        (f"c: {{ros__parameters: {{type: {TRAJECTORY}, joints: [a], command_interfaces: [effort], gains.a.p: 8}}}}", 8),
        (
            "v: {type: velocity_controllers/JointVelocityController, joint: a}\n"  # the model has no such interface
            "c: {type: effort_controllers/JointPositionController, joint: a, pid: {p: 8}}\n"
            "d: {type: effort_controllers/JointPositionController, joint: a, pid: {p: 9}}",
            8,
        ),
        (CONTROLLERS, None),
    ],
)
def test_gains_come_only_from_an_active_controller_on_an_effort_interface(tmp_path, text, p):
    sim = load_quietly(write_arm(tmp_path, text, {"servos": "controllers.yaml"}))
    assert stiffness(sim) == pytest.approx(p or stiffness(simulate({"xml": arm_urdf(), "servos": {"a": {}}})))


def test_a_plugins_file_gives_controllers_in_its_namespace_and_changes_no_plain_run(tmp_path):
    (tmp_path / "c.yaml").write_text(CONTROLLERS)
    urdf = arm_urdf(tmp_path / "c.yaml", plugin="<ros><namespace>/one</namespace></ros>")
    sim = simulate({"xml": urdf, "joint_velocities": {"b": 1}})
    assert {"/one/arm/joint_trajectory", "/one/hand/command", "/craft/effort_controller/command"} <= {
        *subscription_table(sim)
    }
    assert {"/one/joint_states", "/one/arm/controller_state"} <= {*topic_table(sim)}
    with pytest.raises(onorbit.InputError, match="/one/torques is not active"):
        send(sim, "/one/torques/commands", data=[1, 1])
    sim.advance(1)
    assert newest(sim, "/one/arm/controller_state").feedback.velocities == pytest.approx([0, 1])
    (tmp_path / "c.yaml").unlink()
    assert "/one/arm/joint_trajectory" in subscription_table(sim.copy())


@pytest.mark.parametrize(
    ("text", "message"),
    [("a: [", "the plugin has no controllers"), (CONTROLLERS.replace("[a, b]", "[a, z]"), "/arm cannot be loaded")],
)
def test_a_bad_file_of_a_plugin_warns(tmp_path, text, message):
    assert message in notes_text(load_quietly(write_arm(tmp_path, text)))


@pytest.mark.parametrize(
    ("keys", "plugin", "message"),
    [
        ("interpolation_method: splines, cmd_timeout: 0.0", "<hold_joints>true</hold_joints>", None),
        ("", "<ros><remapping>~/robot_description:=/robot_description</remapping></ros>", None),
        ("interpolation_method: none", "", "interpolation_method is not used"),
        ("speed_scaling.initial_scaling_factor: 0.5", "", "initial_scaling_factor is not used"),
        ("constraints: {decelerate_on_cancel: true}", "", "decelerate_on_cancel is not used"),
        ("", "<hold_joints>false</hold_joints>", "in spite of <hold_joints>"),
        ("", "<ros><remapping>/arm/joint_trajectory:=/go</remapping></ros>", "<remapping> is not used"),
        ("", '</plugin><plugin filename="gz_ros2_control-system" name="d">', "first ros2_control plugin"),
    ],
)
def test_a_setting_that_would_change_the_motion_warns(tmp_path, keys, plugin, message):
    sim = load_quietly(write_arm(tmp_path, CONTROLLERS.replace("gains.a.p: 0.001", keys or "x: 0"), plugin=plugin))
    assert [message in note.text for note in sim.notes if note.is_warning] == [True] * bool(message)


def test_a_trajectory_that_the_real_controller_would_drop_is_followed_with_one_warning(tmp_path):
    sim = load_quietly(write_arm(tmp_path, CONTROLLERS.replace("goal: true", "goal: false")))
    trajectory = {"joint_names": ["a"], "points": [{"positions": [0.1], "time_from_start": {"sec": 1}}]}
    with pytest.warns(onorbit.OnorbitWarning, match="would drop this: the trajectory leaves joints out"):
        send(sim, "/arm/joint_trajectory", **trajectory)
    send(sim, "/arm/joint_trajectory", **trajectory)
    sim.advance(3)
    assert sim.joint("craft::a").position == pytest.approx(0.1, abs=1e-4)


def test_a_fault_in_a_ros2_file_names_its_line(tmp_path):
    with pytest.raises(onorbit.InputError, match=r"controllers.yaml:15: soft.gains.a.p"):
        load_quietly(write_arm(tmp_path, CONTROLLERS.replace("7.0", "-7"), {"servos": "controllers.yaml"}))


def test_the_hardware_topics_take_names_in_any_order_and_commands_last(tmp_path):
    named = '<plugin>topic_based_ros2_control/TopicBasedSystem</plugin><param name="joint_commands_topic">/go</param>'
    sim = simulate(arm_urdf(hardware=named, a="position", b="velocity"))
    send(sim, "/go", name=["finger", "b", "a"], position=[0.02, 0.5], velocity=[0.1])
    for bad in (
        {"name": ["a", "z"], "position": [1, 1]},
        {"name": ["a"], "position": [math.inf]},
        {"name": ["a"], "position": [1, 1]},
    ):
        with pytest.raises(onorbit.InputError):
            send(sim, "/go", **bad)
    send(sim, "/go", name=["a"], position=[math.nan])
    sim.advance(30)
    state = newest(sim, "/robot_joint_states")
    assert state.name == ["a", "b", "finger"]
    assert [state.position[0], state.velocity[1], state.position[2]] == pytest.approx([0.5, 0.1, 0.02], abs=1e-6)


@pytest.mark.parametrize(
    ("variable", "fields"),
    [
        ("foxy", "reference feedback error output desired actual multi_dof_joint_names"),
        ("", "reference feedback error output multi_dof_joint_names"),
        ("rolling", "reference feedback error output multi_dof_joint_names"),
    ],
)
def test_layouts_follow_the_distribution(monkeypatch, variable, fields):
    monkeypatch.setenv("ROS_DISTRO", variable)
    found = wire_types(ros2_distribution()).fielddefs["control_msgs/msg/JointTrajectoryControllerState"][1]
    assert " ".join(name for name, _ in found).startswith(f"header joint_names {fields}")


@pytest.mark.parametrize("peer", ["noetic", "humble", "jazzy", "lyrical", "installed"])
def test_a_subscriber_to_state_with_the_fields_of_ros1_reads_every_layout(tmp_path, peer):
    """Version 0.1 had users build that layout. ROS 2 reads fields by their order, and skips what follows."""
    old = wire_types("noetic")
    [text] = definitions("noetic", "*/JointTrajectoryControllerState.msg").values()
    store = wire_types("jazzy", {CONTROLLER_STATE: text}.get) if peer == "installed" else wire_types(peer)
    sim = load_quietly(write_arm(tmp_path, entry={"joint_positions": {"a": 0.25}}))
    sim.joint("craft::a").set_position(1)
    topic = replace(topic_table(sim)["/arm/state"], type=CONTROLLER_STATE)
    cdr = Serializer(store, topic)(topic.source.tap(100).drain())[0].tobytes()
    definition = old.get_msgdef(CONTROLLER_STATE)
    state, _ = definition.deserialize_cdr_le(cdr[4:], 0, definition.cls, old)
    assert [point.positions[0] for point in (state.desired, state.actual, state.error)] == [1, 0.25, 0.75]


def test_a_plugin_with_no_namespace_takes_its_models(tmp_path):
    (tmp_path / "c.yaml").write_text(CONTROLLERS)
    sim = simulate(*({"xml": arm_urdf(tmp_path / "c.yaml"), "robot_namespace": name} for name in ("/one", "/two")))
    assert {"/one/arm/joint_trajectory", "/two/arm/joint_trajectory"} <= {*subscription_table(sim)}


def test_ros1_checksums_are_upstreams():
    types = Ros1Types(wire_types("noetic"))
    for name, md5sum in {
        "FollowJointTrajectoryActionGoal": "cff5c1d533bf2f82dd0138d57f4304bb",
        "FollowJointTrajectoryActionFeedback": "d8920dc4eae9fc107e00999cce4be641",
        "GripperCommandActionGoal": "aa581f648a35ed681db2ec0bf7a82bea",
        "JointControllerState": "987ad85e4756f3aef7f1e5e7fe0595d1",
        "JointTrajectoryControllerState": "10817c60c2486ef6b33e97dcd87f4474",
    }.items():
        assert types.definition(f"control_msgs/msg/{name}")[1] == md5sum


def test_ros_arguments_become_a_nodes_name_remaps_and_controllers(tmp_path):
    (tmp_path / "c.yaml").write_text(CONTROLLERS)
    (tmp_path / "p.yaml").write_text("/**: {ros__parameters: {use_sim_time: true, robot_description: <robot/>, x: 1}}")
    words = ["--ros-args", "-r", "__ns:=/one", "-r", "sim:/joint_states:=states", "--log-level", "info", "--"]
    words += ["--ros-args", "-r", "__node:=sim"]
    notes = Notes()
    ros = read_ros_arguments([*words, *(w for f in "cp" for w in ("--params-file", f"{tmp_path}/{f}.yaml"))], notes)
    assert (ros.node, ros.parameters["robot_description"]) == ("/one/sim", "<robot/>")
    assert [note.text[:27] for note in notes] == ["the parameter x is not used"]
    (tmp_path / "arm.urdf").write_text(arm_urdf())
    given = {"models": [{"name": "arm", "position": [1, 0, 0]}]}
    sim = onorbit.load(given, node_overrides(given, tmp_path / "arm.urdf", "arm", ros))
    assert {"/one/states", "/one/sim/tf", "/arm/controller_state"} <= {*topic_table(sim)} - {"/tf", "/joint_states"}
    for bad in ("--nothing", "--ros-args -r x", "--ros-args --paused", "--ros-args -r __node:=1"):
        with pytest.raises(onorbit.InputError):
            read_ros_arguments(bad.split(), notes)
