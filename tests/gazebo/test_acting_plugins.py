"""Plugins that move, hold or load a body, against closed forms."""

from types import SimpleNamespace

import numpy as np
import pytest
from gazebo_samples import plugin, ros2, tags, warnings_of
from scenes import joint, limit, link, robot, sdf_joint, sdf_link, sdf_model, simulate

import onorbit
from onorbit.ros.table import subscription_table

QUARTER_TURN = [0, 0, 0.5**0.5, 0.5**0.5]
DETACHABLE, THRUSTER = "gz-sim-detachable-joint-system", "gz-sim-thruster-system"


def send(sim, topic, **fields):
    subscription_table(sim)[topic].apply(SimpleNamespace(**fields))


def vector(x=0.0, y=0.0, z=0.0):
    return SimpleNamespace(x=x, y=y, z=z)


def pushed(given, *more):
    """Its base has no mass, and all its 4 kg hang on a fixed joint."""
    parts = link("base", 0), link("hull", 4, [2] * 3), joint("bolt", "base", "hull", "fixed", xyz=(0, 0, 1))
    return {"xml": robot(*parts, f"<gazebo>{given}</gazebo>", *more), "orientation": QUARTER_TURN}


@pytest.mark.parametrize(
    ("given", "topic", "direction"),
    [
        (plugin("force", bodyName="base", topicName="wrench"), "/wrench", (1, 0, 0)),
        (plugin("force", link_name="base"), "/gazebo_ros_force", (1, 0, 0)),
        (plugin("force", ros2("s", "gazebo_ros_force:=f"), link_name="base", force_frame="link"), "/s/f", (0, 1, 0)),
    ],
)
def test_the_force_plugin_holds_a_wrench_at_the_merged_centre_of_mass(given, topic, direction):
    sim = simulate(pushed(given), step="auto")
    send(sim, topic, force=vector(2), torque=vector(0.1))
    sim.advance(10)
    state = sim.model("craft").state("world")
    np.testing.assert_allclose(state.velocity, np.multiply(direction, 5), atol=1e-6)
    np.testing.assert_allclose(state.angular_velocity, np.multiply(direction, 0.5), atol=1e-6)


def test_a_preserved_joint_is_not_merged_and_the_wrench_is_saved(tmp_path):
    kept = f'<gazebo reference="bolt">{tags(preserveFixedJoint="true")}</gazebo>'
    sim = simulate(pushed(plugin("force", link_name="base", force_frame="link"), kept))
    sim.device("craft_base_force").set_wrench([2, 0, 0])
    sim.snapshot().save(tmp_path / "saved")
    opened = onorbit.load_snapshot(tmp_path / "saved")
    opened.advance(0.5)
    assert np.linalg.norm(opened.model("craft").state("world").angular_velocity) == pytest.approx(2 * 1 * 0.5 / 2)


def test_a_remap_that_stood_in_for_the_force_plugin_still_loads():
    model = pushed(plugin("force", bodyName="base", topicName="wrench"))
    sim = simulate(model, ros={"remap": {"/devices/craft_hull_link/wrench": "/wrench"}})
    assert subscription_table(sim)["/wrench"].type == "geometry_msgs/msg/Wrench"


def pair(child_model="cargo"):
    held = plugin(DETACHABLE, parent_link="hull", child_model=child_model, child_link="crate")
    cargo = f'<model name="cargo"><pose>2 0 0 0 0 1</pose>{sdf_link("crate", mass=3)}</model>'
    return f'<sdf version="1.9"><world name="w"><model name="tug">{sdf_link("hull")}{held}</model>{cargo}</world></sdf>'


def test_a_detachable_joint_starts_closed_and_closes_again_anywhere():
    sim = simulate(world=pair())

    def speeds_after_a_push():
        sim.device("tug_hull_link").set_wrench([-1, 0, 0])
        sim.advance(1)
        return [-sim.model(name).state("world").velocity[0] for name in ("tug", "cargo")]

    assert not warnings_of(sim)
    assert speeds_after_a_push() == pytest.approx([0.25, 0.25], abs=1e-4)
    send(sim, "/model/tug/detachable_joint/detach")
    assert not sim.copy().device("tug_detachable_joint").latched
    assert speeds_after_a_push() == pytest.approx([1.25, 0.25], abs=1e-4)
    send(sim, "/model/tug/detachable_joint/attach")
    assert speeds_after_a_push() == pytest.approx([0.75, 0.75], abs=1e-4)


def test_one_topic_lets_go_of_loose_links_and_leaves_a_gripper_its_weld():
    held = [plugin(DETACHABLE, parent_link="a", child_model="__model__", child_link=one, topic="go") for one in "bc"]
    model = sdf_model(sdf_link("a"), sdf_link("b", (1, 0, 0)), sdf_link("c", (-1, 0, 0)), *held)
    grippers = {"hand": {"frame": "a", "target": "craft1::d"}}
    sim = simulate({"xml": model, "grippers": grippers}, sdf_model(sdf_link("d")))
    for expected in ([0.25] * 3, [0.25, 0.25, 0.75]):
        sim.device("craft_a_link").set_wrench([0, 1, 0])
        sim.advance(1)
        speeds = [sim.link(name).state("world").velocity[1] for name in ("craft::b", "craft::c", "craft1::d")]
        assert speeds == pytest.approx(expected, abs=1e-4)
        send(sim, "/go")


def test_a_detachable_joint_warns_of_a_missing_child_and_of_a_jolt():
    assert "there is no link 'crago::crate'" in warnings_of(simulate(world=pair("crago")))
    assert "share a jolt" in warnings_of(simulate({"name": "tug", "velocity": [1, 0, 0]}, world=pair()))


@pytest.mark.parametrize(
    ("given", "topic", "command", "thrust"),
    [
        ({}, "/model/craft/joint/j/cmd_thrust", -30, -30),
        ({"namespace": "n", "topic": "t", "min_thrust_cmd": -5}, "/n/t", -30, -5),
        ({"min_thrust_cmd": 0, "deadband": 2}, "/model/craft/joint/j/cmd_thrust", 1.9, 0),
        ({"deadband": 2}, "/model/craft/joint/j/cmd_thrust", 2, 2),
        (
            {"use_angvel_cmd": 1, "thrust_coefficient": 0.004, "propeller_diameter": 0.2},
            "/model/craft/joint/j/cmd_vel",
            -50,
            -16,
        ),
    ],
)
def test_the_thruster_system_pushes_along_its_joint_even_in_vacuum(given, topic, command, thrust):
    parts = sdf_link("hull", mass=9), sdf_link("screw", (0, -1, 0)), sdf_joint("j", "hull", "screw", axis=(0, 1, 0))
    sim = simulate(sdf_model(*parts, plugin(THRUSTER, joint_name="j", **given)))
    send(sim, topic, data=command)
    sim.advance(1)
    assert sim.model("craft").momentum.linear == pytest.approx([0, thrust, 0], abs=1e-9)
    assert "spin of its propeller" in warnings_of(sim)
    assert "vacuum" not in warnings_of(sim)


def test_a_second_thruster_system_on_a_joint_is_warned_of():
    parts = sdf_link("hull"), sdf_link("screw"), sdf_joint("j", "hull", "screw")
    sim = simulate(sdf_model(*parts, *(plugin(THRUSTER, joint_name="j", max_thrust_cmd=most) for most in (5, 7))))
    assert sim.device("craft::thrusters").thrust_limits[:, 1].tolist() == [7]
    assert "joint 'j' has a later thruster plugin" in warnings_of(sim)


def test_the_spacecraft_thruster_pushes_at_its_link_s_centre_of_mass():
    rocket = plugin("gz-sim-spacecraft-thruster-model-system", link_name="a", actuator_number=0, max_thrust=1)
    sim = simulate(sdf_model(sdf_link("a", center=(1, 0, 0)), rocket))
    assert sim.device("craft::thrusters").wrench_matrix()[:, 0] == pytest.approx([0, 0, 1, 0, 0, 0])


def test_the_mimic_plugin_couples_joints():
    mimic = plugin("libroboticsgroup_gazebo_mimic_joint_plugin.so", joint="a", mimicJoint="b", multiplier=-2)
    arms = [link(name) + joint(name, "base", name, "revolute", inner=limit()) for name in "ab"]
    sim = simulate(robot(link("base"), *arms, f"<gazebo>{mimic}</gazebo>"))
    sim.joint("craft::a").set_position(0.2)
    sim.advance(2)
    assert [sim.joint(f"craft::{name}").position for name in "ab"] == pytest.approx([0.2, -0.4], abs=1e-3)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (plugin("gz-sim-joint-position-controller-system") + plugin("hand_of_god"), "hand_of_god.so' are not run"),
        (plugin("force", bodyName="base"), "has no <topicName>"),
        (plugin("control", eStopTopic="stop"), "stops nothing"),
        (plugin("gz-sim-pose-publisher-system") + plugin("control"), ""),
    ],
)
def test_only_what_could_act_is_a_warning(given, expected):
    found = warnings_of(simulate(robot(link("base"), f"<gazebo>{given}</gazebo>")))
    assert expected in found
    assert bool(found) == bool(expected)


def test_gravity_that_is_switched_off_warns_where_there_is_weight():
    model = sdf_model(sdf_link("a", inner=tags(gravity="false")))
    assert not warnings_of(simulate(model))
    assert "the weight of craft::a acts" in warnings_of(simulate(model, environment={"uniform_gravity": [0, 0, -9.8]}))


def test_gains_that_would_change_the_effort_warn(tmp_path):
    gains = "{p: 9, i: 1, i_clamp_max: 2, i_clamp_min: -1, antiwindup: true}"
    wheels = "d: {type: diff_drive_controller/DiffDriveController}"
    (tmp_path / "c.yaml").write_text(
        f"c: {{type: effort_controllers/JointPositionController, joint: j, pid: {gains}}}\n{wheels}"
    )
    sim = simulate({"xml": robot(link("a"), link("b"), joint("j", "a", "b")), "servos": str(tmp_path / "c.yaml")})
    assert "does not use i_clamp_min, so" in warnings_of(sim)
    assert "DiffDriveController is no joint servo" in warnings_of(sim)
