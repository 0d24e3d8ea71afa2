import pytest
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from onorbit import InputError
from onorbit.ros.messages import build_message, ros2_types
from onorbit.ros.packages import write_packages
from onorbit.ros.ros1 import Ros1Types

STORE = ros2_types()
# As ROS 1's own packages have them.
MD5SUMS = {
    "cola2_msgs/msg/Setpoints": "d13a8e7b230df87e00dd540874a14b59",
    "stonefish_ros2/msg/ThrusterState": "93e0b03a2fe79ac1fe95ccde2413a6a6",
    "gazebo_msgs/msg/LinkStates": "48c080191eb15c41858319b4d8a609c2",
    "tf2_msgs/msg/TFMessage": "94810edda583a504dfda3829e70d7eec",
    "sensor_msgs/msg/CameraInfo": "c9a58c1b0b154e0e6da7578cb991d214",
    "onorbit_msgs/msg/TrajectoryState": "10817c60c2486ef6b33e97dcd87f4474",
}


@pytest.mark.parametrize("name", MD5SUMS)
def test_md5sums(name):
    assert Ros1Types(STORE).definition(name)[1] == MD5SUMS[name]


def test_every_type_that_both_versions_have_converts_both_ways():
    noetic, types = get_typestore(Stores.ROS1_NOETIC), Ros1Types(STORE)
    packages = ("std_msgs", "sensor_msgs", "geometry_msgs", "nav_msgs", "trajectory_msgs", "rosgraph_msgs")
    content = {"header": {"frame_id": "odd", "stamp": {"sec": 3}}, "max_range": 4.5}
    for name in (name for name in noetic.types if name in STORE.types and name.startswith(packages)):
        cdr = bytes(STORE.serialize_cdr(build_message(STORE, name, content), name))
        expected = bytes(noetic.serialize_ros1(build_message(noetic, name, content), name))
        assert types.from_cdr(cdr, name) == expected, name
        assert types.to_cdr(expected, name) == cdr, name


def test_packages_for_clients(tmp_path):
    assert "stonefish_ros2" in {each.name for each in write_packages(tmp_path / "two", ros1=False)}
    assert not (tmp_path / "two/stonefish_ros").exists()
    write_packages(tmp_path, ros1=True)
    noetic = get_typestore(Stores.ROS1_NOETIC)
    for file in tmp_path.glob("*/msg/*.msg"):
        noetic.register(get_types_from_msg(file.read_text(), f"{file.parts[-3]}/msg/{file.stem}"))
    assert noetic.generate_msgdef("stonefish_ros/msg/ThrusterState")[1] == MD5SUMS["stonefish_ros2/msg/ThrusterState"]
    assert Ros1Types(STORE).name("stonefish_ros2/msg/ThrusterState") == "stonefish_ros/ThrusterState"
    assert "<depend>geometry_msgs</depend>" in (tmp_path / "gazebo_msgs/package.xml").read_text()
    with pytest.raises(InputError, match="never overwritten"):
        write_packages(tmp_path, ros1=True)
