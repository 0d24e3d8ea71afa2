import numpy as np
import pytest
from flexible_scenes import bending_craft
from lxml import etree
from ros_arm import ARM, newest
from scenes import four_bar, link, load_quietly, simulate, write_scenario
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
