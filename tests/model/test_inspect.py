from pathlib import Path

import pytest
import scenes
from urdf_samples import INERTIAL, joint, robot, write

from onorbit.base.errors import InputError
from onorbit.cli.inspect import inspect_model
from onorbit.cli.outline.tree import tree_rows
from onorbit.model.description import Joint, Link, Model


def test_it_shows_the_tree_and_the_notes(tmp_path, capsys):
    impossible = INERTIAL.replace('izz="1"', 'izz="5"')
    body = f'<link name="a">{INERTIAL}</link>\n<link name="$(arg tip)">{impossible}<paint/></link>'
    body += joint('<axis xyz="0 -1 0"/><limit lower="-1" upper="2" effort="3" velocity="4"/>', child="[/red]")
    inspect_model(write(tmp_path / "r.xacro", robot(body)), ["tip:=[/red]"])
    shown = " ".join(capsys.readouterr().out.split())
    assert "Model r: 2 links, 1 movable joint, 4 kg, free-floating" in shown
    assert "└ [/red] 2 kg j revolute -y, -1 to 2 rad, 3 N·m, 4 rad/s" in shown
    assert "Repaired r.xacro:3: link '[/red]' has impossible" in shown
    assert "Ignored r.xacro:3: <paint>" in shown


def test_loops_and_long_chains():
    links = tuple(Link(f"l{i}") for i in range(1500))
    chain = [Joint(f"j{i}", "ball", f"l{i}", f"l{i + 1}") for i in range(1499)]
    closing = Joint("closing", "ball", "l1499", "l0")
    rows, loops = tree_rows(Model("ring", links, (*chain, closing)))
    assert (len(rows), loops) == (1500, [closing])
    assert rows[-1][0].split() == ["[1499]", "l1499"]
    assert len(rows[-1][0]) < 50


def test_bad_options(tmp_path):
    with pytest.raises(InputError, match="--arg: 'tip' is not a pair"):
        inspect_model(tmp_path / "r.urdf", ["tip"])
    with pytest.raises(InputError, match=r"--package: .* is no folder"):
        inspect_model(tmp_path / "r.urdf", None, [f"p={tmp_path / 'absent'}"])
    with pytest.raises(InputError, match="is a mesh, not a model"):
        inspect_model(tmp_path / "hull.STL")


def shown_by(capsys, *arguments, **options):
    inspect_model(*arguments, **options)
    return " ".join(capsys.readouterr().out.split())


def test_it_lists_devices_and_topics(tmp_path, capsys):
    links = [scenes.link(f"l{i}") for i in range(6)] + [scenes.joint(f"j{i}", "l0", f"l{i}") for i in range(1, 6)]
    path = write(tmp_path / "r.urdf", scenes.robot(*links))
    shown = shown_by(capsys, path)
    assert "Devices craft root model craft::l0 in world craft_l0_link link craft::l0 in world" in shown
    assert "/devices/craft/set_pose geometry_msgs/msg/PoseStamped" in shown
    assert "/devices/craft_l0_link/wrench geometry_msgs/msg/Wrench and 5 like it" in shown
    assert "/devices/craft_l5_link/wrench" in shown_by(capsys, path, every_topic=True)


def test_it_describes_a_model_that_cannot_be_simulated(tmp_path, capsys):
    shown = shown_by(capsys, write(tmp_path / "r.urdf", scenes.robot('<link name="ghost"/>')))
    assert "Links ghost massless No devices or topics" in shown
    assert "flies free but has no mass" in shown


def test_a_scenario_with_its_profiles_and_without_its_python(tmp_path, capsys):
    profile = {"model": "craft", "links": {"seen": {"from_frame": "wheel", "rate": 30}}}
    keys = {"profiles": {"base": profile}, "controllers": [{"python": "absent.py:steer", "rate": 1}]}
    shown = shown_by(capsys, scenes.write_scenario(tmp_path, scenes.rotor(), **keys))
    assert "Profile base, of craft" in shown
    assert "/devices/craft_seen/pose geometry_msgs/msg/PoseStamped 33.33 Hz" in shown
    with pytest.raises(InputError, match="takes no --arg"):
        inspect_model(tmp_path / "scenario.yaml", ["a=1"])


def test_a_faulty_scenario_is_described_before_it_is_refused(tmp_path, capsys):
    with pytest.raises(InputError, match="no model or submodel 'other'"):
        inspect_model(scenes.write_scenario(tmp_path, scenes.rotor(), profiles={"base": {"model": "other"}}))
    assert "Model craft" in capsys.readouterr().out


def test_an_example(capsys):
    assert "/joint_states sensor_msgs/msg/JointState" in shown_by(capsys, Path("ets7"))


def test_a_launch_file_is_a_scenario_by_either_ending(tmp_path, capsys):
    write(tmp_path / "r.urdf", scenes.rotor())
    spawn = f'<node name="s" pkg="gazebo_ros" type="spawn_model" args="-urdf -file {tmp_path}/r.urdf -model probe"/>'
    assert "Model probe" in shown_by(capsys, write(tmp_path / "main.launch.xml", f"<launch>{spawn}</launch>"))
    with pytest.raises(InputError, match="ROS 2 launch file"):
        inspect_model(write(tmp_path / "main.launch.py", "import launch"))
