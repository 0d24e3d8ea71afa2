import json
import math

import numpy as np
import pinocchio
import pytest
from urdf_samples import TWO_LINKS, joint, read, read_body, robot, write

from onorbit.model.description import Hardware, JointInterface, Mimic
from onorbit.model.shapes import Box, Capsule, Cylinder, Sphere


def words(values):
    return " ".join(map(repr, np.asarray(values).tolist()))


def random_tree(random, size):
    def origin():
        return f'<origin xyz="{words(random.normal(size=3))}" rpy="{words(random.uniform(-4, 4, 3))}"/>'

    parts = []
    for index in range(size):
        points = random.normal(size=(5, 3))
        tensor = (np.sum(points**2) * np.eye(3) - points.T @ points).tolist()
        entries = " ".join(f'i{"xyz"[i]}{"xyz"[j]}="{tensor[i][j]}"' for i in range(3) for j in range(i, 3))
        mass = f'<mass value="{random.uniform(0.1, 50)}"/>'
        parts.append(f'<link name="l{index}"><inertial>{origin()}{mass}<inertia {entries}/></inertial></link>')
        if index:
            inside = f'{origin()}<axis xyz="{words(random.normal(size=3))}"/>'
            inside += '<limit lower="-1" upper="2" effort="3" velocity="4"/>'
            kind = random.choice(["fixed", "revolute", "continuous", "prismatic"])
            parts.append(joint(inside, kind, f"j{index}", f"l{random.integers(index)}", f"l{index}"))
    return robot("\n".join(random.permutation(parts)))


@pytest.mark.parametrize("seed", range(12))
def test_random_trees_match_pinocchio(tmp_path, seed):
    text = random_tree(np.random.default_rng(seed), 3 + 2 * seed)
    model, notes = read(write(tmp_path / "tree.urdf", text))
    theirs = pinocchio.buildModelFromXML(text, pinocchio.JointModelFreeFlyer())
    data, zero = theirs.createData(), pinocchio.neutral(theirs)
    pinocchio.framesForwardKinematics(theirs, data, zero)
    jacobian = pinocchio.computeJointJacobians(theirs, data, zero).copy()
    assert model.canonical_link == "l0"
    assert not any(note.is_warning for note in notes)
    whole = pinocchio.Inertia.Zero()
    for link in model.links:
        placement = pinocchio.SE3(link.pose.rotation, np.array(link.pose.position))
        np.testing.assert_allclose(placement.homogeneous, data.oMf[theirs.getBodyId(link.name)].homogeneous, atol=1e-12)
        whole += placement.act(
            pinocchio.Inertia(link.inertial.mass, np.array(link.inertial.center), link.inertial.inertia)
        )
    for one in model.joints:
        if one.axes:
            column = jacobian[:, theirs.joints[theirs.getJointId(one.name)].idx_v]
            expected = column[:3] if one.kind == "prismatic" else column[3:]
            np.testing.assert_allclose(one.pose.rotate(one.axes[0].direction), expected, atol=1e-12)
    np.testing.assert_allclose(whole.matrix(), pinocchio.crba(theirs, data, zero)[:6, :6], rtol=1e-10, atol=1e-9)


def test_public_models_match_their_reference_values(shared):
    root = shared / "models"
    entries = [one for one in json.loads((root / "index.json").read_text()) if one["format"] in ("urdf", "xacro")]
    assert entries
    for entry in entries:
        packages = {name: root / folder for name, folder in entry.get("packages", {}).items()}
        model, _ = read(root / entry["entry"], entry["xacro_args"], packages=packages)
        links, joints = ({one.name: one for one in group} for group in (model.links, model.joints))
        assert sum(link.inertial.mass for link in model.links) == pytest.approx(entry["expect"]["total_mass"])
        for name, position in entry["expect"]["link_positions"].items():
            assert name == "world" or links[name].pose.position == pytest.approx(position, abs=1e-6)
        for name, axis in entry["expect"].get("joint_axes", {}).items():
            assert joints[name].pose.rotate(joints[name].axes[0].direction) == pytest.approx(axis, abs=1e-6)


def test_a_chain_of_thousands_of_links_loads(tmp_path):
    links = "".join(f'<link name="l{i}"/>' for i in range(2001))
    step = '<origin xyz="0 0 1"/>'
    joints = "".join(joint(step, "continuous", f"j{i}", f"l{i}", f"l{i + 1}") for i in range(2000))
    assert read_body(tmp_path, links + joints)[0].links[-1].pose.position == (0, 0, 2000)


@pytest.mark.parametrize("world", ['<link name="world"/>', ""])
def test_a_root_named_world_is_the_world(tmp_path, world):
    model, _ = read_body(tmp_path, world + '<link name="b"/>' + joint('<origin xyz="1 2 3"/>', "fixed", parent="world"))
    assert [(link.name, link.pose.position) for link in model.links] == [("b", (1, 2, 3))]
    assert (model.canonical_link, model.joints[0].parent) == ("b", None)


def test_the_worlds_shapes_stay_fixed_to_it(tmp_path):
    floor = '<link name="world"><collision><geometry><box size="1 1 1"/></geometry></collision></link>'
    model, _ = read_body(tmp_path, floor + '<link name="b"/>' + joint(kind="floating", parent="world"))
    assert [(one.kind, one.parent, one.child) for one in model.joints] == [
        ("floating", None, "b"),
        ("fixed", None, "world"),
    ]
    assert model.canonical_link == "b"


@pytest.mark.parametrize(
    ("kind", "limit", "expected", "note"),
    [
        ("revolute", '<limit lower="-1" upper="2" effort="3" velocity="4"/>', (-1, 2, 3, 4), None),
        (
            "revolute",
            '<limit lower="-inf" upper="inf" effort="-1" velocity="4"/>',
            (-math.inf, math.inf, math.inf, 4),
            None,
        ),
        ("revolute", "", (-math.inf, math.inf, math.inf, math.inf), "no <limit>"),
        ("prismatic", '<limit effort="3" velocity="4"/>', (-math.inf, math.inf, 3, 4), "no range"),
        ("revolute", '<limit lower="0" upper="0" effort="0" velocity="0"/>', (-math.inf, *[math.inf] * 3), "no range"),
        ("revolute", '<limit lower="0" upper="0" effort="3" velocity="4"/>', (0, 0, 3, 4), "held at 0"),
        ("revolute", '<limit lower="-1" upper="2" effort="0" velocity="4"/>', (-1, 2, math.inf, 4), "0 on effort"),
        ("revolute", '<limit upper="2" effort="3" velocity="4"/>', (0, 2, 3, 4), "only its upper"),
        ("revolute", '<limit lower="-90" upper="90" effort="3" velocity="4"/>', (-90, 90, 3, 4), "degrees"),
        (
            "continuous",
            '<limit lower="-1" upper="2" effort="3" velocity="4"/>',
            (-math.inf, math.inf, 3, 4),
            "no effect",
        ),
    ],
)
def test_limits(tmp_path, kind, limit, expected, note):
    model, notes = read_body(tmp_path, TWO_LINKS + joint(limit, kind))
    axis = model.joints[0].axes[0]
    assert (axis.lower, axis.upper, axis.effort_limit, axis.speed_limit) == expected
    assert note in notes[-1].text if note else not notes


@pytest.mark.parametrize("normal", [(0, 0, 1), (0, -1, 0), (1, 2, 2)])
def test_a_planar_joint_slides_across_its_axis(tmp_path, normal):
    model, _ = read_body(tmp_path, TWO_LINKS + joint(f'<axis xyz="{words(normal)}"/>', "planar"))
    first, second, turn = (axis.direction for axis in model.joints[0].axes)
    assert turn == pytest.approx(normal / np.linalg.norm(normal))
    assert np.cross(first, second) == pytest.approx(turn)


def test_mimic_and_dynamics(tmp_path):
    inside = '<mimic joint="j" multiplier="-2" offset="0.5"/><dynamics damping="3" friction="4"/>'
    follower = '<link name="c"/>' + joint(inside, "continuous", "k", child="c")
    axis = read_body(tmp_path, TWO_LINKS + joint() + follower)[0].joints[1].axes[0]
    assert (axis.mimic, axis.damping, axis.friction, axis.direction) == (Mimic("j", -2, 0.5), 3, 4, (1, 0, 0))
    held = read_body(tmp_path, TWO_LINKS + joint(kind="fixed") + follower)[0].joints[1].axes[0]
    assert (held.mimic, held.lower, held.upper) == (None, 0.5, 0.5)


def test_shapes_and_materials(tmp_path):
    shapes = [
        'box size="1 2 3"',
        'sphere radius="1"',
        'cylinder radius="1" length="2"',
        'capsule radius="1" length="2"',
    ]
    shapes.append('box size="0 0 0"')
    visuals = "".join(f'<visual><geometry><{one}/></geometry><material name="red"/></visual>' for one in shapes)
    model, _ = read_body(
        tmp_path, f'<link name="a">{visuals}</link><material name="red"><color rgba="255 0 0 1"/></material>'
    )
    assert [one.shape for one in model.links[0].visuals] == [Box((1, 2, 3)), Sphere(1), Cylinder(1, 2), Capsule(1, 2)]
    assert model.links[0].visuals[0].material.color == (1, 0, 0, 1)


def test_flat_shapes_are_thickened_and_points_left_out(tmp_path):
    shapes = ('box size="1 2 0"', 'cylinder radius="1" length="0"', 'sphere radius="0"')
    solids = "".join(f"<collision><geometry><{one}/></geometry></collision>" for one in shapes)
    model, notes = read_body(tmp_path, f'<link name="a">{solids}</link>')
    assert [one.shape for one in model.links[0].collisions] == [Box((1, 2, 1e-4)), Cylinder(1, 1e-4)]
    assert [note.kind for note in notes] == ["repaired", "ignored"]


def test_what_exporters_write_for_nothing_gives_no_warning(tmp_path):
    states = """<ros2_control name="c" type="system"><joint name="j">
      <state_interface name="position"><param name="initial_value"/></state_interface>
      <state_interface name="enabled"><param name="initial_value">true</param></state_interface>
      </joint></ros2_control>"""
    links = '<link name="a"/><link name="b"><origin xyz="0 0 0" rpy="0 -0 0"/></link>'
    _, notes = read_body(tmp_path, links + joint(kind="continuous") + states)
    assert [note.kind for note in notes] == ["ignored", "ignored"]


def test_transmissions_and_ros2_control(tmp_path):
    blocks = """<transmission name="t"><joint name="j"><hardwareInterface> hardware_interface/EffortJointInterface
      </hardwareInterface></joint><actuator name="m"><mechanicalReduction>50</mechanicalReduction></actuator>
      </transmission><ros2_control name="c" type="system"><joint name="jj"/><joint name="j">
      <command_interface name="position"/><state_interface name="position"><param name="initial_value">0.3</param>
      </state_interface></joint></ros2_control>"""
    model, notes = read_body(tmp_path, TWO_LINKS + joint(kind="continuous") + blocks)
    hardware = Hardware("c", "system", "", ())
    assert model.interfaces == (JointInterface("j", ("effort", "position"), 50, ("position",), hardware),)
    assert model.joints[0].axes[0].initial_position == 0.3
    assert "Did you mean 'j'?" in notes[0].text
