"""Sensors, topics and frames, against stonefish_ros2's parser and Stonefish's own sensors."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import onorbit
from onorbit.base.errors import InputError
from onorbit.ros.messages import build_message, ros2_types
from onorbit.ros.serializer import Serializer
from onorbit.ros.table import subscription_table, topic_table
from tests.scenes import simulate
from tests.stonefish_samples import (
    MATERIALS,
    OCEAN,
    current,
    frame,
    joint,
    ocean,
    robot,
    scenario,
    sensor,
    solid,
    thruster,
    warnings_of,
)

TYPES = ros2_types()
DRY, FIXED, DEEP = "<environment/>", 'fixed="true"', frame("world_transform", "0 0 20")
LENS = 'resolution_x="60" resolution_y="60" horizontal_fov="10"'
IN_JOINT = '<joint name="j"/>'


def messages(sim, name, seconds=0.0):
    topic = topic_table(sim)[name]
    tap = (topic.source or sim).tap(100)
    sim.advance(seconds)
    return [TYPES.deserialize_cdr(row.tobytes(), topic.type) for row in Serializer(TYPES, topic)(tap.drain())]


def send(sim, name, **content):
    row = subscription_table(sim)[name]
    row.apply(build_message(TYPES, row.type, content))


def xyz(vector):
    return [vector.x, vector.y, vector.z]


def parents(sim):
    rows = topic_table(sim)["/tf_static"].constants["transforms"]
    return {row["child_frame_id"]: row["header"]["frame_id"] for row in rows}


def hanging(*parts):
    """A weight of 600 kg, whose centre is 1 m along x from its joint."""
    weight = solid("link", "weight", inner=frame("origin", "1 0 0"))
    bot = robot(weight, joint("j", "base", "weight", "fixed", frame("origin", "0 0 4")), *parts, keys=FIXED)
    return simulate(world=scenario(DRY, MATERIALS, bot))


@pytest.mark.parametrize(("limits", "force"), [("", -5886), ('<range force="9 9 1000"/>', -1000)])
def test_a_force_sensor_reads_what_the_parent_does_to_the_child(limits, force):
    [message] = messages(hanging(sensor("forcetorque", limits, IN_JOINT)), "/forcetorque")
    assert xyz(message.wrench.force) + xyz(message.wrench.torque) == pytest.approx([0, 0, force, 0, 5886, 0], abs=1e-6)
    assert message.header.frame_id == "bot/forcetorque"


def test_a_gyro_and_an_accelerometer_have_their_own_messages_and_keep_the_imus():
    gyro = sensor("gyro", '<noise bias="0.1 0.2 0.3" angular_velocity="1e-9"/><range angular_velocity="0.25"/>')
    sim = hanging(gyro, sensor("accelerometer", '<noise linear_acceleration="0 0.5 0"/>'))
    [rates], [forces] = messages(sim, "/gyro"), messages(sim, "/accelerometer")
    assert xyz(rates.twist.twist.angular) == pytest.approx([0.1, 0.2, 0.25])
    assert np.flatnonzero(rates.twist.covariance).tolist() == [21, 28, 35]
    assert (forces.accel.accel.linear.z, forces.accel.covariance[7]) == pytest.approx((-9.81, 0.25))
    assert xyz(messages(sim, "/gyro/imu")[0].angular_velocity) == xyz(rates.twist.twist.angular)


def test_an_imu_drifts_in_yaw_saturates_with_no_noise_and_has_no_bias():
    noise = '<noise angle="0.01 0 0" yaw_drift="0.1" linear_acceleration="0.1" bias="1"/>'
    sim = hanging(sensor("imu", noise + '<range linear_acceleration="5"/>' + frame("origin", rpy="0.5 0 0")))
    found = messages(sim, "/imu", 4)
    angles = Rotation.from_quat([[*xyz(one.orientation), one.orientation.w] for one in found]).as_euler("xyz")
    assert (angles[:, 0].mean(), angles[:, 0].std()) == pytest.approx((0.5, 0.01), abs=1.5e-3)
    assert angles[:, 2] == pytest.approx(np.linspace(0, 0.4, 401), abs=1e-9)
    assert {one.linear_acceleration.z for one in found} == {-5}
    assert np.std([one.linear_acceleration.x for one in found]) == pytest.approx(0.1, rel=0.15)
    assert {one.angular_velocity.x for one in found} == {0}


@pytest.mark.parametrize("depth", [2, 6])
def test_depth_noise_grows_with_the_square_of_the_depth(depth):
    """depthCameraOutput.frag."""
    eye = sensor("depthcamera", f'<specs {LENS} depth_min="1.6" depth_max="20"/><noise depth="0.01"/>')
    floor = solid("static", "floor", "plane", "", frame("world_transform", f"0 0 {depth}"))
    pixels = simulate(world=scenario(MATERIALS, robot(eye), floor)).device("bot_depthcamera_sensor").read().pixels
    assert (pixels.mean(), pixels.std()) == pytest.approx((depth, 0.01 * depth**2), rel=0.05)


def test_frames_and_names_are_stonefishs_and_the_earlier_ones_stay():
    fan = '<specs fov="90" steps="4"/>'
    parts = (
        *(solid("link", "l"), joint("j", "base", "l"), sensor("encoder", host=IN_JOINT)),
        sensor("camera", f"<specs {LENS}/>"),
        sensor("depthcamera", f'<specs {LENS} depth_min="1" depth_max="2"/>', publisher='frame_id="eye"'),
        *(sensor("multibeam", fan), sensor("multibeam1d", fan, publisher='pcl_topic="/cloud"')),
        '<ros_base_link_transform publish="true"/>',
    )
    sim = simulate(world=scenario(MATERIALS, robot(*parts)))
    table, tree = topic_table(sim), parents(sim)
    frames = [
        table[name].constants["header"]["frame_id"] for name in ("/camera/image_color", "/depthcamera/image_depth")
    ]
    assert frames == ["bot/camera", "eye"]
    assert [tree[name] for name in ("camera_optical", "bot/base_link", "world_ned")] == ["bot/camera", "base", "world"]
    assert {table[name].type for name in ("/multibeam/pcl", "/multibeam/points", "/cloud")} == {
        "sensor_msgs/msg/PointCloud2"
    }
    assert messages(sim, "/encoder")[0].name == ["bot/j"]


def test_odometry_has_the_pose_in_ned_and_the_twist_in_its_own_axes(tmp_path):
    mounted = sensor("odometry", frame("origin", "1 0 0", f"0 0 {np.pi / 2}"))
    ball = f'<robot name="bot">{solid("base_link", "base")}{mounted}{DEEP}</robot>'
    sim = simulate(
        {"name": "bot", "velocity": [3, 0, 0], "angular_velocity": [0, 0, 2]}, world=scenario(MATERIALS, ball)
    )
    last = messages(sim, "/odometry", 0.5)[-1]
    assert (last.header.frame_id, last.child_frame_id, parents(sim)["world_ned"]) == (
        "world_ned",
        "bot/odometry",
        "world",
    )
    assert xyz(last.pose.pose.position) == pytest.approx([1.5 + np.cos(1), np.sin(1), 20])
    assert last.pose.pose.orientation.z == pytest.approx(np.sin(0.5 + np.pi / 4))
    assert xyz(last.twist.twist.linear) == pytest.approx([2 - 3 * np.sin(1), -3 * np.cos(1), 0])
    assert xyz(last.twist.twist.angular) == pytest.approx([0, 0, 2])
    run = onorbit.run(sim, tmp_path / "run", 0.1)
    assert "Odometry: position" in run.report.read_text()


def test_odometrys_noise_and_an_animated_bodys_own_topic():
    noisy = messages(hanging(sensor("odometry", '<noise position="0.2" velocity="0.05"/>')), "/odometry", 4)
    assert np.std([xyz(one.pose.pose.position) for one in noisy]) == pytest.approx(0.2, rel=0.1)
    assert np.std([xyz(one.twist.twist.linear) for one in noisy]) == pytest.approx(0.05, rel=0.1)
    keys = "".join(f'<keypoint time="{t}" xyz="{2 * t} 0 0" rpy="0 0 1"/>' for t in (0, 1))
    body = solid("animated", inner=f'<trajectory type="pwl">{keys}</trajectory><ros_publisher topic="/path"/>')
    last = messages(simulate(world=scenario(MATERIALS, body), environment={"animations": True}), "/path", 0.5)[-1]
    assert xyz(last.pose.pose.position) + xyz(last.twist.twist.linear) == pytest.approx([1, 0, 0, 2, 0, 0])
    assert last.child_frame_id == "it"


def test_joints_take_commands_on_topics_of_their_own():
    gains = '<controller position_gain="1" velocity_gain="1" max_torque="100"/><initial position="0.5"/>'
    parts = [solid("link", name, "sphere", 'radius="0.1"', '<mass value="250"/>') for name in "abc"]
    parts += [joint(f"j{name}", "base", name) for name in "abc"]
    parts += [f'<actuator name="{name}" type="servo"><joint name="j{name}"/>{gains}</actuator>' for name in "ab"]
    group = '<joint name="jc"/><joint name="jb"/>'
    parts += [
        '<actuator name="c" type="motor"><joint name="jc"/></actuator><ros_publisher motors="/motors"/>',
        '<ros_joint_subscriber joint_name="ja" topic="/a" control_mode="position"/>',
        '<ros_joint_subscriber joint_name="jc" topic="/c" control_mode="torque"/>',
        f'<ros_joint_group_subscriber topic="/group" control_mode="velocity">{group}</ros_joint_group_subscriber>',
    ]
    sim = simulate(world=scenario(MATERIALS, robot(*parts, keys=FIXED)))
    sim.advance(1)
    assert [sim.joint(f"bot::j{name}").position for name in "ab"] == pytest.approx([0, 0.5], abs=1e-3)
    send(sim, "/a", data=0.3)
    send(sim, "/c", data=2.0)
    send(sim, "/group", data=[9.0, -0.2])
    motors = messages(sim, "/motors", 1)[-1]
    assert (sim.joint("bot::ja").position, sim.joint("bot::jb").velocity) == pytest.approx((0.3, -0.2), abs=1e-3)
    assert (motors.name, *motors.position, *motors.effort) == (["bot/jc"], pytest.approx(1), 2)
    assert "'jc' is no joint with a servo, so /group does not move it" in warnings_of(sim)
    for bad in ([1.0], [0.0, np.nan]):
        with pytest.raises(InputError):
            send(sim, "/group", data=bad)


def test_thrusters_and_propellers_have_topics_apart_and_of_their_own():
    own = '<ros_subscriber topic="/one"/><ros_publisher wrench_topic="/wrench"/>'
    fan = thruster('<specs thrust_coeff="1" torque_coeff="0.1" max_rpm="60"/>', "propeller", "fan")
    shared = '<ros_subscriber thrusters="/water" propellers="/air"/>'
    parts = thruster("", "simple_thruster"), fan, thruster(own, "simple_thruster", "u"), shared, DEEP
    sim = simulate(world=scenario(OCEAN, MATERIALS, robot(*parts)))
    for name, data, setpoints in (
        ("/water", [1.0, 0.25, 3.0], [1, 0.25, 3]),
        ("/water", [4.0, 5.0], [4, 0.25, 5]),
        ("/air", [0.5], [4, 0.5, 5]),
        ("/one", 7.0, [4, 0.5, 7]),
    ):
        send(sim, name, data=data)
        assert sim.device("bot::thrusters").read().setpoint.tolist() == setpoints
    [message] = messages(sim, "/wrench")
    assert (message.header.frame_id, *xyz(message.wrench.force)) == ("bot/u", pytest.approx(7), 0, 0)


def in_currents(**fluid):
    flows = current("1 0 0", '<ros_subscriber velocity="/flow"/>'), current("0.5 0 0")
    cube = solid(size='xyz="1 1 1"', inner=DEEP + '<mass value="1025"/><hydrodynamics viscous_drag="0 0 0"/>')
    return simulate(world=scenario(ocean(*flows), MATERIALS, cube), environment={"fluid": fluid})


def flow_past(sim):
    """Of the cube, from its drag of ½ ρ v²."""
    force = sim.link("it::it").wrenches()["fluid_drag"].force[0]
    return np.sign(force) * np.sqrt(2 * abs(force) / 1025) + sim.model("it").state("world").velocity[0]


def test_a_topic_steers_one_current_and_snapshots_keep_that(tmp_path):
    sim = in_currents()
    sim.advance(0.1)
    before = sim.snapshot()
    assert flow_past(sim) == pytest.approx(1.5)
    send(sim, "/flow", x=-2.0)
    assert flow_past(sim) == pytest.approx(-1.5)
    copy = sim.copy()
    for each in (sim, copy):
        each.advance(0.1)
        assert flow_past(each) == pytest.approx(-1.5)
    sim.restore(before)
    assert flow_past(sim) == pytest.approx(1.5)
    with pytest.raises(InputError):
        send(sim, "/flow", x=np.inf)
