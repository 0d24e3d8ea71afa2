"""Real action clients, spawners and controller managers, in other processes."""

import numpy as np
import pytest
from xacrodoc import XacroDoc

import onorbit
from tests.live.arm import arm_urdf, write_arm
from tests.live.lab import HERE
from tests.live.nodes.laws import RATE, hardware_law
from tests.scenes import joint, link, load_quietly, robot, write_scenario

CANADARM = "models/canadarm2/canadarm_description"
each_arm = pytest.mark.parametrize("arm", ["own", "canadarm2"])


def scenario_of(arm, folder, request):
    """Return it, and the name of its trajectory controller."""
    if arm == "own":
        return write_arm(folder), "arm"
    package = request.getfixturevalue("shared") / CANADARM
    model = {"file": str(package / "models/urdf/SSRMS_Canadarm2.urdf.xacro"), "name": "craft"}
    path = write_scenario(folder, model, packages={"canadarm_description": str(package)})
    return path, "canadarm_joint_trajectory_controller"


def check_motions(found):
    times, desired = np.transpose(found["feedback"])
    assert len(times) > 10
    share = np.minimum(times / 4, 1)
    assert desired == pytest.approx(0.1 * (3 * share**2 - 2 * share**3), abs=1e-4)
    assert found["positions"] == pytest.approx([0.1] * len(found["positions"]), abs=1e-3)
    assert found["held"][0] == pytest.approx(found["held"][1], abs=1e-4)


@each_arm
def test_a_launched_node_takes_its_model_its_controllers_and_its_goals_from_ros2(has_ros2, lab, request, arm):
    scenario, controller = scenario_of(arm, lab.folder, request)
    file = load_quietly(scenario)._scenario.file_at("models", 0, "file")
    expanded = file.read_text() if arm == "own" else XacroDoc.from_file(file).to_urdf_string()
    (lab.folder / "published.urdf").write_text(expanded)
    options = "--name=robot --out=run --real-time-factor=5 --ros-args -r __node:=simulator -p use_sim_time:=true"
    simulator = lab.python("rclpy", "-m", "onorbit", "node", *options.split())
    assert lab.ros2_node("ros2_arm", "spawner", controller, "published.urdf").result() == {"before": []}
    found = lab.ros2_node("ros2_arm", "planner", controller).result()

    check_motions(found)
    assert len(found["joints"]) == (2 if arm == "own" else 7)
    assert (found["malformed"], found["accepted_when_inactive"]) == ([False, False], False)
    assert [found[key] for key in ("reached", "missed", "preempted", "canceled")] == [[4, 0], [6, -4], [6, -1], [5, 0]]
    assert found["reference"] == pytest.approx(0.1)
    assert found["after"] == {"joint_state_broadcaster": "active", controller: "inactive"}
    assert found["hardware"][1:] == ["active", f"{found['joints'][0]}/position"]
    assert found["entities"] == ["robot"]
    assert {"controller_manager", "simulator"} <= set(found["nodes"])
    assert "Traceback" not in simulator.interrupt()


@each_arm
def test_an_actionlib_client_switches_controllers_and_sends_goals(lab, roscore, request, arm):
    simulator = lab.simulator("rospy", scenario_of(arm, lab.folder, request)[0], "--real-time-factor=5")
    found = lab.ros1_node("ros1_arm").result()
    check_motions(found)
    assert (found["stopped"], found["malformed"]) == (["stopped", [5, -1]], [5, -1])
    assert [found[key] for key in ("reached", "missed", "preempted", "canceled")] == [[3, 0], [4, -4], [2, 0], [2, 0]]
    assert "Traceback" not in simulator.interrupt()


def test_with_no_ros_installed_it_is_a_node_that_answers_cyclone_and_tells_of_fast_dds(has_ros2, lab):
    simulator = lab.simulator("cyclonedds", write_arm(lab.folder))
    found = lab.ros2_node("ros2_visitor").result()
    assert found["nodes"] == ["controller_manager", "onorbit", "visitor"]
    assert "/arm/joint_trajectory" in found["inputs"]
    assert found["state"] == [["a", "b"], [0, 0], 1]
    *ending, position = lab.python("cyclonedds", HERE / "nodes/cyclone_gripper.py").result()
    assert (ending, position) == ([True, 4, True], pytest.approx(0.05, abs=0.01))
    assert "/controller_manager/list_controllers: a client cannot be answered" in simulator.output
    assert "/hand/command: a publisher left unheard" in simulator.output
    assert "Traceback" not in simulator.interrupt()


@pytest.mark.parametrize("library", ["rclpy", "cyclonedds"])
def test_a_loop_through_the_hardware_topics_gives_the_bits_of_one_in_the_process(has_ros2, lab, library):
    interfaces = {"a": "position velocity", "b": "position", "finger": "effort"}
    urdf = arm_urdf(hardware="<plugin>topic_based_ros2_control/TopicBasedSystem</plugin>", **interfaces)
    scenario = write_scenario(lab.folder, {"xml": urdf})
    options = ["--duration=2", f"--rate={RATE}", "--lockstep=/robot_joint_commands", "--timeout=200"]
    simulator, node = lab.simulator(library, scenario, *options), lab.ros2_node("ros2_hardware", 2)

    def control(sim):
        asked = hardware_law(round(sim.time, 9), {"a": sim.joint("craft::a").position})
        sim.joint("craft::a").set_position(asked["position"][1], velocity=asked["velocity"][0])
        sim.joint("craft::b").set_position(asked["position"][0])
        sim.joint("craft::finger").set_effort(asked["effort"][0])

    (sim := load_quietly(scenario)).attach_controller(control, RATE)
    expected = onorbit.read_recording(onorbit.run(sim, lab.folder / "expected", 2, report=False).folder)
    assert len(node.result()["stamps"]) == 2 * RATE + 1
    assert "lockstep" not in simulator.finish()
    positions = onorbit.read_recording(lab.folder / "run")["/joint_states"]["position"]
    assert np.array_equal(positions, expected["/joint_states"]["position"])
    assert positions[-1, [0, 2]] == pytest.approx([0.4, 0.01 * 2**2 / 2], rel=0.05)  # the base gives way


@pytest.mark.parametrize("library", ["rclpy", "cyclonedds", "rospy"])
def test_a_hundred_one_shot_commands_all_arrive(lab, request, library):
    request.getfixturevalue("roscore" if library == "rospy" else "has_ros2")
    names = [f"j{number}" for number in range(10)]
    parts = (part for name in names for part in (link(name), joint(name, "base", name)))
    scenario = write_scenario(lab.folder, {"xml": robot(link("base"), *parts), "servos": {"*": {}}})
    simulator, topics = (
        lab.simulator(library, scenario, "--paused"),
        [f"/{j}_position_controller/command" for j in names],
    )
    start = lab.ros1_node if library == "rospy" else lab.ros2_node
    start("ros1_once" if library == "rospy" else "ros2_once", 10, *topics).finish()
    assert "unheard" not in simulator.interrupt()
    recording = onorbit.read_recording(lab.folder / "run")
    assert [recording[topic]["data"].tolist() for topic in topics] == [[number / 100 for number in range(10)]] * 10
