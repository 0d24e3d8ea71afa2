"""Each ROS 2 transport against rclpy nodes on Fast DDS, in other processes."""

import zlib

import numpy as np
import pytest

import onorbit
from tests.live.craft import EFFORT, IMAGE, THRUST
from tests.live.lab import HERE
from tests.live.nodes.laws import RATE, servo_law, thruster_law
from tests.manual import ROOT, blocks
from tests.scenes import load_quietly

pytestmark = pytest.mark.usefixtures("has_ros2")
each_library = pytest.mark.parametrize("library", ["rclpy", "cyclonedds"])


@each_library
def test_a_node_in_lockstep_flies_the_same_bits_as_a_controller_in_the_process(lab, craft, library):
    options = ["--duration=3", f"--rate={RATE}", f"--lockstep={EFFORT}", f"--lockstep={THRUST}", "--timeout=200"]
    simulator = lab.simulator(library, craft, *options, ROS_DOMAIN_ID="17")
    node = lab.ros2_node("ros2_loops", 3, ROS_DOMAIN_ID="17")

    sim, servo, thrusters = load_quietly(craft, {"recording.also": [IMAGE]}), servo_law(), thruster_law()

    def control(sim):
        sim.joint("craft::j").set_effort(servo(sim.joint("craft::j").position))
        sim.device("craft::thrusters").set(thrusters(sim.model("craft").state("lvlh").position[0]))

    sim.attach_controller(control, RATE)
    expected = onorbit.read_recording(onorbit.run(sim, lab.folder / "expected", 3, report=False).folder)

    seen = node.result()
    assert "lockstep" not in simulator.finish()
    live = onorbit.read_recording(lab.folder / "run")
    for topic, field, goal in (("/joint_states", "position", 0.5), ("/centerOfMass/craft", "pose.position.x", 0.2)):
        assert np.array_equal(live[topic][field], expected[topic][field])
        assert live[topic][field][-1] == pytest.approx(goal, abs=0.01)
    frames = np.arange(3 * RATE + 1) / RATE
    assert seen["stamps"] == frames.round(9).tolist()
    assert seen["clocks"]
    assert set(seen["clocks"]) <= set(seen["stamps"])
    assert live[THRUST].time == pytest.approx(frames[:-1])
    rendered = dict(zip(expected[IMAGE].time, expected[IMAGE]["data"], strict=True))
    assert seen["images"]
    assert set(seen["widths"]) == {320}
    for time, image in seen["images"].items():
        assert image == [240, 320, zlib.crc32(rendered[float(time)].tobytes())]


@each_library
def test_an_operator_steps_commands_and_resets(lab, craft, library):
    simulator = lab.simulator(library, craft, "--paused", "--view")
    found = lab.ros2_node("ros2_operator", "services" if library == "rclpy" else "topics").result()
    assert found["paused"] is True
    assert '<link name="arm"' in found["description"]
    assert (found["effort"], found["effort_after_reset"]) == (0.25, 0.0)
    if library == "rclpy":
        assert found["replies"] == [[True, "Paused at 0.01 s."], [True, "Reset."]]
    else:
        client, call, success, text = lab.python(library, HERE / "nodes/cyclone_caller.py").result()
        assert (client, call, success, text[:9]) == (2**63 + 5, 42, True, "Paused at")
    assert lab.listening_addresses(simulator) in ({"127.0.0.1"}, {"127.0.0.1", "0.0.0.0%lo"})

    output = simulator.interrupt()
    assert "it was reset" in output
    assert "Traceback" not in output
    first = onorbit.read_recording(lab.folder / "run")
    assert first[EFFORT]["data"][-1, 0] == 0.25
    assert onorbit.read_recording(lab.folder / "run/reset-1").outcome is not None


@each_library
def test_a_node_that_floods_and_then_freezes_does_not_stall_the_run(lab, craft, library):
    simulator = lab.simulator(library, craft, "--paused", "--duration=20", "--real-time-factor=10")
    nuisance = lab.ros2_node("ros2_nuisance")
    assert "Completed at 20 s" in simulator.finish()
    nuisance.popen.kill()
    assert len(onorbit.read_recording(lab.folder / "run")[EFFORT].time)


def test_the_code_in_the_manual_runs(lab):
    [block] = blocks(ROOT / "docs/guides/ros.md", "python")
    assert "completed" in lab.python("cyclonedds", "-c", f"{block.text}print(results[0].status)").finish()
