"""The expected names and defaults are those of gazebo_ros_pkgs's noetic-devel and ros2 branches."""

import math

import numpy as np
import pytest
from gazebo_samples import plugin, ros2, sensing, tags, types, warnings_of
from ros_arm import newest
from scenes import joint, link, load_quietly, robot, simulate
from scipy.spatial.transform import Rotation

import onorbit
from onorbit.ros.table import topic_table

SMALL = "<camera><image><width>4</width><height>3</height></image><horizontal_fov>0.1</horizontal_fov></camera>"
FAN = (
    "<ray><scan><horizontal><samples>3</samples><min_angle>-0.1</min_angle><max_angle>0.1</max_angle></horizontal>"
    "</scan><range><min>0.1</min><max>9</max></range></ray>"
)
KINECT = {"cameraName": "head", "imageTopicName": "/cam/color", "depthImageTopicName": "d"}


def wall(distance):
    return {"xml": robot(link("wall", shape='<box size="0.2 9 9"/>')), "position": [distance + 0.1, 0, 0]}


@pytest.mark.parametrize(
    ("kind", "given", "namespace", "expected"),
    [
        ("imu", plugin("imu_sensor", frameName="base"), None, "/imu_data Imu"),
        ("imu", plugin("imu_sensor", topicName="imu"), "/sat", "/sat/imu Imu, /imu Imu"),
        ("imu", plugin("imu_sensor", topicName="/imu"), "/sat", "/imu Imu"),
        ("imu", plugin("imu_sensor", topicName="imu", robotNamespace="own"), "/sat", "/own/imu Imu"),
        ("imu", plugin("imu_sensor"), None, "/p/out Imu, /craft/s Imu"),
        ("imu", plugin("imu_sensor", ros2("sat", "/sat/p/out:=~/raw", "~/out:=late")), None, "/sat/p/raw Imu"),
        (
            "imu",
            plugin("imu_sensor", "<ros><argument>--ros-args -r ~/out:=a -r __ns:=/b</argument></ros>"),
            None,
            "/b/a Imu",
        ),
        ("gps", plugin("gps_sensor", ros2("/", "~/out:=fix")), None, "/fix NavSatFix, /p/vel Vector3Stamped"),
        ("camera", plugin("camera", frameName="base"), "/sat", "/sat/image_raw Image, /sat/camera_info CameraInfo"),
        ("camera", plugin("camera", cameraName="c", robotNamespace=""), None, "/craft/c/image_raw Image"),
        (
            "camera",
            plugin("camera", cameraName="/c", imageTopicName="/x"),
            "/sat",
            "/x Image, /c/x Image, /sat/c/camera_info CameraInfo",
        ),
        (
            "camera",
            plugin("camera", ros2("/sat", "s/image_raw:=front")),
            None,
            "/sat/front Image, /sat/s/camera_info CameraInfo",
        ),
        ("depth", plugin("openni_kinect", **KINECT), None, "/cam/color Image, /head/d Image, /head/points PointCloud2"),
        (
            "depth",
            plugin("depth_camera", cameraInfoTopicName="/i", depthImageCameraInfoTopicName="/i"),
            None,
            "/i CameraInfo, /image_raw Image",
        ),
        (
            "depth",
            plugin("camera", camera_name="c"),
            None,
            "/c/image_raw Image, /c/depth/image_raw Image, /c/points PointCloud2",
        ),
        ("ray", plugin("laser", topicName="scan"), "/sat", "/sat/scan LaserScan, /scan LaserScan"),
        ("ray", plugin("range"), "/sat", "/range Range"),
        ("ray", plugin("block_laser", topicName="block"), None, "/block PointCloud, /block/scan LaserScan"),
        ("ray", plugin("velodyne_laser", topicName="v"), None, "/v PointCloud2"),
        ("ray", plugin("ray_sensor"), None, "/p/out PointCloud2"),
        ("ray", plugin("ray_sensor", output_type="sensor_msgs/Range"), None, "/p/out Range"),
    ],
)
def test_a_plugin_s_topics_are_there_beside_the_released_ones(kind, given, namespace, expected):
    sim = simulate({"xml": sensing(kind, (FAN if kind == "ray" else "") + given), "robot_namespace": namespace})
    assert dict(map(str.split, expected.split(", "))).items() <= types(sim).items()
    assert "topic" not in warnings_of(sim)


def test_a_world_s_imu_is_below_its_model_and_a_spawned_one_in_its_group(tmp_path):
    inner = f'<sensor name="s" type="imu">{plugin("imu_sensor", topicName="imu")}</sensor>'
    (tmp_path / "w.world").write_text(
        f'<sdf version="1.6"><world name="w"><model name="buoy"><link name="l">{inner}</link></model></world></sdf>'
    )
    (tmp_path / "r.urdf").write_text(sensing("imu", plugin("imu_sensor", topicName="imu")))
    spawn = '<node name="{0}" pkg="gazebo_ros" type="spawn_model" args="-urdf -file $(dirname)/r.urdf -model {0} {1}"/>'
    (tmp_path / "a.launch").write_text(
        '<launch><node name="g" pkg="gazebo_ros" type="gzserver" args="$(dirname)/w.world"/>'
        f'<group ns="one">{spawn.format("a", "")}{spawn.format("b", "-robot_namespace two")}</group></launch>'
    )
    table = topic_table(load_quietly(tmp_path / "a.launch"))
    found = {name: topic.subjects[0] for name, topic in table.items() if topic.quantity == "imu"}
    assert found == {"/buoy/imu": "buoy::s", "/one/imu": "a::s", "/a/imu": "a::s", "/two/imu": "b::s", "/b/imu": "b::s"}


def test_a_remap_to_the_plugin_s_name_still_works_and_a_clash_warns():
    model = {"xml": sensing("imu", plugin("imu_sensor", topicName="imu")), "robot_namespace": "/sat"}
    assert topic_table(simulate(model, ros={"remap": {"/imu": "/sat/imu"}}))["/sat/imu"].recorded_by_default
    with pytest.warns(onorbit.OnorbitWarning, match="/sat/imu, which is taken"):
        topic_table(simulate(model, ros={"remap": {"/tf": "/sat/imu"}}))


@pytest.mark.parametrize(("given", "rate"), [({}, 1), ({"updateRateHZ": 30}, 25), ({"updateRateHZ": -1}, 100)])
def test_the_imu_plugin_passes_on_only_some_samples(given, rate):
    sim = simulate(sensing("imu", tags(update_rate=100) + plugin("imu_sensor", frameName="base", **given)))
    assert topic_table(sim)["/imu_data"].rate == rate


def test_the_imu_plugin_s_noise_adds_to_the_sensor_s():
    own = "<imu><noise><rate><stddev>0.04</stddev></rate></noise></imu>"
    sim = simulate(sensing("imu", own + plugin("imu_sensor", updateRateHZ=100, gaussianNoise=0.03)))
    tap = sim.device("craft_s_sensor").outputs["imu"].tap()
    sim.advance(10)
    read = tap.drain()
    spreads = [read.angular_velocity.std(), read.linear_acceleration.std(), read.orientation[:, :3].std()]
    assert spreads == pytest.approx([0.05, 0.03, 0.03], rel=0.05)


@pytest.mark.parametrize(
    ("distance", "given", "expected"),
    [(2, {}, 2), (6, {}, np.nan), (0.3, {}, np.nan), (6, {"pointCloudCutoffMax": 7}, 6)],
)
def test_a_kinect_has_colour_and_depth_within_its_cutoffs(distance, given, expected):
    sim = simulate(sensing("depth", SMALL + plugin("openni_kinect", **KINECT, **given)), wall(distance))
    assert sim.device("craft_s_sensor").read().encoding == "32FC1"
    np.testing.assert_allclose(newest(sim, "/head/d").data.view("<f4"), expected, rtol=1e-5)
    color = newest(sim, "/cam/color")
    assert (color.encoding, color.data.size, color.data.all()) == ("rgb8", 36, True)


def test_depth_in_millimetres_is_recorded(tmp_path):
    model = sensing("depth", SMALL + plugin("openni_kinect", useDepth16UC1Format="true", **KINECT))
    sim = simulate(model, wall(2.0005), recording={"also": ["/head/d"]})
    pixels = onorbit.read_recording(onorbit.run(sim, tmp_path / "run", 0.01, report=False).folder)["/head/d"]["pixels"]
    assert pixels[0].tolist() == [[2000] * 4] * 3


def test_range_and_point_cloud_messages():
    sim = simulate(sensing("ray", FAN + plugin("range", fov=0.2)), wall(2))
    read = newest(sim, "/range")
    assert (read.range, read.field_of_view, read.max_range, read.radiation_type) == pytest.approx((2, 0.2, 9, 0))
    assert newest(simulate(sensing("ray", FAN + plugin("range")), wall(12)), "/range").range == 9
    cloud = newest(simulate(sensing("ray", FAN + plugin("block_laser", topicName="b")), wall(2)), "/b")
    expected = [(2, 2 * math.tan(angle)) for angle in (-0.1, 0, 0.1)]
    np.testing.assert_allclose([(point.x, point.y) for point in cloud.points], expected, atol=1e-5)


def test_each_of_a_sensor_s_plugins_has_its_type():
    kinds = ("Range", "PointCloud", "LaserScan", "PointCloud2")
    plugins = "".join(plugin("ray_sensor", name=kind, output_type=f"sensor_msgs/{kind}") for kind in kinds)
    found = types(simulate(sensing("ray", FAN + tags(update_rate=-1) + plugins)))
    assert tuple(found[f"/{kind}/out"] for kind in kinds) == kinds


def test_a_multicamera_is_a_stereo_pair():
    eyes = SMALL.replace("<camera>", '<camera name="left">') + SMALL.replace(
        "<camera>", '<camera name="right"><pose>0 -0.07 0 0 0 0</pose>'
    )
    sim = simulate(sensing("multicamera", eyes + plugin("multicamera", cameraName="stereo", hackBaseline=0.07)))
    left, right = (newest(sim, f"/stereo/{side}/camera_info") for side in ("left", "right"))
    assert (left.p[3], right.p[3]) == (0, pytest.approx(-0.07 * 2 / math.tan(0.05)))
    places = {one.child_frame_id: one.transform.translation.y for one in newest(sim, "/tf_static").transforms}
    assert places[right.header.frame_id] - places[left.header.frame_id] == pytest.approx(-0.07)
    assert not warnings_of(sim)


def test_p3d_gives_its_twist_in_world_axes_and_its_offsets_too():
    given = plugin("p3d", bodyName="base", topicName="truth", xyzOffset="0 0 1", rpyOffset="0.3 0.2 0.1", updateRate=20)
    turn = Rotation.from_rotvec([0, 0, 1.0])
    start = {"orientation": turn.as_quat(), "velocity": [1, 0, 0], "angular_velocity": [0.1, 0, 0]}
    sim = simulate({"xml": robot(link("base"), f"<gazebo>{given}</gazebo>"), "robot_namespace": "sat", **start})
    sim.advance(2)
    read = newest(sim, "/sat/truth")
    pose, twist = read.pose.pose, read.twist.twist
    assert (read.header.frame_id, read.child_frame_id, topic_table(sim)["/sat/truth"].rate) == ("world", "base", 20)
    found = [(one.x, one.y, one.z) for one in (pose.position, twist.linear, twist.angular)]
    np.testing.assert_allclose(found, [(2, 0, 1), (1, 0, 0), (0.1, 0, 0)], atol=1e-9)
    expected = Rotation.from_euler("xyz", [0.3, 0.2, 0.1]) * Rotation.from_rotvec([0.2, 0, 0]) * turn
    assert (
        Rotation.from_quat([getattr(pose.orientation, part) for part in "xyzw"]) * expected.inv()
    ).magnitude() < 1e-9


def test_plugins_of_a_spinning_arm():
    plugins = (
        plugin("p3d", name="a", body_name="arm", frame_name="base"),
        plugin("ft_sensor", name="b", jointName="j", topicName="load"),
        plugin("imu", name="c", bodyName="arm"),
        plugin("joint_state_publisher", ros2("/sat"), joint_name="j", update_rate=5),
    )
    arm = link("base", 1e9, [1e9] * 3), link("arm", 2, center=(1, 0, 0)), joint("j", "base", "arm", xyz=(0, 0, 3))
    sim = simulate({"xml": robot(*arm, f"<gazebo>{''.join(plugins)}</gazebo>"), "joint_velocities": {"j": 3}})
    sim.advance(0.5)
    odometry, load, joints = (newest(sim, name) for name in ("/odom", "/load", "/sat/joint_states"))
    assert (odometry.header.frame_id, load.header.frame_id, joints.name) == ("base", "arm", ["j"])
    assert (odometry.pose.pose.position.z, odometry.twist.twist.angular.z) == pytest.approx((3, 3))
    assert load.wrench.force.x == pytest.approx(2 * 3**2)  # the child pulls its parent outwards
    assert (newest(sim, "/default_imu").angular_velocity.z, joints.position[0]) == pytest.approx((3, 1.5))


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (sensing("imu", plugin("laser")), "does not suit"),
        (sensing("imu", plugin("imu_sensor", initialOrientationAsReference=1)), "not against its first"),
        (sensing("imu", plugin("imu_sensor", gaussianNoise="0,1")), "is left out"),
        (sensing("camera", plugin("triggered_camera")), "is not run"),
        (sensing("ray", FAN + plugin("ray_sensor", output_type="sensor_msgs/Laser")), "LaserScan"),
        (robot(link("base"), f"<gazebo>{plugin('p3d', bodyName='bsae', topicName='t')}</gazebo>"), "no link 'bsae'"),
        (robot(link("base"), f"<gazebo>{plugin('camera')}</gazebo>"), "in no <sensor>"),
    ],
)
def test_what_is_not_done_warns(model, expected):
    assert expected in warnings_of(simulate(model))
