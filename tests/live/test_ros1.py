"""rospy nodes and ROS 1's own tools, in other processes."""

import json

import numpy as np
import pytest
from ruamel.yaml import YAML

import onorbit
from onorbit.results.exports.ros1_bag import export_bag
from tests.live.craft import EFFORT, IMAGE
from tests.scenes import angle_between, history, link, load_quietly, robot

LAUNCH_FILE = "models/onorbitros/ets_vii/launch/effort_controllers_wgg.launch"
# The published manoeuvre, less the 680 s in which nothing moves.
TIMES, SHARES = (0, 2.5, 25.1, 64.5, 87.1), (0, 0, 1, 1, 0)
REACH, JOINTS = np.array([0, 0.2638, -0.3207, 0.0568, 0, 0]), [f"joint{number}" for number in range(1, 7)]


@pytest.mark.parametrize("source", ["example", "launch file"])
def test_a_node_flies_the_ets7_manoeuvre_and_the_base_reacts_as_in_the_built_in_run(lab, roscore, request, source):
    path = onorbit.example_path("ets7") if source == "example" else request.getfixturevalue("shared") / LAUNCH_FILE
    angles = {f"{time:.2f}": (np.interp(time, TIMES, SHARES) * REACH).tolist() for time in np.arange(1000) / 10}
    (lab.folder / "angles.json").write_text(json.dumps(angles))
    options = ["--duration=100", "--rate=10", "--lockstep=/joint?_position_controller/command", "--timeout=200"]
    simulator = lab.simulator("rospy", path, *options, *["--set=models.0.trajectories=[]"] * (source == "example"))
    node = lab.ros1_node("ros1_manoeuvre", "angles.json")

    def command(sim):
        for name, angle in zip(JOINTS, angles[f"{sim.time:.2f}"], strict=True):
            sim.joint(f"{sim.names.models[-1]}::{name}").set_position(angle)

    commanded = load_quietly(path, {"models.0.trajectories": []})
    commanded.attach_controller(command, 10)
    points = [{"time": time, "positions": (share * REACH).tolist()} for time, share in zip(TIMES, SHARES, strict=True)]
    built_in = load_quietly(
        path, {"models.0.trajectories": [{"joints": JOINTS, "interpolation": "linear", "points": points}]}
    )
    same, smooth = (history(sim, 100, rate=10).models[:, -1, 3:7] for sim in (commanded, built_in))

    node.finish()
    assert "lockstep" not in simulator.finish()
    recording = onorbit.read_recording(lab.folder / "run")
    assert len(recording["/joint2_position_controller/command"].time) == 1000
    base = recording["/gazebo/model_states"]["pose.orientation"][:, -1]
    assert np.array_equal(base, same)
    # A trajectory feeds its speed forward and these commands cannot, so compare with the arm at rest: out, and back.
    turn = angle_between(smooth[0], smooth[640])
    assert turn > 1e-3
    for index in (640, 1000):
        assert angle_between(base[index], smooth[index]) < 0.01 * turn


def test_a_launch_file_s_parameters_reach_the_server(lab, roscore):
    (lab.folder / "r.urdf").write_text(robot(link("base")))
    (lab.folder / "a.launch").write_text("""<launch><param name="robot_description" textfile="$(dirname)/r.urdf"/>
    <node name="s" pkg="gazebo_ros" type="spawn_model" args="-urdf -param robot_description -model craft"/>
    <rosparam ns="pilot">{gains: [1, 2.5], turn: deg(180), none: ~}</rosparam></launch>""")
    lab.ros1_tool("rosparam", "set", "/pilot/earlier", "7").finish()
    output = lab.simulator("rospy", lab.folder / "a.launch", "--duration=0.1").finish()
    assert "the parameter /pilot/none is not set" in output
    found = YAML(typ="safe").load(lab.ros1_tool("rosparam", "get", "/pilot").finish())
    assert found == {"earlier": 7, "gains": [1, 2.5], "turn": np.pi}


def test_an_operator_and_the_command_line_tools(lab, roscore, craft):
    simulator = lab.simulator("rospy", craft, "--paused")
    found = lab.ros1_node("ros1_operator").result()
    assert found["image"] == [240, 320, 240 * 320 * 3]
    assert found["center"] == pytest.approx([160, 120], abs=0.51)
    assert found["step"] == [True, "Paused at 0.01 s."]
    assert (found["pause"], found["reset"], found["position"]) == (True, [True, "Reset."], 0)
    assert '<link name="arm"' in found["description"]
    listing = lab.ros1_tool("rostopic", "list")
    assert {"/clock", "/tf", "/OrbitPosition", IMAGE, EFFORT} <= set(listing.finish().split())
    assert lab.listening_addresses(simulator) == {"127.0.0.1"}

    output = simulator.interrupt()
    assert f"{EFFORT}: dropped a malformed message" in output
    assert "Traceback" not in output
    assert onorbit.read_recording(lab.folder / "run")["/craft/trajectory_controller/command"]["points.positions"] == 0.3


def test_a_node_that_floods_and_then_freezes_does_not_stall_the_run(lab, roscore, craft):
    simulator = lab.simulator("rospy", craft, "--paused", "--duration=20", "--real-time-factor=10")
    nuisance = lab.ros1_node("ros1_nuisance")
    assert "Completed at 20 s" in simulator.finish()
    nuisance.popen.kill()
    assert len(onorbit.read_recording(lab.folder / "run")[EFFORT].time)


def test_rosbag_and_rostopic_read_the_bag(has_ros1, lab, craft):
    sim = load_quietly(craft, {"recording.also": ["/eye/*"], "models.0.joint_velocities": {"j": 0.5}})
    result = onorbit.run(sim, lab.folder / "run", 1, report=False)
    bag, count = export_bag(result.folder)
    info = lab.ros1_tool("rosbag", "info", bag)
    states, fixed = (
        lab.ros1_tool("rostopic", "echo", "-p", "-b", bag, topic) for topic in ("/joint_states", "/tf_static")
    )
    assert count == result.message_count
    assert f"messages: {count}" in " ".join(info.finish().split())
    assert "sensor_msgs/JointState [3066dcd76a6cfaef579bd0f34173e9fd]" in " ".join(info.output.split())
    header, *rows = (line.split(",") for line in states.finish().splitlines())
    positions = [float(row[header.index("field.position0")]) for row in rows]
    assert positions == onorbit.read_recording(result.folder)["/joint_states"]["position"][:, 0].tolist()
    assert ",base,boom," in fixed.finish()


def test_a_missing_or_distant_master_is_refused(has_ros1, lab, craft):
    missing = lab.simulator("rospy", craft)
    assert "no ROS master answers at http://localhost:11311. Start `roscore`" in missing.finish(2)
    distant = lab.simulator("rospy", craft, ROS_MASTER_URI="http://elsewhere.invalid:11311")
    assert "is not on this host. Allow other hosts with --network." in distant.finish(2)
    assert not (lab.folder / "run").exists()
