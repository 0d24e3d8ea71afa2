"""Stonefish's services, and its two types of setpoints."""

from itertools import groupby

import numpy as np
import pytest

import onorbit
from tests.live.peers import notes
from tests.scenes import load_quietly, write_scenario
from tests.stonefish_samples import MATERIALS, current, frame, ocean, robot, scenario, thruster

HOME = "/stonefish_ros2"


def write_sea(folder, fixed="false", **keys):
    parts = thruster("", "simple_thruster"), '<ros_subscriber thrusters="/setpoints"/>'
    bot = robot(*parts, frame("world_transform", "0 0 20"), keys=f'fixed="{fixed}"')
    return write_scenario(folder, world=scenario(ocean(current("2 0 0")), MATERIALS, bot), **keys)


def test_services_switch_the_files_current(peers, fly, tmp_path):
    keys = {"environment": {"fluid": {"current": [0, 0, 0]}}, "ros": {"remap": {f"{HOME}/disable_currents": "/calm"}}}
    sim, drags = load_quietly(write_sea(tmp_path, "true", **keys)), []

    def script():
        for service in (f"{HOME}/enable_currents", "/calm", "/onorbit/resume"):
            drags.append(sim.link("bot::base").wrenches()["fluid_drag"].force[0])
            assert (yield from peers.call(service))[0]

    peers.script = script()
    with pytest.warns(onorbit.OnorbitWarning):
        [result] = fly(0.1, sim, paused=True)
    assert drags == pytest.approx([0, 1025 * (6 * 2**2 / 2 + 0.1 * 10 * 2), 0])
    assert "the currents were switched off" in notes(result)


@pytest.mark.parametrize("fixed", ["false", "true"])
def test_a_robot_respawns_at_rest(peers, fly, tmp_path, fixed):
    sim, seen = load_quietly(write_sea(tmp_path, fixed)), []
    sim.advance(0.2)
    place, turn = {"x": 1, "y": 2, "z": 30}, {"z": 0.6, "w": 0.8}

    def script():
        for name, orientation in (("nobody", turn), ("bot", {"w": np.nan}), ("bot", turn)):
            origin = {"position": place, "orientation": orientation}
            seen.append((yield from peers.answer(f"{HOME}/respawn_robot", name=name, origin=origin)).success)
        seen.append(sim.link("bot::base").state("world"))
        yield from peers.call("/onorbit/resume")

    peers.script = script()
    with pytest.warns(onorbit.OnorbitWarning):
        fly(0.3, sim, paused=True)
    *answers, state = seen
    assert answers == [False, False, True]
    assert [*state.position, *state.orientation] == pytest.approx([1, 2, 30, 0, 0, 0.6, 0.8])
    assert [*state.velocity, *state.angular_velocity] == pytest.approx([0] * 6, abs=1e-12)


@pytest.mark.parametrize("library", ["rclpy", "cyclonedds", "rospy"])
def test_setpoints_come_in_whichever_type_their_publisher_uses(lab, request, library):
    request.getfixturevalue("roscore" if library == "rospy" else "has_ros2")
    simulator = lab.simulator(library, write_sea(lab.folder, "true"))
    if library == "rospy":
        assert lab.ros1_node("ros1_stonefish").result() == [True, 1]
    else:
        lab.ros2_node("ros2_setpoints").finish()
    output = simulator.interrupt()
    assert ("it sends a std_msgs/String" in output) == (library == "rospy")
    recording = onorbit.read_recording(lab.folder / "run")
    assert [value for value, _ in groupby(recording["/setpoints"]["data"][:, 0])] == [1, 2, 3]
    assert recording["/bot/thruster_state"]["thrust"][-1] == pytest.approx([3])
