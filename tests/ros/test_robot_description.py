import mujoco
import numpy as np
import pytest
from flexible_scenes import bending_craft
from lxml import etree
from ros_arm import ARM, newest
from scenes import (
    angle_between,
    four_bar,
    link,
    load_quietly,
    numbers,
    sdf_joint,
    sdf_link,
    sdf_model,
    simulate,
    write_scenario,
)
from scipy.spatial.transform import Rotation
from urdf_samples import write


def test_descriptions_name_their_links_as_tf_does():
    sim = simulate(ARM, ARM, four_bar())
    frames = {transform.child_frame_id for transform in newest(sim, "/tf").transforms}
    for topic, first in (("", "craft/base"), ("/craft1", "craft1/base"), ("/craft2", "frame")):
        text = newest(sim, f"{topic}/robot_description").data
        links = etree.fromstring(text).xpath("link/@name | joint/*/@link")
        assert links[0] == first
        assert set(links) <= frames
        assert "onorbit-source" not in text


def test_a_drawn_model_reads_back_with_its_visuals_in_place(tmp_path, monkeypatch):
    monkeypatch.setattr("onorbit.ros.urdf_writer.cache_folder", lambda _: tmp_path)
    (tmp_path / "part.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n")
    mesh = f"<mesh><uri>{tmp_path}/part.obj</uri><scale>2 2 2</scale></mesh>"
    visual = f'<visual name="v"><pose>1 2 3 0.3 -0.4 2</pose><geometry>{mesh}</geometry></visual>'
    sim = simulate(f'<sdf version="1.9"><model name="m"><link name="l">{visual}</link></model></sdf>')
    text = newest(sim, "/robot_description").data
    (drawn,) = simulate(text).model("craft")._description.links[0].visuals
    (own,) = sim.model("craft")._description.links[0].visuals
    np.testing.assert_allclose(drawn.pose.rotation, own.pose.rotation, atol=1e-8)
    assert (drawn.pose.position, drawn.shape.vertices.max()) == ((1, 2, 3), 2)


@pytest.mark.parametrize("written", ["package://gone/meshes/part.obj", "/home/bo/meshes/part.obj", "beside.obj"])
def test_a_mesh_is_named_where_it_was_found(tmp_path, written):
    found = tmp_path / ("parts/beside.obj" if written == "beside.obj" else "meshes/part.obj")
    write(found, "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    visual = f'<visual><geometry><mesh filename="{written}"/></geometry></visual>'
    write(tmp_path / "parts/body.xacro", f"<robot>{link('body', inner=visual)}</robot>")
    include = '<xacro:include filename="parts/body.xacro"/>'
    write(tmp_path / "r.xacro", f'<robot name="r" xmlns:xacro="http://www.ros.org/wiki/xacro">{include}</robot>')
    text = newest(load_quietly(write_scenario(tmp_path, {"file": "r.xacro"})), "/robot_description").data
    assert etree.fromstring(text).xpath("//mesh/@filename") == [found.as_uri()]


def test_a_flexible_model_is_one_tf_tree_and_reads_back_as_the_rigid_one():
    sim = simulate(bending_craft() | {"angular_velocity": [0.1, 0.2, 0.3]})
    transforms = [*newest(sim, "/tf").transforms, *newest(sim, "/tf_static").transforms]
    parents = {each.child_frame_id: each.header.frame_id for each in transforms}
    assert len(parents) == len(transforms) == 2 + len(sim.links)
    assert [parents[each] for each in ("load", "boom/1", "mast", "camera")] == ["boom/7", "boom", "wing", "wing/camera"]
    assert sim.names.joints == ()

    text = newest(sim, "/robot_description").data
    assert set(etree.fromstring(text).xpath("link/@name")) == parents.keys() - {"world", "lvlh", "wing/camera"}
    read, rigid = simulate(text), simulate(bending_craft()["xml"])
    assert read.model("craft").mass == rigid.model("craft").mass
    links = {each.name: each for each in read.model("craft")._description.links}
    lengths = [box.shape.size[0] for name, each in links.items() if "boom" in name for box in each.visuals]
    assert (len(lengths), sum(lengths)) == (8, pytest.approx(5))
    assert links["mast"].pose.position == pytest.approx((0, 5, 0))


def test_a_urdf_with_gazebo_blocks_is_given_as_it_is():
    text = newest(
        simulate(ARM.replace("</robot>", "<gazebo><static>0</static></gazebo></robot>")), "/robot_description"
    ).data
    assert etree.fromstring(text).xpath("joint/@type | gazebo/static/text()") == ["revolute", "continuous", "0"]


@pytest.mark.parametrize("seed", range(6))
def test_an_sdf_tree_becomes_a_urdf_that_mujoco_poses_alike(seed):
    random, parts, positions = np.random.default_rng(seed), [], {}

    def pose():
        return f"<pose>{numbers(random.uniform(-1, 1, 6))}</pose>"

    for index in range(6):
        parts.append(f'<link name="l{index}">{pose()}<inertial>{pose()}<mass>{index + 1}</mass></inertial></link>')
    for index, kind in enumerate(random.permutation(["revolute", "continuous", "prismatic", "fixed", "universal"]), 1):
        ends = "<parent>l{}</parent><child>l{}</child>".format(*random.permutation([index, random.integers(index)]))
        limits = "<limit><lower>-2</lower><upper>2</upper></limit>" * (kind != "continuous")
        axes = f"<axis><xyz>0 0.6 0.8</xyz>{limits}</axis><axis2><xyz>1 0 0</xyz></axis2>"
        parts.append(f'<joint name="j{index}" type="{kind}">{ends}{pose() * (random.random() < 0.7)}{axes}</joint>')
        if kind != "fixed":
            positions[f"j{index}"] = random.uniform(-1, 1, 1 + (kind == "universal"))
    sim = simulate({"xml": sdf_model(*parts), "joint_positions": positions})

    options = '<mujoco><compiler fusestatic="false" boundmass="1e-9" boundinertia="1e-9"/></mujoco></robot>'
    model = mujoco.MjModel.from_xml_string(newest(sim, "/robot_description").data.replace("</robot>", options))
    data, states = mujoco.MjData(model), newest(sim, "/joint_states")
    assert model.nq == len(states.name)
    for name, position in zip(states.name, states.position, strict=True):
        data.joint(name).qpos = position
    mujoco.mj_forward(model, data)
    root = sim.link(f"craft::{model.body(1).name}").state("world")
    turn = Rotation.from_quat(root.orientation)
    for index in range(6):
        body, state = data.body(f"l{index}"), sim.link(f"craft::l{index}").state("world")
        np.testing.assert_allclose(root.position + turn.apply(body.xpos), state.position, atol=1e-9)
        attitude = turn * Rotation.from_quat(body.xquat, scalar_first=True)
        assert angle_between(attitude.as_quat(), state.orientation) < 1e-9
    center = root.position + turn.apply(data.subtree_com[1])
    np.testing.assert_allclose(center, sim.model("craft").state("world").position, atol=1e-7)


def test_a_loop_is_for_display_only():
    links = [sdf_link(name, place) for name, place in (("a", (0, 0, 0)), ("b", (1, 0, 0)), ("c", (0, 1, 0)))]
    joints = [sdf_joint(ends, *ends) for ends in ("ab", "bc", "ca")]
    text = newest(simulate(sdf_model(*links, *joints)), "/robot_description").data
    assert etree.fromstring(text).xpath("joint/@type") == ["floating"] * 2
