import math

import numpy as np
import pytest
from gazebo_samples import plugin, tags, warnings_of
from ros_arm import newest
from scenes import LOW_ORBIT, MEAN_MOTION, angle_between, link, load_quietly, robot, sdf_link, simulate
from scipy.spatial.transform import Rotation

from onorbit.base.notes import Notes

REFERENCE = '<sdf version="1.6"><world name="w"><model name="orbitReference">{}</model></world></sdf>'


def test_model_states_have_the_model_s_frame_and_its_link_s_twist():
    model = '<sdf version="1.6"><model name="m"><link name="bus"><pose>0 2 1 0.4 0 1.5</pose></link></model></sdf>'
    turn = Rotation.from_rotvec([0.3, -0.2, 0.9])
    sim = simulate({"xml": model, "position": [1, 2, 3], "orientation": turn.as_quat(), "angular_velocity": [0, 0, 1]})
    states, links = newest(sim, "/gazebo/model_states"), newest(sim, "/gazebo/link_states")
    position, orientation = states.pose[0].position, states.pose[0].orientation
    assert (position.x, position.y, position.z) == pytest.approx((1, 2, 3))
    assert angle_between([getattr(orientation, part) for part in "xyzw"], turn.as_quat()) < 1e-12
    assert states.twist == links.twist


@pytest.mark.parametrize(("size", "is_solid"), [(0.001, False), (0.1, True), (2, True)])
def test_only_a_bare_orbit_reference_is_intangible_and_unseen(size, is_solid):
    box = f'<collision name="c"><geometry><box>{tags(size=f"{size} {size} {size}")}</box></geometry></collision>'
    world = REFERENCE.format(sdf_link("l", inner=box))
    finder = {"eye": {"type": "lidar", "horizontal": {"samples": 1}}}
    ball = {"xml": robot(link("base", shape='<sphere radius="0.5"/>')), "position": [-2, 0, 0], "velocity": [1, 0, 0]}
    sim = simulate(ball | {"sensors": finder}, world=world, orbit=LOW_ORBIT, environment={"drag": False})
    assert sim.device("craft_eye_sensor").read().ranges.item() == pytest.approx(2 - size / 2 if is_solid else math.inf)
    sim.advance(3)
    assert (sim.model("craft").state("lvlh").position[0] < 0) == is_solid
    assert angle_between(sim.link("orbitReference::l").state("lvlh").orientation, [0, 0, 0, 1]) < 1e-12


def test_a_launch_file_s_station_can_be_adjusted(tmp_path):
    (tmp_path / "w.world").write_text(REFERENCE.format(sdf_link("a") + sdf_link("b")))
    gazebo = '<node name="g" pkg="gazebo_ros" type="gzserver" args="$(dirname)/w.world"/>'
    (tmp_path / "a.launch").write_text(f"<launch>{gazebo}</launch>")
    sim = load_quietly(tmp_path / "a.launch", {"models.orbitReference.links.a.mass": 7})
    assert sim.model("orbitReference").mass == pytest.approx(8)


def test_the_orbit_plugin_publishes_each_link_s_gravity_gradient():
    model = robot(link("bus", 1, (1, 3, 3)), f"<gazebo>{plugin('libOrbit_robot_pkg_plugin.so')}</gazebo>")
    sim = simulate({"xml": model, "orientation": Rotation.from_rotvec([0, 0, 0.3]).as_quat()}, orbit=LOW_ORBIT)
    torque = newest(sim, "/orbitRobotPlugin_rosnode/gravityGradient/bus").torque
    assert np.linalg.norm([torque.x, torque.y, torque.z]) == pytest.approx(1.5 * MEAN_MOTION**2 * 2 * math.sin(0.6))


def test_a_launch_file_s_parameters_are_those_of_roslaunch(tmp_path):
    (tmp_path / "r.urdf").write_text(robot(link("base")))
    (tmp_path / "s.xacro").write_text('<robot xmlns:xacro="http://ros.org/wiki/xacro" name="$(arg n)_${1 + 1}"/>')
    (tmp_path / "a.launch").write_text("""<launch><param name="robot_description" textfile="$(dirname)/r.urdf"/>
    <param name="semantic" command="$(find xacro)/xacro $(dirname)/s.xacro n:=arm"/><param name="date" command="date"/>
    <node name="n" pkg="mine" type="n" ns="a"><param name="gain" type="double" value="1e-3"/>
      <rosparam>{limits: {low: rad(-pi/2)}, names: [x, y]}</rosparam></node>
    <rosparam>joint_limits: {j: {max_effort: 1}}</rosparam><node name="c" pkg="controller_manager" type="spawner"/>
    </launch>""")
    sim, notes = load_quietly(tmp_path / "a.launch"), Notes()
    assert sim._scenario.ros_parameters(notes) == {
        "/robot_description": robot(link("base")),
        "/semantic": '<robot name="arm_2"/>',
        "/a/n/gain": 0.001,
        "/a/n/limits/low": -math.pi / 2,
        "/a/n/names": ["x", "y"],
        "/joint_limits/j/max_effort": 1,
    }
    assert [note.text.partition(":")[0] for note in notes] == ["the parameter /date is not set"]
    assert "would enforce /joint_limits" in warnings_of(sim)
