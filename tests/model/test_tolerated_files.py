"""Files that their own tools accept are read as those read them, with a warning where that is a guess."""

import pytest
from scenes import joint, link, load_quietly, notes_text, robot, sdf_joint, sdf_link, sdf_model, simulate
from urdf_samples import read, write

import onorbit

ZEROS = '<limit lower="0" upper="0" effort="0" velocity="0"/>'
IMU = '<gazebo reference="tip"><sensor name="imu" type="imu"/></gazebo>'


def arm(inner="", rest="", **keys):
    return robot(link("base"), link("tip"), joint("j", "base", "tip", "revolute", inner=inner, **keys), rest)


def warnings_in(folder, text):
    return [note.text for note in read(write(folder / "m.xml", text))[1] if note.is_warning]


@pytest.mark.parametrize(
    "keys", [{"servos": {"*": {}}}, {"brakes": "*"}, {"drives": {"craft::*": {}}}, {"joint_positions": {"*": 0}}]
)
def test_all_joints_may_be_none(keys):
    assert simulate({"xml": robot(link("bus", 100)), **keys}).model("craft").mass == 100


def test_another_glob_that_fits_nothing_is_a_slip():
    with pytest.raises(onorbit.InputError, match="no joint 'arm_"):
        simulate({"xml": robot(link("bus")), "servos": {"arm_*": {}}})


def test_reversed_limits_are_swapped(tmp_path):
    model, [note] = read(write(tmp_path / "m.urdf", arm('<limit lower="1" upper="-2" effort="1" velocity="1"/>')))
    assert (model.joints[0].axes[0].lower, model.joints[0].axes[0].upper) == (-2, 1)
    assert note.is_warning


@pytest.mark.parametrize(
    ("rest", "is_held"),
    [
        ("", False),
        ('<gazebo reference="tip"><material>Gazebo/Red</material></gazebo>', False),
        (IMU, True),
        (IMU + '<transmission><joint name="j"/></transmission>', False),
        (IMU + '<gazebo><plugin name="p" filename="p.so"><jointName>j</jointName></plugin></gazebo>', False),
        (IMU + '<gazebo><plugin name="p" filename="ft_sensor.so"><jointName>j</jointName></plugin></gazebo>', True),
        ('<gazebo><plugin name="p" filename="uuv_imu.so"><link_name>tip</link_name></plugin></gazebo>', True),
    ],
)
def test_a_limit_of_zeros_locks_only_an_undriven_mount_of_a_sensor(rest, is_held):
    sim = simulate(arm(ZEROS, rest))
    sim.device("craft_tip_link").set_wrench(torque=[0, 0, 0.1])
    sim.advance(1)
    assert sim.joint("craft::j").position == pytest.approx(0 if is_held else 0.5, abs=1e-4)


def test_an_arm_from_cad_with_a_sensor_on_its_wrist_has_no_joint_held(tmp_path):
    wrist = link("hand") + joint("wrist", "tip", "hand", "revolute", inner=ZEROS) + IMU.replace("tip", "hand")
    model, notes = read(write(tmp_path / "m.urdf", arm(ZEROS, wrist)))
    assert [one.axes[0].upper for one in model.joints] == [float("inf")] * 2
    assert ["Gazebo holds it" in note.text for note in notes if note.is_warning] == [True] * 2


@pytest.mark.parametrize(
    ("in_link", "in_surface", "warns"),
    [
        ("<enable_wind>true</enable_wind>", "", True),
        ("<enable_wind>false</enable_wind>", "", False),
        ("", "<friction><ode><slip1>0.1</slip1></ode></friction>", True),
        ("", "<friction><ode><slip1>0</slip1></ode></friction>", False),
        ("", "<friction><bullet><rolling_friction>0.1</rolling_friction></bullet></friction>", True),
        ("", "<friction><torsional><patch_radius>0.1</patch_radius></torsional></friction>", True),
        ("", "<friction><torsional><coefficient>1</coefficient><ode/></torsional></friction>", False),
        ("", "<soft_contact><dart><stiffness>100</stiffness></dart></soft_contact>", True),
    ],
)
def test_sdf_elements_warn_if_they_would_act_on_a_body(in_link, in_surface, warns, tmp_path):
    ball = "<geometry><sphere><radius>1</radius></sphere></geometry>"
    solid = f"<collision name='c'>{ball}<surface>{in_surface}</surface></collision>"
    assert len(warnings_in(tmp_path, sdf_model(sdf_link("a", inner=in_link + solid)))) == warns


def test_a_gearbox_with_no_reference_body_turns_on_what_carries_both_gears():
    hinges = [sdf_joint(name, "case", name.upper()) for name in "ab"]
    axis = "<axis2><xyz>0 0 1</xyz></axis2><gearbox_ratio>3</gearbox_ratio>"
    gearbox = sdf_joint("gears", "A", "B", "gearbox", inner=axis)
    sim = simulate(sdf_model(*map(sdf_link, ("case", "A", "B")), *hinges, gearbox))
    sim.joint("craft::a").set_effort(1)
    sim.advance(1)
    assert sim.joint("craft::b").position == pytest.approx(-3 * sim.joint("craft::a").position, rel=1e-4)
    assert "names no reference body" in notes_text(sim)


@pytest.mark.parametrize(("angles", "warns"), [("0 0 90", True), ("-10 0 0", True), ("0 6.2832 -7.854", False)])
def test_angles_that_are_plainly_degrees_warn(angles, warns, tmp_path):
    limit = '<limit lower="-1" upper="1" effort="1" velocity="1"/>'
    urdf, sdf = (
        arm(limit, rpy=list(map(float, angles.split()))),
        sdf_model(f"<link name='a'><pose>90 0 0 {angles}</pose></link>"),
    )
    for text in (urdf, sdf):
        assert ["degrees" in each for each in warnings_in(tmp_path, text)] == [True] * warns
    assert warnings_in(tmp_path, sdf.replace("<pose>", '<pose degrees="true">')) == []


@pytest.mark.parametrize(
    ("inner", "rest", "warns"),
    [
        ('<safety_controller soft_lower_limit="-0.5" soft_upper_limit="1" k_velocity="1"/>', "", True),
        ('<safety_controller soft_lower_limit="-1" soft_upper_limit="1" k_velocity="1"/>', "", False),
        ('<dynamics spring_stiffness="5"/>', "", True),
        ('<dynamics spring_stiffness="0"/>', "", False),
        ("", '<drake:ball_constraint><drake:ball_constraint_body_A name="tip"/></drake:ball_constraint>', True),
        ("", '<mujoco><equality><weld body1="tip"/></equality></mujoco>', True),
        ("", '<mujoco><compiler meshdir="meshes" balanceinertia="true"/></mujoco>', False),
    ],
)
def test_urdf_extensions_warn_if_they_would_act_on_a_body(inner, rest, warns, tmp_path):
    limit = '<limit lower="-1" upper="1" effort="1" velocity="1"/>'
    assert len(warnings_in(tmp_path, arm(limit + inner, rest))) == warns


def test_a_bare_name_includes_a_model_of_the_search_path(tmp_path):
    write(tmp_path / "src/pack/models/probe/model.config", "<model><sdf version='1.7'>model.sdf</sdf></model>")
    write(tmp_path / "src/pack/models/probe/model.sdf", sdf_model(sdf_link("hull", mass=7)))
    outer = write(tmp_path / "outer.sdf", sdf_model("<include><uri>probe</uri></include>"))
    assert read(outer, search_paths=[tmp_path / "src"])[0].links[0].inertial.mass == 7


@pytest.mark.parametrize("by_launch_file", [True, False])
def test_the_last_of_a_repeated_rosparam_key_holds(by_launch_file, tmp_path):
    write(tmp_path / "r.urdf", robot(link("base"), link("tip"), joint("j", "base", "tip")))
    gains = "  pid: {p: 1, d: 1}\n  pid: {p: 5}\n"
    write(tmp_path / "c.yaml", f"c:\n  type: effort_controllers/JointPositionController\n  joint: j\n{gains}")
    launch = """<launch><param name="robot_description" textfile="$(dirname)/r.urdf"/>
    <rosparam file="$(dirname)/c.yaml"/>
    <node name="s" pkg="gazebo_ros" type="spawn_model" args="-urdf -param robot_description -model r"/>
    <node name="c" pkg="controller_manager" type="spawner" args="c"/></launch>"""
    scenario = "models: [{name: r, file: r.urdf, servos: c.yaml}]"
    sim = load_quietly(write(tmp_path / "a.launch", launch) if by_launch_file else write(tmp_path / "s.yaml", scenario))
    sim.joint("r::j").set_position(0.1)
    assert sim.joint("r::j").effort == pytest.approx(0.5)
    assert "c.yaml:5: the key 'pid' was already given" in notes_text(sim)


def test_a_launch_file_may_allow_missing_meshes(tmp_path):
    solid = "<collision name='c'><geometry><mesh><uri>absent.stl</uri></mesh></geometry></collision>"
    model = f"<model name='m'>{sdf_link('l', inner=solid)}</model>"
    write(tmp_path / "w.world", f"<sdf version='1.6'><world name='w'>{model}</world></sdf>")
    node = '<node name="g" pkg="gazebo_ros" type="gzserver" args="$(dirname)/w.world"/>'
    launch = write(tmp_path / "a.launch", f"<launch>{node}</launch>")
    assert "absent.stl" in notes_text(load_quietly(launch, {"allow_missing_meshes": True}))
    with pytest.raises(onorbit.InputError, match="allow_missing_meshes"):
        load_quietly(launch)
