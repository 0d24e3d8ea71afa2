"""Thrusters, servos, sensors and their topics."""

import numpy as np
import pytest

from onorbit.model.actuators import BessaRotor, FluidThrust, LagRotor, PiRotor, QuadraticThrust, TableThrust
from onorbit.model.sdf import elements as xml
from onorbit.ros.table import topic_table
from tests.scenes import notes_text, simulate
from tests.stonefish_samples import MATERIALS, OCEAN, frame, joint, read, robot, scenario, sensor, solid, write


def thruster(inner, kind="thruster"):
    blades = '<propeller diameter="0.2" right="false"/>'
    return f'<actuator name="t" type="{kind}"><link name="base"/>{frame("origin", "0 1 0")}{blades}{inner}</actuator>'


def modern(rotor, thrust):
    specs = '<specs max_setpoint="50" normalized_setpoint="true"/>'
    return f"{specs}<rotor_dynamics {rotor}</rotor_dynamics><thrust_model {thrust}</thrust_model>"


def values(**given):
    return "".join(f'<{tag} value="{value}"/>' for tag, value in given.items())


@pytest.mark.parametrize(
    ("inner", "rotor", "thrust", "max_input"),
    [
        (
            '<specs thrust_coeff="0.4" thrust_coeff_backward="0.3" torque_coeff="0.05" max_rpm="600"/>',
            *(PiRotor(), FluidThrust(0.4, 0.3, 0.05), 20 * np.pi),
        ),
        (
            modern('type="first_order">' + values(time_constant=0.2), 'type="quadratic">' + values(thrust_coeff=2)),
            *(LagRotor(0.2), QuadraticThrust(2, 2), 50),
        ),
        (
            modern(
                'type="bessa">' + values(jmsp=1, kv1=2, kv2=3, kt=4, rm=5),
                'type="deadband"><thrust_coeff forward="2" reverse="1"/><deadband lower="-3" upper="4"/>',
            ),
            *(BessaRotor(1, 2, 3, 4, 5), QuadraticThrust(2, 1, -3, 4), 50),
        ),
        (
            modern(
                'type="mechanical_pi">' + values(rotor_inertia=0.1, kp=1, ki=2, ilimit=3),
                'type="linear_interpolation">' + values(input="-1 0 1 2", output="-2 0 3 4"),
            ),
            *(PiRotor(0.1, 1, 2, 3), TableThrust((-1, 0, 1, 2), (-2, 0, 3, 4)), 50),
        ),
    ],
)
def test_both_thruster_syntaxes(tmp_path, inner, rotor, thrust, max_input):
    world, notes = read(tmp_path, robot(thruster(inner + '<watchdog timeout="2"/>')))
    (found,) = world.models[0].actuators.thrusters
    assert (found.rotor, found.thrust, found.max_input) == (rotor, thrust, pytest.approx(max_input))
    assert (found.pose.position, found.right_handed, found.normalized, found.watchdog) == ((0, 1, 0), False, True, 2)
    assert "warning" not in notes


def test_what_a_thruster_may_leave_unsaid(tmp_path):
    models = '<rotor_dynamics type="zero_order"/>'
    models += '<thrust_model type="quadratic"><thrust_coeff forward="2"/></thrust_model>'
    older = thruster('<specs lower_limit="-3" upper_limit="4"/>', "simple_thruster")
    world, _ = read(tmp_path, robot(thruster('<specs max_setpoint="50"/>' + models), older))
    bare, simple = world.models[0].actuators.thrusters
    assert (bare.normalized, bare.thrust) == (False, QuadraticThrust(2, 2))
    assert simple.thrust == TableThrust((-3, 4), (-3, 4))


def test_repeated_topic_tags_are_merged_with_a_warning(tmp_path):
    tags = '<ros_publisher servos="/a"/>\n<ros_publisher thrusters="/b"/><ros_subscriber servos="/c" thrusters="/d"/>'
    world, notes = read(tmp_path, robot(tags))
    published, subscribed = world.models[0].actuators.published, world.models[0].actuators.subscribed
    assert (published.servos, published.thrusters, subscribed.servos, subscribed.thrusters) == ("/a", "/b", "/c", "/d")
    assert notes.count("must be attributes of the same tag") == 1


def test_sensors_become_sdf_ones():
    lens = 'resolution_x="8" resolution_y="6" horizontal_fov="90"'
    parts = (
        sensor("imu", '<noise angular_velocity="0.1 0.2 0.3" linear_acceleration="0.5"/>'),
        sensor("depthcamera", f'<specs {lens} depth_min="0.1" depth_max="9"/>'),
        sensor("multibeam", '<specs fov="90" steps="4"/>'),
        *(sensor(kind, host='<joint name="j"/>') for kind in ("encoder", "forcetorque")),
        sensor("camera", f"<specs {lens}/>"),
        sensor("gps", '<noise ned_position="0.5"/>'),
    )
    sim = simulate(world=scenario(MATERIALS, robot(solid("link", "l"), joint("j", "base", "l"), *parts)))
    topics = {"/camera/image_color", "/camera/camera_info", "/depthcamera/image_depth", "/depthcamera/camera_info"}
    assert topics <= topic_table(sim).keys()
    imu, depth, fan, encoder, wrench, *_ = sim.model("bot")._description.sensors
    assert xml.number(imu.settings, "imu/angular_velocity/y/noise/stddev", 0) == 0.2
    assert xml.number(imu.settings, "imu/linear_acceleration/z/noise/stddev", 0) == 0.5
    assert pytest.approx(np.array([[0, 0, 1], [0, -1, 0]])) == depth.pose.rotation[:, [0, 2]].T
    assert xml.number(fan.settings, "lidar/scan/horizontal/samples", 0) == 5
    assert [(one.kind, one.joint, one.link) for one in (encoder, wrench)] == [
        ("encoder", "j", "l"),
        ("force_torque", "j", "l"),
    ]
    assert [note.text for note in sim.notes if note.kind == "ignored" and "gravity" not in note.text] == [
        "the contact restitution in the file counts only for `links` with `contact: {from_file: true}`"
    ]


def test_habits_of_real_files(tmp_path):
    def servo(joint_name):
        gains = '<controller position_gain="1" velocity_gain="0" max_torque="1"/>'
        return f'<actuator name="servo" type="servo"><joint name="{joint_name}"/>{gains}</actuator>'

    imu = '<sensor name="imu" type="imu" rate="500"><link name="base"/><ros_publisher topic="bot/imu"/></sensor>'
    fin = solid("link", "fin", "model", "", '<physical><mesh filename="gone.obj"/></physical>')
    links = solid("link", "l", inner='<hydrodynamics viscous_drag="0.2 0.2 0.2"/>'), fin
    joints = joint("a", "base", "l"), joint("b", "l", "fin"), servo("a"), servo("b")
    fan = thruster('<specs thrust_coeff="100" torque_coeff="0.01" max_rpm="3000"/>', "propeller")
    topics = '<ros_subscriber propellers="bot/command"/><ros_base_link_transforms publish="$(arg unused)"/>'
    (tmp_path / "bare.scn").write_text(robot(*links, *joints, imu, imu.replace("bot/", "other/"), fan, topics))
    include = '<include file="$(param robot_file)"><arg name="unused" value="$(param absent)"/></include>'
    world = {"file": str(write(tmp_path, OCEAN, MATERIALS, include)), "args": {"robot_file": "bare.scn"}}
    sim = simulate(world=world, allow_missing_meshes=True)
    sim.advance(0.5)
    model = sim.model("bot")._description
    assert [one.name for one in (*model.sensors, *model.actuators.servos)] == ["imu", "imu1", "servo", "servo1"]
    assert model.actuators.subscribed.thrusters == "bot/command"
    assert sim.link("bot::fin").mass == pytest.approx(0.1)
    assert "a ball of one litre" in notes_text(sim)
