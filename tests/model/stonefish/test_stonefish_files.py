import numpy as np
import pytest

from onorbit.base.errors import InputError
from onorbit.model.actuators import BessaRotor, FluidThrust, LagRotor, PiRotor, QuadraticThrust, TableThrust
from onorbit.model.sdf import elements as xml
from onorbit.ros.table import topic_table
from tests.scenes import LOW_ORBIT, notes_text, simulate
from tests.stonefish_samples import MATERIALS, OCEAN, frame, joint, read, robot, scenario, solid, write


def test_includes_arguments_parameters_and_arithmetic(tmp_path):
    inner = frame("world_transform", "$(arg at)") + '<mass value="${2 * $(param /cargo/mass) + sqrt($(arg n))}"/>'
    write(tmp_path, solid(name="$(arg name)", inner=inner), name="kit/parts/crate.scn")
    passed = '<arg name="name" value="crate${$(arg n) / 2}"/><arg name="at" value="$(arg place)"/>'
    write(tmp_path, f'<include file="parts/crate.scn">{passed}</include>', name="kit/outer.scn")
    include = '<include file="$(find kit)/outer.scn"><arg name="n" value="4"/></include>'
    args = {"place": [1, 2, 3], "cargo": {"mass": 5}, "spare": 1}
    world, notes = read(tmp_path, include, include, args=args, packages={"kit": tmp_path / "kit"})
    assert [model.name for model in world.models] == ["crate2", "crate21"]
    assert (world.models[0].pose.position, world.models[0].links[0].inertial.mass) == ((1, 2, 3), 12)
    assert "no $(arg) or $(param) named spare" in notes


@pytest.mark.parametrize(
    ("part", "message"),
    [
        ('<include file="scene.scn"/>', "cycle: scene.scn -> scene.scn"),
        ('<include file="gone.scn"/>', "cannot find 'gone.scn'"),
        (solid(name="$(arg who)"), r"\$\(arg who\) has no value"),
        (solid(name="$(env HOME)"), "cannot fill in"),
        (solid(name="${1 + }"), "ends too soon"),
        (solid(name="${open(1)}"), "'open' is not known"),
        ('<robot name="r"/>', "has no <base_link>"),
        (robot(solid("link", "loose")), "no chain of joints"),
        (robot(joint("j", "base", "hand")), "'hand', which is no link"),
        (robot('<actuator name="s" type="servo"><joint name="j"/></actuator>'), "'j', which is no joint"),
        ('<contact name="c"><first_body name="a"/><second_body name="b"/></contact>', "there is no body 'a'"),
    ],
)
def test_faults_name_their_file_and_line(tmp_path, part, message):
    with pytest.raises(InputError, match=rf"scene.scn:\d+.*{message}"):
        read(tmp_path, part)


@pytest.mark.parametrize(("copies", "value", "message"), [(2, "x", "more includes"), (1, "$(arg a)$(arg a)", "grows")])
def test_includes_cannot_multiply_without_end(tmp_path, copies, value, message):
    for level in range(30):
        include = f'<include file="{level + 1}.scn"><arg name="a" value="{value}"/></include>'
        write(tmp_path, include * copies, name=f"{level}.scn")
    write(tmp_path, name="30.scn")
    with pytest.raises(InputError, match=message):
        read(tmp_path, '<include file="0.scn"><arg name="a" value="x"/></include>')


@pytest.mark.parametrize(
    ("environment", "name", "density", "current"),
    [
        ('<ocean enabled="true" waves="0"/>', "water", 1000, (0, 0, 0)),
        ('<ocean><current type="uniform"><velocity xyz="1 2 0"/></current></ocean>', "water", 1000, (1, 2, 0)),
        ('<atmosphere><wind type="uniform"><velocity xyz="3 0 0"/></wind></atmosphere>', "air", 1.204, (3, 0, 0)),
        ('<ocean enabled="false"/>', "vacuum", 0, (0, 0, 0)),
    ],
)
def test_the_world_names_its_medium(tmp_path, environment, name, density, current):
    medium = read(tmp_path, f"<environment>{environment}</environment>")[0].medium
    assert (medium.name, medium.density, medium.current, medium.up) == (name, density, current, (0, 0, -1))


def test_an_ocean_does_not_go_into_orbit_but_its_robot_does():
    file = scenario(OCEAN, MATERIALS, solid("static", "floor", "plane", ""), robot())
    with pytest.raises(InputError, match="the world has an ocean"):
        simulate(world=file, orbit=LOW_ORBIT)
    assert "the world's gravity" in notes_text(simulate(world=file, orbit=LOW_ORBIT, environment={"medium": "vacuum"}))
    assert list(simulate(file, orbit=LOW_ORBIT).links) == ["craft::base"]
    with pytest.raises(InputError, match="holds a world"):
        simulate(scenario(MATERIALS, robot(), robot(name="other")))


def test_what_is_not_modelled_or_not_known_is_listed(tmp_path):
    parts = (
        '<sensor name="sonar" type="fls"><specs beams="9"/></sensor><comm name="modem" type="acoustic_modem"/>',
        '<actuator name="fin" type="rudder"/>',
        solid("link", "l", inner='<mas value="1"/>' + frame("origin", "0 0 1 0"), material="Stel"),
        joint("j", "base", "l", "fixed"),
    )
    _, notes = read(tmp_path, '<environment><ocean><waves height="1"/></ocean></environment>', robot(*parts))
    for kind, word in (
        *(("ignored", word) for word in ("sonar", "acoustic", "rudder", "waves")),
        ("warning", "<mas>"),
        ("repaired", "was read as '0 0 1'"),
        ("repaired", "'Stel' is not defined"),
    ):
        assert any(line.startswith(kind) and word in line for line in notes.splitlines()), word


def test_joints_place_their_children_in_any_order():
    turned = frame("origin", "1 0 0", f"0 0 {np.pi / 2}") + '<axis xyz="2 0 0"/><limits min="1" max="-1"/>'
    sliding = frame("origin", "2 0 0") + '<axis xyz="1 0 0"/><limits min="0" max="0.5"/><damping value="3"/>'
    parts = joint("b", "l1", "l2", "prismatic", sliding), joint("a", "base", "l1", inner=turned)
    links = solid("link", "l2"), solid("link", "l1"), frame("world_transform", "0 0 5")
    sim = simulate(world=scenario(MATERIALS, robot(*parts, *links, keys='fixed="true"')), environment={"medium": "air"})
    assert sim.link("bot::l2").state("world").position == pytest.approx([1, 2, 5])
    assert sim.joint("bot::a").axis == pytest.approx([0, 1, 0])
    slide, turn = (one.axes[0] for one in sim.model("bot").description.joints[:2])
    assert (slide.upper, slide.damping, turn.upper) == (0.5, 3, np.inf)
    sim.advance(0.2)
    assert sim.link("bot::base").state("world").position == pytest.approx([0, 0, 5])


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


def test_repeated_topic_tags_are_merged_with_a_warning(tmp_path):
    tags = '<ros_publisher servos="/a"/>\n<ros_publisher thrusters="/b"/><ros_subscriber servos="/c" thrusters="/d"/>'
    world, notes = read(tmp_path, robot(tags))
    published, subscribed = world.models[0].actuators.published, world.models[0].actuators.subscribed
    assert (published.servos, published.thrusters, subscribed.servos, subscribed.thrusters) == ("/a", "/b", "/c", "/d")
    assert notes.count("must be attributes of the same tag") == 1


def test_sensors_become_sdf_ones():
    def sensor(kind, inner="", host='<link name="base"/>'):
        return f'<sensor name="{kind}" type="{kind}" rate="10">{host}{inner}<ros_publisher topic="/{kind}"/></sensor>'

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
    imu, depth, fan, encoder, wrench, *_ = sim.model("bot").description.sensors
    assert xml.number(imu.settings, "imu/angular_velocity/y/noise/stddev", 0) == 0.2
    assert xml.number(imu.settings, "imu/linear_acceleration/z/noise/stddev", 0) == 0.5
    assert pytest.approx(np.array([[0, 0, 1], [0, -1, 0]])) == depth.pose.rotation[:, [0, 2]].T
    assert xml.number(fan.settings, "lidar/scan/horizontal/samples", 0) == 5
    assert [(one.kind, one.joint, one.link) for one in (encoder, wrench)] == [
        ("encoder", "j", "l"),
        ("force_torque", "j", "l"),
    ]
    assert [note.text for note in sim.notes if note.kind == "ignored" and "gravity" not in note.text] == [
        "not modelled: restitution"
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
    model = sim.model("bot").description
    assert [one.name for one in (*model.sensors, *model.actuators.servos)] == ["imu", "imu1", "servo", "servo1"]
    assert model.actuators.subscribed.thrusters == "bot/command"
    assert sim.link("bot::fin").mass == pytest.approx(0.1)
    assert "a ball of one litre" in notes_text(sim)


def test_a_missing_mesh_is_reported_in_the_data_folder(tmp_path):
    (tmp_path / "data" / "rov").mkdir(parents=True)
    hull = '<physical><mesh filename="rov/hull.obj"/></physical><material name="Water"/>'
    with pytest.raises(InputError, match=r"looked for \S*data.rov.hull\.obj"):
        read(tmp_path, f'<dynamic name="rov" type="model">{hull}{frame("world_transform")}</dynamic>')
