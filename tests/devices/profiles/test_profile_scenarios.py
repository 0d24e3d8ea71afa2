"""Profiles as scenario keys, and their devices as topics."""

import math

import numpy as np
import pytest
from scenes import LOW_ORBIT, joint, link, notes_text, robot, sdf_link, sdf_model, simulate, write_scenario

import onorbit
from onorbit import InputError, OnorbitWarning
from onorbit.ros.messages import build_message, ros2_types
from onorbit.ros.serializer import Serializer
from onorbit.ros.table import subscription_table, topic_table

PARTS = link("hub", 10, (5, 5, 5)), link("tip"), joint("j", "hub", "tip", xyz=(1, 0, 0))
CRAFT = robot(*PARTS)
PROFILE = {
    "model": "craft",
    "links": {"tip2hub": {"from_frame": "tip", "to_frame": "hub", "rate": 20}},
    "joints": {"arm": {"joint_names": ["j"], "position_offsets": [1]}},
}


def send(sim, topic, **content):
    subscription = subscription_table(sim)[f"/devices/{topic}"]
    subscription.apply(build_message(ros2_types(), subscription.type, content))


def received(sim, name):
    topic, types = topic_table(sim)[f"/devices/{name}"], ros2_types()
    return types.deserialize_cdr(Serializer(types, topic)(topic.source.tap().drain())[0].tobytes(), topic.type)


def test_only_exports_are_recorded_by_default(tmp_path):
    sim = onorbit.load(
        write_scenario(tmp_path, {"xml": CRAFT, "joint_velocities": {"j": 1}}, profiles={"base": PROFILE})
    )
    sim.profile("base").export_link("late", "tip")
    recording = onorbit.read_recording(onorbit.run(sim, tmp_path / "run", 1.0).recording)
    devices = {name.split("/")[2] for name in recording if name.startswith("/devices/")}
    assert devices == {"craft_tip2hub", "craft_arm", "craft_late"}
    assert recording["/devices/craft_tip2hub/pose"]["pose.position"] == pytest.approx(np.tile([1, 0, 0], (21, 1)))
    assert recording["/devices/craft_arm/joint_states"]["position"][-1] == sim.device("craft_arm").read().position
    assert "/devices/craft_tip_link/acceleration" in topic_table(sim)


def test_inputs_and_outputs_as_messages():
    sim = simulate(CRAFT, profiles={"base": PROFILE}, orbit=LOW_ORBIT)
    pose = {"position": {"x": 5.0}, "orientation": {"w": 1.0}}
    send(sim, "craft/set_pose", header={"frame_id": "lvlh"}, pose=pose)
    assert sim.link("craft::hub").state("lvlh").position == pytest.approx([5, 0, 0])
    send(sim, "craft_hub_link/wrench", force={"x": 11.0})
    message = received(sim, "craft_tip2hub/acceleration")
    assert (message.header.frame_id, message.accel.linear.x) == ("hub", pytest.approx(1, rel=1e-4))
    send(sim, "craft_arm/command", name=["j"], effort=[0.5], position=[math.nan])
    message = received(sim, "craft_arm/joint_states")
    assert (message.name, *message.position, *message.effort) == (["j"], 1, 0.5)
    with pytest.warns(OnorbitWarning), pytest.raises(InputError, match="INVALID_JOINT_COMMAND"):
        send(sim, "craft_arm/command", name=["k"], effort=[0.5])
    assert received(sim, "craft_arm/invalid_command").data
    send(sim, "craft_arm/reset")
    assert not received(sim, "craft_arm/invalid_command").data


def test_recognised_plugins_are_devices():
    plugins = "".join(
        f'<gazebo><plugin name="{name}" filename="lib{file}.so"/></gazebo>'
        for name, file in [("control", "gazebo_ros_control"), ("orbit", "orbit_robot_pkg_plugin"), ("other", "other")]
    )
    interface = "<hardwareInterface>hardware_interface/EffortJointInterface</hardwareInterface>"
    transmission = f'<transmission name="t"><joint name="j">{interface}</joint></transmission>'
    sim = simulate(robot(*PARTS, plugins, transmission), orbit=LOW_ORBIT)
    profile = sim.add_profile("base", "craft")
    assert [name for name in profile.devices if "plugin" in name] == ["craft_control_plugin", "craft_orbit_plugin"]
    assert profile.craft_orbit_plugin_dev.read().velocity == pytest.approx(sim.orbit.velocity)
    assert profile.craft_control_plugin_dev.command(effort=[2], names=["j"])
    assert sim.joint("craft::j").effort == 2


def test_names_that_clash_or_are_not_identifiers():
    nested = f'<model name="a">{sdf_link("b", (1, 0, 0))}</model>'
    sim = simulate({"name": "my craft", "xml": sdf_model(sdf_link("a_b"), nested, sdf_link("c-d"), sdf_link("c_d"))})
    assert "the device of 'my craft::a::b' is 'my craft_a_b_link_2'" in notes_text(sim)
    profile = sim.add_profile("base", "my craft", prefix_device_with_name=False)
    assert profile.a_b_link_2_dev.read().position == pytest.approx([1, 0, 0])
    assert (profile.c_d_link_dev.from_frame, profile.my_craft_dev.name) == ("my craft::c_d", "my craft")
    assert len([name for name in topic_table(sim) if name.startswith("/devices/")]) == 3 * len(sim.devices)


@pytest.mark.parametrize(
    ("profile", "message"),
    [
        ({}, "base.model: is missing"),
        ({"model": "kraft"}, "base.model: there is no model or submodel 'kraft'. Did you mean 'craft'"),
        ({"model": "craft", "instance": "craft::arm"}, "base.instance: there is no model"),
        (PROFILE | {"file": "arm.yaml"}, "base.model: cannot go with `file`"),
        ({"file": "absent.yaml"}, "base.file: cannot find"),
        (PROFILE | {"links": {"x": {"from_frame": "craft::top"}}}, "x.from_frame: .* Did you mean 'craft::tip'"),
        (PROFILE | {"links": {"x": {"from_frame": "tip", "to_frame": "lvhl"}}}, "x.to_frame: .* Did you mean 'lvlh'"),
        (PROFILE | {"links": {"x": {"from_frame": "tip", "timeout": 0}}}, "x.timeout: 0 is not a timeout.*or `never`"),
        (PROFILE | {"links": {"arm": {"from_frame": "tip"}}}, "joints.arm: .* has a device 'arm' already"),
        (PROFILE | {"links": {"tip_link": {"from_frame": "tip"}}}, "links.tip_link: .*'craft_tip_link' already"),
        (PROFILE | {"joints": {"x": {"joint_names": ["k"]}}}, "x.joint_names: 'craft' has no moving joint 'k'"),
    ],
)
def test_bad_profiles_name_their_key(profile, message):
    with pytest.raises(InputError, match=rf"scenario.yaml:\d+: profiles.*{message}"):
        simulate(CRAFT, profiles={"base": profile})


def test_a_fault_in_a_profiles_file_names_that_file(tmp_path):
    (tmp_path / "arm.yaml").write_text("model: craft\njoints:\n  arm:\n    joint_names: [k]\n")
    with pytest.raises(InputError, match=r"arm.yaml:4: joints.arm.joint_names"):
        simulate(CRAFT, profiles={"base": {"file": str(tmp_path / "arm.yaml")}})


def test_another_models_name_is_not_taken_for_the_one_in_the_file():
    profile = simulate(CRAFT, CRAFT).add_profile("second", "craft1")
    assert profile.export_link("between", "craft1::tip", "craft::tip").to_frame == "craft::tip"
    assert (
        simulate({"name": "solo", "xml": CRAFT}).add_profile("p", "solo").export_link("x", "craft::tip").from_frame
        == "solo::tip"
    )


def test_a_profile_has_its_models_actuators_and_grippers():
    wheel = {"name": "z", "axis": [0, 0, 1], "inertia": 0.1, "max_torque": 1, "max_speed": 100}
    fitted = {"xml": CRAFT, "wheels": [wheel], "grippers": {"hand": {"frame": "tip"}}}
    sim = simulate(fitted, fitted | {"name": "craft_2"})
    first, second = sim.add_profile("first", "craft"), sim.add_profile("second", "craft", instance="craft_2")
    assert set(first.devices) == set(second.devices) >= {"craft_wheels", "craft_hand"}
    assert not set(first.devices.values()) & set(second.devices.values())


def test_a_gripper_is_in_the_profile_of_its_own_model_whatever_the_names():
    sim = simulate({"name": "a", "xml": CRAFT, "grippers": {"b_hand": {"frame": "tip"}}}, {"name": "a_b", "xml": CRAFT})
    owners = [model for model in sim.models if sim.device("a_b_hand") in sim.add_profile(model, model).devices.values()]
    assert owners == ["a"]
