"""What an MJCF file's actuators, equalities, sensors, geoms and includes become."""

import mujoco
import numpy as np
import pytest
import trimesh
from scenes import load_quietly, notes_text, simulate, write_scenario
from scipy.spatial.transform import Rotation
from urdf_samples import read, write

import onorbit

BUS = '<freejoint/><geom type="box" size="0.5 0.4 0.3" mass="100"/>'


def mjcf(bodies, rest="", solid=False):
    """`rest` is on line 3."""
    default = "" if solid else '<default><geom contype="0" conaffinity="0"/></default>'
    return f'<mujoco model="m"><compiler angle="radian"/>{default}\n<worldbody>{bodies}</worldbody>\n{rest}</mujoco>'


def rod(name, joint="", inside="", pos="0.5 0 0", end="1 0 0"):
    geom = f'<geom type="capsule" fromto="0 0 0 {end}" size="0.05" mass="10"/>'
    return f'<body name="{name}" pos="{pos}"><joint name="{name}_hinge" axis="0 0 1" {joint}/>{geom}{inside}</body>'


def bus(inside="", name="bus", pos="0 0 0"):
    return f'<body name="{name}" pos="{pos}">{BUS}{inside}</body>'


def ball(name, x, attributes="", joint="<freejoint/>"):
    return f'<body name="{name}" pos="{x} 0 0">{joint}<geom size="0.1" mass="1" {attributes}/></body>'


def in_mujoco(text, seconds, ctrl=None):
    """With no gravity, and its equalities made as hard as they can be."""
    model = mujoco.MjModel.from_xml_string(text)
    model.opt.gravity, model.opt.timestep, model.opt.integrator = 0, 1e-4, mujoco.mjtIntegrator.mjINT_RK4
    model.eq_solref[:, 0], model.eq_solimp[:, :2] = 1e-3, 0.9999
    data = mujoco.MjData(model)
    data.ctrl = data.ctrl if ctrl is None else ctrl
    mujoco.mj_step(model, data, round(seconds / 1e-4))
    mujoco.mj_forward(model, data)
    return data


def assert_same_places(sim, data, tolerance):
    for body in range(1, data.model.nbody):
        ours = sim.link(f"craft::{data.model.body(body).name}").state("world")
        np.testing.assert_allclose(ours.position, data.xpos[body], rtol=0, atol=tolerance)
        np.testing.assert_allclose(
            Rotation.from_quat(ours.orientation).as_matrix().ravel(), data.xmat[body], atol=tolerance
        )


def warnings_of(sim):
    return [note for note in sim.notes if note.is_warning]


def test_a_craft_has_its_mass_and_no_warning():
    sim = simulate(mjcf(bus(rod("boom")), solid=True))
    assert sim.model("craft").mass == pytest.approx(110, abs=1e-9)
    assert warnings_of(sim) == []


@pytest.mark.parametrize(
    ("actuators", "ctrl", "command"),
    [
        ('<motor joint="boom_hinge" gear="3" ctrlrange="-1 1"/>', [5], ("effort", 15)),
        ('<motor joint="boom_hinge" gear="-2" forcerange="-1 1"/>', [5], ("effort", -10)),
        ('<motor joint="boom_hinge" gear="2" damping="1" armature="0.5"/>', [1], ("effort", 2)),
        ('<position joint="boom_hinge" kp="30" kv="4" gear="2"/>', [1], ("position", 0.5)),
        ('<position joint="boom_hinge" kp="30" dampratio="0.5" forcerange="-2 2"/>', None, None),
        ('<velocity joint="boom_hinge" kv="7" gear="0.5"/>', [0.2], ("velocity", 0.4)),
        ('<position joint="boom_hinge" kp="9"/><velocity joint="boom_hinge" kv="2"/>', None, None),
        ('<general joint="boom_hinge" biastype="affine" biasprm="2 -10 -1"/>', None, None),
    ],
)
def test_an_actuator_moves_its_joint_as_in_mujoco(actuators, ctrl, command):
    text = mjcf(bus(rod("boom", 'ref="0.3"')), f"<actuator>{actuators}</actuator>")
    sim = simulate(text)
    if command:
        getattr(sim.joint("craft::boom_hinge"), f"set_{command[0]}")(command[1])
    sim.advance(1)
    assert abs(sim.joint("craft::boom_hinge").position - 0.3) > 0.01
    assert_same_places(sim, in_mujoco(text, 1, ctrl), 1e-6)


def test_a_servo_holds_the_start_that_the_scenario_gives_and_a_drive_keeps_the_armature():
    text = mjcf(rod("boom", 'armature="5"'), '<actuator><position joint="boom_hinge" kp="30"/></actuator>')
    keys = {"joint_positions": {"boom_hinge": 1}, "drives": {"*": {"brake_torque": 9}}}
    sim = simulate({"xml": text, **keys})
    sim.advance(1)
    hinge = sim.joint("craft::boom_hinge")
    assert hinge.position == pytest.approx(1, abs=1e-12)
    hinge.set_effort(1)
    sim.advance(1)
    assert hinge.velocity == pytest.approx(1 / in_mujoco(text, 0).M[0])


def test_a_tendon_drives_the_fingers_that_an_equality_couples():
    fingers = rod("left", 'ref="0.1" armature="0.2"') + rod("right", 'ref="-0.2"', pos="-0.5 0 0")
    rest = """<tendon><fixed name="t">
    <joint joint="left_hinge" coef="0.5"/><joint joint="right_hinge" coef="-0.25"/></fixed>
    </tendon><equality><joint joint1="left_hinge" joint2="right_hinge" polycoef="0 -2 0 0 0"/></equality>
    <actuator><general tendon="t" biastype="affine" biasprm="9 -40 -5"/></actuator>"""
    sim = simulate(text := mjcf(bus(fingers), rest))
    sim.advance(1)
    assert warnings_of(sim) == []
    assert_same_places(sim, in_mujoco(text, 1), 1e-5)


def test_a_followers_range_stops_its_leader():
    rest = '<equality><joint joint1="a_hinge" joint2="b_hinge" polycoef="0 2 0 0 0"/></equality>'
    sim = simulate(mjcf(rod("a", 'range="-1 0.4"') + rod("b"), rest))
    sim.joint("craft::b_hinge").set_effort(20)
    sim.advance(2)
    assert sim.joint("craft::a_hinge").position == pytest.approx(0.4, abs=1e-3)


@pytest.mark.parametrize(
    ("ref", "equality"),
    [
        (0, '<connect body1="coupler" body2="rocker" anchor="1 0 0"/>'),
        (0.4, '<connect site1="tip" site2="top"/>'),
        (0, '<weld body1="rocker" body2="coupler" anchor="1 0 0" torquescale="0"/>'),
    ],
)
def test_a_loop_moves_as_in_mujoco(ref, equality):
    coupler = rod("coupler", inside='<site name="tip" pos="1 0 0"/>', pos="0 1 0")
    crank = rod("crank", f'ref="{ref}" stiffness="30" springref="0.7"', coupler, "0 0 0", "0 1 0")
    rocker = rod("rocker", inside='<site name="top" pos="-0.3 1 0"/>', pos="1.3 0 0", end="-0.3 1 0")
    sim = simulate(text := mjcf(bus(crank + rocker), f"<equality>{equality}</equality>"))
    sim.advance(1)
    assert abs(sim.joint("craft::rocker_hinge").position) > 0.1
    assert ["counts from its ref" in note.text for note in warnings_of(sim)] == [True] * bool(ref)
    assert_same_places(sim, in_mujoco(text, 1), 1e-4)


def test_thrusters_and_a_weld_move_two_craft_as_in_mujoco():
    bodies = bus('<site name="jet" pos="0 0.3 0.1" euler="0.3 0.2 1"/>') + bus(name="cargo", pos="2 1 0")
    rest = """<equality><weld body1="cargo" body2="bus"/></equality>
    <actuator><motor name="jet" site="jet" gear="0 3 -4 0 0 0" ctrlrange="-2 6"/></actuator>"""
    sim = simulate(text := mjcf(bodies, rest))
    thrusters = sim.device("craft::thrusters")
    assert (thrusters.names, warnings_of(sim)) == (("jet", "jet_reverse"), [])
    thrusters.commands["setpoints"].set([0, 0.5])
    sim.advance(1)
    assert_same_places(sim, in_mujoco(text, 1, [-1]), 1e-5)


def test_sensors_read_as_mujocos():
    site = '<site name="wrist" pos="0 0.1 0" euler="1 2 3"/>'
    tool = f'<body name="tool" pos="1 0 0"><geom size="0.1" pos="0.2 0 0.1"/>{site}</body>'
    sensors = "".join(f'<{kind} name="{kind}" site="wrist"/>' for kind in ("gyro", "accelerometer", "force", "torque"))
    rest = f'<sensor>{sensors}<jointpos name="angle" joint="boom_hinge"/></sensor>'
    sim = simulate(text := mjcf(bus(rod("boom", 'stiffness="20" springref="1" ref="0.2"', tool)), rest))
    sim.advance(0.5)
    data, imu = in_mujoco(text, 0.5), sim.device("craft_wrist_sensor").read()
    wrench, encoder = sim.device("craft_wrist_force_torque_sensor").read(), sim.device("craft_boom_hinge_sensor").read()
    ours = [*imu.angular_velocity, *imu.linear_acceleration, *wrench.force, *wrench.torque, encoder.position]
    np.testing.assert_allclose(ours, data.sensordata, rtol=0, atol=1e-7)
    assert warnings_of(sim) == []


def test_a_camera_sees_a_ball_where_mujoco_projects_it():
    camera = '<camera name="eye" pos="0.6 0 0" xyaxes="0 -1 0 0.1 0 1" fovy="50" resolution="80 60"/>'
    target = '<body name="ball" pos="4 0.9 0.3"><freejoint/><geom size="0.2"/><site name="ball"/></body>'
    text = mjcf(bus(camera) + target, '<sensor><camprojection site="ball" camera="eye"/></sensor>')
    sim = simulate({"xml": text, "sensors": {"eye": {"type": "depth_camera"}}})
    rows, columns = np.nonzero(np.isfinite(sim.device("craft_eye_sensor").read().pixels.squeeze()))
    assert [columns.mean() + 0.5, rows.mean() + 0.5] == pytest.approx(in_mujoco(text, 0).sensordata, abs=0.3)


@pytest.mark.parametrize("as_world", [False, True])
@pytest.mark.parametrize(
    ("attributes", "rest", "touch"),
    [
        ("", "", True),
        ('contype="2" conaffinity="2"', "", False),
        ("", '<contact><exclude body1="b" body2="a"/></contact>', False),
        ('name="g" contype="0" conaffinity="0"', '<contact><pair geom1="g" geom2="h"/></contact>', True),
        ("", '<option><flag contact="disable"/></option>', False),
    ],
)
def test_bodies_touch_only_where_mujoco_lets_them(attributes, rest, touch, as_world):
    text = mjcf(ball("a", 0, attributes) + ball("b", 0.3, 'name="h"'), rest, solid=True)
    sim = simulate(world=text) if as_world else simulate(text)
    first, second = ("a", "b") if as_world else ("craft", "craft")
    sim.device(f"{first}_a_link").set_wrench([2, 0, 0])
    sim.advance(0.6)
    assert (sim.link(f"{second}::b").state("world").velocity[0] > 0.1) == touch


def test_a_body_with_two_joints_does_not_touch_its_parent():
    arm = rod("boom", inside='<joint name="lift" axis="0 1 0"/>', pos="0.4 0 0")
    sim = simulate(mjcf(bus(arm) + ball("other", 5), solid=True))
    sim.advance(0.2)
    assert sim.link("craft::boom").state("world").position == pytest.approx([0.4, 0, 0], abs=1e-12)


def test_scenery_is_only_in_the_world():
    text = mjcf('<geom type="plane" size="0 0 1"/>' + bus(pos="0 0 0.5") + ball("marker", 3, joint=""), solid=True)
    alone = simulate({"xml": text, "velocity": [1, 0, 0]})
    assert list(alone.links) == ["craft::bus"]
    assert "left out: world, marker" in warnings_of(alone)[0].text
    sim = simulate(world=text, environment={"uniform_gravity": [0, 0, -9.81]})
    sim.advance(1)
    assert list(sim.models) == ["scenery", "bus", "marker"]
    assert sim.link("bus::bus").state("world").position == pytest.approx([0, 0, 0.3], abs=1e-3)


def test_a_fixed_base_can_be_freed():
    text = mjcf(f'<body name="base"><geom size="0.3" mass="5"/>{rod("boom")}</body>')
    sim = simulate({"xml": text, "root": "free", "velocity": [1, 0, 0]})
    sim.advance(1)
    assert sim.link("craft::base").state("world").position == pytest.approx([1, 0, 0])


@pytest.mark.parametrize(
    ("inside", "rest", "words"),
    [
        ("", '<option gravity="0 0 -1.6"/>', "gravity"),
        ("", '<option density="1000"/>', "fluid"),
        ("", '<keyframe><key qpos="1 0 0 1 0 0 0 0"/></keyframe>', "keyframe"),
        ("", '<tendon><fixed stiffness="3"><joint joint="boom_hinge" coef="1"/></fixed></tendon>', "tendon"),
        ("", '<tendon><fixed range="0 1"><joint joint="boom_hinge" coef="1"/></fixed></tendon>', "tendon"),
        ("", '<equality><weld body1="bus" active="false"/></equality>', "inactive"),
        ("", '<equality><weld body1="bus" relpose="1 0 0 1 0 0 0"/></equality>', "starts 1 m"),
        ("", '<equality><weld body1="bus" solref="0.5 1"/></equality>', "rigid"),
        ("", '<actuator><damper joint="boom_hinge" ctrlrange="0 1"/></actuator>', "left out"),
        ("", '<actuator><intvelocity joint="boom_hinge" actrange="-1 1"/></actuator>', "left out"),
        ("", '<actuator><adhesion body="bus" ctrlrange="0 1"/></actuator>', "left out"),
        ("", '<actuator><position joint="boom_hinge" timeconst="0.1"/></actuator>', "lag"),
        ("", '<actuator><position joint="boom_hinge" ctrlrange="-1 1"/></actuator>', "ctrlrange"),
        ('<site name="s"/>', '<actuator><motor site="s" gear="0 0 0 0 0 1"/></actuator>', "torque"),
        ('<site name="s"/>', '<actuator><motor site="s"/></actuator>', "max_thrust"),
        ('<site name="s"/>', '<sensor><velocimeter site="s"/></sensor>', "velocimeter"),
        ('<body><joint type="ball" stiffness="2"/><geom size="1"/></body>', "", "ball joint"),
        ('<joint type="slide" stiffness="2 1"/>', "", "nonlinear"),
        ('<body gravcomp="1"><geom size="1"/></body>', "", "gravcomp"),
        ('<geom size="1" contype="1" condim="6"/>', "", "rolling"),
        ('<flexcomp name="f" count="2 2 1" dim="2" spacing="1 1 1"/>', "", "deformable"),
    ],
)
def test_what_is_dropped_is_a_warning_at_its_line(inside, rest, words, tmp_path):
    _, notes = read(write(tmp_path / "m.xml", mjcf(bus(rod("boom", inside=inside)), rest)))
    [note] = (note for note in notes if note.is_warning)
    assert words in note.text
    assert note.where.line == (3 if rest else 2)


def test_angles_in_the_wrong_unit_warn():
    assert "degrees" in notes_text(simulate(mjcf(bus('<site euler="0 0 90"/>'))))
    in_degrees = mjcf(bus(rod("boom", 'range="-3.14 3.14"'))).replace("radian", "degree")
    assert "looks like radians" in notes_text(simulate(in_degrees))


def project(folder, geom='<geom type="mesh" mesh="cube"/>'):
    """Includes, an attached model and copies, with a mesh that each finds from its own folder."""
    for place in ("meshes/cube.stl", "pod/cube.stl"):
        write(folder / place, trimesh.creation.box((1, 2, 3)).apply_translation((1, 0, 0)).export(file_type="stl"))
    asset = '<asset><mesh file="cube.stl" scale="0.1 0.1 0.1"/></asset>'
    write(folder / "parts/assets.xml", f'<mujocoinclude><compiler meshdir="meshes"/>\n{asset}</mujocoinclude>')
    write(folder / "parts/hull.xml", '<mujoco><include file="shape.xml"/></mujoco>')
    write(folder / "parts/shape.xml", f"<mujoco>\n\n\n{geom}</mujoco>")
    pod = '<body name="pod">\n<joint type="ball" stiffness="1"/><geom type="mesh" mesh="cube"/></body>'
    write(folder / "pod/pod.xml", f"<mujoco>{asset}<worldbody>{pod}</worldbody></mujoco>")
    copies = '<replicate count="3" euler="0 0 2"><attach model="pod" body="pod" prefix="p"/></replicate>'
    rest = '<include file="parts/assets.xml"/><asset><model name="pod" file="pod/pod.xml"/></asset>'
    return write(folder / "m.xml", mjcf(bus(f'<include file="parts/hull.xml"/>{copies}'), rest, solid=True))


def test_includes_attachments_and_meshes_are_found_as_mujoco_finds_them(tmp_path):
    model, notes = read(path := project(tmp_path))
    theirs = mujoco.MjModel.from_xml_path(str(path))
    assert {link.name: link.inertial.mass for link in model.links} == {
        theirs.body(body).name: theirs.body_mass[body] for body in range(1, 5)
    }
    solid = model.links[0].collisions[1]
    corners = np.array([solid.pose.transform(corner) for corner in solid.shape.vertices])
    np.testing.assert_allclose([corners.min(0), corners.max(0)], [[0.05, -0.1, -0.15], [0.15, 0.1, 0.15]], atol=1e-7)
    [warning] = (note for note in notes if note.is_warning)
    assert (warning.where.file.name, warning.where.line) == ("pod.xml", 2)


def test_an_error_names_the_included_file_and_its_line(tmp_path):
    with pytest.raises(onorbit.InputError, match=r"shape.xml:4: MuJoCo refuses it: .*'sise'"):
        read(project(tmp_path, '<geom sise="1"/>'))


@pytest.mark.parametrize(
    ("attributes", "allowed", "error"),
    [
        ("", True, "gives a body its mass"),
        ('mass="0"', False, "allow_missing_meshes"),
        ('mass="0"', True, None),
        ('density="0" contype="0" conaffinity="0"', False, None),
    ],
)
def test_a_missing_mesh_is_left_out_only_if_it_can_be_spared(attributes, allowed, error, tmp_path):
    path = project(tmp_path, f'<geom type="mesh" mesh="cube" {attributes}/>')
    (tmp_path / "meshes/cube.stl").unlink()
    if error:
        with pytest.raises(onorbit.InputError, match=f"assets.xml:2: .*{error}"):
            read(path, allow_missing_meshes=allowed)
    else:
        model, notes = read(path, allow_missing_meshes=allowed)
        assert model.links[0].inertial.mass == 100
        assert any(note.is_warning and "cube.stl" in note.text for note in notes)


@pytest.mark.parametrize(
    ("bodies", "rest", "error"),
    [
        ("", "", "has no bodies"),
        (bus(), '<include file="m.xml"/>', "included already"),
        (bus(), '<asset><model file="m.xml"/></asset>', "a part of itself"),
        (bus(pos="0 nan 0"), "", "NaN"),
        (bus(pos="0 1e40 0"), "", "beyond the limit"),
        (bus('<replicate count="9999"><replicate count="9999"><site/></replicate></replicate>'), "", "limit of"),
        ('<body name="b"><freejoint/></body>', "", r"m.xml:2: .*mass and inertia"),
    ],
)
def test_bad_files_are_refused(bodies, rest, error, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(onorbit.InputError, match=error):
        read(write(tmp_path / "m.xml", mjcf(bodies, rest)))
    assert [file.name for file in tmp_path.iterdir()] == ["m.xml"]


def test_a_snapshot_goes_on_without_the_file(tmp_path):
    rest = '<actuator><position joint="boom_hinge" kp="30"/></actuator>'
    sim = load_quietly(write_scenario(tmp_path, mjcf(bus(rod("boom", 'ref="1" armature="1"')), rest, solid=True)))
    sim.advance(0.1)
    sim.snapshot().save(tmp_path / "saved")
    (tmp_path / "model0.xml").unlink()
    again = onorbit.load_snapshot(tmp_path / "saved")
    for each in (sim, again):
        each.advance(0.1)
    assert again.joint("craft::boom_hinge").position == sim.joint("craft::boom_hinge").position < 0.99


def test_a_site_with_the_name_of_a_body_keeps_a_frame_of_its_own(tmp_path):
    text = mjcf(bus('<site name="bus"/>' + rod("hand", inside='<site name="hand" pos="1 0 0"/>')))
    model, notes = read(write(tmp_path / "m.xml", text))
    assert {one.name: one.pose.position for one in model.frames} == {"bus": (0, 0, 0), "hand_site": (1, 0, 0)}
    assert ["'hand_site'" in note.text for note in notes if note.is_warning] == [True]
