import math
import shutil

import numpy as np
import pytest
from launch_samples import WORLD, command, edit
from scenes import history, joint, limit, link, load_quietly, notes_text, sdf_link

import onorbit
from onorbit.base.notes import Notes
from onorbit.cli.lone_orbit import read_orbit_alone
from onorbit.importers.scenario_files import read_scenario
from onorbit.ros.messages import build_message, ros2_types
from onorbit.ros.table import subscription_table, topic_table


def test_a_launch_file_gives_the_orbit_world_models_and_controllers(main):
    sim = load_quietly(main, {"args.x": 3, "orbit.eccentricity": 0.01})
    assert np.linalg.norm(sim.orbit.position) == pytest.approx(7e6 * 0.99)
    assert (sim.step, sim.model("one").mass) == (0.005, 41)
    base = sim.link("one::base").state("world")
    np.testing.assert_allclose([*base.position, *base.velocity], [3, 0, -2, 0, 0, 0], atol=1e-15)
    np.testing.assert_allclose(base.orientation, [0, 0, math.sin(0.25), math.cos(0.25)])
    command(sim, "/one/hold/command", 0.2)
    command(sim, "/spin", 0.5)
    assert (sim.joint("one::elbow").effort, sim.joint("two::elbow").effort) == (8 * 0.5, 3 * 0.5)
    assert "/one/spin/command" not in subscription_table(sim)
    assert {"/leo/OrbitPeriod", "/two/joint_states", "/two/robot_description"} <= set(topic_table(sim))
    assert "not started: /pilot (mission/pilot.py)" in notes_text(sim)
    assert "main.launch:21: this include is left out: cannot find the package 'arm_moveit'" in notes_text(sim)


def test_a_run_announces_its_duration_records_the_listed_topics_and_can_be_repeated(main, tmp_path):
    with pytest.warns(onorbit.OnorbitWarning) as caught:
        first = onorbit.run(main, tmp_path / "first", report=False)
    said = "\n".join(str(warning.message) for warning in caught)
    assert "lasts 60 s" in said
    assert "no topic /absent" in said
    recorded = set(onorbit.read_recording(first.folder).topics)
    assert first.end_time == 60
    assert {"/one/hold/state", "/OrbitPosition"} <= recorded
    assert not {"/leo/OrbitPosition", "/two/spin/state"} & recorded
    again = load_quietly(first.folder / "scenario.yaml")
    np.testing.assert_array_equal(history(again, 1).links, history(load_quietly(main), 1).links)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("orbit.yaml", "7000", "700", r"orbit.yaml:1: orbit.semi_major_axis"),
        ("orbit.yaml", "7000", "[7000", r"orbit.yaml:\d: is not valid YAML"),
        ("control.yaml", "p: 8", "p: fast", r"control.yaml:5: one.hold.pid.p: expected a number"),
        ("control.yaml", "hold:", "hold: {", r"control.yaml:\d: is not valid YAML"),
        ("control.yaml", "joint: elbow\n", "joint: knee\n", r"control.yaml:2: .*belongs to no single model"),
        ("main.launch", "elbow -0.3", "elbow -3", r"robot.launch:7: .*outside the joint's limits"),
        ("main.launch", "-z -2", "-z 2,5", r"robot.launch:7: -z: expected a number"),
        ("main.launch", "elbow -0.3", "elbow", r"-J lacks a value"),
        ("main.launch", "space.world", "spice.world", r"main.launch:10: cannot find"),
        ("main.launch", '<rosparam file="$(find mission)/orbit.yaml"/>', "", r"main.launch:5: .*has no orbit"),
        ("robot.launch", "$(find xacro)/xacro --inorder", "./generate.sh", r"robot.launch:6: .*only xacro and cat"),
        ("robot.launch", "-param robot_description", "-param urdf", r"arm_moveit"),
    ],
)
def test_a_fault_is_reported_where_it_was_written(main, name, old, new, message):
    edit(main, name, old, new)
    with pytest.raises(onorbit.InputError, match=message):
        load_quietly(main)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("--timeout 9", "--stopped", "/one/hold is loaded but not started"),
        ("$(arg controller)", "held", "Did you mean 'hold'"),
    ],
)
def test_a_controller_that_would_not_run_leaves_its_joint_passive(main, old, new, message):
    edit(main, "robot.launch", old, new)
    sim = load_quietly(main, {"models.one.joint_velocities.elbow": 1})
    assert sim.joint("one::elbow").effort == 0
    assert message in notes_text(sim)


def test_controllers_reach_a_model_of_a_world_that_a_xacro_node_would_write(main):
    hinge = (
        '<joint name="elbow" type="revolute"><parent>a</parent><child>b</child><axis><xyz>0 0 1</xyz></axis></joint>'
    )
    main.with_name("w.xacro").write_text(WORLD.format(f'<model name="m">{sdf_link("a")}{sdf_link("b")}{hinge}</model>'))
    main.with_name("buoy.sdf").write_text(
        f'<sdf version="1.6"><model name="b"><pose>1 0 0 0 0 0</pose>{sdf_link("a")}</model></sdf>'
    )
    main.write_text("""<launch>
      <node name="x" pkg="xacro" type="xacro" args="-o $(dirname)/w.world $(dirname)/w.xacro"/>
      <node name="g" pkg="gazebo_ros" type="gzserver" args="-e ode -u $(dirname)/w.world"/>
      <node name="s" pkg="gazebo_ros" type="spawn_model" args="-sdf -file $(dirname)/buoy.sdf -model buoy -y 4"/>
      <rosparam file="$(find arm)/control.yaml"/>
      <node name="c" pkg="controller_manager" type="controller_manager" args="spawn hold"/>
    </launch>""")
    sim = load_quietly(main)
    command(sim, "/hold/command", 0.5)
    assert sim.joint("m::elbow").effort == 4
    assert sim.link("buoy::a").state("world").position.tolist() == [1, 4, 0]


def test_a_gripper_may_list_its_mimic_joint_and_joints_that_are_absent(main):
    twin = link("twin") + joint("copy", "base", "twin", "revolute", inner=limit() + '<mimic joint="elbow"/>')
    edit(main, "arm.xacro", "</robot>", f"{twin}</robot>")
    edit(
        main,
        "control.yaml",
        "JointPositionController\n  joint: elbow",
        "JointGroupPositionController\n  joints: [copy, elbow]",
    )
    edit(main, "main.launch", "-J elbow", "-J copy 1 -J thumb 1 -J elbow")
    sim = load_quietly(main)
    assert sim.joint("one::copy").position == -0.3
    message = build_message(ros2_types(), "std_msgs/msg/Float64MultiArray", {"data": [9, 0.2]})
    subscription_table(sim)["/one/hold/command"].apply(message)
    assert (sim.joint("one::elbow").effort, sim.joint("one::copy").effort) == (4, 0)
    assert "'thumb' is passed over" in notes_text(sim)


def test_the_orbit_command_takes_args_and_bare_orbit_keys(main):
    orbit, duration, _ = read_orbit_alone(main, {"args.x": 2, "eccentricity": 0.01, "duration": 9}, Notes())
    assert (orbit.semi_major_axis, orbit.eccentricity, duration) == (7e6, 0.01, 9)


def test_a_package_elsewhere_can_be_named(main, tmp_path):
    shutil.move(main.parents[1] / "vendor", tmp_path / "vendor")
    with pytest.raises(onorbit.InputError, match=r"main.launch:13: cannot find the package 'arm'"):
        load_quietly(main)
    assert "one" in load_quietly(main, {"packages.arm": tmp_path / "vendor/arm-main"}).models
    assert "one" in load_quietly(main, {"search_paths": [tmp_path / "vendor"]}).models


def test_stonefishs_launch_file_gives_its_scenario_data_and_rate(shared, tmp_path):
    (tmp_path / "tank.launch").write_text("""<launch>
      <include file="$(find stonefish_ros)/launch/simulator.launch">
        <arg name="simulation_data" value="$(find stonefish_bluerov2)/data"/>
        <arg name="scenario_description" value="$(find stonefish_bluerov2)/scenarios/bluerov2_tank.scn"/>
        <arg name="simulation_rate" value="200"/>
        <arg name="graphics_quality" value="high"/>
      </include>
    </launch>""")
    overrides = {"search_paths": [shared / "models/sf_bluerov2"], "allow_missing_meshes": True}
    scenario = read_scenario(tmp_path / "tank.launch", overrides, Notes())
    assert scenario.step == 0.005
    assert "bluerov2" in [model.name for model in scenario.world.models]
    assert scenario.resources.search_paths[-1].name == "data"
